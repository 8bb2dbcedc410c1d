//! A report as one page. It has no script and asks for nothing, and its policy forbids both.

pub mod parts;

use std::io::Write;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use scathe_audit::compare::Comparison;

use crate::report::{Evidence, ReportError, diff, results};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// The style sheet of every HTML report.
pub const STYLE: &str = include_str!("page.css");

/// Writes a self-contained page. Its size does not grow with the number of cases.
pub fn html(evidence: &Evidence, out: &mut dyn Write) -> Result<(), ReportError> {
    html_against(evidence, None, out)
}

/// Like [`html`], and first says how the run stands to a baseline.
pub fn html_against(
    evidence: &Evidence,
    baseline: Option<&Evidence>,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let against = baseline.map(|baseline| diff::section(baseline, evidence)).transpose()?;
    let (subject, content) = match evidence.alone().map(results::open).transpose()? {
        Some(job) => (job.subject(), job.html()?),
        None => ("readers compared".into(), Comparison::of([evidence])?.section()?),
    };
    page(evidence.job(), &subject, &html! { @if let Some(against) = against { (against) } (content) }, out)
}

pub(crate) fn page(
    job: &str,
    subject: &str,
    content: &Markup,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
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
