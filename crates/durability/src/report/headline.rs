//! The verdict in words, and what limits it.

use std::collections::{BTreeMap, HashSet};

use scathe_engine::report::results::Results;
use scathe_engine::report::stderr::telling_line;
use scathe_engine::report::words::{counted, listed, number, sentence};
use scathe_engine::report::{Headline, Tone, doubt, escape};
use scathe_evidence::durability::{Fault, Found, JOB, Model, Op, Outcome, Summary};
use scathe_evidence::{Doubt, Result, Text, Verdict};
use scathe_text::{Flag, Message, ask, message};

use super::calls::{is_only_posix, moment, name};
use super::cause::Cause;
use super::remedy::{hid_a_failure, is_prefix};
use super::text::last_of_log;
use super::{Durability, StateRow};
use crate::disk::Disk;
use crate::model::changes_disk;
use crate::verdict::is_in_doubt;
use crate::written::unsynced_writes;

const MOST_REMEDIES: usize = 2;
const MOST_FILES: usize = 3;

impl Durability<'_> {
    /// `causes` must have the gravest first.
    pub(super) fn headline_of(&self, summary: &Summary, causes: &[Cause]) -> Result<Headline> {
        let subject = format!("{}, written by {}", self.subject(), self.programs().0);
        let mut headline = Headline::new(JOB, subject, summary.verdict, self.what_happened(summary)?);
        if summary.verdict == Verdict::Pass && !causes.is_empty() {
            headline.tone = Tone::Unsure;
        }
        headline.cause = causes.first().map(|cause| self.cause_in_words(cause));
        headline.prescribe(
            causes.iter().filter_map(|cause| cause.remedy.as_deref()).take(MOST_REMEDIES).map(sentence),
        );
        headline.excuse_if_no_finding(summary.findings);
        headline.advise(self.scope(summary)?);
        Ok(headline)
    }

    fn cause_in_words(&self, cause: &Cause) -> Message {
        let case = &cause.shown.case;
        let moment = Message::from(moment(&self.record, &cause.shown)).with_marked_code();
        let disk = if is_only_posix(&self.record, case) {
            " POSIX allows that, though ext4 is not known to do it."
        } else if case.fault == Fault::Power {
            " That can happen on ext4."
        } else {
            ""
        };
        message! { "If " (moment) ", " (self.holding(&cause.shown).trim_end_matches('.').to_owned()) "." (disk) }
    }

    /// Says in a word what sort of failure it is.
    fn sort_of_failure(&self, summary: &Summary) -> Result<&'static str> {
        let is_lost = loses_to_a_crash(summary) || (summary.counts.lost > 0 && self.saves_late()?);
        let (mut is_torn, mut is_hidden) = (false, false);
        for row in self.rows()? {
            let row = row?;
            match row.seen.outcome {
                Outcome::Lost if row.killed_after().is_some() => is_torn = true,
                Outcome::Lost => is_hidden |= !is_lost,
                Outcome::Wrong | Outcome::Unreadable if hid_a_failure(&row) => is_hidden = true,
                Outcome::Wrong | Outcome::Unreadable => is_torn = true,
                _ => {}
            }
        }
        Ok(match (is_torn, is_hidden, is_lost) {
            (true, ..) => "The change is not atomic. ",
            (_, true, true) => {
                "The change is not durable, and the writer reports success after a failed call. "
            }
            (_, true, false) => "The writer reports success after a failed call. ",
            (.., true) => "The change is atomic, but not durable. ",
            _ => "",
        })
    }

    fn what_happened(&self, summary: &Summary) -> Result<Message> {
        let counts = summary.counts;
        let all = counted(counts.total(), "state");
        let bad = [
            (counts.wrong, "wrong content"),
            (counts.unreadable, "nothing that can be read"),
            (counts.lost, "less than was reported as saved"),
        ];
        let bad = bad.into_iter().filter(|&(count, _)| count > 0);
        let bad = listed(bad.map(|(count, what)| {
            format!("{} {} {what}", number(count), if count == 1 { "holds" } else { "hold" })
        }));
        let crashes = (counts.crash > 0)
            .then(|| format!("The writer or the reader crashed in {} of {all}.", number(counts.crash)));
        let after = crashes.as_ref().map(|crashes| format!(" {crashes}")).unwrap_or_default();
        let words = match summary.verdict {
            Verdict::Fail if bad.is_empty() && counts.crash > 0 => crashes.unwrap_or_default(),
            Verdict::Fail if bad.is_empty() => {
                return Ok(message! {
                    (number(summary.findings)) " of {all} have an outcome in " (Flag::FailOn) "."
                });
            }
            Verdict::Fail => {
                format!("{}Of {all} that the writer can leave, {bad}.", self.sort_of_failure(summary)?)
                    + &after
            }
            Verdict::Pass if counts.lost > 0 => {
                format!(
                    "The change is atomic, but not durable. Each of {all} holds the old content or the new, but {bad}."
                ) + &after
            }
            Verdict::Pass => format!("Each of {all} holds the old content or the new.") + &after,
            Verdict::Unknown => return Ok(Message::from(self.unknown(summary)?.0).with_marked_code()),
        };
        Ok(words.into())
    }

    /// A file that is never synced can be lost. Where no state shows that, the reader does not depend on it.
    fn unread_files(&self) -> Option<Message> {
        let Self { spec, record, .. } = self;
        if spec.read.is_none() || !spec.faults.contains(&Fault::Power) {
            return None;
        }
        let writes = unsynced_writes(&record.calls);
        let unsynced: HashSet<_> =
            writes.iter().filter_map(|&call| record.calls[call].op.changed_file()).collect();
        let left = Disk::new(&record.tree, &spec.target).after(&record.calls).state();
        let files = left.0.iter().filter(|(_, item)| unsynced.contains(&item.node));
        let files = listed(files.take(MOST_FILES).map(|(path, _)| name(&path.into())));
        (!files.is_empty()).then(|| {
            let words = Message::from(format!("The writer leaves {files} unsynced, and the reader shows no loss there."));
            message! { (words.with_marked_code()) " If such a file holds data, have " (Flag::Read) " print it." }
        })
    }

    /// What limits the verdict, a sentence or two each.
    fn scope(&self, summary: &Summary) -> Result<Vec<Message>> {
        let spec = &self.spec;
        let mut scope = Vec::new();
        if spec.has_items() && summary.counts.wrong > 0 {
            scope.push(message! {
                "If an item is meant to be saved in steps, acknowledge each. If the reader also prints a count or a "
                "time, leave that out with " (Flag::Ignore) "."
            });
        }
        if is_in_doubt(summary) {
            let (why, advice) = self.unknown(summary)?;
            scope.extend((summary.verdict == Verdict::Fail).then(|| Message::from(why).with_marked_code()));
            scope.extend(advice);
        } else if loses_to_a_crash(summary)
            && summary.counts.wrong + summary.counts.unreadable == 0
            && spec.fail_on.contains(&Outcome::Lost)
        {
            scope.push(message! {
                "If the writer promises no more than to be atomic, " (ask("pass", Flag::FailOn.value("wrong,unreadable"))) "."
            });
        }
        if summary.verdict == Verdict::Pass && summary.counts.lost == 0 {
            scope.extend(self.unread_files());
        }
        if spec.ack.is_none() && self.is_wrong_at_a_line()? {
            scope.push(message! {
                "The content is wrong where the writer prints a line. If such a line reports a commit, "
                (ask("pass", Flag::Ack.placeholder("REGEX"))) "."
            });
        }
        let mut doubts = BTreeMap::<_, u64>::new();
        for row in self.rows()? {
            let seen = row?.seen;
            if let (Outcome::NoAnswer, Some(doubt)) = (seen.outcome, seen.doubt()) {
                *doubts
                    .entry((doubt, seen.writer.as_ref().is_some_and(|writer| writer.doubt.is_some())))
                    .or_default() += 1;
            }
        }
        for ((doubt, is_of_writer), count) in doubts {
            let explanation = match doubt {
                Doubt::Unsteady => message! {
                    "the writer took other steps than in its record, and left other content, so there is nothing to "
                    "compare that with. Name what it saves with a group in " (Flag::Ack) ", remove what varies with "
                    (Flag::Ignore.placeholder("REGEX")) ", or " (ask("pass", Flag::Faults.value("kill,power"))) "."
                },
                Doubt::BlockedWrite => {
                    "confinement stopped a write outside the folder. Put all that is written inside \
                                        it, or in TMPDIR."
                        .into()
                }
                _ => doubt::explain(doubt, if is_of_writer { "writer" } else { "reader" }),
            };
            scope.push(message! { "In " (counted(count, "case")) " " (explanation) });
        }
        if spec.sampled {
            scope.push(message! {
                "This is a sample, shared among the faults and the shapes of call. Raise " (Flag::Cases)
                " for more states."
            });
        }
        if self.record.calls.iter().any(|call| matches!(call.op, Op::Write { mapped: true, .. })) {
            scope.push("Stores to a shared map are seen only at the writer's calls, so their order in between is not.".into());
        }
        if spec.unrecorded.is_none()
            && spec.faults.contains(&Fault::Power)
            && spec.model == Model::Ext4
            && summary.verdict == Verdict::Pass
        {
            scope.push(message! {
                "A power cut was taken to leave what ext4 leaves. " (Flag::Model.value("posix"))
                " assumes only what a sync promises."
            });
        }
        if spec.unrecorded.is_none() && spec.read.is_none() {
            scope.push(message! {
                "Each file was judged by itself. " (Flag::Read)
                " judges them together."
            });
        }
        Ok(scope)
    }

    /// Whether a state that lost nothing is wrong, and is the one at a printed line.
    fn is_wrong_at_a_line(&self) -> Result<bool> {
        for row in self.rows()? {
            let StateRow { case, seen, .. } = row?;
            if seen.outcome == Outcome::Wrong && case.recovery.is_none() && is_prefix(&case) {
                let mut unchanged =
                    self.record.calls[case.at as usize..].iter().take_while(|call| !changes_disk(&call.op));
                if unchanged.any(|call| matches!(call.op, Op::Print { .. })) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The server, as one would type it.
    pub(super) fn server(&self) -> Option<String> {
        Some(escape::line(self.spec.server.as_ref()?.serve.command_line()))
    }

    /// The writer and any reader, as one would type them.
    pub(super) fn programs(&self) -> (String, Option<String>) {
        let read = self.spec.read.as_ref().map(|read| escape::line(read.command_line()));
        (escape::line(self.spec.writer.command_line()), read)
    }

    /// What a state holds, in words.
    pub(super) fn holding(&self, row: &StateRow) -> String {
        let content = self.content_words(row);
        match row.seen.writer.as_ref().filter(|writer| writer.unsynced.is_some()) {
            Some(writer) => format!("the writer ends ({}), and after a power cut {content}", writer.ending),
            None => content,
        }
    }

    /// Whether the starting folder lacks a path.
    fn is_new(&self, path: &Text) -> bool {
        !path.0.is_empty() && self.record.tree.find(path.as_path()).is_none()
    }

    fn is_old_folder(&self, path: &Text) -> bool {
        self.record
            .tree
            .find(path.as_path())
            .is_some_and(|entry| entry.kind == scathe_evidence::EntryKind::Folder)
    }

    fn content_words(&self, StateRow { seen, .. }: &StateRow) -> String {
        let subject = match &seen.file {
            None => "the content".into(),
            Some(top) if top.0.is_empty() => "the folder's mode".into(),
            Some(file)
                if self.is_old_folder(file) && !matches!(seen.found, Found::Nothing | Found::Commit(0)) =>
            {
                format!("the mode of {}", escape::short(file.as_bytes(), 80))
            }
            Some(file) => escape::short(file.as_bytes(), 80),
        };
        let last = self.spec.commits.len().saturating_sub(1);
        let item = seen.item.as_ref().map(name).unwrap_or_default();
        match (seen.found, &seen.reader, &seen.excerpt) {
            _ if seen.outcome == Outcome::Crash => match seen.writer.as_ref().filter(|writer| writer.crashed)
            {
                Some(writer) => format!("the writer crashes ({})", writer.ending),
                None => "the reader succeeds, but panics or trips a sanitizer".into(),
            },
            (Found::Lacking, ..) if seen.item.is_none() => {
                "the content lacks a change that the exit acknowledged".into()
            }
            (Found::Lacking, ..) => format!("{item} is missing, though it was acknowledged"),
            (Found::Half, ..) => format!("the content has only a part of the change that brings {item}"),
            (Found::Behind, ..) => format!("{item} has an older value than was acknowledged"),
            (Found::InDoubt, ..) => format!("{item} has a value that may be too old, or not whole"),
            (Found::Gone, ..) => format!("{item} is gone, though it was there before"),
            (Found::Other, ..) if seen.item.is_some() => {
                format!("the content has {item}, which no acknowledged state has, or not that often")
            }
            (Found::Commit(1..), ..) if self.spec.has_items() => {
                "the content has all that was acknowledged".into()
            }
            (Found::Nothing, Some(run), _) if seen.server_down => {
                let mut lines = last_of_log(&seen.server_log);
                // A hint may follow the error.
                let error = lines
                    .iter()
                    .rposition(|line| ["FATAL", "PANIC", "ERROR"].iter().any(|word| line.contains(word)));
                lines.truncate(error.map_or(lines.len(), |index| index + 1));
                let last = lines.pop().map(|line| format!(": {line}")).unwrap_or_default();
                format!("the server does not come up ({}){last}", run.ending)
            }
            (Found::Commit(0), ..) if seen.file.as_ref().is_some_and(|file| self.is_new(file)) => {
                format!("{subject} is not there")
            }
            (Found::Commit(0), ..) => format!("{subject} is the old one"),
            (Found::Commit(index), ..) if index as usize == last => format!("{subject} is the new one"),
            (Found::Commit(index), ..) => format!("{subject} is that of commit {index}"),
            (Found::Nothing, None, _) => format!("{subject} is gone"),
            (Found::Nothing, Some(run), _) => {
                let message = telling_line(seen.message.as_bytes(), 120);
                let message = message.map(|line| format!(": {line}")).unwrap_or_default();
                format!("the reader fails ({}){message}", run.ending)
            }
            (_, _, Some(excerpt)) if excerpt.bytes == [excerpt.at; 2] => {
                format!("{subject} has its new bytes, with another mode")
            }
            (_, _, Some(excerpt)) if excerpt.bytes[1] == 0 => {
                format!("{subject} is empty, where the new one has {}", counted(excerpt.bytes[0], "byte"))
            }
            (_, _, Some(excerpt)) => format!(
                "{subject} has {}, and differs from the new one ({}) at byte {}",
                counted(excerpt.bytes[1], "byte"),
                counted(excerpt.bytes[0], "byte"),
                number(excerpt.at)
            ),
            _ => format!("{subject} is neither the old one nor the new"),
        }
    }
}

/// Whether something acknowledged is lost with no failed call. Otherwise a loss is an error that was passed over.
fn loses_to_a_crash(summary: &Summary) -> bool {
    summary.faults.iter().any(|(&fault, counts)| fault != Fault::Io && counts.lost > 0)
}
