//! Why a control failed, and the flag that helps.

use std::io::{self, BufRead, Read};

use scathe_evidence::audit::input;
use scathe_evidence::{At, Extent, Note};

use super::frozen::Audit;
use super::outcome::succeeded;
use super::station::Seen;
use crate::error::{CampaignError, Result};
use crate::genome;

pub fn require_success(audit: &Audit, role: &str, seen: &Seen, ok_exits: &[i32]) -> Result<()> {
    if succeeded(&seen.run, ok_exits) {
        return Ok(());
    } else if audit.spec.genome.is_some() && seen.run.ending.exit.is_some() {
        return Err(genome::explain_failure(&seen.answer));
    }
    let (ending, stderr, noted) =
        (seen.run.ending, seen.answer.stderr_excerpt(), |note| seen.answer.notes.contains(&note));
    let remedy = if audit.spec.protocol.is_some()
        && (ending.exit.is_none() || stderr.to_lowercase().contains("memory"))
    {
        "The protocol allows 10 s, 2048 MiB of address space and 8 MiB of output; if that is the cause, leave out --protocol"
    } else if seen.run.refused_on.is_some() {
        "A --refuse-if pattern matches what it prints for a good file; narrow the pattern"
    } else if ending.timed_out {
        "Raise --timeout, or check that it does not wait for something"
    } else if noted(Note::OutputLimit) {
        "It reached the limit on file size; raise --output-limit"
    } else if noted(Note::MemoryLimit) {
        "It reached the limit on memory; raise --memory"
    } else if stderr.contains("Permission denied") && audit.spec.tuning.confine {
        "It may write only to its scratch folder: write to {out}, or pass --no-confine"
    } else if stderr.contains("No such file") {
        "It runs in a scratch folder: pass the files that it needs with --sidecar, or name them by a path such as ./name"
    } else if audit.reader.reads_stdin() {
        "The file went to its stdin; if it needs a path, write {} where that goes"
    } else {
        "Check its arguments by running it by hand; if that exit code means success, pass --ok-exit"
    };
    let stderr = if stderr.is_empty() { stderr } else { format!("\nIts stderr:{stderr}") };
    Err(CampaignError::Control(format!(
        "the {role} did not accept the undamaged file ({ending}), so a refusal of a damaged one would prove nothing. {remedy}.{stderr}"
    )))
}

pub fn require_same(audit: &Audit, expected: &Extent, output: &Extent) -> Result<()> {
    if audit.spec.genome.is_some() {
        return genome::explain_difference(audit.folder, expected, output);
    }
    let Some(difference) = first_differing_line(expected, output).at(audit.folder.path())? else {
        return Ok(());
    };
    Err(CampaignError::Control(if audit.folder.plan().inputs.contains_key(input::TRUTH) {
        format!(
            "the output for the undamaged file ({} bytes) is not the truth ({} bytes), so every case would look wrong. Check that the truth belongs to this file and this reader, or pass --ignore REGEX.\n{difference}",
            output.len, expected.len
        )
    } else {
        format!(
            "the output changed between two runs on the undamaged file, so damage cannot be told from noise. Make the reader repeatable, or pass --ignore REGEX to remove the part that varies.\n{difference}"
        )
    }))
}

fn first_differing_line(expected: &Extent, output: &Extent) -> io::Result<Option<String>> {
    let Some(at) = output.first_difference(expected)? else { return Ok(None) };
    let (mut before, mut line) = (expected.reader().take(at), 1);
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
