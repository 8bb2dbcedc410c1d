//! How a run stands to its baseline, as part of a page.

use maud::{Markup, html};
use scathe_evidence::Text;

use super::groups::{grouped, notes};
use super::prefixed;
use crate::report::html::parts;
use crate::report::words::{counted, number};
use crate::report::{Evidence, ReportError};

const MOST_LISTED: usize = 10;

pub fn section(baseline: &Evidence, new: &Evidence) -> Result<Markup, ReportError> {
    let (groups, totals) = grouped(baseline, new, MOST_LISTED)?;
    let (class, badge) = if totals.is_regression() { ("fail", "WORSE") } else { ("pass", "NO WORSE") };
    Ok(html! {
        section.verdict.baseline {
            p {
                strong.badge.(class) { (badge) }
                span {
                    "Against the baseline " code { (Text::from(baseline.path()).quoted()) } ": "
                    (counted(totals.new_findings, "new finding")) ", " (number(totals.known_findings)) " known, "
                    (number(totals.fixed)) " fixed."
                }
            }
            ul { @for note in notes(&totals) { li { (parts::prose(&note)) } } }
            @for (transition, group) in &groups {
                @let count = counted(group.count, if transition.benign { "change" } else { "new finding" });
                details.finding open[!transition.benign] {
                    summary { span { b { (prefixed(&transition.part, &count)) } " " (transition.words()) } }
                    dl {
                        @for (id, what) in &group.first { dt { code { (id) } } dd { (what) } }
                        @if let Some(command) = &group.replay { dt { "Replay" } dd { (parts::command(command)) } }
                    }
                }
            }
        }
    })
}
