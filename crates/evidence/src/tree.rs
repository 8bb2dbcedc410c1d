//! A folder as a plan freezes it: a list of entries, and one input that holds all their content end to end.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use crate::{Folder, LinesWriter, Result, Text};

/// The bits of a mode that `chmod` sets.
pub const MODE_BITS: u32 = 0o7777;
/// The setuid and setgid bits.
pub const SET_ID_BITS: u32 = 0o6000;

/// A file, folder or link below the top.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// Its path from the top.
    pub path: Text,
    /// What it is.
    pub kind: EntryKind,
    /// Where its content lies among that of all files. The range is empty for a folder or a link.
    pub span: Range<u64>,
    /// A file's format, as its content shows it: `unknown`, or `bookkeeping` for one that is known to hold no data.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub format: String,
    /// A pattern that it shares with files like it, such as `c/*/*`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub group: String,
    /// Its permissions, unless they are the usual ones of its kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<u32>,
    /// Its place in the order of the times of modification. Equal times have the same place.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub time_rank: u32,
    /// An earlier file of which it is a hard link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<Text>,
    /// Whether it is a file with holes.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub sparse: bool,
}

/// What an entry is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum EntryKind {
    /// A folder.
    Folder,
    /// A regular file.
    File,
    /// A regular file that can be executed.
    Program,
    /// A symbolic link with this text.
    Link(Text),
}

/// The entries of a folder, sorted by path, so that each folder is followed by what it holds.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    entries: Vec<Entry>,
    /// The permissions of the folder itself, unless they are the usual ones. They are stored as a first entry with an
    /// empty path.
    pub top_mode: Option<u32>,
}

impl EntryKind {
    /// The permissions that it has unless others are stored.
    pub fn usual_mode(&self) -> u32 {
        match self {
            Self::Folder | Self::Program => 0o755,
            Self::File => 0o644,
            Self::Link(_) => 0o777,
        }
    }
}

impl Entry {
    /// An entry with the usual permissions, and the earliest time.
    pub fn new(path: Text, kind: EntryKind, span: Range<u64>) -> Self {
        let (format, group) = Default::default();
        Self { path, kind, span, format, group, mode: None, time_rank: 0, same_as: None, sparse: false }
    }

    /// Its permissions.
    pub fn mode(&self) -> u32 {
        self.mode.unwrap_or(self.kind.usual_mode()) & MODE_BITS
    }

    /// The `format` of a file that is known to hold no data, such as a lock or a log of events.
    pub const BOOKKEEPING: &str = "bookkeeping";

    /// Whether it is a regular file.
    pub fn is_file(&self) -> bool {
        matches!(self.kind, EntryKind::File | EntryKind::Program)
    }

    /// The length of its content.
    pub fn bytes(&self) -> u64 {
        self.span.end - self.span.start
    }
}

impl Tree {
    /// The most entries in a folder.
    pub const MOST_ENTRIES: usize = 200_000;
    /// The most parts in a path.
    pub const MOST_DEPTH: usize = 64;

    /// Refuses entries that could reach outside the folder, or that do not tile their content.
    pub fn new(entries: Vec<Entry>) -> std::result::Result<Self, String> {
        let mut tree = Self { entries: Vec::with_capacity(entries.len()), top_mode: None };
        for entry in entries {
            if !tree.may_follow(&entry) {
                return Err(format!(
                    "has the entry {}, which no frozen folder has there",
                    entry.path.quoted()
                ));
            }
            tree.entries.push(entry);
        }
        Ok(tree)
    }

    /// Reads the input `list`, whose files lie in the input `content`.
    pub fn read(folder: &Folder, list: &str, content: &str) -> Result<Self> {
        let name = format!("inputs/{list}");
        folder.input(list)?;
        let mut entries: Vec<Entry> =
            folder.lines(&name, "files")?.take(Self::MOST_ENTRIES + 2).collect::<Result<_>>()?;
        let has_top = entries.first().is_some_and(|first| first.path.0.is_empty());
        let top_mode = if has_top { entries.remove(0).mode } else { None };
        let tree = Self { top_mode, ..Self::new(entries).map_err(|why| folder.invalid(&name, why))? };
        if folder.plan().inputs.get(content).map(|input| input.bytes) != Some(tree.bytes()) {
            return Err(folder.invalid(&name, "has files that do not tile their content"));
        }
        Ok(tree)
    }

    /// Writes the list.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer = LinesWriter::new(out, "files")?;
        if self.top_mode.is_some() {
            writer.push(&self.top())?;
        }
        self.entries.iter().try_for_each(|entry| writer.push(entry))?;
        writer.finish().map(drop)
    }

    /// Returns the folder itself, as an entry with an empty path.
    pub fn top(&self) -> Entry {
        Entry { mode: self.top_mode, ..Entry::new(Text::default(), EntryKind::Folder, 0..0) }
    }

    /// Returns all entries, sorted by path.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The regular files.
    pub fn files(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_file())
    }

    /// The length of all files together.
    pub fn bytes(&self) -> u64 {
        self.entries.last().map_or(0, |entry| entry.span.end)
    }

    /// The entry with a path.
    pub fn find(&self, path: &Path) -> Option<&Entry> {
        self.below(path).first().filter(|entry| entry.path.as_path() == path)
    }

    /// The entry with a path, and all that it holds.
    pub fn below(&self, path: &Path) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|entry| entry.path.as_path() < path)..];
        &rest[..rest.partition_point(|entry| entry.path.as_path().starts_with(path))]
    }

    /// The file that holds a byte of the content.
    pub fn file_at(&self, offset: u64) -> Option<&Entry> {
        self.entries.get(self.entries.partition_point(|entry| entry.span.end <= offset))
    }

    /// Whether a link at `path` with this text leads to a place inside the folder, whatever other links do.
    pub fn stays_inside(path: &Path, text: &Path) -> bool {
        // A `..` is allowed only at the start, since after a link it would lead somewhere else.
        let mut parts = text.components().filter(|part| *part != Component::CurDir).peekable();
        let up = std::iter::from_fn(|| parts.next_if_eq(&Component::ParentDir)).count();
        up < path.components().count() && parts.all(|part| matches!(part, Component::Normal(_)))
    }

    /// Whether an entry may be the next one.
    fn may_follow(&self, entry: &Entry) -> bool {
        let path = entry.path.as_path();
        // `Path` would hide a `.` or an empty part, so the bytes are split.
        let parts = || entry.path.as_bytes().split(|&byte| byte == b'/');
        let is_plain = parts().all(|part| !matches!(part, b"" | b"." | b"..") && !part.contains(&0));
        let is_bounded = self.entries.len() < Self::MOST_ENTRIES && parts().count() <= Self::MOST_DEPTH;

        let has_place = path.parent().is_some_and(|parent| self.is_folder(parent));
        let is_next = self.entries.last().is_none_or(|last| last.path.as_path() < path);
        let tiles = entry.span.start == self.bytes()
            && entry.span.start <= entry.span.end
            && (entry.is_file() || entry.span.is_empty());
        let stays = match &entry.kind {
            EntryKind::Link(text) => Self::stays_inside(path, text.as_path()),
            _ => true,
        };
        let links_to_a_file = entry.same_as.as_ref().is_none_or(|first| {
            let first = self.find(first.as_path());
            entry.is_file() && first.is_some_and(|first| first.is_file() && first.same_as.is_none())
        });
        is_plain && is_bounded && has_place && is_next && tiles && stays && links_to_a_file
    }

    /// Whether a path is the top or one of the folders, and so no link.
    fn is_folder(&self, path: &Path) -> bool {
        path.as_os_str().is_empty() || self.find(path).is_some_and(|entry| entry.kind == EntryKind::Folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_entry_can_reach_outside_the_folder() {
        let accepts = |entries: &[(&str, EntryKind)]| {
            let entry = |(path, kind): &(&str, EntryKind)| Entry::new(Text::from(path), kind.clone(), 0..0);
            Tree::new(entries.iter().map(entry).collect()).is_ok()
        };
        let link = |text: &str| EntryKind::Link(text.into());
        assert!(accepts(&[("a", EntryKind::Folder), ("a/b", link("../c")), ("a.b", EntryKind::File)]));
        for path in ["../a", "/a", "a/b", "", ".", "a/"] {
            assert!(!accepts(&[(path, EntryKind::File)]), "{path}");
        }
        for text in ["..", "/etc", "b/..", "./../x"] {
            assert!(!accepts(&[("a", link(text))]), "{text}");
        }
        assert!(!accepts(&[("a", link(".")), ("a/b", EntryKind::File)]));
        assert!(!accepts(&[("a", link(".")), ("a", EntryKind::Folder)]));
    }
}
