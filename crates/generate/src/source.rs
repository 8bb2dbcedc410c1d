//! A file of the user's own, as the base of a target.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::formats::{self, Format, Plan};
use crate::hashing::write_hashed;
use crate::manifest::Original;
use crate::{Error, name};

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub bytes: u64,
    /// What the manifest calls its format, which may be one that scathe does not know.
    pub format_name: String,
    pub extension: String,
}

impl Source {
    /// Checks that the file can be read. If the target's `format` is empty, the file's extension decides.
    pub fn open(path: &Path, format: &str) -> Result<Self, String> {
        let unreadable = |error| format!("cannot read the source {path:?}: {error}");
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(format!("the source {path:?} is no regular file"));
        }
        File::open(path).map_err(unreadable)?;
        let own = name::extension(&path.file_name().unwrap_or_default().to_string_lossy());
        let stated = Some(format.trim().to_lowercase()).filter(|format| !format.is_empty());
        let word = stated.or(own.clone()).unwrap_or_else(|| formats::FOREIGN.name.to_owned());
        let known = formats::find(&word).ok();
        Ok(Self {
            path: path.to_owned(),
            bytes: metadata.len(),
            format_name: known.map_or(word, |format| format.name.to_owned()),
            extension: own.unwrap_or_else(|| known.unwrap_or(&formats::FOREIGN).extension.to_owned()),
        })
    }

    pub fn format(&self) -> &'static Format {
        formats::find(&self.format_name).unwrap_or(&formats::FOREIGN)
    }

    pub fn plan(&self) -> Plan {
        let path = self.path.clone();
        Plan::of_stream(self.bytes, move |out| io::copy(&mut File::open(&path)?, out).map(drop))
    }

    /// What the manifest says of a copy with this name.
    pub fn original(&self, name: &str) -> Result<Original, Error> {
        let digest = write_hashed(0, &mut io::sink(), |out| self.plan().write_to(out));
        let digest = digest.map_err(Error::reading(&self.path))?;
        Ok(Original { path: name.to_owned(), bytes: digest.bytes, sha256: digest.sha256 })
    }
}
