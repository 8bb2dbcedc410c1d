//! A report as one page. It has no script and asks for nothing, and its policy forbids both.

pub mod parts;
mod replay;

use std::io::Write;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use self::replay::{replay, with_replay_buttons};
use crate::report::{Evidence, ReportError, diff};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// The style sheet of every HTML report.
pub const STYLE: &str = include_str!("page.css");

/// Writes the page for some evidence, around its job's `content`. With a baseline, what changed comes first.
pub fn evidence_page(
    evidence: &Evidence,
    baseline: Option<&Evidence>,
    subject: &str,
    content: &Markup,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let against = baseline.map(|baseline| diff::section(baseline, evidence)).transpose()?;
    page(evidence.command(), subject, &html! { @if let Some(against) = against { (against) } (content) }, out)
}

/// Writes a self-contained page.
pub fn page(job: &str, subject: &str, content: &Markup, out: &mut dyn Write) -> Result<(), ReportError> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                // Without an icon of its own, a served page makes the browser ask for one.
                link rel="icon" href="data:,";
                title { "scathe " (job) ": " (subject) }
                style { (PreEscaped(STYLE)) }
            }
            body { main { p.brand { b { "scathe" } " " (job) } (content) } }
        }
    };
    Ok(writeln!(out, "{}", page.0)?)
}
