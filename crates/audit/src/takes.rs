//! What a function is given: which audits allow more than a path, and which form a function wants.

use scathe_engine::limits::first_limits;
use scathe_engine::{JobError, Result};
use scathe_evidence::Takes;
use scathe_process::{Program, Runnable};
use scathe_text::{Flag, Message, ask, message};

use crate::frozen::Audit;
use crate::outcome::succeeded;
use crate::runner::{Habits, Runner};

/// Refuses an audit in which there is no file to hand over, or scathe would meet the fault in the function's place.
pub fn check(takes: Takes, is_folder_or_url: bool, fails_calls: bool) -> Result<()> {
    if is_folder_or_url {
        Err(JobError::Usage(message! {
            "a folder or a URL can be given only by its name; leave out " (Flag::Takes)
        }))
    } else if fails_calls && takes != Takes::Stream {
        Err(JobError::Usage(message! {
            "a function that is given the content makes no call that could fail; leave out " (Flag::Io) ", or "
            (ask("pass", Flag::Takes.value("stream")))
        }))
    } else {
        Ok(())
    }
}

/// For a function that failed its control: tries the other forms of the undamaged file, and names one that works.
pub fn advice(audit: &Audit) -> Option<Message> {
    if audit.spec.http || audit.regions.tree().is_some() {
        return None;
    }
    let mut others = Takes::ALL.into_iter().filter(|&takes| Some(takes) != audit.spec.reader.takes());
    // A try that goes wrong must not hide the control's own error.
    let takes = others.find(|&takes| accepts(audit, takes).unwrap_or(false))?;
    Some(
        message! { "It does accept the file in another form: " (ask("pass", Flag::Takes.value(takes.name()))) },
    )
}

fn accepts(audit: &Audit, takes: Takes) -> Result<bool> {
    let mut reader = audit.spec.reader.clone();
    if reader.takes().is_some() {
        reader.arguments.pop();
    }
    reader.arguments.push(takes.placeholder());
    let program = Program::locate(&reader, &audit.folder.origin()?, audit.folder.path())?;
    let program = Runnable::Program(Box::new(program));
    let limits = first_limits(&audit.spec.tuning, audit.input_bytes());
    let ran =
        Runner::start(audit, &program, true, limits, &Habits::default(), false)?.run(&audit.undamaged())?;
    Ok(succeeded(&ran.run, &[]))
}
