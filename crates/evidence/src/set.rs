//! set.json: the audits that `genome` or `compare --run` set out to run, each in a subfolder of its name.
//!
//! It is written before the first of them, so that one that never ran cannot be overlooked.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{At, EvidenceError, Result};
use crate::json::{self, Stamp};
use crate::lines::MAX_RECORD;
use crate::text::Text;

const KIND: &str = "set";

/// The list of a set of audits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Set {
    format: String,
    version: u32,
    /// The audits, in the order in which they run.
    pub members: Vec<Member>,
}

/// One audit of a set.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    /// The name of its folder.
    pub name: String,
    /// Why it gave no result. It then has no folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_measured: Option<String>,
    /// Whether that is because its control failed, or its reader could not start.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub control_failed: bool,
}

impl Set {
    /// The name of the list, in the set's folder.
    pub const FILE: &str = "set.json";

    /// A set of which no member has run.
    pub fn new(names: impl IntoIterator<Item = String>) -> Self {
        let Stamp { format, version } = Stamp::new(KIND);
        let members =
            names.into_iter().map(|name| Member { name, not_measured: None, control_failed: false });
        Self { format, version, members: members.collect() }
    }

    /// Reads the list in a folder. Returns `None` if there is none, as in versions 1 and 2.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(Self::FILE);
        if !path.is_file() {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        File::open(&path).and_then(|file| file.take(MAX_RECORD).read_to_end(&mut bytes)).at(&path)?;
        Stamp::check(&bytes, KIND, &path)?;
        let set: Self = json::parse(&bytes).map_err(|error| EvidenceError::invalid(&path, error))?;
        match set.members.iter().find(|member| !Text::from(&member.name).is_file_name()) {
            Some(member) => Err(EvidenceError::invalid(
                path,
                format!("names `{}`, which is not inside the folder", member.name),
            )),
            None => Ok(Some(set)),
        }
    }

    /// Writes the list, whole or not at all.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(Self::FILE);
        let write = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut builder = tempfile::Builder::new();
            let mut draft =
                builder.prefix(".draft-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
            draft.write_all(&json::document(self)?)?;
            draft.as_file().sync_data()?;
            draft.persist(&path)?;
            Ok(())
        };
        write().at(&path)
    }
}

impl Member {
    /// Records that the audit's control failed. Only the first line of `why` is kept, since the others quote the
    /// reader, whose data may be private.
    pub fn fail(&mut self, why: &str) {
        self.not_measured = Some(why.lines().next().unwrap_or_default().into());
        self.control_failed = true;
    }
}
