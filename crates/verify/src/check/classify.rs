//! From facts to a reply, and from a reply to an outcome.

use scathe_evidence::Doubt;
use scathe_evidence::check::{
    Answer, Case, Delivery, Expected, Facts, Observation, Outcome, Reply, Sign, Spec, Validator,
};

use super::stored;
use crate::mismatch::Result;

/// Returns the reply that an answer amounts to, or `None` if this kind of validator cannot have given it.
pub fn reply(spec: &Spec, answer: &Answer) -> Option<Reply> {
    let validator = &spec.validator;
    let plain = reply_of_facts(validator, answer)?;
    if answer.matched.as_ref().is_some_and(|pattern| !deciding_patterns(spec, answer).contains(pattern)) {
        return None;
    }
    let own = match answer.sign {
        Some(sign) => reply_of_sign(spec, answer, sign)?,
        None => plain,
    };
    match (answer.doubt, own) {
        (None, _) => Some(own),
        // Only a local program can be in doubt.
        _ if matches!(validator, Validator::Endpoint(_)) => None,
        (Some(Doubt::OutputLimit | Doubt::MemoryLimit), Reply::Crash | Reply::Hang) => Some(own),
        (Some(_), _) => Some(Reply::NoAnswer),
    }
}

/// The plan's patterns, of which one must have matched for a server to give this answer.
fn deciding_patterns<'a>(spec: &'a Spec, answer: &Answer) -> &'a [String] {
    match (&spec.validator, answer.sign) {
        (Validator::Endpoint(endpoint), _) if answer.refused_in_words => &endpoint.refuse_if_body,
        (_, Some(Sign::AcceptedLocation)) => &spec.redirects.accept,
        (_, Some(Sign::RefusedLocation)) => &spec.redirects.refuse,
        _ => &[],
    }
}

/// Returns the reply that a sign means, or `None` if the sign does not go with the facts.
fn reply_of_sign(spec: &Spec, answer: &Answer, sign: Sign) -> Option<Reply> {
    let exit = if let Facts::Process(ending) = answer.facts { ending.exit } else { None };
    let is_redirect = matches!(answer.facts, Facts::Status(300..=399));
    let has_accepted_places = !spec.redirects.accept.is_empty();
    let (is_possible, reply) = match sign {
        Sign::ReturnedRefusal => (exit == Some(0), Reply::Refused),
        Sign::ReturnedUndetermined => (exit == Some(0), Reply::NoAnswer),
        Sign::Bug => (exit.is_some(), Reply::Crash),
        Sign::Throttled => (matches!(answer.facts, Facts::Status(403 | 503)), Reply::NoAnswer),
        Sign::Conflict => (answer.facts == Facts::Status(409), Reply::NoAnswer),
        Sign::LoginPage => (is_redirect, Reply::NoAnswer),
        Sign::AcceptedLocation if answer.refused_in_words => {
            (is_redirect && has_accepted_places, Reply::Refused)
        }
        Sign::AcceptedLocation => (is_redirect && has_accepted_places, Reply::Accepted),
        Sign::RefusedLocation => (is_redirect && !spec.redirects.refuse.is_empty(), Reply::Refused),
        Sign::OtherLocation => (is_redirect && has_accepted_places, Reply::NoAnswer),
        Sign::Unclear => {
            let is_named_place = is_redirect && has_accepted_places;
            (is_named_place || reply_of_facts(&spec.validator, answer)? == Reply::Accepted, Reply::NoAnswer)
        }
        Sign::Unfinished => (spec.flow.is_some(), Reply::NoAnswer),
    };
    is_possible.then_some(reply)
}

/// Returns the reply that the exit code or the status alone means.
fn reply_of_facts(validator: &Validator, answer: &Answer) -> Option<Reply> {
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

/// Returns the outcome that follows from a row's answer, or refuses an answer that the plan cannot give.
pub fn outcome(spec: &Spec, case: &Case, row: &Observation) -> Result<Outcome> {
    let of_reply = outcome_of_reply(case, row);
    let Some(answer) = &row.answer else { return Ok(of_reply) };
    ensure!(
        answer.facts != Facts::Status(409) || answer.sign.is_some() || case.reason == "duplicate",
        "a 409 is counted as an answer about the file"
    );
    ensure!(
        answer.stored.is_none() || spec.flow.is_some(),
        "it has a stored file, and the plan has no flow to fetch one"
    );

    let is_accepted = answer.reply == Reply::Accepted;
    Ok(match case.expected {
        Expected::Reject if is_accepted && case.confidence == "unwitnessed" => Outcome::Unjudged,
        _ if case.file.delivery == Some(Delivery::NoLength)
            && matches!(of_reply, Outcome::Crash | Outcome::NoAnswer) =>
        {
            Outcome::Unjudged
        }
        Expected::Unspecified if answer.sign == Some(Sign::Conflict) => Outcome::Unjudged,
        Expected::Accept | Expected::Sanitize if is_accepted => stored::outcome(spec, case, answer, of_reply),
        _ => of_reply,
    })
}

/// Adds the rule that version 3 brought: a name that leaves the store is wrong, even where either answer is right.
pub fn outcome_with_names(spec: &Spec, case: &Case, row: &Observation) -> Result<Outcome> {
    let plain = outcome(spec, case, row)?;
    let is_probe = case.expected == Expected::Unspecified && case.reason == "filename_traversal";
    match &row.answer {
        Some(answer) if is_probe && answer.reply == Reply::Accepted => {
            let is_wrong = stored::outcome(spec, case, answer, plain) == Outcome::WronglyStored;
            Ok(if is_wrong { Outcome::WronglyStored } else { plain })
        }
        _ => Ok(plain),
    }
}

/// Whether the file was accepted, and only a look at what was stored could have judged it.
pub fn is_unseen(case: &Case, row: &Observation) -> bool {
    let is_accepted = row.answer.as_ref().is_some_and(|answer| answer.reply == Reply::Accepted);
    let needs_a_look = matches!(case.expected, Expected::Sanitize | Expected::Accept);
    is_accepted && needs_a_look && row.outcome == Outcome::Unjudged
}

/// Returns the outcome that the reply alone gives, held against the expectation.
pub fn outcome_of_reply(case: &Case, row: &Observation) -> Outcome {
    let accepted = match row.answer.as_ref().map(|answer| answer.reply) {
        None => return Outcome::Skipped,
        Some(Reply::Crash) => return Outcome::Crash,
        Some(Reply::Hang) => return Outcome::Hang,
        Some(Reply::NoAnswer) => return Outcome::NoAnswer,
        Some(reply) => reply == Reply::Accepted,
    };
    match case.expected {
        Expected::Sanitize | Expected::Unspecified => Outcome::Unjudged,
        Expected::Accept if accepted => Outcome::Match,
        Expected::Accept => Outcome::WronglyRefused,
        Expected::Reject if accepted => Outcome::WronglyAccepted,
        Expected::Reject if row.vouched => Outcome::Match,
        Expected::Reject => Outcome::Unproven,
    }
}

#[cfg(test)]
mod tests {
    use Reply::*;
    use scathe_evidence::check::{Body, Endpoint};

    use super::*;

    fn server(refuse_if_body: &[&str]) -> Spec {
        let validator = Validator::Endpoint(Endpoint {
            url: "http://localhost/upload".into(),
            query: false,
            method: "POST".into(),
            body: Body::Raw,
            headers: Vec::new(),
            accepted: vec![(201, 202), (303, 303)],
            refuse_if_body: refuse_if_body.iter().map(|&pattern| pattern.into()).collect(),
            timeout_ms: 1,
        });
        let redirects = Default::default();
        Spec {
            manifest: String::new(),
            complete: true,
            validator,
            controls: Vec::new(),
            redirects,
            flow: None,
            keeps_replies: false,
        }
    }

    fn answer(facts: Facts, refused_in_words: bool) -> Answer {
        Answer {
            facts,
            refused_in_words,
            matched: None,
            message: String::new(),
            notes: Vec::new(),
            doubt: None,
            sign: None,
            sent_as: None,
            stored: None,
            reply: Hang,
        }
    }

    #[test]
    fn only_a_status_about_the_file_is_an_answer() {
        for (statuses, expected) in [
            (&[201, 202, 303][..], Accepted),
            (&[200, 203, 299, 400, 403, 499], Refused),
            (&[199, 300, 302, 399, 401, 407, 408, 429], NoAnswer),
            (&[500, 599], Crash),
        ] {
            for &status in statuses {
                assert_eq!(
                    reply(&server(&[]), &answer(Facts::Status(status), false)),
                    Some(expected),
                    "{status}"
                );
            }
        }
    }

    #[test]
    fn words_refuse_only_where_the_plan_has_a_pattern() {
        let complains = answer(Facts::Status(201), true);
        assert_eq!(reply(&server(&["error"]), &complains), Some(Refused));
        assert_eq!(reply(&server(&[]), &complains), None);
    }
}
