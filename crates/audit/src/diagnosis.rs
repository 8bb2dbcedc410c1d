//! Why a control failed, and the flag that helps.

use std::io::{self, BufRead, Read};

use regex::Regex;
use scathe_engine::report::doubt;
use scathe_engine::rules::Rules;
use scathe_engine::{JobError, Result};
use scathe_evidence::audit::input;
use scathe_evidence::{At, Doubt, Extent, Note};
use scathe_process::{Sign, shows};
use scathe_text::{Flag, Message, ask, message};

use crate::frozen::Audit;
use crate::outcome::succeeded;
use crate::runner::Ran;
use crate::takes;

pub fn require_success(audit: &Audit, role: &str, ran: &Ran, ok_exits: &[i32]) -> Result<()> {
    scathe_engine::server::require_up(ran.server.as_ref(), ran.run.ending, ran.blocked_write.as_deref())?;
    if let Some(why) = &ran.unreadable {
        return Err(JobError::Usage(why.clone().into()));
    }
    if succeeded(&ran.run, ok_exits) {
        // A program that does not check its writes exits 0, and its cut output would become the truth.
        if audit.method.rules == Rules::Current && ran.answer.notes.contains(&Note::OutputLimit) {
            return Err(JobError::Control(message! {
                "the {role}'s output for the undamaged file was cut, so it cannot serve as the truth. "
                (doubt::remedy(Doubt::OutputLimit).capitalized()) "."
            }));
        }
        return Ok(());
    } else if let Some(explain) = audit.method.explain_refusal
        && ran.run.ending.exit.is_some()
    {
        return Err(explain(&ran.answer));
    }
    let ending = ran.run.ending;
    let stderr = ran.answer.stderr_excerpt();
    let remedy = remedy(audit, ran, &stderr);
    let blocked = ran.blocked_write.as_ref().map(|words| format!(" ({words})")).unwrap_or_default();
    let stderr = if stderr.is_empty() { stderr } else { format!("\nIts stderr:{stderr}") };
    Err(JobError::Control(message! {
        "the {role} did not accept the undamaged file ({ending}), so a refusal of a damaged one would prove "
        "nothing. " (remedy) "{blocked}.{stderr}"
    }))
}

/// Returns the likeliest way to make a failed control pass.
fn remedy(audit: &Audit, ran: &Ran, stderr: &str) -> Message {
    let ending = ran.run.ending;
    let doubt = ran.habits.obstacles.iter().map(|obstacle| obstacle.doubt()).min();
    if let Some(remedy) = &audit.method.limits_remedy
        && (ending.exit.is_none() || stderr.to_lowercase().contains("memory"))
    {
        remedy.clone()
    } else if let Some(doubt @ (Doubt::OriginalWrite | Doubt::Killed | Doubt::Starved)) = doubt {
        doubt::remedy(doubt).capitalized()
    } else if ran.run.refused_on.is_some() {
        "A --refuse-if pattern matches what it prints for a good file; narrow the pattern".into()
    } else if audit.spec.in_process && ending.timed_out {
        "The function runs in a forked process, which lacks this one's other threads; if it waits for those, run it as a command, and otherwise raise the timeout".into()
    } else if audit.spec.in_process {
        "Check that the function returns `Ok` for this file, within the limit on memory".into()
    } else if ending.timed_out {
        message! { "Raise " (Flag::Timeout) ", or check that it does not wait for something" }
    } else if let Some(doubt) = doubt.filter(|&doubt| doubt != Doubt::BlockedWrite) {
        doubt::remedy(doubt).capitalized()
    } else if ran.answer.notes.contains(&Note::MemoryLimit) {
        doubt::remedy(Doubt::MemoryLimit).capitalized()
    } else if doubt.is_some() {
        doubt::remedy(Doubt::BlockedWrite).capitalized()
    } else if audit.spec.reader.importer().is_some()
        && let Some(advice) = takes::advice(audit)
    {
        advice
    } else if shows(stderr, Sign::MissingFile) {
        message! {
            "It runs in a scratch folder: name the files that it needs by a path such as ./name, or pass them with "
            (Flag::Sidecar) ", which stores them in the evidence"
        }
    } else if audit.spec.reader.importer().is_some() {
        message! { "Check that the function reads this file, and that " (Flag::Takes) " says what it is to be given" }
    } else if audit.reader.capabilities().reads_stdin {
        "The file went to its stdin; if it needs a path, write {} where that goes".into()
    } else {
        message! {
            "Check its arguments by running it by hand; if that exit code means success, "
            (ask("pass", Flag::OkExit))
        }
    }
}

pub fn require_same(audit: &Audit, expected: &Extent, output: &Extent) -> Result<()> {
    if let Some(require_same) = audit.method.require_same {
        return require_same(audit.folder, expected, output);
    }
    let Some(difference) = first_differing_line(expected, output).at(audit.folder.path())? else {
        return Ok(());
    };
    // Removing an address would leave the name of a type, which is the same for any data.
    if Regex::new("(at |@)0x[0-9a-f]{6}").is_ok_and(|address| address.is_match(&difference)) {
        return Err(JobError::Control(message! {
            "the output for the undamaged file holds a memory address, so it names an object and does not "
            "show its data. Have the reader print or return the data itself.\n{difference}"
        }));
    }
    Err(JobError::Control(if audit.folder.plan().inputs.contains_key(input::TRUTH) {
        message! {
            "the output for the undamaged file (" (output.len.to_string()) " bytes) is not the truth ("
            (expected.len.to_string()) " bytes), so every case would look wrong. Check that the truth "
            "belongs to this file and this reader, or " (ask("pass", Flag::Ignore.placeholder("REGEX")))
            ".\n{difference}"
        }
    } else {
        message! {
            "the reader is unsteady: its output changed between two runs on the undamaged file, so damage "
            "cannot be told from noise. Make the reader repeatable, or "
            (ask("pass", Flag::Ignore.placeholder("REGEX"))) " to remove the part that varies.\n{difference}"
        }
    }))
}

fn first_differing_line(expected: &Extent, output: &Extent) -> io::Result<Option<String>> {
    let Some(at) = output.first_difference(expected)? else { return Ok(None) };
    let mut before = expected.reader().take(at);
    let mut line = 1;
    while let chunk @ [_, ..] = before.fill_buf()? {
        let len = chunk.len();
        line += memchr::memchr_iter(b'\n', chunk).count();
        before.consume(len);
    }
    let context = expected.read(at.saturating_sub(40), at.min(40))?;
    let start = at - context.iter().rev().take_while(|&&byte| byte != b'\n').count() as u64;
    let show = |output: &Extent| {
        let bytes = output.read(start, 80)?;
        let text = bytes.split_inclusive(|&byte| byte == b'\n').next();
        io::Result::Ok(text.map_or("(the end)".into(), |text| text.escape_ascii().to_string()))
    };
    Ok(Some(format!(
        "Line {line} differs, at byte {at}:\n    expected: {}\n    got:      {}",
        show(expected)?,
        show(output)?
    )))
}
