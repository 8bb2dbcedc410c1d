//! From facts to a reply, and from a reply to an outcome.

use scathe_evidence::check::{Answer, Expected, Facts, Outcome, Reply, Validator};

/// None if this kind of validator cannot have given these facts.
pub fn reply(validator: &Validator, answer: &Answer) -> Option<Reply> {
    let success = if answer.refused_in_words { Reply::Refused } else { Reply::Accepted };
    match validator {
        Validator::Program { reading, .. } => {
            let Facts::Process(ending) = answer.facts else { return None };
            let has_patterns = reading.refuse_if_stdout.len() + reading.refuse_if_stderr.len() > 0;
            if answer.refused_in_words && !has_patterns {
                return None;
            }
            match (ending.timed_out, ending.signal, ending.exit) {
                (true, _, _) => Some(Reply::Hang),
                (false, Some(_), _) => Some(Reply::Crash),
                (false, None, Some(code)) if code == 0 || reading.ok_exits.contains(&code) => Some(success),
                (false, None, Some(_)) => Some(Reply::Refused),
                (false, None, None) => None,
            }
        }
        Validator::Endpoint(endpoint) if answer.refused_in_words && endpoint.refuse_if_body.is_empty() => {
            None
        }
        Validator::Endpoint(endpoint) => match answer.facts {
            Facts::Process(_) => None,
            Facts::TimedOut | Facts::NoConnection | Facts::Status(401 | 407 | 408 | 429) => {
                Some(Reply::NoAnswer)
            }
            Facts::Status(500..) => Some(Reply::Crash),
            Facts::Status(status)
                if endpoint.accepted.iter().any(|&(low, high)| low <= status && status <= high) =>
            {
                Some(success)
            }
            Facts::Status(200..=299 | 400..=499) => Some(Reply::Refused),
            Facts::Status(_) => Some(Reply::NoAnswer),
        },
    }
}

pub fn outcome(expected: Expected, reply: Option<Reply>, vouched: bool) -> Outcome {
    let accepted = match reply {
        None => return Outcome::Skipped,
        Some(Reply::Crash) => return Outcome::Crash,
        Some(Reply::Hang) => return Outcome::Hang,
        Some(Reply::NoAnswer) => return Outcome::NoAnswer,
        Some(reply) => reply == Reply::Accepted,
    };
    match expected {
        Expected::Sanitize | Expected::Unspecified => Outcome::Unjudged,
        Expected::Accept if accepted => Outcome::Match,
        Expected::Accept => Outcome::WronglyRefused,
        Expected::Reject if accepted => Outcome::WronglyAccepted,
        Expected::Reject if vouched => Outcome::Match,
        Expected::Reject => Outcome::Unproven,
    }
}
