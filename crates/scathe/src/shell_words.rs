//! The hint for a `|` or `>` that was meant for a shell, and went to the judged program instead.
//!
//! It is given only once the control has failed, since `tr`, `cut` and `find` take such words on purpose.

use scathe_evidence::{Folder, ReaderKind, Text};
use scathe_text::{Message, Part, message};

use crate::failure::Exit;
use crate::{evidence, terminal};

const OPERATORS: &[&str] = &["|", "|&", "||", "&&", "&", ";", "<", ">", ">>", "2>", "&>", "2>&1", ">&2"];
/// Redirections that are commonly typed without a space.
const JOINED: &[&str] = &[">/dev/null", "2>/dev/null", "&>/dev/null", ">{out}", "<{}"];

/// What to say about the plan's program after a failed control, if it has such a word.
pub fn hint(folder: &Folder) -> Option<Message> {
    let programs = evidence::job_of(folder).ok()?.programs(folder).ok()?;
    let reader = programs.local.first()?;
    if !matches!(reader.kind, ReaderKind::Command | ReaderKind::Worker) {
        return None;
    }
    let (program, arguments) = reader.arguments.split_first()?;
    let program = program.quoted();
    let operator = arguments.iter().find_map(operator)?;
    // A plan holds only the last part of an absolute path, which would not run as it stands.
    let is_as_typed = folder.origin().is_ok_and(|origin| origin.paths.is_empty());
    let script = if is_as_typed { script(&reader.arguments) } else { "YOUR COMMAND".into() };
    let command = format!("bash -o pipefail -c {}", Text::from(&script).quoted());
    let remedy = Part::Program { typed: format!("write: -- {command}"), value: Some(command) };
    Some(message! {
        "No shell is involved, so " ["{operator}"] " went to {program} as an argument. Unless {program} "
        "expects it, that is the cause; to use a shell, " (remedy)
    })
}

/// Gives the hint after a run that ended with a failed control as its result, as `mutate` can.
pub fn tell_if_control_failed(folder: &Folder, exit: Exit) {
    if exit == Exit::ControlFailed
        && let Some(hint) = hint(folder)
    {
        terminal::say(hint);
    }
}

fn operator(word: &Text) -> Option<&'static str> {
    OPERATORS.iter().chain(JOINED).copied().find(|operator| operator.as_bytes() == word.as_bytes())
}

fn script(words: &[Text]) -> String {
    let words = words.iter().map(|word| operator(word).map_or_else(|| word.quoted(), String::from));
    words.collect::<Vec<_>>().join(" ")
}
