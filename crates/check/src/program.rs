//! Reads what a command or a warm worker said about a file.

use std::io;

use scathe_engine::patterns::Patterns;
use scathe_engine::returned::{Raised, Returned, Stated, raised};
use scathe_evidence::Note;
use scathe_evidence::check::{Facts, Sign};
use scathe_process::Answer;

use crate::said::{LONGEST_MESSAGE, Said};

/// How much of a function's result, and of the end of its stderr, is read.
const READ: u64 = 64 << 10;

/// Reads a run. `is_function` is true if the validator answers by what it returns or raises.
pub fn said(answer: Answer, refusals: &Patterns, is_function: bool) -> io::Result<Said> {
    let matches_refusal = refusals.refusal(&answer)?.is_some();
    let has_died = answer.ending.exit.is_some()
        && !answer.ending.timed_out
        && answer.notes.iter().any(|note| note.is_death());
    let sign = if has_died {
        Some(Sign::Bug)
    } else if is_function {
        function_sign(&answer)?
    } else {
        None
    };
    let is_returned = sign.is_some() && !has_died && answer.ending.exit == Some(0);
    let text = if is_returned {
        format!("returned {}", String::from_utf8_lossy(&answer.output.read(0, LONGEST_MESSAGE as u64)?))
    } else {
        message(&answer, matches_refusal)?
    };
    Ok(Said { matches_refusal, sign, notes: answer.notes, ..Said::new(Facts::Process(answer.ending), text) })
}

fn function_sign(answer: &Answer) -> io::Result<Option<Sign>> {
    Ok(match answer.ending.exit {
        Some(0) => {
            let output = answer.output.read(0, READ)?;
            let first = serde_json::Deserializer::from_slice(&output).into_iter().next();
            first.and_then(Result::ok).and_then(|value| sign_of(Returned::read(&value)))
        }
        Some(_) => {
            let stderr = answer.stderr.read(answer.stderr.len.saturating_sub(READ), READ)?;
            // Only the last exception counts: a function may log one that it caught, and then refuse.
            let last = raised(&String::from_utf8_lossy(&stderr)).last();
            (last == Some(Raised::Accident)).then_some(Sign::Bug)
        }
        None => None,
    })
}

/// Returns `None` for an acceptance.
fn sign_of(returned: Returned) -> Option<Sign> {
    let statement = match returned {
        Returned::False => return Some(Sign::ReturnedRefusal),
        Returned::List { items, .. } if items.iter().any(|item| item.names_rule) => {
            return Some(Sign::ReturnedRefusal);
        }
        Returned::List { .. } | Returned::Other => return None,
        Returned::Object(statement) => statement,
    };
    let refuses = statement.accepted == Some(false)
        || statement.violations.is_some_and(|violations| !violations.is_empty())
        || statement.names_rule;
    match statement.status {
        Some(Stated::Error) => Some(Sign::Bug),
        Some(Stated::Rejected | Stated::InvalidStructure) => Some(Sign::ReturnedRefusal),
        _ if refuses => Some(Sign::ReturnedRefusal),
        Some(Stated::Undetermined) => Some(Sign::ReturnedUndetermined),
        Some(Stated::Accepted) | None => None,
    }
}

/// Returns the end of stderr, or if that is empty, the start of a complaint on stdout.
fn message(answer: &Answer, matches_refusal: bool) -> io::Result<String> {
    let most = LONGEST_MESSAGE as u64;
    let bytes = match answer.stderr.len {
        0 if matches_refusal || answer.ending.exit != Some(0) => answer.stdout.read(0, most)?,
        len => answer.stderr.read(len.saturating_sub(most), most)?,
    };
    let text = String::from_utf8_lossy(&bytes);
    if answer.notes.contains(&Note::Traceback)
        && let Some(exception) = text.trim_end().lines().last()
    {
        return Ok(exception.to_owned());
    }
    Ok(text.into_owned())
}
