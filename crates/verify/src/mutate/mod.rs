//! Verifies a mutation audit: rebuilds each variant, classifies each answer and counts again.

mod classify;
mod count;
mod earned;
mod verdict;

use scathe_evidence::mutate::{
    self, Case, Judgement, Lane, Observation, Record, Spec, Status, Summary, Survey, Target, input,
};
use scathe_evidence::{Folder, Sha256, Verdict};
use serde_json::{Value, json};

use self::count::Count;
use crate::mismatch::Result;
use crate::{Mismatch, Verified};

pub(crate) use self::verdict::Grounds;

/// The rules of a mutation audit that an older format version replaces.
pub(crate) struct Rules {
    pub verdict: fn(Grounds) -> Verdict,
    /// Whether answers tell of crashes and of the values that came out.
    pub knows_values: bool,
}

pub(crate) const TODAY: Rules = Rules { verdict: verdict::verdict, knows_values: true };

pub(crate) fn verify(folder: &Folder, rules: &Rules, verified: &mut Verified) -> Result {
    let spec: Spec = folder.spec()?;
    let protocol = folder.plan().inputs.get(input::PROTOCOL).map(|file| file.sha256);
    ensure!(
        protocol == Some(spec.protocol_sha256),
        "the plan's protocol_sha256 is not that of inputs/protocol.md"
    );

    let survey = Survey::of(folder)?;
    let mut count = Count::new(folder, &spec);
    mutate::for_each_record(folder, |record, rows| -> Result {
        let is_usable = record.unusable.is_none();
        ensure!(is_usable != record.cases.is_empty(), "record {}: only a usable record has cases", record.id);
        for (case, row) in record.cases.iter().zip(rows) {
            check_row(&spec, &survey, record, case, row)
                .and_then(|()| check_values(&spec, rules, case, row))
                .map_err(|fault| fault.about(format_args!("case {}", row.id)))?;
        }
        count.add(record, rows, rules);
        Ok(())
    })?;

    let counted = count.finish(rules);
    let stored = folder.summary::<Summary>()?;
    ensure!(counted.cases == folder.plan().cases, "the corpus has {} cases, not the plan's", counted.cases);
    ensure!(counted == stored, "{}", first_difference(&json!(stored), &json!(counted)));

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

/// Names the first field in which two unequal summaries differ.
fn first_difference(stored: &Value, counted: &Value) -> String {
    let mut fields = counted.as_object().into_iter().chain(stored.as_object()).flatten();
    let name = fields.find(|(name, _)| counted[name] != stored[name]).map_or("", |(name, _)| name);
    format!("summary.json has {name} {}, but the rows give {}", stored[name], counted[name])
}

fn check_row(spec: &Spec, survey: &Survey, record: &Record, case: &Case, row: &Observation) -> Result {
    check_variant(record, case, row)?;
    ensure!(
        case.lane == Lane::Challenge || case.target.is_none() == (case.lane == Lane::Control),
        "a fault needs a target, and a control has none"
    );

    if let Some(lane) = row.moved_to {
        let has_precedent = survey
            .precedents
            .iter()
            .any(|precedent| precedent.operator == case.operator && precedent.lane == lane)
            || (case.operator == "duplicate_key" && lane == Lane::Challenge);
        ensure!(
            case.lane == Lane::Schema && has_precedent,
            "it was moved to the {} lane, which the plan does not allow",
            lane.name()
        );
        check_judgement(spec, case, lane, None, &row.judged)?;
    } else {
        check_judgement(spec, case, case.lane, case.target.as_ref(), &row.judged)?;
    }

    ensure!(
        spec.parent.is_some() == row.parent.is_some(),
        "it and the plan differ on whether a parent profile judged"
    );
    if let (Some(name), Some(judgement)) = (&spec.parent, &row.parent) {
        check_judgement(spec, case, case.lane, case.parent_target.as_ref(), judgement)
            .map_err(|why| Mismatch::Found(format!("under {name}, {why}")))?;
    }
    Ok(())
}

/// Checks what a row says of crashes and values, and that a duplicate key is scored exactly if it can be.
fn check_values(spec: &Spec, rules: &Rules, case: &Case, row: &Observation) -> Result {
    let baseline = &row.judged.baseline;
    for answer in [baseline].into_iter().chain(&row.judged.answer) {
        if !rules.knows_values {
            ensure!(!answer.crashed && answer.value.is_none(), "its version knows no crash and no value");
            continue;
        }
        ensure!(
            classify::crash_is_borne_out(answer),
            "crashed is {}, which the facts do not bear out",
            answer.crashed
        );
        ensure!(
            answer.value.is_none() || (spec.reader.is_some() && answer.status == Status::Accepted),
            "only a validator's acceptance has a value"
        );
    }
    if case.operator == "duplicate_key" && case.lane == Lane::Schema {
        let is_unseen = rules.knows_values && spec.reader.is_some() && baseline.value.is_none();
        ensure!(
            is_unseen == row.moved_to.is_some(),
            "a duplicate key is a challenge exactly if no value came out"
        );
    }
    Ok(())
}

fn check_variant(record: &Record, case: &Case, row: &Observation) -> Result {
    let mut sha256 = None;
    if case.excluded.is_none() {
        let variant = rebuild(record, case).ok_or_else(|| Mismatch::Found("its edits do not fit".into()))?;
        ensure!(variant != record.text.as_bytes(), "it changes nothing, and is not excluded");
        sha256 = Some(Sha256::of(&variant));
    }
    ensure!(sha256 == row.sha256, "sha256 is not that of the frozen variant");
    Ok(())
}

fn check_judgement(
    spec: &Spec,
    case: &Case,
    lane: Lane,
    target: Option<&Target>,
    judgement: &Judgement,
) -> Result {
    for answer in [&judgement.baseline].into_iter().chain(&judgement.answer) {
        ensure!(
            answer.ending.is_some() == spec.reader.is_some(),
            "an answer has an ending exactly if the plan has a validator"
        );
        let states_rejection = answer.stated.is_some_and(|stated| stated != Status::Accepted);
        ensure!(
            answer.violations.is_empty() || states_rejection,
            "an answer names violations, and states no rejection"
        );
        let status = classify::status(answer);
        ensure!(
            status == answer.status,
            "status is {}, but the facts give {}",
            answer.status.name(),
            status.name()
        );
    }

    let Some(outcome) = classify::outcome(case, lane, target, judgement) else {
        let why = "a variant is run exactly if it is not excluded and its baseline was accepted";
        return Err(Mismatch::Found(why.into()));
    };
    let recorded = judgement.outcome;
    ensure!(outcome == recorded, "outcome is {}, but the answers give {}", recorded.name(), outcome.name());
    Ok(())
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
