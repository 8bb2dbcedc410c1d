//! The files under test.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::PathBuf;
use std::time::SystemTime;

use scathe_damage::{Edited, Source};
use scathe_evidence::{Entry, FailingCall, Tree};

use crate::disk::starting_time;

use crate::url::Url;

/// All of a file.
pub const WHOLE: Range<u64> = 0..u64::MAX;

/// The files that a program is run on.
pub struct Subject<'a> {
    /// Each file, by its path relative to the folder that the program runs in.
    pub files: Vec<SubjectFile<'a>>,
    /// A folder beside them.
    pub folder: Option<SubjectFolder<'a>>,
    /// The path that the program is given.
    pub opens: &'a OsStr,
    /// A call that is to fail, and the path of the file that it is about.
    pub failing: Option<(FailingCall, PathBuf)>,
    /// What the program is given in place of `opens`.
    pub url: Option<Url<'a>>,
}

/// A frozen folder, and what differs from it. One executor is always given the same frozen folder.
pub struct SubjectFolder<'a> {
    /// Its name.
    pub name: &'a OsStr,
    /// Its entries.
    pub tree: &'a Tree,
    /// Its files, end to end.
    pub content: &'a dyn Source,
    /// The differences, in the order in which they are made.
    pub changes: Vec<Change<'a>>,
}

/// A difference from a frozen folder, at a path below its top.
pub enum Change<'a> {
    /// A file has other content, or is new.
    File(SubjectFile<'a>),
    /// Nothing is there.
    Removed(&'a OsStr),
    /// A new, empty folder is there.
    Folder(&'a OsStr),
    /// A link is there, with the second as its text.
    Link(&'a OsStr, &'a OsStr),
    /// The first is another name of the file at the second.
    HardLink(&'a OsStr, &'a OsStr),
    /// A file or a folder has this mode and time, once all other changes are made. The path of the top is empty.
    Attributes(&'a OsStr, Attributes),
}

/// What is kept of the metadata of a file or a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attributes {
    /// Its permissions.
    pub mode: u32,
    /// When it was last changed.
    pub time: SystemTime,
}

impl Attributes {
    /// Those of a frozen entry.
    pub fn of(entry: &Entry) -> Self {
        Self { mode: entry.mode(), time: starting_time(entry.time_rank) }
    }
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

    /// A frozen file with some edits.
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
        Self::of_files(vec![SubjectFile::unrelated(path, content)], path)
    }

    /// Some files, of which the program is given one.
    pub fn of_files(files: Vec<SubjectFile<'a>>, opens: &'a OsStr) -> Self {
        Self { files, folder: None, opens, failing: None, url: None }
    }

    /// A folder alone.
    pub fn of_folder(folder: SubjectFolder<'a>) -> Self {
        Self { files: Vec::new(), opens: folder.name, folder: Some(folder), failing: None, url: None }
    }

    /// The file that the program is given.
    pub fn opened(&self) -> Option<&SubjectFile<'a>> {
        self.files.iter().find(|file| file.path == self.opens)
    }
}
