//! Numbers and lists as people read them.

use std::cmp::Reverse;

/// `1,234,567`.
pub fn number(value: u64) -> String {
    let digits = value.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 case`, `2 cases`.
pub fn counted(value: u64, noun: &str) -> String {
    if value == 1 {
        return format!("1 {noun}");
    }
    let ending = if noun.ends_with("sh") { "es" } else { "s" };
    format!("{} {noun}{ending}", number(value))
}

/// A share that is never rounded to none or to all.
pub fn percent(part: u64, whole: u64) -> String {
    share(part as f64 / whole.max(1) as f64)
}

/// Like [`percent`], for a fraction from 0 to 1.
pub fn share(fraction: f64) -> String {
    match fraction * 100.0 {
        ..=0.0 => "0%".into(),
        ..0.1 => "<0.1%".into(),
        100.0.. => "100%".into(),
        99.9.. => ">99.9%".into(),
        edge @ (..9.95 | 99.0..) => format!("{edge:.1}%"),
        middle => format!("{middle:.0}%"),
    }
}

/// `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    let items: Vec<String> = items.into_iter().map(Into::into).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The few largest counts, as in `wrong type (12), empty text (3) and 2 other kinds`.
pub fn commonest(counts: impl IntoIterator<Item = (String, u64)>) -> String {
    const MOST_NAMED: usize = 4;
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let others = counts.len().saturating_sub(MOST_NAMED) as u64;
    let others = (others > 0).then(|| counted(others, "other kind"));
    let named = counts.iter().take(MOST_NAMED).map(|(name, count)| format!("{name} ({})", number(*count)));
    listed(named.chain(others))
}

/// A clause with a capital and a full stop.
pub fn sentence(clause: &str) -> String {
    let mut rest = clause.trim_end_matches('.').chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).chain(['.']).collect()
}

/// The first `most` characters, with a mark if there were more.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_or_nearly_certain_event_is_not_rounded_away() {
        let shares = [0, 1, 500, 45_000, 99_600, 99_999, 100_000].map(|part| percent(part, 100_000));
        assert_eq!(shares, ["0%", "<0.1%", "0.5%", "45%", "99.6%", ">99.9%", "100%"]);
    }

    #[test]
    fn counts_agree_with_their_nouns() {
        let counts = [counted(1, "case"), counted(1_234_567, "case"), counted(100, "crash")];
        assert_eq!(counts, ["1 case", "1,234,567 cases", "100 crashes"]);
    }
}
