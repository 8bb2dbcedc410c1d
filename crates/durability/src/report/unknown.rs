//! Why a verdict is UNKNOWN, in words.

use scathe_engine::report::escape;
use scathe_engine::report::words::{counted, listed, number};
use scathe_evidence::durability::{Found, Observation, Summary, Unrecorded};
use scathe_evidence::{Result, Text};
use scathe_text::{Flag, Message, ask, message};

use super::Durability;
use super::calls::name;

impl Durability<'_> {
    /// Why the verdict is UNKNOWN, and what helps.
    pub(super) fn unknown(&self, summary: &Summary) -> Result<(String, Option<Message>)> {
        let Some(control) = self.first_control()? else { return Ok(self.unjudged(summary)) };
        if let Some(item) = control.unchanged_item {
            let advice = message! {
                "If it was to change, that is a loss. If not, write a value that differs, have " (Flag::Read)
                " print it, and give items names that no value has. If one value covers several updates, give each an item of its own."
            };
            let words = format!(
                "The acknowledgement of {} brings no new state: the reader shows it as before.",
                name(&item)
            );
            return Ok((words, Some(advice)));
        } else if let Some(item) = control.unfinished_item {
            let advice = message! {
                "If the acknowledgement is of the whole value, it comes too early. If the rest is an update, "
                "acknowledge that too. If the reader prints a count that looks like the item, leave that out."
            };
            let words =
                format!("The item {} gets its value, or more of it, after it was acknowledged.", name(&item));
            return Ok((words, Some(advice)));
        }
        for row in self.rows()? {
            let Observation { found: Found::InDoubt, item: Some(item), .. } = row?.seen else { continue };
            let advice = message! {
                "Have only one update of an item in flight, as by giving each client an item of its own."
            };
            let words = format!(
                "A crash leaves {} with a value that may be too old, or not whole. Several updates of it were in flight, so \
                 that cannot be told.",
                name(&item)
            );
            return Ok((words, Some(advice)));
        }
        Ok(self.unjudged(summary))
    }

    /// The same, where the plan or the summary tells why.
    fn unjudged(&self, summary: &Summary) -> (String, Option<Message>) {
        let turn_off = Some("If it has a setting that turns that off, use it.".into());
        match &self.spec.unrecorded {
            Some(Unrecorded::Mapped(files)) => (
                format!("The writer maps {} into memory, and no call shows what it writes there.", named(files)),
                turn_off,
            ),
            Some(Unrecorded::IoUring(files)) => (
                format!("The writer changes {} through io_uring, which the record cannot see.", named(files)),
                turn_off,
            ),
            Some(Unrecorded::Unexplained(files)) => (
                format!("The record does not give {} as the writer left it, so some writes went unseen.", named(files)),
                Some("A 32-bit program, or a server that writes for it, can do that.".into()),
            ),
            Some(Unrecorded::Call { call, path }) => (
                format!(
                    "The writer uses {}{}, which the record cannot hold.",
                    escape::line(call),
                    path.as_ref().map(|path| format!(" on {}", name(path))).unwrap_or_default()
                ),
                if call.ends_with(Unrecorded::FROM_OUTSIDE) {
                    Some("Start with that file inside the folder.".into())
                } else {
                    turn_off
                },
            ),
            Some(Unrecorded::LeftRunning(child)) => (
                format!("The writer left {} running, which may yet change the folder.", name(child)),
                Some(message! { "Have the writer wait for it, or not start it. If it is a server, start it with " (Flag::Serve) "." }),
            ),
            Some(Unrecorded::AckInOneWrite(line)) => (
                format!("The acknowledgement {} came in one write or line with another, so it is not known when each was due.", name(line)),
                Some(message! {
                    "Its output is buffered. Have it flush each line, as with " ["print(..., flush=True)"] ", "
                    ["python3 -u"] " or " ["stdbuf -oL"] "."
                }),
            ),
            Some(Unrecorded::AckWithoutState(line)) => (
                format!("The acknowledgement {} brings no new state: the content is the same as before it.", name(line)),
                Some(message! {
                    "If that line is no acknowledgement, narrow " (Flag::Ack) ". If it is one, its data may be only in memory: "
                    "put a group around the name of what was saved, such as " ["'saved (\\S+)'"] ", and have "
                    (Flag::Read) " print those names."
                }),
            ),
            Some(Unrecorded::ItemsNotShown(item)) => (
                format!("The reader's output names no item that was acknowledged, such as {}, even when nothing goes wrong.", name(item)),
                Some(message! { "Have " (Flag::Read) " print each item as the group in " (Flag::Ack) " spells it." }),
            ),
            Some(Unrecorded::ItemInOtherLine(item)) => (
                format!("The item {} also stands in another item's line, so the reader's output cannot show its loss.", name(item)),
                Some(message! { "Have " (Flag::Read) " print only the items' names, or give them names that no value has." }),
            ),
            None if self.spec.slow_client => (
                "The server saves data only after its reply, and the client acknowledges too late for a crash to fall between."
                    .into(),
                Some("To see what that loses, have the client print a line, or exit, as soon as it has the reply.".into()),
            ),
            None if summary.blind && self.spec.read.is_some() => (
                "The reader gives the same content when the writer's files are gone, so it could not have seen a loss."
                    .into(),
                Some(message! { "Give " (Flag::Read) " a command that prints what was written." }),
            ),
            None if summary.blind => (
                "The writer changes no file that holds data, so there was nothing to compare.".into(),
                Some(message! {
                    (ask("Pass", Flag::Read.placeholder("'CMD {}'"))) " with a command that prints what was "
                    "written."
                }),
            ),
            None if summary.counts.total() == 0 => {
                ("No fault arrived, so nothing was tested.".into(), Some(message! {
                    "Add others to " (Flag::Faults) "."
                }))
            }
            None if !summary.untried.is_empty() => {
                let faults = listed(summary.untried.iter().map(|fault| format!("`{}`", fault.name())));
                let advice = message! { "Raise " (Flag::Cases) ", or leave that out of " (Flag::Faults) "." };
                (format!("No case of {faults} was tried."), Some(advice))
            }
            None => {
                let all = counted(summary.counts.total(), "state");
                (format!("{} of {all} could not be judged.", number(summary.counts.no_answer)), None)
            }
        }
    }
}

/// Names the first few files.
fn named(files: &[Text]) -> String {
    listed(files.iter().take(3).map(name))
}
