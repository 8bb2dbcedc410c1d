//! From a validator's answers to the outcome of a case.

use scathe_evidence::Sha256;
use scathe_evidence::mutate::{Answer, Lane, Outcome, Status, Target};

/// Returns the outcome of a case. `answer` is `None` if the variant was not run. `right` is the hash of the value
/// that would have come out without the fault.
pub(super) fn classify(
    lane: Lane,
    target: Option<&Target>,
    baseline: &Answer,
    answer: Option<&Answer>,
    right: Option<Sha256>,
) -> Outcome {
    if baseline.status != Status::Accepted {
        return Outcome::BaselineFailed;
    }
    let Some(answer) = answer else { return Outcome::Excluded };
    match (answer.status, lane, target) {
        (Status::Error, ..) if answer.crashed => Outcome::Crash,
        (Status::Error, ..) => Outcome::Error,
        (Status::Accepted, Lane::Control, _) => Outcome::Preserved,
        (_, Lane::Control, _) => Outcome::Regressed,
        (Status::Undetermined, ..) => Outcome::Undetermined,
        (Status::Accepted, ..) if answer.value.is_some() && answer.value == right => Outcome::Repaired,
        (Status::Accepted, _, None) => Outcome::Accepted,
        (_, _, None) => Outcome::Rejected,
        (Status::Accepted, _, Some(_)) => Outcome::Survived,
        (_, _, Some(target)) if is_attributed(target, answer) => Outcome::Detected,
        (_, _, Some(_)) => Outcome::UnattributedRejection,
    }
}

/// Whether a rejection names the fault that was planted.
fn is_attributed(target: &Target, answer: &Answer) -> bool {
    let invalid = answer.status == Status::InvalidStructure;
    let mut scopes = answer.violations.iter().filter_map(|violation| violation.splitn(3, '/').nth(2));
    match target {
        Target::InvalidStructure => invalid,
        Target::Violation(expected) => answer.violations.contains(expected),
        Target::At(_) if invalid => true,
        Target::At(paths) => scopes.any(|scope| {
            paths.iter().any(|path| steps(path).eq(steps(scope)))
                || (answer.inferred && paths.first().is_some_and(|path| passes_through(scope, path)))
        }),
    }
}

/// Whether `scope` has all the steps of `path` in order. pydantic adds the member of a union, as in `pet.cat.name`.
fn passes_through(scope: &str, path: &str) -> bool {
    let mut given = steps(scope);
    steps(path).next().is_some() && steps(path).all(|step| given.any(|other| other == step))
}

/// The keys and indexes of `$.a[0]`, `a.0` or `/a/0`.
fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split(['$', '.', '/', '[', ']', '\'', '"']).filter(|step| !step.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: Status, violation: &str) -> Answer {
        let violations = violation.split_whitespace().map(String::from).collect();
        Answer { violations, ..Answer::stating(status) }
    }

    #[test]
    fn only_the_target_counts_as_detection() {
        use {Outcome as O, Status as S};
        let rule = Target::Violation("r/C/s".into());
        let at = Target::At(vec!["$.a[0].b".into()]);
        let table = [
            (Lane::Exact, Some(&rule), S::Rejected, "x/C/s r/C/s", O::Detected),
            (Lane::Exact, Some(&rule), S::Rejected, "x/C/s r/X/s r/C/x", O::UnattributedRejection),
            (Lane::Exact, Some(&rule), S::InvalidStructure, "", O::UnattributedRejection),
            (Lane::Exact, Some(&rule), S::Accepted, "", O::Survived),
            (Lane::Exact, Some(&rule), S::Error, "r/C/s", O::Error),
            (Lane::Exact, Some(&rule), S::Undetermined, "", O::Undetermined),
            (Lane::Schema, Some(&Target::InvalidStructure), S::InvalidStructure, "", O::Detected),
            (Lane::Schema, Some(&Target::InvalidStructure), S::Rejected, "r/C/s", O::UnattributedRejection),
            (Lane::Schema, Some(&at), S::Rejected, "r/C/a.0.b", O::Detected),
            (Lane::Schema, Some(&at), S::Rejected, "r/C//a/0/b", O::Detected),
            (Lane::Schema, Some(&at), S::Rejected, "r/C/a.1.b r/C/a.0 r/C/", O::UnattributedRejection),
            (Lane::Control, None, S::Accepted, "", O::Preserved),
            (Lane::Control, None, S::Undetermined, "", O::Regressed),
            (Lane::Challenge, None, S::Accepted, "", O::Accepted),
            (Lane::Challenge, None, S::Rejected, "r/C/s", O::Rejected),
            (Lane::Challenge, Some(&rule), S::Rejected, "r/C/s", O::Detected),
        ];
        for (lane, target, status, violations, expected) in table {
            let given = answer(status, violations);
            assert_eq!(
                classify(lane, target, &answer(S::Accepted, ""), Some(&given), None),
                expected,
                "{given:?}"
            );
            assert_eq!(
                classify(lane, target, &answer(S::Rejected, ""), Some(&given), None),
                O::BaselineFailed
            );
        }
    }
}
