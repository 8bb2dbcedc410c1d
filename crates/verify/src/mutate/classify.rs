//! The protocol's accounting, written a second time.

use scathe_evidence::mutate::{Answer, Case, Judgement, Lane, Outcome, Status, Target};
use scathe_evidence::{Doubt, Note};

pub(super) fn died(answer: &Answer) -> bool {
    answer.notes.contains(&Note::Traceback) || answer.notes.contains(&Note::Panic)
}

pub(super) fn status(answer: &Answer) -> Status {
    let Some(ending) = answer.ending else { return answer.stated.unwrap_or(Status::Error) };
    if ending.timed_out || ending.signal.is_some() || answer.doubt.is_some() {
        return Status::Error;
    }
    match (answer.stated, ending.exit) {
        (_, None) => Status::Error,
        (None | Some(Status::Accepted), Some(0)) => Status::Accepted,
        (Some(Status::Accepted), Some(_)) => Status::Error,
        (Some(stated), Some(_)) => stated,
        (None, Some(_)) if answer.notes.is_empty() => Status::Rejected,
        (None, Some(_)) => Status::Error,
    }
}

/// Whether the facts bear out what an answer says of a crash. Which exception a traceback ended in is not stored.
pub(super) fn crash_is_borne_out(answer: &Answer) -> bool {
    let is_ours = answer.doubt.is_some_and(|doubt| !matches!(doubt, Doubt::OutputLimit | Doubt::MemoryLimit));
    let Some(ending) = answer.ending else { return !answer.crashed };
    if is_ours || status(answer) != Status::Error {
        return !answer.crashed;
    }
    let deaths = [Note::Panic, Note::Sanitizer, Note::SignalThroughShell];
    let is_certain = ending.timed_out
        || ending.signal.is_some()
        || answer.stated == Some(Status::Error)
        || deaths.iter().any(|death| answer.notes.contains(death));
    if answer.crashed {
        is_certain || answer.notes.contains(&Note::Traceback)
    } else {
        !is_certain || answer.doubt.is_some()
    }
}

/// Returns a judgement's outcome, or `None` if its answers are not those that the case calls for.
pub(super) fn outcome(
    case: &Case,
    lane: Lane,
    target: Option<&Target>,
    judgement: &Judgement,
) -> Option<Outcome> {
    let sound = status(&judgement.baseline) == Status::Accepted;
    let Some(answer) = &judgement.answer else {
        if !sound {
            return Some(Outcome::BaselineFailed);
        }
        return case.excluded.is_some().then_some(Outcome::Excluded);
    };
    if !sound || case.excluded.is_some() {
        return None;
    }
    let status = status(answer);
    let accepted = status == Status::Accepted;
    let right = if case.origin.is_empty() { judgement.baseline.value } else { judgement.origin_value };
    let gave_same_value = right.is_some() && answer.value == right;
    Some(if status == Status::Error {
        if answer.crashed { Outcome::Crash } else { Outcome::Error }
    } else if lane == Lane::Control {
        if accepted { Outcome::Preserved } else { Outcome::Regressed }
    } else if status == Status::Undetermined {
        Outcome::Undetermined
    } else if accepted && gave_same_value {
        Outcome::Repaired
    } else if let Some(target) = target {
        if accepted {
            Outcome::Survived
        } else if hits(target, status, &answer.violations) || lies_within(target, answer) {
            Outcome::Detected
        } else {
            Outcome::UnattributedRejection
        }
    } else if accepted {
        Outcome::Accepted
    } else {
        Outcome::Rejected
    })
}

fn hits(target: &Target, status: Status, violations: &[String]) -> bool {
    match target {
        Target::Violation(wanted) => violations.contains(wanted),
        _ if status == Status::InvalidStructure => true,
        Target::InvalidStructure => false,
        Target::At(paths) => violations
            .iter()
            .filter_map(|violation| violation.split_once('/')?.1.split_once('/'))
            .any(|(_, scope)| paths.iter().any(|path| dotted(path) == dotted(scope))),
    }
}

/// A library's path may have steps of its own between and after those of the fault's place.
fn lies_within(target: &Target, answer: &Answer) -> bool {
    let Target::At(paths) = target else { return false };
    let place = paths.first().map(|path| dotted(path)).unwrap_or_default();
    answer.inferred
        && !place.is_empty()
        && answer.violations.iter().any(|violation| passes(violation, &place))
}

/// Whether the scope of a `rule/code/scope` has all the steps of a dotted path, in their order.
fn passes(violation: &str, place: &str) -> bool {
    let scope = dotted(violation.splitn(3, '/').nth(2).unwrap_or_default());
    let mut unmatched = place;
    for step in scope.split_inclusive('.') {
        unmatched = unmatched.strip_prefix(step).unwrap_or(unmatched);
    }
    unmatched.is_empty()
}

/// Returns a path in any notation as its steps, each followed by a dot.
fn dotted(path: &str) -> String {
    let mut dotted = String::new();
    for character in path.chars().chain(['.']) {
        if !"$./[]'\"".contains(character) {
            dotted.push(character);
        } else if !dotted.is_empty() && !dotted.ends_with('.') {
            dotted.push('.');
        }
    }
    dotted
}

#[cfg(test)]
mod tests {
    use Status::*;
    use scathe_evidence::Ending;

    use super::*;

    #[test]
    fn a_validator_that_dies_or_contradicts_itself_rejects_nothing() {
        let good = Ending::exited(0);
        let bad = Ending::exited(1);
        for (ending, stated, note, expected) in [
            (good, None, None, Accepted),
            (good, Some(Undetermined), None, Undetermined),
            (bad, None, None, Rejected),
            (bad, Some(InvalidStructure), Some(Note::Traceback), InvalidStructure),
            (bad, None, Some(Note::Panic), Error),
            (bad, Some(Accepted), None, Error),
            (Ending { timed_out: true, ..bad }, Some(Rejected), None, Error),
            (Ending { signal: Some(11), ..bad }, Some(Rejected), None, Error),
            (Ending { exit: None, ..bad }, Some(Rejected), None, Error),
        ] {
            let ending = Some(ending);
            let notes = Vec::from_iter(note);
            let answer = Answer { stated, ending, notes, ..Answer::stating(Rejected) };
            assert_eq!(status(&answer), expected, "{answer:?}");
        }
    }

    #[test]
    fn a_scope_hits_its_path_in_any_notation_and_no_other() {
        let at = Target::At(vec!["$.a[0].b".into()]);
        for (scope, expected) in [
            ("a.0.b", true),
            ("/a/0/b", true),
            ("['a'][0].b", true),
            ("a.1.b", false),
            ("a0b", false),
            ("", false),
        ] {
            assert_eq!(hits(&at, Rejected, &[format!("r/C/{scope}")]), expected, "{scope}");
        }
    }
}
