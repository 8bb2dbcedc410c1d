//! Keeps a copy of a subject equal to the case at hand, by writing only what differs from the last.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::folder_stage::FolderStage;
use crate::scratch::{Placed, Scratch};
use crate::subject::{Subject, SubjectFile, WHOLE};

/// Up to this size, writing the whole file is cheaper than making sure that the reader left it alone.
const SMALL: u64 = 32 << 10;
const CHUNK: u64 = 256 << 10;

/// What is known of a copy's content.
#[derive(Default)]
pub struct Patcher {
    len: u64,
    /// Outside these, the copy equals the undamaged file. None if nothing is known.
    changed: Option<Vec<Range<u64>>>,
    buffer: Vec<u8>,
}

impl Patcher {
    /// For a copy of `len` bytes that equals the undamaged file outside `changed`.
    pub fn known(len: u64, changed: Vec<Range<u64>>) -> Self {
        Self { len, changed: Some(changed), buffer: Vec::new() }
    }

    /// Makes `copy` hold the file's content.
    pub fn patch(&mut self, copy: &File, file: &SubjectFile) -> io::Result<()> {
        let len = file.content.len();
        let mut stale = self.changed.replace(file.changed.clone()).unwrap_or_else(|| vec![WHOLE]);
        stale.extend_from_slice(&file.changed);
        if std::mem::replace(&mut self.len, len) > len {
            copy.set_len(len)?;
        }
        stale.sort_unstable_by_key(|range| range.start);
        let mut written = 0;
        for range in stale {
            let end = range.end.min(len);
            for offset in (range.start.max(written)..end).step_by(CHUNK as usize) {
                self.buffer.resize((end - offset).min(CHUNK) as usize, 0);
                file.content.read_at(offset, &mut self.buffer)?;
                copy.write_all_at(&self.buffer, offset)?;
            }
            written = written.max(end);
        }
        Ok(())
    }
}

/// A subject's files in a scratch folder, where the reader may change them.
#[derive(Default)]
pub struct Stage {
    files: Vec<StagedFile>,
    pub folder: Option<FolderStage>,
}

struct StagedFile {
    path: OsString,
    placed: Placed,
    patcher: Patcher,
}

impl Stage {
    /// Leaves in the folder only the subject's files.
    pub fn show(&mut self, scratch: &Scratch, subject: &Subject) -> io::Result<()> {
        let names = subject.files.iter().map(|file| file.path);
        scratch.sweep(&names.chain(subject.folder.as_ref().map(|folder| folder.name)).collect::<Vec<_>>())?;
        if let Some(folder) = &subject.folder {
            let stage = match &mut self.folder {
                Some(stage) => stage,
                none => none.insert(FolderStage::new(scratch, folder.name)?),
            };
            stage.show(folder)?;
        }
        let mut earlier = std::mem::take(&mut self.files).into_iter();
        for file in &subject.files {
            let intact =
                earlier.next().filter(|staged| staged.path == file.path && staged.placed.is_untouched());
            let mut staged = match intact {
                Some(staged) => staged,
                None => StagedFile {
                    path: file.path.into(),
                    placed: scratch.place(file.path)?,
                    patcher: Patcher::default(),
                },
            };
            // A small file's stamp was not settled exactly, so it may hide a change.
            if staged.patcher.len <= SMALL {
                staged.patcher.changed = None;
            }
            staged.patcher.patch(&staged.placed.file, file)?;
            let is_rewritten = file.content.len() <= SMALL;
            if is_rewritten { staged.placed.settle() } else { staged.placed.settle_exactly() }?;
            self.files.push(staged);
        }
        Ok(())
    }

    pub fn file(&self, scratch: &Scratch, path: &Path) -> io::Result<File> {
        match self.files.iter().find(|staged| staged.path == path) {
            Some(staged) => staged.placed.file.try_clone(),
            None => File::open(scratch.work().join(path)),
        }
    }

    /// The names that the subject has in the working folder.
    pub fn paths(&self) -> Vec<&OsStr> {
        let files = self.files.iter().map(|staged| &*staged.path);
        files.chain(self.folder.as_ref().map(FolderStage::name)).collect()
    }
}
