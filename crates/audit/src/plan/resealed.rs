//! The lane in which a format's own checksums are repaired after the damage, to reach the code behind them.

use scathe_damage::{DamageError, Edited, Source};
use scathe_engine::Result;
use scathe_evidence::audit::{Case, Cases, Every, Fault, Lane, Step};
use scathe_maps::Map;

use super::input::FileInput;
use super::list::CaseList;
use crate::edits::{load, store};

/// Repairs the checksums of `damaged`. The step has no edits if no checksum covers the damage. Returns `None`
/// if the file cannot be made valid, or only by undoing the damage.
pub fn reseal(map: &Map, damaged: &mut Edited) -> Result<Option<Step>> {
    let mut repair = || {
        let changed =
            damaged.footprint().reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
        let Some(changed) = changed.filter(|changed| changed.end != u64::MAX) else { return Ok(None) };
        let Some(edits) = scathe_maps::reseal(map, damaged, changed)? else { return Ok(None) };
        damaged.push(&edits)?;
        let step = Step { damage: Step::RESEAL.into(), edits: edits.iter().map(store).collect() };
        Ok(damaged.changes_anything()?.then_some(step))
    };
    Ok(repair().map_err(DamageError::Io)?)
}

/// Lists those cases of a rule that have a checksum to repair.
pub fn every_resealed(input: &FileInput, every: Every, list: &mut CaseList) -> Result<()> {
    for case in Cases::of_rule(every, input.content.len(), input.wanted_ranges()) {
        let case = case?;
        let mut damaged = input.undamaged();
        damaged.push(&case.edits().map(load).collect::<Vec<_>>()).map_err(DamageError::Io)?;
        if let Some(repair) = reseal(&input.map, &mut damaged)?.filter(|repair| !repair.edits.is_empty()) {
            let fault = Fault::Edits([case.fault.steps(), &[repair]].concat());
            list.push(&Case { lane: Lane::Resealed, fault, ..case })?;
        }
    }
    Ok(())
}
