//! Classification: pure functions from facts to a reply, and from a reply to an outcome.

use scathe_evidence::check::{
    Answer, Case, Delivery, Expected, Facts, Outcome, Reply, Sign, Spec, Stored, Validator,
};
use scathe_evidence::{Doubt, Ending};

use crate::stored;

/// Statuses that are about the login, the connection or the pace, and not about the file.
pub const NOT_ABOUT_THE_FILE: [u16; 4] = [401, 407, 408, 429];

/// What the facts say, before any pattern is matched against the validator's words.
pub fn reply(validator: &Validator, facts: Facts, sign: Option<Sign>) -> Reply {
    sign.map_or_else(|| plain_reply(validator, facts), reply_of_sign)
}

pub fn reply_of_sign(sign: Sign) -> Reply {
    match sign {
        Sign::AcceptedLocation => Reply::Accepted,
        Sign::RefusedLocation | Sign::ReturnedRefusal => Reply::Refused,
        Sign::Bug => Reply::Crash,
        Sign::ReturnedUndetermined
        | Sign::Throttled
        | Sign::Conflict
        | Sign::LoginPage
        | Sign::OtherLocation
        | Sign::Unfinished
        | Sign::Unclear => Reply::NoAnswer,
    }
}

fn plain_reply(validator: &Validator, facts: Facts) -> Reply {
    let success = match (validator, facts) {
        (Validator::Program { reading, .. }, Facts::Process(Ending { exit: Some(code), .. })) => {
            code == 0 || reading.ok_exits.contains(&code)
        }
        (Validator::Endpoint(endpoint), Facts::Status(status)) => {
            endpoint.accepted.iter().any(|&(low, high)| (low..=high).contains(&status))
        }
        _ => false,
    };
    match facts {
        Facts::Process(Ending { timed_out: true, .. }) => Reply::Hang,
        Facts::Process(Ending { signal: Some(_), .. }) | Facts::Status(500..) => Reply::Crash,
        Facts::TimedOut | Facts::NoConnection => Reply::NoAnswer,
        Facts::Status(status) if NOT_ABOUT_THE_FILE.contains(&status) => Reply::NoAnswer,
        _ if success => Reply::Accepted,
        // Forms redirect after success and after failure alike.
        Facts::Status(..200 | 300..400) => Reply::NoAnswer,
        Facts::Process(_) | Facts::Status(_) => Reply::Refused,
    }
}

/// A reply that may be scathe's doing or the machine's is no answer.
pub fn reply_in_doubt(reply: Reply, doubt: Option<Doubt>) -> Reply {
    match (reply, doubt) {
        (_, None) => reply,
        // Running into one of our limits is a finding in itself.
        (Reply::Crash | Reply::Hang, Some(doubt)) if doubt.is_limit() => reply,
        // A complaint may have been cut off with the output.
        (Reply::Accepted, Some(doubt)) if doubt != Doubt::OutputLimit && doubt != Doubt::Unsteady => reply,
        _ => Reply::NoAnswer,
    }
}

/// Returns the outcome of a case. `answer` is `None` if it was skipped, and `vouched` is false if its control was
/// not accepted.
pub fn classify(spec: &Spec, case: &Case, answer: Option<&Answer>, vouched: bool) -> Outcome {
    let outcome = by_reply(case.expected, answer.map(|answer| answer.reply), vouched);
    let Some(answer) = answer else { return outcome };
    match (case.expected, answer.reply) {
        // No independent reader is known to refuse it, so this validator need not either.
        (Expected::Reject, Reply::Accepted) if case.confidence == "unwitnessed" => Outcome::Unjudged,
        // Many sound servers cannot read a body of unknown length, and say so in any way.
        (_, Reply::Crash | Reply::NoAnswer) if case.file.delivery == Some(Delivery::NoLength) => {
            Outcome::Unjudged
        }
        (Expected::Unspecified, Reply::Accepted) if stored::has_escaped(case, answer) => {
            Outcome::WronglyStored
        }
        (Expected::Unspecified, _) if answer.sign == Some(Sign::Conflict) => Outcome::Unjudged,
        (Expected::Accept | Expected::Sanitize, Reply::Accepted) => {
            let sent = answer.sent_as.as_ref().unwrap_or(&case.file.name);
            let keeps_bytes = spec.flow.as_ref().is_some_and(|flow| flow.keeps_bytes);
            stored::judge(case, sent, answer.stored.as_ref().unwrap_or(&Stored::default()), keeps_bytes)
        }
        _ => outcome,
    }
}

fn by_reply(expected: Expected, reply: Option<Reply>, vouched: bool) -> Outcome {
    match (expected, reply) {
        (_, None) => Outcome::Skipped,
        (_, Some(Reply::Crash)) => Outcome::Crash,
        (_, Some(Reply::Hang)) => Outcome::Hang,
        (_, Some(Reply::NoAnswer)) => Outcome::NoAnswer,
        (Expected::Sanitize | Expected::Unspecified, _) => Outcome::Unjudged,
        (Expected::Accept, Some(Reply::Refused)) => Outcome::WronglyRefused,
        (Expected::Reject, Some(Reply::Accepted)) => Outcome::WronglyAccepted,
        (Expected::Reject, Some(Reply::Refused)) if !vouched => Outcome::Unproven,
        (Expected::Accept, Some(Reply::Accepted)) | (Expected::Reject, Some(Reply::Refused)) => {
            Outcome::Match
        }
    }
}

#[cfg(test)]
mod tests {
    use Outcome::*;
    use scathe_evidence::check::{Body, Endpoint};
    use scathe_evidence::{Fingerprint, Reader, ReaderKind, Reading, Tuning};

    use super::*;

    #[test]
    fn a_program_refuses_only_by_an_ordinary_exit() {
        let reader = Reader {
            kind: ReaderKind::Command,
            arguments: Vec::new(),
            executable: Fingerprint::of(b""),
            libraries: Vec::new(),
            files: Vec::new(),
            withheld: Vec::new(),
            has_home: false,
        };
        let reading = Reading { ok_exits: vec![2], ..Reading::default() };
        let program = Validator::Program { reader, reading, tuning: Tuning::default() };
        let killed = Ending { exit: None, signal: Some(9), timed_out: false };
        for (ending, expected) in [
            (Ending::exited(0), Reply::Accepted),
            (Ending::exited(2), Reply::Accepted),
            (Ending::exited(1), Reply::Refused),
            (killed, Reply::Crash),
            (Ending { timed_out: true, ..killed }, Reply::Hang),
        ] {
            assert_eq!(plain_reply(&program, Facts::Process(ending)), expected, "{ending}");
        }
    }

    #[test]
    fn a_server_refuses_only_by_a_status_about_the_file() {
        let server = Validator::Endpoint(Endpoint {
            url: String::new(),
            query: false,
            method: String::new(),
            body: Body::Raw,
            headers: Vec::new(),
            accepted: vec![(201, 204), (303, 303)],
            refuse_if_body: Vec::new(),
            timeout_ms: 1,
        });
        let replies = [201, 204, 303, 200, 415, 302, 429, 500]
            .map(|status| plain_reply(&server, Facts::Status(status)));
        assert_eq!(
            replies.map(Reply::name).join(" "),
            "accepted accepted accepted refused refused no_answer no_answer crash"
        );
    }

    #[test]
    fn only_a_vouched_refusal_matches_reject() {
        // The outcome under accept, reject, reject without a control, and sanitize.
        for (reply, outcomes) in [
            (Some(Reply::Accepted), [Match, WronglyAccepted, WronglyAccepted, Unjudged]),
            (Some(Reply::Refused), [WronglyRefused, Match, Unproven, Unjudged]),
            (Some(Reply::Crash), [Crash; 4]),
            (Some(Reply::Hang), [Hang; 4]),
            (Some(Reply::NoAnswer), [NoAnswer; 4]),
            (None, [Skipped; 4]),
        ] {
            let cases = [
                (Expected::Accept, true),
                (Expected::Reject, true),
                (Expected::Reject, false),
                (Expected::Sanitize, true),
            ];
            assert_eq!(
                cases.map(|(expected, vouched)| by_reply(expected, reply, vouched)),
                outcomes,
                "{reply:?}"
            );
        }
    }
}
