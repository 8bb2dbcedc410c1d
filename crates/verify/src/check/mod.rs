//! Verifies a check: classifies each answer again, ties each refusal to its control, and counts again.

mod classify;
mod stored;

use std::collections::{BTreeMap, BTreeSet};

use scathe_evidence::check::{
    self, Answer, Case, Control, Expected, Facts, Observation, Outcome, Reply, Spec, Summary,
};
use scathe_evidence::{Folder, Sha256, Shard, Stamp, Verdict};

use crate::{Mismatch, Verified};

/// Verifies sealed evidence against a plan hash that came from outside it.
pub fn check(folder: &Folder, anchor: Sha256) -> Result<Verified, Mismatch> {
    let mut verified = Verified::anchor(folder, anchor)?;
    let spec: Spec = folder.spec()?;
    let mut controls = BTreeMap::new();
    for shard in folder.shards()? {
        controls.insert(shard, Controls::read(folder, &spec, shard)?);
    }

    let mut counts: BTreeMap<_, _> = Outcome::ALL.map(|outcome| (outcome, 0)).into();
    if folder.is_version_1() {
        counts.remove(&Outcome::WronglyStored);
    }
    let mut unseen = 0;
    let mut lacks_names = false;
    for (index, row) in (0..).zip(check::rows(folder)?) {
        let (case, row, shard) = row?;
        let checked = match controls.get(&shard).filter(|_| shard.cases(folder.plan().cases).contains(&index))
        {
            Some(controls) => check_row(folder, &spec, controls, &case, &row),
            None => Err(format!("it is not one of shard {shard}")),
        };
        checked.map_err(|why| Mismatch::Found(format!("case {}: {why}", case.id)))?;
        *counts.entry(row.outcome).or_default() += 1;
        let stored = row.answer.as_ref().and_then(|answer| answer.stored.as_ref());
        lacks_names |= stored.is_some_and(|stored| stored.name_traits.is_some());
        let is_taken = row.answer.is_some_and(|answer| answer.reply == Reply::Accepted);
        let needs_a_look = case.expected == Expected::Sanitize || case.expected == Expected::Accept;
        unseen +=
            u64::from(is_taken && needs_a_look && row.outcome == Outcome::Unjudged && !folder.is_version_1());
    }
    let counted = summarise(folder, counts, unseen, controls.values().all(|controls| controls.closed));
    let stored: Summary = folder.summary()?;
    if counted.cases != folder.plan().cases {
        return Err(Mismatch::Found(format!(
            "there are {} rows, which is not the plan's number",
            counted.cases
        )));
    } else if counted != stored {
        let counted = serde_json::json!(counted);
        let stored = serde_json::json!(stored);
        return Err(Mismatch::Found(format!("summary.json has {stored}, but the rows give {counted}")));
    }

    verified.checked.extend([
        format!("one row for each of {} cases, in plan order", counted.cases),
        "each reply and outcome, classified again from exit or HTTP statuses and the frozen expectations"
            .into(),
        "that each counted refusal has a control that was accepted".into(),
        "the counts and the verdict".into(),
    ]);
    verified.trusted.extend([
        "that the validator gave the recorded answers; it was not run".into(),
        "that the frozen expectations are the manifest's, and the controls whole files".into(),
    ]);
    if lacks_names {
        verified.trusted.push("what the rows say of the stored names, which only `--keep all` keeps".into());
    }
    Ok(verified)
}

/// What a shard's controls showed. One that was resumed has run them more than once.
struct Controls {
    /// Each control's index, with whether it was accepted.
    opening: BTreeSet<(usize, bool)>,
    closed: bool,
}

impl Controls {
    fn read(folder: &Folder, spec: &Spec, shard: Shard) -> Result<Self, Mismatch> {
        let found = |why: String| Mismatch::Found(format!("the controls of shard {shard}: {why}"));
        let mut opening = BTreeSet::new();
        let mut closed = None;
        for control in folder.shard_controls::<Control>(shard)? {
            let Control { control, closing, answer } = control?;
            let accepted = reply(spec, &answer).map_err(found)? == Reply::Accepted;
            if control >= spec.controls.len() {
                return Err(found(format!("the plan has no control {control}")));
            }
            closed = closing.then_some(accepted);
            opening.extend((!closing).then_some((control, accepted)));
        }
        if !opening.iter().any(|&(_, accepted)| accepted) {
            return Err(found("none was accepted, so no case should have run".into()));
        }
        Ok(Self { opening, closed: closed.ok_or_else(|| found("none ran after the last case".into()))? })
    }
}

fn reply(spec: &Spec, answer: &Answer) -> Result<Reply, String> {
    match classify::reply(spec, answer) {
        Some(reply) if reply == answer.reply => Ok(reply),
        Some(reply) => {
            Err(format!("reply is {}, but {} gives {}", answer.reply.name(), answer.facts, reply.name()))
        }
        None => Err("the answer is not one that the plan's validator can give".into()),
    }
}

fn check_row(
    folder: &Folder,
    spec: &Spec,
    controls: &Controls,
    case: &Case,
    row: &Observation,
) -> Result<(), String> {
    if !folder.plan().inputs.contains_key(&case.file.input) {
        return Err("its file is not among the inputs".into());
    } else if case.skipped != row.answer.is_none() {
        return Err("it has an answer exactly if the plan does not skip it".into());
    } else if !case.control.map_or(row.vouched, |control| controls.opening.contains(&(control, row.vouched)))
    {
        return Err(format!("vouched is {}, which its control does not bear out", row.vouched));
    }
    let reply = row.answer.as_ref().map(|answer| reply(spec, answer)).transpose()?;
    let mut outcome = classify::outcome(case.expected, reply, row.vouched);
    if let Some(answer) = row.answer.as_ref().filter(|_| !folder.is_version_1()) {
        if answer.facts == Facts::Status(409) && answer.sign.is_none() && case.reason != "duplicate" {
            return Err("a 409 is counted as an answer about the file".into());
        } else if answer.stored.is_some() && spec.flow.is_none() {
            return Err("it has a stored file, and the plan has no flow to fetch one".into());
        }
        outcome = classify::refined(spec, case, answer, outcome);
    }
    match outcome {
        outcome if outcome == row.outcome => Ok(()),
        outcome => Err(format!("outcome is {}, but the answer gives {}", row.outcome.name(), outcome.name())),
    }
}

fn summarise(
    folder: &Folder,
    counts: BTreeMap<Outcome, u64>,
    unseen: u64,
    worked_to_the_end: bool,
) -> Summary {
    let sum = |outcomes: &[Outcome]| outcomes.iter().filter_map(|outcome| counts.get(outcome)).sum::<u64>();
    let findings = sum(&[
        Outcome::WronglyAccepted,
        Outcome::WronglyRefused,
        Outcome::WronglyStored,
        Outcome::Crash,
        Outcome::Hang,
    ]);
    let verdict =
        match (findings, sum(&[Outcome::NoAnswer, Outcome::Unproven]) + unseen, sum(&[Outcome::Match])) {
            (1.., _, _) => Verdict::Fail,
            (0, 0, 1..) if worked_to_the_end => Verdict::Pass,
            _ => Verdict::Unknown,
        };
    let Stamp { format, version } = folder.stamp("summary");
    let cases = sum(&Outcome::ALL);
    Summary {
        format,
        version,
        plan_sha256: folder.plan_sha256(),
        cases,
        counts,
        findings,
        unseen,
        worked_to_the_end,
        verdict,
    }
}
