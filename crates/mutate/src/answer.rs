//! Reads what a validator said: a line of JSON if it printed one, and otherwise its exit code.

use std::io;

use scathe_evidence::mutate::{Answer, Status};
use scathe_evidence::{Doubt, Ending, Note};
use serde_json::Value;

use crate::contracts::Report;
use crate::library_errors;

/// How much of each stream is read.
const READ: u64 = 1 << 20;
const MAX_VIOLATIONS: usize = 1_000;
const MAX_MESSAGE: usize = 400;

/// A function refuses by raising, but nobody raises these to refuse.
const ACCIDENTS: &str = "AttributeError FileNotFoundError ImportError IndexError KeyError ModuleNotFoundError NameError \
    MemoryError NotImplementedError OSError OverflowError PermissionError RecursionError ReferenceError StopIteration TypeError UnboundLocalError \
    ZeroDivisionError";

pub(super) fn of_report(report: Report) -> Answer {
    let status = match &report {
        Report { invalid_structure: Some(_), .. } => Status::InvalidStructure,
        Report { violations, .. } if !violations.is_empty() => Status::Rejected,
        Report { undetermined, .. } if !undetermined.is_empty() => Status::Undetermined,
        _ => Status::Accepted,
    };
    let reasons = report.violations.iter().chain(&report.undetermined);
    let reasons =
        reasons.map(|found| format!("{}: {}", found.scope, found.message)).chain(report.invalid_structure);
    let violations =
        report.violations.iter().map(|found| format!("{}/{}/{}", found.rule, found.code, found.scope));
    Answer {
        status,
        stated: Some(status),
        violations: violations.collect(),
        inferred: false,
        ending: None,
        notes: Vec::new(),
        doubt: None,
        message: clipped(reasons.collect::<Vec<_>>().join("; ")),
    }
}

pub(super) fn of_process(facts: scathe_process::Answer, returns_values: bool) -> io::Result<Answer> {
    let [output, stderr] = [&facts.output, &facts.stderr].map(|stream| stream.read(0, READ));
    let [output, stderr] = [output?, stderr?].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let mut answer = interpret(facts.ending, facts.notes, &output, &stderr, returns_values);
    if answer.is_unexplained() {
        infer_reason(&mut answer, &format!("{stderr}\n{output}"));
    }
    Ok(answer)
}

/// An answer that may be scathe's doing or the machine's is an error, and no rejection.
pub(super) fn put_in_doubt(answer: &mut Answer, doubt: Doubt) {
    // A complaint may have been cut off with the output.
    if answer.status != Status::Accepted || matches!(doubt, Doubt::OutputLimit | Doubt::Unsteady) {
        answer.status = Status::Error;
        answer.doubt = Some(doubt);
    }
}

fn interpret(
    ending: Ending,
    mut notes: Vec<Note>,
    output: &str,
    stderr: &str,
    returns_values: bool,
) -> Answer {
    let mut statement = Statement::default();
    match serde_json::from_str(output) {
        Ok(Value::Bool(false)) if returns_values => statement.status = Some(Status::Rejected),
        Ok(whole) => statement.read(&whole),
        Err(_) => output
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .for_each(|line| statement.read(&line)),
    }
    let is_accident = |line: &str| {
        line.split_once(": ").is_some_and(|(name, _)| ACCIDENTS.split(' ').any(|known| known == name))
    };
    if returns_values && ending.exit != Some(0) && stderr.lines().any(is_accident) {
        notes.push(Note::Traceback);
    }
    notes.retain(|note| *note != Note::NoOutputFile);
    notes.sort_unstable();
    notes.dedup();

    let succeeded = ending.exit == Some(0);
    let status = match statement.status {
        _ if ending.timed_out || ending.signal.is_some() || ending.exit.is_none() => Status::Error,
        Some(Status::Accepted) | None if succeeded => Status::Accepted,
        None if notes.is_empty() => Status::Rejected,
        Some(Status::Accepted) | None => Status::Error,
        Some(stated) => stated,
    };
    let message = match (status, statement.status) {
        (Status::Accepted, _) => String::new(),
        (_, Some(Status::Accepted)) => "it printed an acceptance, and then failed".into(),
        (Status::Error, _) | (_, None) => complaint(stderr).or(complaint(output)).unwrap_or_default().into(),
        _ => statement.messages.join("; "),
    };
    let Statement { status: stated, violations, .. } = statement;
    let ending = Some(ending);
    Answer {
        status,
        stated,
        violations,
        inferred: false,
        ending,
        notes,
        doubt: None,
        message: clipped(message),
    }
}

/// Takes the reason for a rejection from a library's error, if it printed one.
fn infer_reason(answer: &mut Answer, printed: &str) {
    if library_errors::is_of_a_parser(printed) {
        answer.status = Status::InvalidStructure;
    } else {
        answer.violations = library_errors::violations(printed);
        answer.violations.truncate(MAX_VIOLATIONS);
    }
    answer.inferred = !answer.is_unexplained();
    if answer.inferred {
        answer.stated = Some(answer.status);
    }
}

/// The line that names the problem: the first, or the first after the frames of the last traceback.
fn complaint(stream: &str) -> Option<&str> {
    let rest = stream.rsplit("Traceback (most recent call last):").next()?;
    rest.lines().find(|line| line.starts_with(|first: char| !first.is_whitespace()))
}

fn clipped(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(MAX_MESSAGE));
    message
}

/// All that a validator stated in JSON. Other JSON, such as the validated value printed back, states nothing.
#[derive(Default)]
struct Statement {
    status: Option<Status>,
    violations: Vec<String>,
    messages: Vec<String>,
}

impl Statement {
    /// Of several statements the gravest stands.
    fn state(&mut self, status: Status) {
        let gravity = |status| match status {
            Status::Accepted => 0,
            Status::Undetermined => 1,
            Status::Rejected => 2,
            Status::InvalidStructure => 3,
            Status::Error => 4,
        };
        self.status = self.status.into_iter().chain([status]).max_by_key(|&status| gravity(status));
    }

    fn read(&mut self, line: &Value) {
        const KEYS: [&str; 7] = ["rule", "code", "scope", "message", "status", "accepted", "violations"];
        if library_errors::is_list_of_errors(line) {
            return self.state(Status::Rejected);
        }
        let Some(fields) = line.as_object() else {
            return line
                .as_array()
                .into_iter()
                .flatten()
                .filter(|item| item.get("rule").is_some())
                .for_each(|item| self.read(item));
        };
        let is_answer = fields.keys().all(|key| KEYS.contains(&key.as_str()))
            || KEYS[..3].iter().all(|key| fields.contains_key(*key))
            || line["violations"].is_array();
        if !is_answer {
            return;
        }
        if let Some(&status) = Status::ALL.iter().find(|status| line["status"] == status.name()) {
            self.state(status);
        }
        if let Some(accepted) =
            line["accepted"].as_bool().or(line["violations"].as_array().map(Vec::is_empty))
        {
            self.state(if accepted { Status::Accepted } else { Status::Rejected });
        }
        line["violations"]
            .as_array()
            .into_iter()
            .flatten()
            .chain([line])
            .for_each(|entry| self.read_violation(entry));
    }

    fn read_violation(&mut self, entry: &Value) {
        // A scope may be a list of keys and indexes, as pydantic and jsonschema give it.
        fn text(value: &Value) -> String {
            match value {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                Value::Array(steps) => steps.iter().map(text).collect::<Vec<_>>().join("."),
                other => other.to_string(),
            }
        }
        let [rule, code] = ["rule", "code"].map(|key| text(&entry[key]).replace('/', "."));
        self.messages.extend(entry["message"].as_str().map(String::from));
        if [&rule, &code].iter().any(|name| name.eq_ignore_ascii_case(Status::InvalidStructure.name())) {
            self.state(Status::InvalidStructure);
        } else if !rule.is_empty() || entry.is_string() {
            self.state(Status::Rejected);
            let violation =
                entry.as_str().map_or_else(|| format!("{rule}/{code}/{}", text(&entry["scope"])), Into::into);
            self.violations.extend((self.violations.len() < MAX_VIOLATIONS).then_some(violation));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::contracts::Violation;

    use super::*;

    #[test]
    fn a_report_has_the_status_of_its_gravest_part() {
        let one =
            || vec![Violation { rule: "r".into(), code: "C", scope: "s".into(), message: "why".into() }];
        for (invalid_structure, violations, undetermined, expected) in [
            (None, vec![], vec![], Status::Accepted),
            (None, vec![], one(), Status::Undetermined),
            (None, one(), one(), Status::Rejected),
            (Some("cut".into()), vec![], vec![], Status::InvalidStructure),
        ] {
            assert_eq!(of_report(Report { invalid_structure, violations, undetermined }).status, expected);
        }
    }

    #[test]
    fn a_validator_that_dies_has_rejected_nothing() {
        use Status::{Accepted, Error, Rejected};
        use scathe_evidence::ReaderKind::{Command, Python};
        let good = Ending::exited(0);
        let bad = Ending::exited(1);
        let bug = "KeyError: 'n'";
        let traceback = "noise\nTraceback (most recent call last):\n  File x\nValueError: n\n";
        let yes = r#"{"accepted":true}"#;
        let no = r#"{"accepted":false,"message":"why"}"#;
        for (kind, ending, note, output, stderr, expected) in [
            (Python, good, None, "false", "", (Rejected, "")),
            (Command, good, None, "false", "chatter", (Accepted, "")),
            (Python, good, None, "", bug, (Accepted, "")),
            (Python, bad, None, "", bug, (Error, bug)),
            (Python, bad, None, "", "ValueError: n", (Rejected, "ValueError: n")),
            (Command, bad, None, "", bug, (Rejected, bug)),
            (Command, bad, Some(Note::NoOutputFile), "bad", "", (Rejected, "bad")),
            (Command, bad, Some(Note::Traceback), "", traceback, (Error, "ValueError: n")),
            (Command, bad, None, yes, "", (Error, "it printed an acceptance, and then failed")),
            (Command, bad, None, no, "", (Rejected, "why")),
            (Command, Ending { timed_out: true, ..bad }, None, no, "late", (Error, "late")),
            (Command, Ending { signal: Some(11), ..bad }, None, no, "died", (Error, "died")),
        ] {
            let answer = interpret(ending, Vec::from_iter(note), output, stderr, kind == Python);
            assert_eq!((answer.status, &*answer.message), expected, "{kind:?} {ending} {output} {stderr}");
            assert!(answer.status == Error || answer.notes.is_empty(), "{answer:?}");
        }
    }

    #[test]
    fn a_line_of_json_outranks_the_exit_code_and_other_output_says_nothing() {
        let named = r#"{"rule":"r","code":"C","scope":["a",0]}"#;
        let table = [
            (0, "", Status::Accepted, ""),
            (3, "bad", Status::Rejected, ""),
            (0, named, Status::Rejected, "r/C/a.0"),
            (1, &format!("checking\r\n{named}\r\n{named}\r\n"), Status::Rejected, "r/C/a.0 r/C/a.0"),
            (1, &format!("[\n{named}\n]"), Status::Rejected, "r/C/a.0"),
            (
                1,
                &format!(r#"{{"violations":[{named},"x/Y/z"],"took":1}}"#),
                Status::Rejected,
                "r/C/a.0 x/Y/z",
            ),
            (1, r#"{"status":"invalid_structure"}"#, Status::InvalidStructure, ""),
            (1, r#"{"rule":"adapter","code":"invalid_structure","scope":""}"#, Status::InvalidStructure, ""),
            (0, r#"{"status":"undetermined","violations":[]}"#, Status::Undetermined, ""),
            (0, r#"{"accepted":false}"#, Status::Rejected, ""),
            (0, r#"{"rule":null,"code":null,"scope":null}"#, Status::Accepted, ""),
            (1, r#"{"violations":[]}"#, Status::Error, ""),
            (0, r#"{"status":"rejected","code":7,"customer":"x"}"#, Status::Accepted, ""),
        ];
        for (exit, output, status, violations) in table {
            let answer = interpret(Ending::exited(exit), Vec::new(), output, "", false);
            assert_eq!((answer.status, answer.violations.join(" ")), (status, violations.into()), "{output}");
        }
    }
}
