//! Classification: a pure function from facts to an outcome.

use scathe_evidence::audit::{Control, Lane, Outcome, Run, Spec};
use scathe_evidence::{Doubt, Ending, Fingerprint};

/// What a run is judged against.
pub struct Oracle<'a> {
    pub ok_exits: &'a [i32],
    pub baseline: Fingerprint,
    /// Whether the baseline says nothing about the file's content.
    pub blind: bool,
    /// Whether the case damaged data that never reaches the output.
    pub unseen: bool,
    /// Whether the case's call was to fail, and the reader never made it.
    pub unfired: bool,
    /// Whether doubts and unseen data change outcomes, which they do not under fixed rules.
    pub needs_proof: bool,
}

pub fn succeeded(run: &Run, ok_exits: &[i32]) -> bool {
    let Ending { exit, signal, timed_out } = run.ending;
    !timed_out
        && signal.is_none()
        && run.refused_on.is_none()
        && !run.returned_none
        && exit.is_some_and(|code| code == 0 || ok_exits.contains(&code))
}

/// Whether the program whose output is compared succeeded. `--ok-exit` does not apply to a decoder.
pub fn compared_succeeded(run: &Run, spec: &Spec) -> bool {
    succeeded(run, if spec.decoder.is_some() { &[] } else { &spec.reading.ok_exits })
}

/// Whether the reader reported success on every sample in the control on noise.
pub fn accepts_noise(noise: &Control, spec: &Spec) -> bool {
    noise.more_noise.iter().chain([&noise.reader]).all(|run| succeeded(run, &spec.reading.ok_exits))
}

/// Returns the outcome of one case. `reader` is `None` if the guard stopped the file.
pub fn classify(oracle: &Oracle, lane: Lane, reader: Option<&Run>, decoder: Option<&Run>) -> Outcome {
    let Some(reader) = reader else { return Outcome::Detected };
    let compared = decoder.unwrap_or(reader);
    let doubt = if oracle.needs_proof { compared.doubt } else { None };
    // Running into one of our limits is a finding in itself. The summary keeps it from passing.
    let unless_provoked =
        |outcome| if doubt.is_none_or(Doubt::is_limit) { outcome } else { Outcome::NoAnswer };
    if oracle.unfired {
        return if doubt.is_some() { Outcome::NoAnswer } else { Outcome::NotFired };
    } else if matches!(doubt, Some(Doubt::Unsteady | Doubt::SideFile)) {
        return Outcome::NoAnswer;
    } else if reader.ending.timed_out {
        return unless_provoked(Outcome::Hang);
    } else if reader.ending.signal.is_some() {
        return unless_provoked(Outcome::Crash);
    } else if !succeeded(reader, oracle.ok_exits) {
        return if doubt.is_some() { Outcome::NoAnswer } else { Outcome::Refusal };
    }

    let decoded = decoder.is_none_or(|decoder| succeeded(decoder, &[]));
    let output = compared.output;
    if decoded && output.bytes == oracle.baseline.bytes && output.sha256 == Some(oracle.baseline.sha256) {
        let is_unjudged = oracle.blind || (oracle.unseen && oracle.needs_proof);
        return if is_unjudged { Outcome::Accepted } else { Outcome::Harmless };
    }
    // A program that got past a blocked write, such as one to its log, still vouched for its output.
    let is_own =
        doubt.is_none() || (decoded && matches!(doubt, Some(Doubt::BlockedWrite | Doubt::OriginalWrite)));
    if !is_own {
        Outcome::NoAnswer
    } else if lane == Lane::Resealed {
        Outcome::Accepted
    } else {
        Outcome::SilentError
    }
}

#[cfg(test)]
mod tests {
    use Outcome::*;
    use scathe_evidence::Captured;
    use scathe_evidence::audit::Stream;

    use super::*;

    fn run(ending: Ending, output: &str) -> Run {
        let Fingerprint { bytes, sha256 } = Fingerprint::of(output.as_bytes());
        Run { ending, output: Captured { bytes, sha256: Some(sha256), blob: None }, ..Run::default() }
    }

    #[test]
    fn the_first_outcome_that_applies_wins() {
        let exit = |code, output| Some(run(Ending::exited(code), output));
        let killed =
            |signal, timed_out| Some(run(Ending { exit: None, signal: Some(signal), timed_out }, "right"));
        let late = Some(run(Ending { timed_out: true, ..Ending::exited(0) }, "right"));
        let complains = exit(0, "right").map(|run| Run { refused_on: Some(Stream::Stdout), ..run });
        // The outcome for a seeing reader, for a blind one, and in the resealed lane.
        for (reader, decoder, expected) in [
            (None, None, [Detected; 3]),
            (killed(9, true), None, [Hang; 3]),
            (late.clone(), None, [Hang; 3]),
            (killed(25, false), None, [Crash; 3]),
            (exit(1, "right"), None, [Refusal; 3]),
            (exit(139, "wrong"), None, [Refusal; 3]),
            (complains, None, [Refusal; 3]),
            (exit(0, "wrong"), None, [SilentError, SilentError, Accepted]),
            (exit(2, ""), None, [SilentError, SilentError, Accepted]),
            (exit(0, "right"), None, [Harmless, Accepted, Harmless]),
            (exit(2, "right"), None, [Harmless, Accepted, Harmless]),
            (exit(0, "wrong"), exit(0, "right"), [Harmless, Accepted, Harmless]),
            (exit(0, "right"), exit(0, "wrong"), [SilentError, SilentError, Accepted]),
            (exit(0, "right"), exit(2, "right"), [SilentError, SilentError, Accepted]),
            (exit(0, "right"), killed(11, false), [SilentError, SilentError, Accepted]),
            (exit(0, "right"), late, [SilentError, SilentError, Accepted]),
        ] {
            let outcomes = [(false, Lane::Aimed), (true, Lane::Uniform), (false, Lane::Resealed)].map(
                |(blind, lane)| {
                    let oracle = Oracle {
                        ok_exits: &[2],
                        baseline: Fingerprint::of(b"right"),
                        blind,
                        unseen: false,
                        unfired: false,
                        needs_proof: true,
                    };
                    classify(&oracle, lane, reader.as_ref(), decoder.as_ref())
                },
            );
            assert_eq!(outcomes, expected, "{reader:?} {decoder:?}");
        }
    }

    #[test]
    fn an_answer_in_doubt_is_no_answer_except_under_fixed_rules() {
        use Doubt::*;
        let exit = |code, output, doubt| Run { doubt: Some(doubt), ..run(Ending::exited(code), output) };
        let killed =
            |doubt| Run { ending: Ending { signal: Some(9), ..Ending::default() }, ..exit(0, "", doubt) };
        let right = run(Ending::exited(0), "right");
        // The outcome under today's rules, and under fixed ones.
        for (reader, decoder, unseen, expected) in [
            (exit(1, "", BlockedWrite), None, false, [NoAnswer, Refusal]),
            (exit(1, "", OutputLimit), None, false, [NoAnswer, Refusal]),
            (killed(MemoryLimit), None, false, [Crash, Crash]),
            (killed(BlockedWrite), None, false, [NoAnswer, Crash]),
            (exit(0, "wrong", BlockedWrite), None, false, [SilentError, SilentError]),
            (exit(0, "wrong", OutputLimit), None, false, [NoAnswer, SilentError]),
            (exit(0, "right", MissingProgram), None, false, [Harmless, Harmless]),
            (exit(0, "right", Unsteady), None, false, [NoAnswer, Harmless]),
            (right.clone(), Some(exit(1, "", BlockedWrite)), false, [NoAnswer, SilentError]),
            (right.clone(), None, true, [Accepted, Harmless]),
            (Run { returned_none: true, ..right }, None, false, [Refusal, Refusal]),
        ] {
            let outcomes = [true, false].map(|needs_proof| {
                let baseline = Fingerprint::of(b"right");
                let oracle =
                    Oracle { ok_exits: &[], baseline, blind: false, unseen, unfired: false, needs_proof };
                classify(&oracle, Lane::Aimed, Some(&reader), decoder.as_ref())
            });
            assert_eq!(outcomes, expected, "{reader:?} {decoder:?}");
        }
    }
}
