//! The pieces that every job's page is made of. All the text given to them is escaped.

use maud::{Markup, html};
use scathe_evidence::{Folder, Result};
use scathe_text::{Message, Part};

use crate::report::headline::{Advice, Headline, Tone};
use crate::report::words::{counted, number, percent};
use crate::report::{commands, escape};

/// More groups of findings are counted, and not shown.
const MOST_GROUPS: usize = 100;
/// More are folded away at first.
const GROUPS_IN_VIEW: usize = 5;
const ADVICE_IN_VIEW: usize = 2;

/// How an outcome is drawn. Each differs from the others in lightness or texture as well as in hue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fill {
    /// Wrong data, or a bad input that was accepted.
    Wrong,
    /// A good input that was refused.
    Overzealous,
    /// The program died.
    Crash,
    /// It ran out of time.
    Hang,
    /// The case shows nothing either way.
    Unsure,
    /// The program noticed the fault.
    Caught,
    /// The guard stopped the file.
    Guarded,
    /// The fault did no harm.
    Quiet,
    /// The program never met the fault.
    Unmet,
}

impl Fill {
    /// Its class in the style sheet.
    pub fn class(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::Overzealous => "overzealous",
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::Unsure => "unsure",
            Self::Caught => "caught",
            Self::Guarded => "guarded",
            Self::Quiet => "quiet",
            Self::Unmet => "unmet",
        }
    }
}

/// The cases with one outcome.
#[derive(Clone, Copy)]
pub struct Share {
    /// The outcome's name.
    pub outcome: &'static str,
    /// How it is drawn.
    pub fill: Fill,
    /// The number of cases.
    pub count: u64,
}

/// A sentence in which `code` stands between backticks.
pub fn prose(text: &str) -> Markup {
    html! { @for (index, piece) in text.split('`').enumerate() { @if index % 2 == 1 { code { (piece) } } @else { (piece) } } }
}

/// A message, with its flags and its code as code.
pub fn message(message: &Message) -> Markup {
    html! {
        @for part in message.for_report().parts() {
            @if let Part::Code(code) | Part::Command(code) = part { code { (code) } } @else { (part.to_string()) }
        }
    }
}

/// The verdict's word, in its colour.
pub fn badge(headline: &Headline) -> Markup {
    let class = match headline.tone {
        Tone::Bad => "fail",
        Tone::Unsure => "unknown",
        Tone::Good => "pass",
    };
    html! { strong.badge.(class) { (headline.verdict) } }
}

/// The verdict with its cause and its most pressing advice. The rest is folded, so that a phone shows the findings too.
pub fn verdict(headline: &Headline) -> Markup {
    let (in_view, folded) = headline.advice.split_at(headline.advice.len().min(ADVICE_IN_VIEW));
    let list = |advice: &[Advice]| html! { ul { @for item in advice { li.remedy[item.is_remedy] { (message(&item.message)) } } } };
    html! {
        section.verdict aria-label="Verdict" {
            p { (badge(headline)) span { (message(&headline.sentence)) } }
            @if let Some(cause) = &headline.cause { div.cause { (message(cause)) } }
            @if !in_view.is_empty() { (list(in_view)) }
            @if !folded.is_empty() {
                details.more { summary { (counted(folded.len() as u64, "more note")) } (list(folded)) }
            }
        }
    }
}

/// A small square that shows a fill.
pub fn swatch(fill: Fill) -> Markup {
    html! { i.swatch.(fill.class()) {} }
}

/// Such as `silent_error 3, refusal 9`.
pub fn in_words(shares: &[Share]) -> String {
    let shares = shares.iter().filter(|share| share.count > 0);
    shares.map(|share| format!("{} {}", share.outcome, number(share.count))).collect::<Vec<_>>().join(", ")
}

/// Pieces as large as their shares, for a flex box. The smallest stays visible.
pub fn pieces(shares: &[Share]) -> Markup {
    html! { @for share in shares.iter().filter(|share| share.count > 0) { i.(share.fill.class()) style={ "flex:" (share.count) } {} } }
}

/// A bar that is divided among the shares.
pub fn bar(shares: &[Share]) -> Markup {
    html! { span.bar role="img" title=(in_words(shares)) { (pieces(shares)) } }
}

/// A row of a table of outcomes: its name, the numbers that describe it, and its shares.
pub type Row = (String, Vec<u64>, Vec<Share>);

/// A table with a bar, a count and a rate in each row. `headings` are those of the name and the numbers.
pub fn outcome_table(headings: &[&str], rows: &[Row]) -> Markup {
    let columns = rows.first().map_or(&[][..], |(.., shares)| shares);
    html! {
        div.scroll tabindex="0" { table {
            thead { tr {
                @for heading in headings { th scope="col" { (heading) } }
                th scope="col" { "cases" }
                td {}
                @for column in columns { th scope="col" { (swatch(column.fill)) (column.outcome) } }
            } }
            tbody { @for (name, numbers, shares) in rows {
                @let total = shares.iter().map(|share| share.count).sum();
                tr {
                    th scope="row" { (name) }
                    @for &value in numbers { @if value == 0 { td.none { "–" } } @else { td { (number(value)) } } }
                    td { (number(total)) }
                    td.wide { (bar(shares)) }
                    @for share in shares {
                        @if share.count == 0 { td.none { "–" } }
                        @else { td { (number(share.count)) small { (percent(share.count, total)) } } }
                    }
                }
            } }
        } }
    }
}

/// The groups of findings, each given as its size and a way to draw it.
pub fn groups(
    title: &str,
    groups: impl Iterator<Item = (u64, impl FnOnce() -> Result<Markup>)>,
) -> Result<Markup> {
    let mut drawn = Vec::new();
    let mut total = 0;
    let mut count = 0;
    for (size, draw) in groups {
        total += size;
        count += 1;
        if drawn.len() < MOST_GROUPS {
            drawn.push(draw()?);
        }
    }
    let (in_view, folded) = drawn.split_at(drawn.len().min(GROUPS_IN_VIEW));
    Ok(html! {
        h2 { (title) }
        p.aside {
            @if count == 0 { "None." } @else { (counted(total, "case")) " in " (counted(count, "group")) ". " }
            @if count > MOST_GROUPS as u64 {
                "The first " (MOST_GROUPS) " are shown; " code { "scathe report --format csv" } " lists every case."
            }
        }
        @for group in in_view { (group) }
        @if !folded.is_empty() {
            details.more { summary { (counted(folded.len() as u64, "more group")) } @for group in folded { (group) } }
        }
    })
}

/// A group of findings that opens on a click.
pub fn finding(share: Share, words: &str, fields: Markup) -> Markup {
    html! {
        details.finding {
            summary { (swatch(share.fill)) span { b { (number(share.count)) " " (share.outcome) } " " (words) } }
            dl { (fields) }
        }
    }
}

/// Two labelled lines after a start that they share, with the stretch marked in which they differ.
pub fn contrast(labels: [&str; 2], start: &str, [right, wrong]: [&str; 2]) -> Markup {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
    }
    let head = shared(right.chars().zip(wrong.chars()));
    let tail = shared(right[head..].chars().rev().zip(wrong[head..].chars().rev()));
    let side = |label: &str, text: &str| {
        let end = text.len() - tail;
        html! { (format!("{label:10}")) (start) (text[..head]) mark { (text[head..end]) } (text[end..]) }
    };
    html! { pre { span.was { (side(labels[0], right)) } span.now { (side(labels[1], wrong)) } } }
}

/// A table of text, whose first column names each row.
pub fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Markup {
    html! {
        div.scroll tabindex="0" { table {
            thead { tr { @for heading in headings { th scope="col" { (heading) } } } }
            tbody { @for row in rows { tr {
                @for (index, cell) in row.iter().enumerate() { @if index == 0 { th scope="row" { (cell) } } @else { td { (cell) } } }
            } } }
        } }
    }
}

/// A command to paste. One click selects all of it.
pub fn command(text: &str) -> Markup {
    html! { pre.command { (escape::line(text)) } }
}

/// How to check the folder that the page was made from.
pub fn provenance(folder: &Folder) -> Markup {
    let plan = folder.plan();
    html! {
        h2 { "Evidence" }
        p.aside {
            "Planned by " (escape::line(&plan.tool)) " on " (escape::line(&plan.platform)) ". "
            "Anyone who has the folder can check it. The check is worth most with a hash that was kept apart from it."
        }
        (command(&commands::verify(folder)))
    }
}

#[cfg(test)]
mod tests {
    use scathe_text::{Flag, ask};

    use super::*;

    #[test]
    fn a_message_has_its_flags_and_code_as_code_and_its_text_as_text() {
        let words = scathe_text::message! {
            (ask("Pass", Flag::Every.value("bit"))) " or " ["a<b"] ", not `--seed` <b>"
        };
        let expected = "Pass <code>--every bit</code> or <code>a&lt;b</code>, not `--seed` &lt;b&gt;";
        assert_eq!(message(&words).into_string(), expected);
    }
}
