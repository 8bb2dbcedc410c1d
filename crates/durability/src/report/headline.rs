//! The verdict in words, and what limits it.

use std::collections::BTreeMap;

use scathe_engine::report::results::Results;
use scathe_engine::report::stderr::telling_line;
use scathe_engine::report::words::{counted, listed, number, sentence};
use scathe_engine::report::{Headline, Tone, doubt, escape};
use scathe_evidence::durability::{Fault, Found, JOB, Model, Outcome, Summary, Unrecorded};
use scathe_evidence::{Doubt, Result, Text, Verdict};
use scathe_text::{Flag, Message, ask, message};

use super::calls::{moment, name};
use super::cause::Cause;
use super::{Durability, StateRow};

const MOST_REMEDIES: usize = 2;

impl Durability<'_> {
    /// `causes` must have the gravest first.
    pub(super) fn headline_of(&self, summary: &Summary, causes: &[Cause]) -> Result<Headline> {
        let subject = format!("{}, written by {}", self.subject(), self.programs().0);
        let mut headline = Headline::new(JOB, subject, summary.verdict, self.what_happened(summary));
        if summary.verdict == Verdict::Pass && !causes.is_empty() {
            headline.tone = Tone::Unsure;
        }
        headline.cause = causes.first().map(|cause| {
            let moment = Message::from(moment(&self.record.calls, &cause.shown.case)).with_marked_code();
            message! { "If " (moment) ", " (self.holding(&cause.shown)) "." }
        });
        headline.prescribe(causes.iter().take(MOST_REMEDIES).map(|cause| sentence(&cause.remedy)));
        headline.excuse_if_no_finding(summary.findings);
        headline.advise(self.scope(summary)?);
        Ok(headline)
    }

    fn what_happened(&self, summary: &Summary) -> Message {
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
                return message! {
                    (number(summary.findings)) " of {all} have an outcome in " (Flag::FailOn) "."
                };
            }
            Verdict::Fail => format!("Of {all} that the writer can leave, {bad}.") + &after,
            Verdict::Pass if counts.lost > 0 => {
                format!("Each of {all} holds the old content or the new. But {bad}.") + &after
            }
            Verdict::Pass => format!("Each of {all} holds the old content or the new.") + &after,
            Verdict::Unknown => return Message::from(self.unknown(summary).0).with_marked_code(),
        };
        words.into()
    }

    /// Why the verdict is UNKNOWN, and what helps.
    fn unknown(&self, summary: &Summary) -> (String, Option<Message>) {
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
                Some("A 32-bit program, direct I/O or a server that writes for it can do that.".into()),
            ),
            None if summary.blind && self.spec.read.is_some() => (
                "The reader gives the same content when the writer's files are gone, so it could not have seen a loss."
                    .into(),
                Some(message! { "Give " (Flag::Read) " a command that prints what was written." }),
            ),
            None if summary.blind => (
                "The writer changes no file that was there before, so there was nothing to compare.".into(),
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
            None => {
                let all = counted(summary.counts.total(), "state");
                (format!("{} of {all} could not be judged.", number(summary.counts.no_answer)), None)
            }
        }
    }

    /// What limits the verdict, a sentence or two each.
    fn scope(&self, summary: &Summary) -> Result<Vec<Message>> {
        let spec = &self.spec;
        let mut scope = Vec::new();
        if summary.verdict == Verdict::Unknown {
            scope.extend(self.unknown(summary).1);
        } else if summary.counts.lost > 0 && !spec.fail_on.contains(&Outcome::Lost) {
            scope.push(message! {
                "If the writer promises that it is saved, "
                (ask("pass", Flag::FailOn.value("wrong,unreadable,crash,lost"))) "."
            });
        }
        let mut doubts = BTreeMap::<_, u64>::new();
        for row in self.rows()? {
            let seen = row?.seen;
            if let (Outcome::NoAnswer, Some(doubt)) = (seen.outcome, seen.doubt()) {
                *doubts
                    .entry((doubt, seen.writer.is_some_and(|writer| writer.doubt.is_some())))
                    .or_default() += 1;
            }
        }
        for ((doubt, is_of_writer), count) in doubts {
            let explanation = match doubt {
                Doubt::Unsteady => message! {
                    "the writer left other content, and it does so in every run, as with a time stamp. "
                    "Remove that with " (Flag::Ignore.placeholder("REGEX")) ", or "
                    (ask("pass", Flag::Faults.value("kill,power"))) "."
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
                "This is a sample, around syncs, renames and unlinks first. Raise " (Flag::Cases)
                " for more states."
            });
        }
        if let commits @ 2.. = spec.commits.len().saturating_sub(2) {
            scope.push(message! {
                "The state at each of " (counted(commits as u64, "line")) " that the writer printed counts "
                "as a commit."
            });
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
                "Each file that exists before and after was judged by itself. " (Flag::Read)
                " judges them together."
            });
        }
        Ok(scope)
    }

    /// The writer and any reader, as one would type them.
    pub(super) fn programs(&self) -> (String, Option<String>) {
        let read = self.spec.read.as_ref().map(|read| escape::line(read.command_line()));
        (escape::line(self.spec.writer.command_line()), read)
    }

    /// What a state holds, in words.
    pub(super) fn holding(&self, StateRow { seen, .. }: &StateRow) -> String {
        let subject =
            seen.file.as_ref().map_or("the content".into(), |file| escape::short(file.as_bytes(), 80));
        let last = self.spec.commits.len().saturating_sub(1);
        match (seen.found, &seen.reader, &seen.excerpt) {
            _ if seen.outcome == Outcome::Crash => match seen.writer.filter(|writer| writer.crashed) {
                Some(writer) => format!("the writer crashes ({})", writer.ending),
                None => "the reader succeeds, but panics or trips a sanitizer".into(),
            },
            (Found::Commit(0), ..) => format!("{subject} is the old one"),
            (Found::Commit(index), ..) if index as usize == last => format!("{subject} is the new one"),
            (Found::Commit(index), ..) => format!("{subject} is that of commit {index}"),
            (Found::Nothing, None, _) => format!("{subject} is gone"),
            (Found::Nothing, Some(run), _) => {
                let message = telling_line(seen.message.as_bytes(), 120);
                let message = message.map(|line| format!(": {line}")).unwrap_or_default();
                format!("the reader fails ({}){message}", run.ending)
            }
            (_, _, Some(excerpt)) if excerpt.bytes[1] == 0 => {
                format!("{subject} is empty, where the new one has {}", counted(excerpt.bytes[0], "byte"))
            }
            (_, _, Some(excerpt)) => format!(
                "{subject} has {}, and leaves the new one ({}) at byte {}",
                counted(excerpt.bytes[1], "byte"),
                counted(excerpt.bytes[0], "byte"),
                number(excerpt.at)
            ),
            _ => format!("{subject} is neither the old one nor the new"),
        }
    }
}

/// Names the first few files.
fn named(files: &[Text]) -> String {
    listed(files.iter().take(3).map(name))
}
