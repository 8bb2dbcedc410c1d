//! origin.json: where the judged program's files are, which the plan may not say.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::json::Stamp;
use crate::text::Text;
use crate::withheld::SecretValues;

/// Where to look for the reader's files. What is found there must still match the plan.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    format: String,
    version: u32,
    /// The folder that scathe was started in. As stored, it is relative to the evidence.
    pub directory: Text,
    /// The absolute paths that the user typed.
    pub paths: Vec<Text>,
    /// For inputs whose originals may not change before `evaluate`: the path that each was typed as.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub originals: BTreeMap<String, Text>,
    /// The user's files that the programs' arguments name, whose content may reach the evidence. They are not stored.
    #[serde(skip)]
    pub named_files: Vec<PathBuf>,
    /// What the plan withholds. It is never stored.
    #[serde(skip)]
    pub secrets: SecretValues,
    /// The user's files and folders that the inputs were copied from, as typed. No program may change them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<Text>,
    /// The folder of which each run gets a copy as its home, as typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub home: Option<Text>,
    /// When a writer was recorded, in seconds since 1970. The files that it changed get their times from this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_at: Option<u64>,
}

impl Default for Origin {
    /// The current folder, and no path yet.
    fn default() -> Self {
        let Stamp { format, version } = Stamp::new("origin");
        Self {
            format,
            version,
            directory: ".".into(),
            paths: Vec::new(),
            originals: BTreeMap::new(),
            protected: Vec::new(),
            home: None,
            recorded_at: None,
            named_files: Vec::new(),
            secrets: SecretValues::default(),
        }
    }
}

impl Origin {
    /// The current folder, and the user's files that the programs must leave alone.
    pub fn protecting<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self { protected: paths.into_iter().map(Text::from).collect(), ..Self::default() }
    }

    /// Gives the programs a home, if there is one. They must leave it alone, and the evidence is as private as it is.
    pub fn with_home(mut self, home: Option<&Path>) -> Self {
        self.home = home.map(Text::from);
        self.protected.extend(self.home.clone());
        self.named_files.extend(home.map(PathBuf::from));
        self
    }

    /// A relative path survives moving the project, and says little about the machine.
    pub(crate) fn seen_from(&self, evidence: &Path) -> io::Result<Self> {
        let from = evidence.canonicalize()?;
        let to = self.directory.as_path().canonicalize()?;
        Ok(Self { directory: Text(crate::way_between(&from, &to).into()), ..self.clone() })
    }
}
