//! The rules of an audit that an older format version replaces, as they are today.

use scathe_evidence::audit::{Case, Control, Observation, Summary};

use super::classify::Oracle;
use super::plan::Frozen;
use super::{blame, sight, transfer};
use crate::mismatch::Result;

pub(crate) struct Rules {
    /// Refuses settings that the version did not have.
    pub check_plan: fn(&Frozen) -> Result,
    /// Refuses fields of a control that the version did not have.
    pub check_control: fn(&Control) -> Result,
    /// Whether no case can be called harmless, given the first control on noise.
    pub is_blind: fn(&Frozen, &Oracle, &Control) -> Result<bool>,
    /// Checks what a row says beyond its outcome: its probes, and its blame.
    pub check_row: fn(&Frozen, &Oracle, &Case, &Observation) -> Result,
    /// Drops the fields of a summary that the version did not store.
    pub as_stored: fn(Summary) -> Summary,
    /// Whether even a large damaged file or output has a hash.
    pub hashes_large_content: bool,
    /// What these rules add to the list of what was checked.
    pub also_checked: &'static [&'static str],
}

pub(crate) const TODAY: Rules = Rules {
    check_plan: transfer::check_plan,
    check_control: |_| Ok(()),
    is_blind: sight::is_blind,
    check_row,
    as_stored: |summary| summary,
    hashes_large_content: false,
    also_checked: &["whether the output shows the data, from the baseline and the probes"],
};

fn check_row(frozen: &Frozen, oracle: &Oracle, case: &Case, row: &Observation) -> Result {
    check_row_without_complaints(frozen, oracle, case, row)?;
    blame::check_complaint(row)
}

pub(crate) fn check_row_without_complaints(
    frozen: &Frozen,
    oracle: &Oracle,
    case: &Case,
    row: &Observation,
) -> Result {
    sight::check(frozen, oracle, case, row)?;
    blame::check(frozen, oracle, case, row)
}
