//! Turns the user's choice into the plan's cases.

use scathe_damage::{CALL_FAULTS, DAMAGES, Damage, Effect, FILE_FAULTS, HTTP_FAULTS, Rng, Source};
use scathe_engine::{JobError, Result};
use scathe_evidence::Draft;
use scathe_evidence::audit::{Every, Selection};
use scathe_text::{Flag, Message, ask, message};

use super::chosen::{Chain, chosen_case};
use super::drawn::{self, Drawing};
use super::input::{Layout, PlanInput};
use super::list::{CaseList, write_cases};
use super::resealed::every_resealed;
use super::seen::Seen;
use super::{Sizes, Strategy, calls, shares, transfers, whole};

const MOST_CASES: u64 = 1_000_000_000;
const MOST_DRAWN_CASES: u64 = 10_000_000;
const MOST_STEPS: usize = 64;

/// How to choose the cases.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "see `scathe_evidence::audit::Selection`")]
pub enum Sampling {
    /// Without `kinds`, it draws every damage that suits the target, and no failing call.
    Drawn {
        seed: u64,
        cases: u64,
        kinds: Vec<&'static Damage>,
    },
    Chosen {
        seed: u64,
        chain: Chain,
    },
    Every(Every),
}

impl Strategy for Sampling {
    fn check(&self, sizes: &Sizes) -> Result<()> {
        let usage = |why| Err(JobError::Usage(why));
        for damage in self.named() {
            if let Some(need) = lacking(damage, sizes.is_folder, sizes.has_older) {
                return usage(message! { [(damage.name)] " needs " (need) });
            }
        }
        match self {
            Self::Drawn { cases, .. } if !(1..=MOST_DRAWN_CASES).contains(cases) => {
                usage(message! { (Flag::Cases) " must be 1 to 10,000,000; for more, use " (Flag::Every) })
            }
            Self::Chosen { chain, .. } if !(1..=MOST_STEPS).contains(&chain.specs.len()) => {
                usage("a chain has at most 64 damages; use fewer".into())
            }
            Self::Every(every) if !sizes.is_narrowed => check_count(sizes.target * every.cases_a_byte()),
            _ => Ok(()),
        }
    }

    fn choose(&self, input: &PlanInput, draft: &mut Draft) -> Result<(Selection, u64)> {
        if let (Layout::File(map), true) = (&input.layout, input.resealing)
            && !scathe_maps::can_reseal(map)
        {
            return Err(JobError::Impossible(message! {
                "scathe cannot repair checksums in this file, whose format is " (map.format.to_string())
                "; leave out " (Flag::Reseal)
            }));
        }
        if let Self::Every(every) = *self {
            let cases = wanted_bytes(input)? * every.cases_a_byte();
            check_count(cases)?;
            if !input.resealing && cases > 0 {
                return Ok((Selection::Every(every), cases));
            }
        }
        write_cases(draft, |list| self.fill(input, list))
    }

    fn fails_calls(&self) -> bool {
        self.named().iter().any(|damage| damage.is_in(CALL_FAULTS))
    }

    fn fails_transfers(&self) -> bool {
        self.named().iter().any(|damage| damage.is_in(HTTP_FAULTS))
    }

    fn wants_trial(&self, bytes: u64, is_served: bool) -> bool {
        let Self::Drawn { cases, ref kinds, .. } = *self else { return false };
        let damages_bytes = kinds.is_empty() || kinds.iter().any(|damage| damage.is_in(DAMAGES));
        // A plan reaches nearly every byte of a small file anyway.
        is_served
            || self.fails_calls()
            || (damages_bytes && cases >= drawn::LEAST_FOR_UNIFORM && bytes > 2 * cases)
    }

    fn is_met_by(&self, earlier: &Selection) -> bool {
        match (self, earlier) {
            (
                Self::Drawn { seed, cases, kinds },
                Selection::Drawn { seed: old_seed, asked, kinds: old_kinds },
            ) => {
                let has_same_kinds = kinds.is_empty() || kinds.iter().map(|damage| damage.name).eq(old_kinds);
                seed == old_seed && cases == asked && has_same_kinds
            }
            (Self::Every(every), Selection::Every(old) | Selection::EveryResealed(old)) => every == old,
            _ => false,
        }
    }
}

impl Sampling {
    /// The damages that the user asked for by name.
    fn named(&self) -> Vec<&'static Damage> {
        match self {
            Self::Drawn { kinds, .. } => kinds.clone(),
            Self::Chosen { chain, .. } => chain.specs.iter().map(|spec| spec.damage()).collect(),
            Self::Every(_) => Vec::new(),
        }
    }

    fn fill(&self, input: &PlanInput, list: &mut CaseList) -> Result<Selection> {
        match *self {
            Self::Drawn { seed, cases, ref kinds } => {
                let kinds = if kinds.is_empty() { usual_kinds(input) } else { kinds.clone() };
                draw(input, &kinds, seed, cases, list)?;
                let kinds = kinds.iter().map(|damage| damage.name.into()).collect();
                Ok(Selection::Drawn { seed, asked: cases, kinds })
            }
            Self::Chosen { seed, ref chain } => {
                list.add(chosen_case(input, chain, seed)?)?;
                Ok(Selection::Chosen { seed })
            }
            Self::Every(every) => {
                every_resealed(&input.open(None)?, every, list)?;
                Ok(Selection::EveryResealed(every))
            }
        }
    }
}

/// What a damage needs and the target does not have.
pub fn lacking(damage: &Damage, is_folder: bool, has_older: bool) -> Option<Message> {
    match damage.effect {
        Effect::RemoveFile | Effect::SwapFiles if !is_folder => {
            Some("a folder; give the one that holds this file".into())
        }
        Effect::StaleFile | Effect::StaleBytes if !has_older => {
            Some(message! { "an earlier version to take from; " (ask("pass", Flag::Older)) })
        }
        _ => None,
    }
}

fn usual_kinds(input: &PlanInput) -> Vec<&'static Damage> {
    let is_folder = matches!(input.layout, Layout::Folder(..));
    // A file that stands alone is emptied by a cut.
    let suits = |fault: &&&Damage| {
        input.wanted.is_empty()
            && lacking(fault, is_folder, input.older.is_some()).is_none()
            && (is_folder || fault.effect != Effect::Edits)
    };
    DAMAGES.iter().chain(FILE_FAULTS.iter().filter(suits)).copied().collect()
}

/// Beside damage to bytes, failing calls may take a third of the plan or transfers half, and whole files a quarter
/// of the rest.
fn draw(
    input: &PlanInput,
    kinds: &[&'static Damage],
    seed: u64,
    cases: u64,
    list: &mut CaseList,
) -> Result<()> {
    let among = |listed| kinds.iter().copied().filter(|damage| damage.is_in(listed)).collect::<Vec<_>>();
    let [of_calls, of_transfers, of_files, of_bytes] =
        [CALL_FAULTS, HTTP_FAULTS, FILE_FAULTS, DAMAGES].map(among);
    let mut drawing = Drawing { kinds: &of_calls, rng: Rng::new(seed), seen: Seen::for_cases(cases), list };
    if !of_calls.is_empty() {
        calls::draw(input, cases.div_ceil(if of_calls.len() == kinds.len() { 1 } else { 3 }), &mut drawing)?;
    }
    if !of_transfers.is_empty() {
        drawing.kinds = &of_transfers;
        transfers::draw(
            input,
            cases.div_ceil(if of_transfers.len() == kinds.len() { 1 } else { 2 }),
            &mut drawing,
        )?;
    }
    if !of_files.is_empty() {
        drawing.kinds = &of_files;
        let left = cases - drawing.list.len;
        whole::draw(input, left.div_ceil(if of_bytes.is_empty() { 1 } else { 4 }), &mut drawing)?;
    }
    drawing.kinds = &of_bytes;
    let left = cases - drawing.list.len;
    match input.layout {
        _ if of_bytes.is_empty() => Ok(()),
        Layout::File(_) => drawn::draw(&input.open(None)?, left, &mut drawing),
        Layout::Folder(..) => shares::draw(input, left, &mut drawing),
    }
}

fn wanted_bytes(input: &PlanInput) -> Result<u64> {
    let in_file = |file| {
        if input.wanted.is_empty() {
            Ok(input.content(file).len())
        } else {
            Ok(input.open(file)?.wanted_ranges().map(|range| range.end - range.start).sum())
        }
    };
    input.files().into_iter().map(in_file).sum()
}

fn check_count(cases: u64) -> Result<()> {
    if cases > MOST_CASES {
        return Err(JobError::Usage(message! {
            "that is {cases} cases, over the limit of a billion; use a smaller file, or narrow the plan with "
            (Flag::Regions)
        }));
    }
    Ok(())
}
