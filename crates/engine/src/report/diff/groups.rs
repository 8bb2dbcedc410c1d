//! The changes between two runs, grouped by what the outcome was and is.

use std::collections::BTreeMap;

use super::{Change, Totals, compare};
use crate::report::words::{counted, listed};
use crate::report::{Evidence, ReportError};

/// A change from one outcome to another. The order of the fields sorts new findings first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Transition {
    pub benign: bool,
    pub part: String,
    pub old: Option<&'static str>,
    pub new: &'static str,
}

#[derive(Default)]
pub struct Group {
    pub count: u64,
    /// The ids and descriptions of the first cases.
    pub first: Vec<(String, String)>,
    pub replay: Option<String>,
}

impl Transition {
    /// Such as `refusal -> silent_error`.
    pub fn words(&self) -> String {
        match self.old {
            Some(old) if old == self.new => format!("{old}, which was not counted as a finding -> {old}"),
            old => format!("{} -> {}", old.unwrap_or("not in the older run"), self.new),
        }
    }
}

/// Compares two runs, and keeps the first `most` cases of each transition.
pub fn grouped(
    old: &Evidence,
    new: &Evidence,
    most: usize,
) -> Result<(BTreeMap<Transition, Group>, Totals), ReportError> {
    let mut groups = BTreeMap::<_, Group>::new();
    let totals = compare(old, new, |Change { part, entry, before, new_finding }| {
        let old = before.map(|before| before.outcome);
        let group = groups
            .entry(Transition { benign: !new_finding, part: part.into(), old, new: entry.outcome })
            .or_default();
        if group.count == 0 && new_finding {
            group.replay = (entry.explain)()?
                .into_iter()
                .find(|(label, _)| *label == "replay")
                .map(|(_, command)| command);
        }
        group.count += 1;
        if group.first.len() < most {
            group.first.push((entry.id, entry.what));
        }
        Ok(())
    })?;
    Ok((groups, totals))
}

/// All that qualifies a comparison, a sentence or two each.
pub fn notes(totals: &Totals) -> Vec<String> {
    let sides = [(totals.only_old, "older"), (totals.only_new, "newer")];
    let sides = sides.iter().filter(|(count, _)| *count > 0);
    let sides = listed(sides.map(|(count, run)| format!("{} of the {run} run", counted(*count, "case"))));

    let mut notes = totals.notes.clone();
    if !sides.is_empty() {
        let rule = if totals.only_new > 0 { " A finding without a match counts as new." } else { "" };
        notes.push(format!("The plans differ: {sides} could not be matched.{rule}"));
    }
    if totals.newly_unjudged > 0 {
        let cases = counted(totals.newly_unjudged, "case");
        notes.push(format!("{cases} changed to an outcome that shows nothing either way."));
    }
    notes
}
