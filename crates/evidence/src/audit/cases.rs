//! A plan's cases, as version 1 has them.

use std::ops::Range;

use super::{Case, Every, Regions, Spec};
use crate::{Folder, Result, v2};

/// A plan's cases, in order, one in memory at a time.
pub struct Cases(v2::audit::Cases);

impl Cases {
    /// Starts at the first case.
    pub fn read(folder: &Folder, spec: &Spec, regions: &Regions) -> Result<Self> {
        v2::audit::Cases::selected(folder, &spec.selection, &spec.regions, &[], regions).map(Self)
    }

    /// The cases of a rule, within some ranges of a target of `len` bytes.
    pub fn of_rule(every: Every, len: u64, ranges: impl Iterator<Item = Range<u64>>) -> Self {
        Self(v2::audit::Cases::of_rule(every, len, ranges))
    }
}

impl Iterator for Cases {
    type Item = Result<Case>;

    fn next(&mut self) -> Option<Result<Case>> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Result<Case>> {
        Some(self.0.nth(skipped)?.map(Into::into))
    }
}
