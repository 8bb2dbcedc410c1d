//! A file that is planned and not yet written.

use std::sync::Arc;

use crate::Target;
use crate::blueprint::Blueprint;
use crate::content::{FileSpec, SizeGoal};
use crate::formats::Format;
use crate::spool::Scratch;

/// One file of a batch.
#[derive(Debug)]
pub struct Planned {
    /// Its name, which may be one that no disk can hold.
    pub name: String,
    /// Its size. One that was drawn or follows from members can still move to the nearest that works.
    pub bytes: u64,
    pub(crate) send_as: Option<String>,
    pub(crate) size_goal: SizeGoal,
    pub(crate) seed: u64,
    pub(crate) index: u64,
    pub(crate) kind: Arc<CheckedTarget>,
}

/// What the files of one target share.
#[derive(Debug)]
pub(crate) struct CheckedTarget {
    pub target: Target,
    pub blueprint: Blueprint,
}

/// How a target gives the sizes of its files.
pub(crate) enum Sizes {
    Exact(u64),
    Range(u64, u64),
    Boundary(u64),
    /// The size follows from a source or from members, or is the smallest possible.
    Natural,
}

impl Planned {
    /// Its format.
    pub fn format(&self) -> &'static Format {
        self.kind.blueprint.format
    }

    /// The target that it comes from.
    pub fn target(&self) -> &Target {
        &self.kind.target
    }

    pub(crate) fn file_spec<'a>(&'a self, scratch: &'a Scratch) -> FileSpec<'a> {
        FileSpec {
            blueprint: &self.kind.blueprint,
            name: &self.name,
            seed: self.seed,
            index: self.index,
            scratch,
        }
    }
}
