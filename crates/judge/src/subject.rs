//! The files under test.

use std::ffi::OsStr;
use std::ops::Range;

use scathe_damage::{Edited, Source};

/// All of a file.
pub const WHOLE: Range<u64> = 0..u64::MAX;

/// The files that a program is run on.
pub struct Subject<'a> {
    /// Each file, by its path relative to the folder that the program runs in.
    pub files: Vec<SubjectFile<'a>>,
    /// The path that the program is given.
    pub opens: &'a OsStr,
}

/// One file of a [`Subject`].
pub struct SubjectFile<'a> {
    /// Where it lies.
    pub path: &'a OsStr,
    /// What it holds.
    pub content: &'a dyn Source,
    /// Where it may differ from the undamaged file of that path. An executor writes only these parts again.
    pub changed: Vec<Range<u64>>,
}

impl<'a> SubjectFile<'a> {
    /// A file as it was frozen.
    pub fn undamaged(path: &'a OsStr, content: &'a dyn Source) -> Self {
        Self { path, content, changed: Vec::new() }
    }

    /// That file with some edits.
    pub fn edited(path: &'a OsStr, content: &'a Edited) -> Self {
        Self { path, content, changed: content.footprint().collect() }
    }

    /// A file that has nothing in common with those before it.
    pub fn unrelated(path: &'a OsStr, content: &'a dyn Source) -> Self {
        Self { path, content, changed: vec![WHOLE] }
    }
}

impl<'a> Subject<'a> {
    /// One file that has nothing in common with those before it.
    pub fn single(path: &'a OsStr, content: &'a dyn Source) -> Self {
        Self { files: vec![SubjectFile::unrelated(path, content)], opens: path }
    }

    /// The file that the program is given.
    pub fn opened(&self) -> Option<&SubjectFile<'a>> {
        self.files.iter().find(|file| file.path == self.opens)
    }
}
