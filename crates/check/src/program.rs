//! Reads what a command or a warm worker said about a file.

use std::io;

use scathe_engine::patterns::Patterns;
use scathe_evidence::Note;
use scathe_evidence::check::{Facts, Sign};
use scathe_process::Answer;
use serde_json::Value;

use crate::runner::{LONGEST_MESSAGE, Said};

/// How much of a function's result, and of the end of its stderr, is read.
const READ: u64 = 64 << 10;

/// A function refuses by raising, but nobody raises these to refuse. `OSError` is not among them, since it is
/// how Pillow refuses a picture.
const ACCIDENTS: &[&str] = &[
    "AttributeError",
    "FileNotFoundError",
    "ImportError",
    "IndexError",
    "KeyError",
    "ModuleNotFoundError",
    "NameError",
    "NotImplementedError",
    "OverflowError",
    "PermissionError",
    "RecursionError",
    "ReferenceError",
    "StopIteration",
    "TypeError",
    "UnboundLocalError",
    "ZeroDivisionError",
];

/// `is_function` says that it answers by what it returns or raises.
pub fn said(answer: Answer, refusals: &Patterns, is_function: bool) -> io::Result<Said> {
    let objects = refusals.refusal(&answer)?.is_some();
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
        message(&answer, objects)?
    };
    Ok(Said { objects, sign, notes: answer.notes, ..Said::new(Facts::Process(answer.ending), text) })
}

fn function_sign(answer: &Answer) -> io::Result<Option<Sign>> {
    Ok(match answer.ending.exit {
        Some(0) => {
            let output = answer.output.read(0, READ)?;
            let mut values = serde_json::Deserializer::from_slice(&output).into_iter();
            values.next().and_then(Result::ok).and_then(|value| returned(&value))
        }
        Some(_) => {
            let stderr = answer.stderr.read(answer.stderr.len.saturating_sub(READ), READ)?;
            raised_by_accident(&String::from_utf8_lossy(&stderr)).then_some(Sign::Bug)
        }
        None => None,
    })
}

/// Only the last exception counts: a function may log one that it caught, and then refuse.
fn raised_by_accident(stderr: &str) -> bool {
    let names = stderr.lines().rev().filter_map(|line| Some(line.split_once(": ")?.0));
    let mut names =
        names.filter(|name| name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric));
    names.next().is_some_and(|name| ACCIDENTS.contains(&name))
}

/// The answers that `mutate` reads. Any other value is an acceptance.
fn returned(value: &Value) -> Option<Sign> {
    let is_violation = |item: &Value| item["rule"].is_string();
    let refuses = *value == false
        || value["accepted"] == false
        || value["violations"].as_array().is_some_and(|violations| !violations.is_empty())
        || is_violation(value)
        || value.as_array().is_some_and(|items| items.iter().any(is_violation));
    match value["status"].as_str() {
        Some("error") => Some(Sign::Bug),
        Some("rejected" | "invalid_structure") => Some(Sign::ReturnedRefusal),
        _ if refuses => Some(Sign::ReturnedRefusal),
        Some("undetermined") => Some(Sign::ReturnedUndetermined),
        _ => None,
    }
}

/// The end of stderr, where a traceback has its point. If that is empty, the start of a complaint on stdout.
fn message(answer: &Answer, objects: bool) -> io::Result<String> {
    let most = LONGEST_MESSAGE as u64;
    let bytes = match answer.stderr.len {
        0 if objects || answer.ending.exit != Some(0) => answer.stdout.read(0, most)?,
        len => answer.stderr.read(len.saturating_sub(most), most)?,
    };
    let text = String::from_utf8_lossy(&bytes);
    let is_traceback = answer.notes.contains(&Note::Traceback);
    Ok(text.trim_end().lines().last().filter(|_| is_traceback).unwrap_or(&text).to_owned())
}
