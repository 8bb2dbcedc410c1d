use scathe_evidence::audit::Outcome::{
    self, Accepted, Crash, Detected, Hang, Harmless, NoAnswer, Refusal, SilentError,
};
use scathe_evidence::audit::{Guard, Lane, Observation, Run, Stream};
use scathe_evidence::{Captured, Doubt, Ending, Fingerprint, Hex, Note, Sha256};

use super::Oracle;

fn run(ending: Ending, output: &str) -> Option<Run> {
    let output =
        Captured { bytes: output.len() as u64, sha256: Some(Sha256::of(output.as_bytes())), blob: None };
    Some(Run { ending, output, ..Run::default() })
}

fn exit(code: i32, output: &str) -> Option<Run> {
    run(Ending::exited(code), output)
}

/// The outcome for an ordinary reader, for a blind one, and in the resealed lane. Exit 2 is success too.
fn outcomes(reader: Option<Run>, decoder: Option<Run>) -> [Outcome; 3] {
    [(false, Lane::Aimed), (true, Lane::Uniform), (false, Lane::Resealed)].map(|(blind, lane)| {
        Oracle {
            baseline: Fingerprint::of(b"right"),
            ok_exits: vec![2],
            blind,
            is_protocol: false,
            older: None,
            can_rerun: false,
        }
        .classify(&Observation {
            server_log: String::new(),
            id: "bit-0".into(),
            lane,
            guard: if reader.is_some() { Guard::Off } else { Guard::On },
            offset: Some(0),
            bytes: 1,
            seen: Hex(vec![0]),
            sha256: None,
            edits_sha256: None,
            decoder_started: reader.is_some(),
            reader: reader.clone(),
            decoder: decoder.clone(),
            difference: None,
            probes: Vec::new(),
            unseen: false,
            fired: None,
            met: None,
            rolled_back: false,
            against: Vec::new(),
            cause: None,
            outcome: Crash,
            notes: vec![Note::Warned, Note::Panic],
        })
    })
}

const KILLED: Ending = Ending { exit: None, signal: Some(9), timed_out: false };
const RIGHT: [Outcome; 3] = [Harmless, Accepted, Harmless];
const WRONG: [Outcome; 3] = [SilentError, SilentError, Accepted];

#[test]
fn the_first_class_that_applies_is_the_outcome() {
    let matched = exit(0, "right").map(|run| Run { refused_on: Some(Stream::Stderr), ..run });
    for (reader, expected) in [
        (None, [Detected; 3]),
        (run(Ending { timed_out: true, ..KILLED }, "right"), [Hang; 3]),
        (run(Ending { timed_out: true, ..Ending::exited(0) }, "right"), [Hang; 3]),
        (run(KILLED, "right"), [Crash; 3]),
        (run(Ending { signal: Some(25), ..KILLED }, "wrong"), [Crash; 3]),
        (exit(1, "right"), [Refusal; 3]),
        (exit(101, "wrong"), [Refusal; 3]),
        (exit(139, ""), [Refusal; 3]),
        (matched, [Refusal; 3]),
        (exit(0, "wrong"), WRONG),
        (exit(0, "righ"), WRONG),
        (exit(0, "right!"), WRONG),
        (exit(0, ""), WRONG),
        (exit(2, "wrong"), WRONG),
        (exit(0, "right"), RIGHT),
        (exit(2, "right"), RIGHT),
    ] {
        assert_eq!(outcomes(reader.clone(), None), expected, "{reader:?}");
    }
}

#[test]
fn a_decoder_decides_instead_of_the_readers_output() {
    for (printed, decoder, expected) in [
        ("wrong", exit(0, "right"), RIGHT),
        ("right", exit(0, "wrong"), WRONG),
        ("right", exit(1, "right"), WRONG),
        ("right", exit(2, "right"), WRONG),
        ("right", run(KILLED, "right"), WRONG),
        ("right", run(Ending { timed_out: true, ..Ending::exited(0) }, "right"), WRONG),
    ] {
        assert_eq!(outcomes(exit(0, printed), decoder.clone()), expected, "{decoder:?}");
    }
}

#[test]
fn an_answer_in_doubt_is_no_answer() {
    let doubted = |run: Option<Run>, doubt| run.map(|run| Run { doubt: Some(doubt), ..run });
    for (reader, doubt, expected) in [
        (exit(1, ""), Doubt::OutputLimit, [NoAnswer; 3]),
        (run(KILLED, ""), Doubt::MemoryLimit, [Crash; 3]),
        (run(KILLED, ""), Doubt::BlockedWrite, [NoAnswer; 3]),
        (exit(0, "wrong"), Doubt::BlockedWrite, WRONG),
        (exit(0, "wrong"), Doubt::MissingProgram, [NoAnswer; 3]),
        (exit(0, "right"), Doubt::MissingProgram, RIGHT),
        (exit(0, "right"), Doubt::Unsteady, [NoAnswer; 3]),
        (exit(0, "right"), Doubt::SideFile, [NoAnswer; 3]),
    ] {
        assert_eq!(outcomes(doubted(reader.clone(), doubt), None), expected, "{reader:?} {doubt:?}");
    }
    assert_eq!(outcomes(exit(0, "right"), doubted(exit(1, ""), Doubt::BlockedWrite)), [NoAnswer; 3]);
}
