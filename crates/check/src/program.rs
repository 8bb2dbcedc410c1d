//! Reads what a command or a warm worker said about a file.

use std::io;

use scathe_engine::patterns::Patterns;
use scathe_engine::returned::{Convention, Raised, Returned, Stated, gist, raised};
use scathe_evidence::Note;
use scathe_evidence::check::{self, Facts, Reply, Sign};
use scathe_process::{Answer, Execution};

use crate::control::quote_in_full;
use crate::outcome::reply_of_sign;
use crate::said::{Content, LONGEST_MESSAGE, Said};

/// How much of a program's output, and of the end of its stderr, is read.
const READ: u64 = 1 << 20;

/// Reads a run on the file called `name`. Only a function has a `convention`.
pub fn said(
    execution: &Execution,
    name: &str,
    refusals: &Patterns,
    convention: Option<&Convention>,
) -> io::Result<Said> {
    let answer = &execution.answer;
    let matches_refusal = refusals.refusal(answer)?.is_some();
    let output = String::from_utf8_lossy(&answer.output.read(0, READ)?).into_owned();
    let stderr = answer.stderr.read(answer.stderr.len.saturating_sub(READ), READ)?;
    let stderr = String::from_utf8_lossy(&stderr);

    let has_returned = convention.is_some() && answer.ending.exit == Some(0);
    let returned = has_returned.then(|| Returned::of_function(execution, &output));
    let has_exited = answer.ending.exit.is_some() && !answer.ending.timed_out;
    // A traceback of a `ValueError` may be how a script refuses.
    let has_died_of_a_bug = || {
        answer.ending.exit != Some(0)
            && answer.notes.contains(&Note::Traceback)
            && raised(&stderr) == Some(Raised::Accident)
    };
    let sign = match (convention, &returned) {
        _ if has_exited && answer.notes.iter().any(|note| note.is_death()) => Some(Sign::Bug),
        (Some(convention), Some(returned)) => sign_of(convention, returned),
        (Some(_), None) if has_exited && raised(&stderr) == Some(Raised::Accident) => Some(Sign::Bug),
        (None, _) if has_exited && has_died_of_a_bug() => Some(Sign::Bug),
        _ => None,
    };

    let words = match &returned {
        Some(Returned::Nothing) => "returned nothing".into(),
        Some(Returned::Json(value)) => format!("returned {value}"),
        Some(_) => format!("returned {output}"),
        None => format!("{output}\n{stderr}"),
    };
    // What a function returns for a file that it accepts may be the file's content.
    let text =
        if sign.is_some() && returned.is_some() { words.clone() } else { message(answer, matches_refusal)? };
    let content = Content {
        gist: gist(words.trim_start_matches("returned "), &[name]),
        words,
        has_form: false,
        returned,
    };
    Ok(Said {
        matches_refusal,
        sign,
        notes: answer.notes.clone(),
        content,
        ..Said::new(Facts::Process(answer.ending), text)
    })
}

/// Reads a control's answer again, now that the function's convention is known.
pub fn read_again(answer: &mut check::Answer, content: &Content, convention: &Convention) {
    let Some(returned) = &content.returned else { return };
    if answer.doubt.is_some() || answer.refused_in_words || answer.notes.iter().any(|note| note.is_death()) {
        return;
    }
    answer.sign = sign_of(convention, returned);
    answer.reply = answer.sign.map_or(Reply::Accepted, reply_of_sign);
    answer.message.clear();
    if answer.sign.is_some() {
        quote_in_full(answer, content);
    }
}

/// Returns `None` for an acceptance.
fn sign_of(convention: &Convention, returned: &Returned) -> Option<Sign> {
    match convention.read(returned).status? {
        Stated::Accepted => None,
        Stated::Undetermined => Some(Sign::ReturnedUndetermined),
        Stated::Rejected | Stated::InvalidStructure => Some(Sign::ReturnedRefusal),
        Stated::Error => Some(Sign::Bug),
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
