//! Verifies a check: classifies each answer again, ties each refusal to its control, and counts again.

mod classify;
mod stored;

use std::collections::{BTreeMap, BTreeSet};

use scathe_evidence::check::{
    self, Answer, Case, Control, Observation, Outcome, Reply, Sign, Spec, Summary, Validator,
};
use scathe_evidence::{Folder, ReaderKind, Shard, Stamp, Verdict};
use serde_json::json;

use crate::mismatch::Result;
use crate::{Mismatch, Verified};

pub(crate) use self::classify::{outcome as outcome_without_names, outcome_of_reply};

/// The rules of a check that an older format version replaces.
pub(crate) struct Rules {
    /// The outcomes that the summary counts, even if no row has them.
    pub outcomes: &'static [Outcome],
    /// Gives the outcome of a row whose reply has been checked.
    pub outcome: fn(&Spec, &Case, &Observation) -> Result<Outcome>,
    /// Whether a row bars a PASS because nobody looked at the stored file.
    pub is_unseen: fn(&Case, &Observation) -> bool,
    /// Whether a plainly bad file must have run, and a PASS needs a refusal or a look at a stored file.
    pub needs_refusal: bool,
}

pub(crate) const TODAY: Rules = Rules {
    outcomes: &Outcome::ALL,
    outcome: classify::outcome_with_names,
    is_unseen: classify::is_unseen,
    needs_refusal: true,
};

pub(crate) fn verify(folder: &Folder, rules: &Rules, verified: &mut Verified) -> Result {
    let spec: Spec = folder.spec()?;
    let mut controls = BTreeMap::new();
    for shard in folder.shards()? {
        let of_shard = Controls::read(folder, &spec, shard)
            .map_err(|fault| fault.about(format_args!("the controls of shard {shard}")))?;
        ensure!(
            of_shard.plainly_bad.is_empty() != rules.needs_refusal,
            "shard {shard} and the format's version differ on whether a plainly bad file ran"
        );
        controls.insert(shard, of_shard);
    }

    let mut counts: BTreeMap<_, _> = rules.outcomes.iter().map(|&outcome| (outcome, 0)).collect();
    let mut unseen = 0;
    let mut lacks_names = false;
    let mut refusals = controls
        .values()
        .flat_map(|controls| &controls.plainly_bad)
        .filter(|bad| bad.reply == Reply::Refused)
        .count();
    let mut looks = 0;
    for (index, row) in (0..).zip(check::rows(folder)?) {
        let (case, row, shard) = row?;
        let checked = match controls.get(&shard) {
            Some(controls) if shard.cases(folder.plan().cases).contains(&index) => {
                check_row(folder, rules, &spec, controls, &case, &row)
            }
            _ => Err(Mismatch::Found(format!("it is not one of shard {shard}"))),
        };
        checked.map_err(|fault| fault.about(format_args!("case {}", case.id)))?;

        *counts.entry(row.outcome).or_default() += 1;
        unseen += u64::from((rules.is_unseen)(&case, &row));
        let stored = row.answer.as_ref().and_then(|answer| answer.stored.as_ref());
        lacks_names |= stored.is_some_and(|stored| stored.name_traits.is_some());
        looks += usize::from(stored.is_some_and(|stored| stored.failure.is_none()));
        refusals += usize::from(row.answer.as_ref().is_some_and(|answer| answer.reply == Reply::Refused));
    }

    let worked_to_the_end = controls.values().all(|controls| controls.accepted_at_the_end);
    let counted =
        summarise(folder, counts, unseen, worked_to_the_end, rules.needs_refusal && refusals + looks == 0);
    let stored: Summary = folder.summary()?;
    let rows = counted.cases;
    ensure!(rows == folder.plan().cases, "there are {rows} rows, which is not the plan's number");
    ensure!(counted == stored, "summary.json has {}, but the rows give {}", json!(stored), json!(counted));

    describe(verified, rows, lacks_names);
    Ok(())
}

fn describe(verified: &mut Verified, rows: u64, lacks_names: bool) {
    verified.checked.extend([
        format!("one row for each of {rows} cases, in plan order"),
        "each reply and outcome, classified again from exit or HTTP statuses and the frozen expectations"
            .into(),
        "that each counted refusal has a control that was accepted".into(),
        "the counts and the verdict".into(),
    ]);
    verified.trusted.extend([
        "that the validator gave the recorded answers; it was not run".into(),
        "what a function's result means, and which replies are unclear".into(),
        "that the frozen expectations are the manifest's, and the controls whole files".into(),
    ]);
    if lacks_names {
        verified.trusted.push("what the rows say of the stored names, which only `--keep all` keeps".into());
    }
}

/// What a shard's controls showed. A shard that was resumed has run them more than once.
struct Controls {
    /// The index of each control that ran before the cases, with whether it was accepted.
    opening: BTreeSet<(usize, bool)>,
    /// Whether the control after the last case was accepted.
    accepted_at_the_end: bool,
    /// The answers to the plainly bad file.
    plainly_bad: Vec<Answer>,
}

impl Controls {
    fn read(folder: &Folder, spec: &Spec, shard: Shard) -> Result<Self> {
        let mut opening = BTreeSet::new();
        let mut ends_with_closing = false;
        let mut accepted = false;
        let mut bad = Vec::new();
        for control in folder.shard_controls::<Control>(shard)? {
            let Control { control, closing, plainly_bad, answer } = control?;
            check_reply(spec, &answer)?;
            ensure!(control < spec.controls.len(), "the plan has no control {control}");
            if plainly_bad {
                ends_with_closing = false;
                bad.push(answer);
                continue;
            }

            accepted = answer.reply == Reply::Accepted;
            ends_with_closing = closing;
            if !closing {
                opening.insert((control, accepted));
            }
        }
        ensure!(
            opening.iter().any(|&(_, accepted)| accepted),
            "none was accepted, so no case should have run"
        );
        ensure!(ends_with_closing, "none ran after the last case");
        Ok(Self { opening, accepted_at_the_end: accepted, plainly_bad: bad })
    }

    fn bear_out(&self, case: &Case, vouched: bool) -> bool {
        match case.control {
            Some(control) => self.opening.contains(&(control, vouched)),
            // Any control will do, and one was accepted.
            None => vouched,
        }
    }
}

fn check_reply(spec: &Spec, answer: &Answer) -> Result {
    let Some(reply) = classify::reply(spec, answer) else {
        return Err(Mismatch::Found("the answer is not one that the plan's validator can give".into()));
    };
    ensure!(
        reply == answer.reply,
        "reply is {}, but {} gives {}",
        answer.reply.name(),
        answer.facts,
        reply.name()
    );
    Ok(())
}

fn check_row(
    folder: &Folder,
    rules: &Rules,
    spec: &Spec,
    controls: &Controls,
    case: &Case,
    row: &Observation,
) -> Result {
    ensure!(folder.plan().inputs.contains_key(&case.file.input), "its file is not among the inputs");
    ensure!(case.skipped == row.answer.is_none(), "it has an answer exactly if the plan does not skip it");
    let vouched = row.vouched;
    ensure!(controls.bear_out(case, vouched), "vouched is {vouched}, which its control does not bear out");
    if let Some(answer) = &row.answer {
        check_reply(spec, answer)?;
        ensure!(
            answer.sign != Some(Sign::Unclear)
                || !matches!(&spec.validator, Validator::Program { reader, .. } if reader.kind == ReaderKind::Command)
                || controls.plainly_bad.iter().any(|bad| bad.sign == answer.sign),
            "its answer is called unclear, and that of the plainly bad file is not"
        );
    }

    let outcome = (rules.outcome)(spec, case, row)?;
    ensure!(
        outcome == row.outcome,
        "outcome is {}, but the answer gives {}",
        row.outcome.name(),
        outcome.name()
    );
    Ok(())
}

fn summarise(
    folder: &Folder,
    counts: BTreeMap<Outcome, u64>,
    unseen: u64,
    worked_to_the_end: bool,
    refused_nothing: bool,
) -> Summary {
    let sum = |outcomes: &[Outcome]| outcomes.iter().filter_map(|outcome| counts.get(outcome)).sum::<u64>();
    let findings = sum(&[
        Outcome::WronglyAccepted,
        Outcome::WronglyRefused,
        Outcome::WronglyStored,
        Outcome::Crash,
        Outcome::Hang,
    ]);
    let unsettled = sum(&[Outcome::NoAnswer, Outcome::Unproven]) + unseen;
    let verdict = if findings > 0 {
        Verdict::Fail
    } else if unsettled == 0 && sum(&[Outcome::Match]) > 0 && worked_to_the_end && !refused_nothing {
        Verdict::Pass
    } else {
        Verdict::Unknown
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
        refused_nothing,
        worked_to_the_end,
        verdict,
    }
}
