//! Keeps a copy of a subject equal to the case at hand, by writing only what differs from the last.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::Path;

use crate::folder_stage::FolderStage;
use crate::patcher::Patcher;
use crate::scratch::{Placed, Scratch};
use crate::subject::{Subject, SubjectFile};

/// Up to this size, writing the whole file is cheaper than making sure that the reader left it alone.
const SMALL: u64 = 32 << 10;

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

impl StagedFile {
    fn update(&mut self, file: &SubjectFile) -> io::Result<()> {
        // A small file's stamp was not settled exactly, so it may hide a change.
        self.patcher.distrust_up_to(SMALL);
        self.patcher.patch(&self.placed.file, file)?;
        if file.content.len() <= SMALL { self.placed.settle() } else { self.placed.settle_exactly() }
    }
}

impl Stage {
    /// Makes the working folder hold the subject, and nothing that the last run left.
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
            staged.update(file)?;
            self.files.push(staged);
        }
        Ok(())
    }

    /// Opens a staged file, by its path from the working folder.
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
