//! Reads what a validator said: a line of JSON if it printed one, and otherwise its exit code.

use std::io;

use scathe_engine::returned::{Raised, Returned, Stated, Statement, raised};
use scathe_evidence::mutate::{Answer, Status};
use scathe_evidence::{Doubt, Ending, Note};

use crate::contracts::Report;
use crate::library_errors;

/// How much of each stream is read.
const READ: u64 = 1 << 20;
const MAX_VIOLATIONS: usize = 1_000;
const MAX_MESSAGE: usize = 400;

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

/// Turns an answer that may be scathe's doing or the machine's into an error.
pub(super) fn put_in_doubt(answer: &mut Answer, doubt: Doubt) {
    // An acceptance stands, unless a complaint may have been cut off or the answer did not repeat.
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
    let claims = Claims::read(output, returns_values);
    let stated = claims.status();

    let succeeded = ending.exit == Some(0);
    if returns_values && !succeeded && raised(stderr).any(|exception| exception != Raised::Refusal) {
        notes.push(Note::Traceback);
    }
    notes.retain(|note| *note != Note::NoOutputFile);
    notes.sort_unstable();
    notes.dedup();

    let status = match stated {
        _ if ending.timed_out || ending.signal.is_some() || ending.exit.is_none() => Status::Error,
        Some(Status::Accepted) | None if succeeded => Status::Accepted,
        None if notes.is_empty() => Status::Rejected,
        Some(Status::Accepted) | None => Status::Error,
        Some(stated) => stated,
    };
    let message = match (status, stated) {
        (Status::Accepted, _) => String::new(),
        (_, Some(Status::Accepted)) => "it printed an acceptance, and then failed".into(),
        (Status::Error, _) | (_, None) => complaint(stderr).or(complaint(output)).unwrap_or_default().into(),
        _ => claims.messages.join("; "),
    };
    Answer {
        status,
        stated,
        violations: claims.violations,
        inferred: false,
        ending: Some(ending),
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
    let rest = stream.rsplit(&format!("{}:", scathe_process::TRACEBACK)).next()?;
    rest.lines().find(|line| line.starts_with(|first: char| !first.is_whitespace()))
}

fn clipped(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(MAX_MESSAGE));
    message
}

/// All that a validator stated in JSON. Other JSON, such as the validated value printed back, states nothing.
#[derive(Default)]
struct Claims {
    gravest: Option<Stated>,
    violations: Vec<String>,
    messages: Vec<String>,
}

impl Claims {
    /// Reads the output as one JSON value, or else as one on each line.
    fn read(output: &str, returns_values: bool) -> Self {
        let mut claims = Self::default();
        match serde_json::from_str(output).map(|whole| Returned::read(&whole)) {
            Ok(Returned::False) if returns_values => claims.state(Stated::Rejected),
            Ok(whole) => claims.add(whole),
            Err(_) => {
                for line in output.lines().flat_map(serde_json::from_str) {
                    claims.add(Returned::read(&line));
                }
            }
        }
        claims
    }

    fn status(&self) -> Option<Status> {
        Some(match self.gravest? {
            Stated::Accepted => Status::Accepted,
            Stated::Undetermined => Status::Undetermined,
            Stated::Rejected => Status::Rejected,
            Stated::InvalidStructure => Status::InvalidStructure,
            Stated::Error => Status::Error,
        })
    }

    fn state(&mut self, status: Stated) {
        self.gravest = self.gravest.max(Some(status));
    }

    fn add(&mut self, returned: Returned) {
        match returned {
            Returned::List { is_library_errors: true, .. } => self.state(Stated::Rejected),
            Returned::List { items, .. } => items.into_iter().for_each(|item| self.add_statement(item)),
            Returned::Object(statement) => self.add_statement(statement),
            Returned::False | Returned::Other => {}
        }
    }

    fn add_statement(&mut self, statement: Statement) {
        if statement.has_library_errors {
            return self.state(Stated::Rejected);
        }
        if !statement.seems_meant {
            return;
        }
        if let Some(status) = statement.status {
            self.state(status);
        }
        if let Some(accepted) = statement.accepted.or(statement.violations.as_ref().map(Vec::is_empty)) {
            self.state(if accepted { Stated::Accepted } else { Stated::Rejected });
        }

        for violation in statement.violations.into_iter().flatten().chain([statement.as_violation]) {
            self.messages.extend(violation.message);
            if violation.is_invalid_structure {
                self.state(Stated::InvalidStructure);
            } else if let Some(name) = violation.name {
                self.state(Stated::Rejected);
                if self.violations.len() < MAX_VIOLATIONS {
                    self.violations.push(name);
                }
            }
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
