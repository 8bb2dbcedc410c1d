//! Classification: a pure function from facts to an outcome.

use scathe_evidence::audit::{Lane, Outcome, Run};
use scathe_evidence::{Ending, Fingerprint};

/// What a run is judged against.
pub struct Standard<'a> {
    pub ok_exits: &'a [i32],
    pub baseline: Fingerprint,
    /// Whether the baseline says nothing about the file's content.
    pub blind: bool,
}

pub fn succeeded(run: &Run, ok_exits: &[i32]) -> bool {
    let Ending { exit, signal, timed_out } = run.ending;
    !timed_out
        && signal.is_none()
        && run.refused_on.is_none()
        && exit.is_some_and(|code| code == 0 || ok_exits.contains(&code))
}

/// `reader` is None when the guard stopped the file.
pub fn classify(standard: &Standard, lane: Lane, reader: Option<&Run>, decoder: Option<&Run>) -> Outcome {
    let Some(reader) = reader else { return Outcome::Detected };
    if reader.ending.timed_out {
        return Outcome::Hang;
    } else if reader.ending.signal.is_some() {
        return Outcome::Crash;
    } else if !succeeded(reader, standard.ok_exits) {
        return Outcome::Refusal;
    }
    let output = decoder.unwrap_or(reader).output;
    let right = decoder.is_none_or(|decoder| succeeded(decoder, &[]))
        && (output.bytes, output.sha256) == (standard.baseline.bytes, Some(standard.baseline.sha256));
    match right {
        false if lane == Lane::Resealed => Outcome::Accepted,
        false => Outcome::SilentError,
        true if standard.blind => Outcome::Accepted,
        true => Outcome::Harmless,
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
                    let standard = Standard { ok_exits: &[2], baseline: Fingerprint::of(b"right"), blind };
                    classify(&standard, lane, reader.as_ref(), decoder.as_ref())
                },
            );
            assert_eq!(outcomes, expected, "{reader:?} {decoder:?}");
        }
    }
}
