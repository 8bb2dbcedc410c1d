//! Reads what a validator said: what it returned or printed, and otherwise its exit code.

use std::io;

use scathe_engine::returned::{Convention, Raised, Returned, Stated, Statement, raised};
use scathe_evidence::mutate::{Answer, Status};
use scathe_evidence::{Doubt, Ending, Note};
use scathe_process::Execution;

use crate::contracts::Report;
use crate::library_errors;

/// How much of each stream is read.
const READ: u64 = 16 << 20;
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
        violations: violations.collect(),
        message: clipped(reasons.collect::<Vec<_>>().join("; ")),
        ..Answer::stating(status)
    }
}

/// One run of the user's validator, before it is known what that means.
pub(super) struct Ran {
    pub ending: Ending,
    pub notes: Vec<Note>,
    pub output: String,
    pub stderr: String,
    pub returned: Returned,
    /// Whether `returned` is all of the result.
    pub is_whole: bool,
    /// Whether its output matches `--refuse-if-stdout`.
    pub matches_refusal: bool,
}

impl Ran {
    pub fn read(execution: &Execution, is_function: bool, matches_refusal: bool) -> io::Result<Self> {
        let facts = &execution.answer;
        let [output, stderr] = [&facts.output, &facts.stderr].map(|stream| stream.read(0, READ));
        let [output, stderr] = [output?, stderr?].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let is_whole = execution.unreadable.is_none() && facts.output.len <= READ;
        let returned =
            if is_function { Returned::of_function(execution, &output) } else { Returned::read(&output) };
        Ok(Self {
            ending: facts.ending,
            notes: facts.notes.clone(),
            output,
            stderr,
            returned,
            is_whole,
            matches_refusal,
        })
    }

    pub fn has_succeeded(&self) -> bool {
        self.ending.exit == Some(0) && !self.ending.timed_out
    }
}

pub(super) fn of_process(ran: &Ran, convention: &Convention, is_function: bool) -> Answer {
    let mut answer = interpret(ran, convention, is_function);
    if answer.is_unexplained() {
        infer_reason(&mut answer, &format!("{}\n{}", ran.stderr, ran.output));
    }
    answer
}

/// Turns an answer that may be scathe's doing or the machine's into an error.
pub(super) fn put_in_doubt(answer: &mut Answer, doubt: Doubt) {
    // An acceptance stands, unless a complaint may have been cut off or the answer did not repeat.
    if answer.status != Status::Accepted || matches!(doubt, Doubt::OutputLimit | Doubt::Unsteady) {
        answer.status = Status::Error;
        answer.doubt = Some(doubt);
        answer.value = None;
        // Running into one of our limits is a finding in itself.
        answer.crashed &= doubt.is_limit();
    }
}

fn interpret(ran: &Ran, convention: &Convention, is_function: bool) -> Answer {
    let Ran { ending, output, stderr, .. } = ran;
    let succeeded = ending.exit == Some(0);
    // A function that raises has returned nothing, and that is no statement.
    let statement =
        if is_function && !succeeded { Statement::default() } else { convention.read(&ran.returned) };
    let mut stated = statement.status.map(status_of);
    if ran.matches_refusal && succeeded && matches!(stated, None | Some(Status::Accepted)) {
        stated = Some(Status::Rejected);
    }

    let mut notes = ran.notes.clone();
    let exception = if succeeded { None } else { raised(stderr) };
    if is_function && matches!(exception, Some(Raised::Accident | Raised::System)) {
        notes.push(Note::Traceback);
    }
    notes.retain(|note| *note != Note::NoOutputFile);
    notes.sort_unstable();
    notes.dedup();

    let was_ended = ending.timed_out || ending.signal.is_some();
    let status = match stated {
        _ if was_ended || ending.exit.is_none() => Status::Error,
        Some(Status::Accepted) | None if succeeded => Status::Accepted,
        None if notes.is_empty() => Status::Rejected,
        Some(Status::Accepted) | None => Status::Error,
        Some(stated) => stated,
    };
    // A traceback of a `ValueError` may be how a script rejects, so it blames nobody.
    let shows_bug = was_ended
        || stated == Some(Status::Error)
        || notes.iter().any(|note| note.is_death())
        || (notes.contains(&Note::Traceback) && exception == Some(Raised::Accident));
    let message = match (status, stated) {
        (Status::Accepted, _) => String::new(),
        (_, Some(Status::Accepted)) => "it printed an acceptance, and then failed".into(),
        (Status::Error, _) | (_, None) => complaint(stderr).or(complaint(output)).unwrap_or_default().into(),
        _ if statement.messages.is_empty() && statement.violations.is_empty() && is_function => {
            format!("returned {}", shown(&ran.returned))
        }
        _ => statement.messages.join("; "),
    };
    Answer {
        stated,
        violations: statement.violations,
        ending: Some(*ending),
        notes,
        crashed: status == Status::Error && shows_bug,
        message: clipped(message),
        ..Answer::stating(status)
    }
}

fn status_of(stated: Stated) -> Status {
    match stated {
        Stated::Accepted => Status::Accepted,
        Stated::Undetermined => Status::Undetermined,
        Stated::Rejected => Status::Rejected,
        Stated::InvalidStructure => Status::InvalidStructure,
        Stated::Error => Status::Error,
    }
}

/// Returns a result for people.
pub(super) fn shown(returned: &Returned) -> String {
    match returned {
        Returned::Nothing => "nothing".into(),
        Returned::Json(value) => value.to_string(),
        Returned::Text(text) => format!("{:?}", text.trim()),
        Returned::Opaque => "an object".into(),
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

pub(super) fn clipped(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(MAX_MESSAGE));
    message
}

#[cfg(test)]
mod tests {
    use crate::contracts::Violation;

    use super::*;

    fn interpret(ending: Ending, notes: Vec<Note>, output: &str, stderr: &str, is_function: bool) -> Answer {
        let returned = Returned::read(output);
        let [output, stderr] = [output, stderr].map(String::from);
        let ran = Ran { ending, notes, output, stderr, returned, is_whole: true, matches_refusal: false };
        super::interpret(&ran, &Convention::unlearnt(is_function), is_function)
    }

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
            (Python, good, None, "false", "", (Rejected, "returned false")),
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
