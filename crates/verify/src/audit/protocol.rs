//! Holds a plan that claims the protocol to every value that the protocol freezes.
//!
//! The anchor shows only that a plan is the one that was published, not that it is the protocol's.

use scathe_evidence::audit::{Guard, Judging, Keep, Lane, Selection, input};
use scathe_evidence::{Limits, Memory, Reading};

use super::damaged::Damaged;
use super::mutation::{CASES_A_KIND, KINDS, NAME, SEED, protocol_mutation};
use super::plan::{Frozen, first_offset};
use crate::Mismatch;
use crate::mismatch::{Result, shown};

const MIB: u64 = 1 << 20;

/// The limits of every case, for an expected output of this length.
pub(super) fn limits(expected: u64) -> Limits {
    Limits { timeout_ms: 10_000, memory: Memory::AddressSpace(2048 * MIB), file_bytes: 2 * expected + MIB }
}

pub(super) fn check(frozen: &Frozen) -> Result {
    let spec = &frozen.spec;
    let Some(protocol) = &spec.protocol else {
        let claims_cases = matches!(spec.selection, Selection::Protocol { .. });
        ensure!(!claims_cases, "the plan has the protocol's cases, and names no protocol");
        return Ok(());
    };
    ensure!(
        protocol.name == NAME,
        "the plan follows protocol `{}`, and this scathe knows only {NAME}",
        protocol.name
    );
    let statement = frozen.folder.plan().inputs.get(input::PROTOCOL).map(|page| page.sha256);
    ensure!(
        statement == Some(protocol.sha256),
        "the protocol's hash is not that of inputs/{}",
        input::PROTOCOL
    );
    let departs = |fault: Mismatch| fault.about(format_args!("the plan departs from protocol {NAME}"));
    check_settings(frozen).and_then(|()| check_mutations(frozen)).map_err(departs)
}

fn check_settings(frozen: &Frozen) -> Result {
    let spec = &frozen.spec;
    let selection = &spec.selection;
    ensure!(
        *selection == Selection::Protocol { seed: SEED },
        "its selection is {}, and the seed is {SEED}",
        shown(selection)
    );
    ensure!(spec.guards == [Guard::On, Guard::Off], "each case runs with the guard on, then off");
    ensure!(spec.keep == Keep::All, "every damaged file and output is kept");
    ensure!(spec.regions.is_empty(), "damage is not aimed at regions");
    ensure!(spec.decoder.is_none(), "there is no decoder");
    ensure!(spec.reading == Reading::default(), "only exit 0 is success, and output is compared whole");
    ensure!(spec.judging == Judging::default(), "the output is the reader's stdout");
    ensure!(frozen.baseline.len() <= 8 * MIB, "the expected output is at most 8 MiB");
    ensure!((2..=64 * MIB).contains(&frozen.target.len()), "the target has 2 bytes to 64 MiB");
    Ok(())
}

fn check_mutations(frozen: &Frozen) -> Result {
    let donor = frozen.donor.as_ref().filter(|donor| (1..=64 * MIB).contains(&donor.len()));
    let donor = donor.ok_or_else(|| Mismatch::Found("there is a donor, of 1 byte to 64 MiB".into()))?;
    let target = frozen.target.read(0, u64::MAX)?;
    let donor = donor.read(0, u64::MAX)?;
    ensure!(target != donor, "the donor differs from the target");
    let cases = frozen.folder.plan().cases;
    ensure!(cases == KINDS.len() as u64 * CASES_A_KIND, "it has {cases} cases, not 100");

    let places = KINDS.into_iter().flat_map(|kind| (0..CASES_A_KIND).map(move |index| (kind, index)));
    for ((kind, index), case) in places.zip(frozen.cases()?) {
        let id = format!("{kind}-{index:02}");
        let case = case?;
        ensure!(case.id == id, "it has case {} where {id} belongs", case.id);
        ensure!(case.lane == Lane::Aimed, "case {id} is in the lane {}", shown(&case.lane));
        ensure!(case.damage() == kind, "case {id} calls its damage `{}`", case.damage());
        let no_block = || Mismatch::Found(format!("no block changes the archive in case {id}"));
        let mutation = protocol_mutation(kind, index, &target, &donor).ok_or_else(no_block)?;
        let damaged = Damaged::new(&frozen.target, frozen.donor.as_ref(), case.fault.steps())?;
        ensure!(damaged.equals_bytes(&mutation.bytes)?, "the mutation of case {id} is not the protocol's");
        ensure!(first_offset(&case) == mutation.offset, "the offset of case {id} is {}", mutation.offset);
    }
    Ok(())
}
