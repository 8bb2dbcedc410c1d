//! Records what a writer does in its working folder, and makes one of its calls fail.
//!
//! Calls that change something there are made one at a time, and are recorded once the kernel has said that they
//! succeeded. So the record has their true order and their true results, whatever threads the writer has.

mod faults;
mod files;
mod maps;
mod names;
mod nodes;
mod spool;

use std::collections::{HashMap, HashSet};
use std::io;
use std::time::SystemTime;

use rustix::io::Errno;
use rustix::process::Pid;
use scathe_evidence::Text;
use scathe_evidence::durability::{Call, Node, Op, Record};

use self::faults::Faults;
use self::files::FileEffect;
use self::maps::MappedFile;
use self::names::NameEffect;
use self::nodes::Nodes;
pub use self::spool::Spool;
use super::caller::Caller;
use super::decode::Request;
use super::{Follow, Handling, Places};
use crate::recording::Event;
use crate::wire::{Recording, Trace};

/// How a call that may change something is followed.
const ALONE: Follow = Follow { alone: true, most: None, error: None };

/// Follows one run of a writer.
pub struct Recorder {
    places: Places,
    nodes: Nodes,
    spool: Spool,
    faults: Faults,
    /// Whether the run lasts until the writer's children have ended too.
    pub waits_for_children: bool,
    /// Whether one of its calls is to fail.
    pub fails_a_call: bool,
    started: SystemTime,
    /// What the call of each thread will have done, if it succeeds.
    effects: HashMap<u32, Effect>,
    /// Each process, with a file that it wrote to.
    writers: HashSet<(Pid, Node)>,
    /// The files that can change with no call.
    mapped: HashMap<Node, MappedFile>,
    /// Whether a file is mapped in a way that `mprotect` could make writable.
    may_unprotect: bool,
    lines: u64,
    /// Whether a server has answered a new request since the last line.
    is_answered: bool,
    /// Whether the writer has exited, and the record does not say so yet. It does only if a call follows.
    has_just_exited: bool,
}

#[expect(clippy::large_enum_variant, reason = "there is only one at a time")]
enum Effect {
    File(FileEffect),
    Name(NameEffect),
}

impl Recorder {
    pub(super) fn new(recording: Recording, places: Places, mut spool: Spool) -> io::Result<Self> {
        spool.restart()?;
        Ok(Self {
            nodes: Nodes::new(&recording, &places.work),
            faults: Faults::new(recording.failing),
            waits_for_children: recording.waits_for_children,
            fails_a_call: recording.failing.is_some(),
            places,
            spool,
            started: SystemTime::now(),
            effects: HashMap::new(),
            writers: HashSet::new(),
            mapped: HashMap::new(),
            may_unprotect: false,
            lines: 0,
            is_answered: false,
            has_just_exited: false,
        })
    }

    /// Decides what becomes of a call.
    pub(super) fn start(&mut self, caller: &mut Caller, request: &Request) -> io::Result<Handling> {
        self.effects.remove(&caller.call.thread);
        match request {
            // A thread that was killed in a call would leave a change that no result tells of.
            Request::EndThreads => Ok(Handling::Follow(ALONE)),
            Request::Other => self.start_on_names(caller),
            _ => self.start_on_file(caller, request),
        }
    }

    /// Records a call that has ended. `result` is `None` if it failed.
    pub(super) fn finish(&mut self, caller: &mut Caller, request: &Request, result: Option<u64>) {
        let (Some(effect), Some(result)) = (self.effects.remove(&caller.call.thread), result) else { return };
        let recorded = match effect {
            Effect::File(effect) => self.finish_on_file(caller, request, effect, result),
            Effect::Name(effect) => self.finish_on_names(caller, effect, result),
        };
        if let Err(error) = recorded {
            self.note_unrecorded(&format!("a call whose effect cannot be read ({error})"), None);
        }
    }

    /// Takes note of a server's message to its client, which may be the first since a request.
    pub(super) fn note_reply(&mut self, is_answer: bool) {
        self.is_answered |= is_answer;
        self.spool.push_reply();
    }

    /// Takes note that the writer has exited. Its children, or its server, may go on.
    pub fn note_exit(&mut self) {
        self.scan_maps(None);
        self.has_just_exited = true;
    }

    /// Takes note of a child that is about to be killed, since it did not end.
    pub fn note_left_running(&mut self, name: Text) {
        self.spool.push(&Event::LeftRunning(name));
    }

    pub(super) fn note_unrecorded(&mut self, call: &str, path: Option<Text>) {
        self.spool.push(&Event::Unrecorded { call: call.into(), path });
    }

    /// Completes the record, once all processes have ended, and gives the spool back.
    pub(super) fn end(mut self, trace: &mut Trace) -> io::Result<Spool> {
        self.scan_maps(None);
        trace.fired = self.faults.has_fired;
        trace.overflowed = self.spool.finish()?;
        Ok(self.spool)
    }

    /// Has a call made, and its effect recorded if it succeeds.
    fn follow(&mut self, caller: &Caller, effect: Effect, how: Follow) -> Handling {
        // The writer is stopped at once, and not when it has written all.
        if self.spool.has_overflowed() {
            return Handling::Fail(Errno::NOSPC);
        }
        self.effects.insert(caller.call.thread, effect);
        Handling::Follow(how)
    }

    fn push(&mut self, path: Text, op: Op) {
        if std::mem::take(&mut self.has_just_exited) {
            self.spool.push(&Event::Call(Call { path: Text::default(), op: Op::Exit }));
        }
        let end = match op {
            Op::Write { offset, len, .. } => offset.saturating_add(len),
            Op::Truncate { len, .. } => len,
            _ => 0,
        };
        if end > Record::LONGEST_FILE {
            return self.note_unrecorded("a call that goes past 64 GiB", Some(path));
        }
        if let Some(file) = op.changed_file().and_then(|node| self.mapped.get_mut(&node)) {
            file.note(&op);
        }
        let call = Call { path, op };
        self.faults.note(&call);
        self.spool.push(&Event::Call(call));
    }

    /// Takes note that the fault strikes now, at a call about `path`.
    fn fire(&mut self, path: &Text) {
        if !std::mem::replace(&mut self.faults.has_fired, true) {
            self.spool.push(&Event::Fired(path.clone()));
        }
    }
}
