//! Verifies a mutation audit: rebuilds each variant, classifies each answer and counts again.

mod classify;
mod count;
mod earned;
mod verdict;

use scathe_evidence::mutate::{
    self, Case, Judgement, Lane, Observation, Record, Spec, Summary, Survey, Target, input,
};
use scathe_evidence::{Folder, Sha256, Verdict};

use self::count::Count;
use crate::{Mismatch, Verified};

pub(crate) use self::verdict::Grounds;

/// The rules of a mutation audit that an older format version replaces.
pub(crate) struct Rules {
    pub verdict: fn(Grounds) -> Verdict,
}

pub(crate) const TODAY: Rules = Rules { verdict: verdict::verdict };

pub(crate) fn verify(folder: &Folder, rules: &Rules, verified: &mut Verified) -> Result<(), Mismatch> {
    let spec: Spec = folder.spec()?;
    if folder.plan().inputs.get(input::PROTOCOL).map(|file| file.sha256) != Some(spec.protocol_sha256) {
        return Err(Mismatch::Found("the plan's protocol_sha256 is not that of inputs/protocol.md".into()));
    }

    let survey = Survey::of(folder)?;
    let mut count = Count::new(folder, &spec);
    mutate::for_each_record(folder, |record, rows| {
        if record.unusable.is_some() != record.cases.is_empty() {
            return Err(Mismatch::Found(format!("record {}: only a usable record has cases", record.id)));
        }
        for (case, row) in record.cases.iter().zip(rows) {
            check(&spec, &survey, record, case, row)
                .map_err(|why| Mismatch::Found(format!("case {}: {why}", row.id)))?;
        }
        count.add(record, rows);
        Ok(())
    })?;

    let counted = count.finish(rules);
    let stored = folder.summary::<Summary>()?;
    if counted.cases != folder.plan().cases {
        return Err(Mismatch::Found(format!("the corpus has {} cases, not the plan's", counted.cases)));
    }
    if counted != stored {
        let counted = serde_json::json!(counted);
        let stored = serde_json::json!(stored);
        let mut fields = counted.as_object().into_iter().chain(stored.as_object()).flatten();
        let name = fields.find(|(name, _)| counted[name] != stored[name]).map_or("", |(name, _)| name);
        return Err(Mismatch::Found(format!(
            "summary.json has {name} {}, but the rows give {}",
            stored[name], counted[name]
        )));
    }

    verified.checked.extend([
        "the protocol's hash".into(),
        format!("one row for each of {} cases, in plan order", counted.cases),
        "each variant, rebuilt from its frozen edits, against the row's hash".into(),
        "each status and outcome, classified again from the answers and the frozen targets".into(),
        "the counts and the verdict".into(),
    ]);
    verified.trusted.extend([
        match spec.reader {
            Some(_) => "that the validator gave the recorded answers; it was not run".into(),
            None => "that the profile's rules give the recorded violations; they were not run".into(),
        },
        "that the frozen edits and targets are what the operators define, and the baselines what the model wrote".into(),
    ]);
    Ok(())
}

fn check(
    spec: &Spec,
    survey: &Survey,
    record: &Record,
    case: &Case,
    row: &Observation,
) -> Result<(), String> {
    let variant =
        case.excluded.is_none().then(|| rebuild(record, case).ok_or("its edits do not fit")).transpose()?;
    if variant.as_deref() == Some(record.text.as_bytes()) {
        return Err("it changes nothing, and is not excluded".into());
    }
    if variant.map(|variant| Sha256::of(&variant)) != row.sha256 {
        return Err("sha256 is not that of the frozen variant".into());
    }
    if case.lane != Lane::Challenge && case.target.is_some() == (case.lane == Lane::Control) {
        return Err("a fault needs a target, and a control has none".into());
    }
    if let Some(lane) = row.moved_to {
        let allows =
            |precedent: &mutate::Precedent| precedent.operator == case.operator && precedent.lane == lane;
        if case.lane != Lane::Schema || !survey.precedents.iter().any(allows) {
            return Err(format!("it was moved to the {} lane, which the plan does not allow", lane.name()));
        }
    }
    let target = case.target.as_ref().filter(|_| row.moved_to.is_none());
    check_judgement(spec, case, row.moved_to.unwrap_or(case.lane), target, &row.judged)?;
    match (&spec.parent, &row.parent) {
        (Some(name), Some(judgement)) => {
            check_judgement(spec, case, case.lane, case.parent_target.as_ref(), judgement)
                .map_err(|why| format!("under {name}, {why}"))
        }
        (None, None) => Ok(()),
        _ => Err("it and the plan differ on whether a parent profile judged".into()),
    }
}

fn check_judgement(
    spec: &Spec,
    case: &Case,
    lane: Lane,
    target: Option<&Target>,
    judgement: &Judgement,
) -> Result<(), String> {
    for answer in [&judgement.baseline].into_iter().chain(&judgement.answer) {
        if answer.ending.is_some() != spec.reader.is_some() {
            return Err("an answer has an ending exactly if the plan has a validator".into());
        }
        if !answer.violations.is_empty()
            && answer.stated.is_none_or(|stated| stated == mutate::Status::Accepted)
        {
            return Err("an answer names violations, and states no rejection".into());
        }
        let status = classify::status(answer);
        if status != answer.status {
            return Err(format!("status is {}, but the facts give {}", answer.status.name(), status.name()));
        }
    }
    match classify::outcome(case, lane, target, judgement) {
        Some(outcome) if outcome == judgement.outcome => Ok(()),
        Some(outcome) => {
            Err(format!("outcome is {}, but the answers give {}", judgement.outcome.name(), outcome.name()))
        }
        None => Err("a variant is run exactly if it is not excluded and its baseline was accepted".into()),
    }
}

/// Splices from the end, so that each offset still counts from the baseline's start.
fn rebuild(record: &Record, case: &Case) -> Option<Vec<u8>> {
    let mut bytes = record.text.as_bytes().to_vec();
    let mut untouched = bytes.len();
    for edit in case.edits.iter().rev() {
        let end = edit.at.checked_add(edit.remove).filter(|&end| end <= untouched)?;
        bytes.splice(edit.at..end, edit.insert.bytes());
        untouched = edit.at;
    }
    Some(bytes)
}
