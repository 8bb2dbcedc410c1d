//! The judged program: what it is, which the plan freezes, and where it is, which the plan may not say.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Fingerprint;
use crate::json::Stamp;
use crate::text::Text;
use crate::withheld::{SecretValues, WithheldArgument};

/// A reader, decoder or validator.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reader {
    /// How it is run.
    pub kind: ReaderKind,
    /// The program and its arguments, with the absolute path of a file cut to its last part, and `***` for a secret.
    pub arguments: Vec<Text>,
    /// The program's file.
    pub executable: Fingerprint,
    /// The shared libraries that it loads, by the file names that hold their versions.
    pub libraries: Vec<String>,
    /// The user's files that the arguments name.
    pub files: Vec<ReaderFile>,
    /// Where the arguments lack a secret, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<WithheldArgument>,
}

/// How a reader is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReaderKind {
    /// A process for each case.
    Command,
    /// A function in a warm Python. The arguments are the interpreter and `MODULE:FUNCTION`.
    Python,
    /// A warm process that speaks the worker protocol.
    Worker,
    /// A library, in a process of scathe's own for each case. The first argument is the reader's name.
    Native,
}

/// A script, setting file or folder that the reader needs although it runs in a scratch folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReaderFile {
    /// The path as the arguments give it.
    pub path: Text,
    /// The argument that ends with the path, and gets the real one. None: it is linked into the scratch folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub argument: Option<usize>,
    /// For an absolute path, its index in the origin's `paths`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<usize>,
    /// None for a folder.
    pub content: Option<Fingerprint>,
}

/// One of scathe's own workers, which imports a name from the user's module. The reader's arguments are the
/// interpreter, `MODULE:NAME` and, unless it is a Python function, a placeholder that says which worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Importer {
    /// Calls a Python function.
    Python,
    /// Validates with a pydantic model.
    Pydantic,
    /// Answers with a pydantic model's JSON Schema.
    PydanticSchema,
    /// Calls a JavaScript function.
    Node,
}

impl Importer {
    /// The reader's third argument.
    pub fn placeholder(self) -> Option<&'static str> {
        match self {
            Self::Python => None,
            Self::Pydantic => Some("{pydantic}"),
            Self::PydanticSchema => Some("{pydantic-schema}"),
            Self::Node => Some("{node}"),
        }
    }

    /// The flag that chooses it.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Python => "--python",
            Self::Pydantic | Self::PydanticSchema => "--pydantic",
            Self::Node => "--node",
        }
    }

    fn kind(self) -> ReaderKind {
        if self == Self::Node { ReaderKind::Worker } else { ReaderKind::Python }
    }

    /// The kind and the arguments of the reader that imports `name`, which is `MODULE:NAME`.
    pub fn program(self, interpreter: Text, name: Text) -> (ReaderKind, Vec<Text>) {
        (self.kind(), [interpreter, name].into_iter().chain(self.placeholder().map(Text::from)).collect())
    }
}

impl Reader {
    /// The worker of scathe's own that runs it, if one does.
    pub fn importer(&self) -> Option<Importer> {
        let placeholder = self.arguments.get(2).map(Text::as_bytes);
        let all = [Importer::Python, Importer::Pydantic, Importer::PydanticSchema, Importer::Node];
        all.into_iter()
            .find(|one| one.kind() == self.kind && one.placeholder().map(str::as_bytes) == placeholder)
    }

    /// The reader as one would type it, without its secrets.
    pub fn command_line(&self) -> String {
        let words: Vec<_> = self.masked(&self.arguments).iter().map(Text::quoted).collect();
        if let (Some(importer), Some(name)) = (self.importer(), words.get(1)) {
            return format!("{} {name}", importer.flag());
        }
        match self.kind {
            ReaderKind::Command | ReaderKind::Worker => words.join(" "),
            ReaderKind::Python => format!("--python {}", words.last().map_or("", String::as_str)),
            ReaderKind::Native => format!("--reader {}", words.first().map_or("", String::as_str)),
        }
    }
}

/// origin.json: where to look for the reader's files. What is found there must still match the plan.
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

    /// A relative path survives moving the project, and says little about the machine.
    pub(crate) fn seen_from(&self, evidence: &Path) -> io::Result<Self> {
        let from = evidence.canonicalize()?;
        let to = self.directory.as_path().canonicalize()?;
        let shared = from.components().zip(to.components()).take_while(|(one, other)| one == other).count();
        let up = from.components().skip(shared).map(|_| Component::ParentDir);
        let relative: PathBuf = up.chain(to.components().skip(shared)).collect();
        Ok(Self { directory: Text(relative.into()), ..self.clone() })
    }
}
