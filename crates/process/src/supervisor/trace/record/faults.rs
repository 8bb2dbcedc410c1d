//! Says which of a writer's calls are to fail.

use std::collections::HashSet;

use scathe_evidence::durability::{Call, FailingStep, Node, Op, StepKind};

/// The fault of one run.
pub struct Faults {
    failing: Option<FailingStep>,
    /// How many calls of the failing sort have succeeded.
    counted: u32,
    pub has_fired: bool,
    /// Whether a write was cut short, so that the next one finds the disk full.
    pub is_full: bool,
    /// The files with writes since their last sync.
    pub unsynced: HashSet<Node>,
    /// Files that lost data when a close failed. Linux reports such a loss at the next sync too.
    pub spoiled: HashSet<Node>,
}

impl Faults {
    pub fn new(failing: Option<FailingStep>) -> Self {
        let (unsynced, spoiled) = Default::default();
        Self { failing, counted: 0, has_fired: false, is_full: false, unsynced, spoiled }
    }

    /// Whether a call of this sort on the folder under test is to fail now.
    pub fn is_due(&self, kind: StepKind) -> bool {
        self.failing.is_some_and(|failing| {
            failing.kind == kind
                && if self.has_fired { failing.lasting } else { self.counted >= failing.after }
        })
    }

    /// Takes in a call that succeeded.
    pub fn note(&mut self, call: &Call) {
        if self.failing.is_some_and(|failing| Some(failing.kind) == call.step_kind()) {
            self.counted += 1;
        }
        match call.op {
            Op::Write { node, flush: None, .. } => _ = self.unsynced.insert(node),
            Op::Sync { node, range: None, .. } => _ = self.unsynced.remove(&node),
            Op::SyncAll => self.unsynced.clear(),
            _ => {}
        }
    }
}
