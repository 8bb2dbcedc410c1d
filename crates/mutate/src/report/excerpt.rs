//! A small diff of a baseline and its variant.

use std::io::{self, Write};

use scathe_engine::report::escape::line;
use scathe_engine::report::layout::{BAD, GOOD, paint};
use serde::Serialize;

/// Characters shown on each side of the change.
const CONTEXT: usize = 22;
/// Characters shown of each end of a long change.
const CHANGE: usize = 30;

/// The stretch in which two texts differ, on one line each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Excerpt {
    /// From the baseline.
    pub before: String,
    /// From the variant.
    pub after: String,
}

impl Excerpt {
    /// Cuts both texts down to what differs and a little around it.
    pub fn of(before: &str, after: &str) -> Self {
        // Indentation would crowd out the change, unless it is the change.
        let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let texts = match [squeeze(before), squeeze(after)] {
            [one, other] if one == other => [before.into(), after.into()],
            squeezed => squeezed,
        };
        let [old, new] = texts.map(|text| text.chars().collect::<Vec<_>>());
        let head = old.iter().zip(&new).take_while(|(one, other)| one == other).count();
        let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
        let tail = tails.take_while(|(one, other)| one == other).count();
        Self { before: shorten(&old, head, tail), after: shorten(&new, head, tail) }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "    {}", paint(BAD, format_args!("- {}", line(&self.before))))?;
        writeln!(out, "    {}", paint(GOOD, format_args!("+ {}", line(&self.after))))
    }
}

/// Cuts down a text whose first `head` and last `tail` characters are unchanged.
fn shorten(text: &[char], head: usize, tail: usize) -> String {
    let start = head.saturating_sub(CONTEXT);
    let end = text.len() - tail.saturating_sub(CONTEXT);
    let changed = text.len() - tail - head;
    let gap = if changed > 3 * CHANGE { head + CHANGE..head + changed - CHANGE } else { end..end };
    let mark = |shown: bool| if shown { &['…'][..] } else { &[] };
    let parts = [
        mark(start > 0),
        &text[start..gap.start],
        mark(!gap.is_empty()),
        &text[gap.end..end],
        mark(end < text.len()),
    ];
    parts.concat().into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_change_and_little_else() {
        let pad = "é".repeat(40);
        let excerpt = Excerpt::of(&format!("{pad} 1,\n   {pad}"), &format!("{pad} true,\n   {pad}"));
        assert_eq!(excerpt.after, format!("…{} true, {}…", "é".repeat(21), "é".repeat(20)));
        assert_eq!(
            Excerpt::of("[1,1]", "[1,1,1]"),
            Excerpt { before: "[1,1]".into(), after: "[1,1,1]".into() }
        );
        assert_eq!(Excerpt::of("1", " 1").after, " 1");
        assert_eq!(Excerpt::of("", &"x".repeat(500)).after.chars().count(), 61);
    }
}
