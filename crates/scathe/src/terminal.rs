//! Data goes to stdout and messages to stderr. A closed pipe is no error on either.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use scathe_engine::report::ReportError;
use scathe_text::Message;
use serde::Serialize;

use crate::failure::{Exit, Failure};
use crate::news::{self, News};

/// Lets `write` produce the command's data.
pub fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(Exit::of_io(&error), format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

/// Lets `render` produce a report. Its colours reach only a terminal, and not under NO_COLOR.
pub fn styled(render: impl FnOnce(&mut dyn Write) -> Result<(), ReportError>) -> Result<(), Failure> {
    let mut stdout = BufWriter::new(anstream::stdout().lock());
    match render(&mut stdout).and_then(|()| Ok(stdout.flush()?)) {
        Err(ReportError::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        rendered => Ok(rendered?),
    }
}

/// Like [`styled`], for a report whose answer decides the exit code even if the pipe closes early.
pub fn styled_answer<T>(render: impl Fn(&mut dyn Write) -> Result<T, ReportError>) -> Result<T, Failure> {
    let mut answer = None;
    styled(|out| render(out).map(|rendered| answer = Some(rendered)))?;
    match answer {
        Some(answer) => Ok(answer),
        None => Ok(render(&mut io::sink())?),
    }
}

/// Prints text as the command's data.
pub fn print(text: impl Display) -> Result<(), Failure> {
    stream(|out| write!(out, "{text}"))
}

/// Prints one JSON document as the command's data.
pub fn json(value: &impl Serialize) -> Result<(), Failure> {
    stream(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

/// Tells the user something.
pub fn say(message: impl Into<Message>) {
    tell("", message.into());
}

/// Reports why a command failed.
pub fn error(message: impl Into<Message>) {
    tell("error: ", message.into());
}

/// Control characters are escaped, since messages quote files and readers.
fn tell(label: &str, message: Message) {
    let message = message.escaped();
    let text = format!("{label}{message}");
    if news::is_for_the_window() {
        return News::Said { text, message }.tell();
    }
    // There is nowhere left to report a broken stderr.
    let _ = writeln!(io::stderr(), "{text}");
}
