//! The judged program, as a plan freezes it.

mod origin;
mod secrets;
mod takes;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Fingerprint;
use crate::text::Text;
use crate::withheld::WithheldArgument;

pub use self::origin::Origin;
pub(crate) use self::secrets::{readers_in, variables_of};
pub use self::takes::Takes;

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
    /// Whether each run has a copy of a folder of the user's as its home. Nothing of that folder is in the plan.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_home: bool,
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
/// That of [`Takes`] may follow.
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
        let words = self.arguments.len() - usize::from(Takes::among(&self.arguments).is_some());
        let placeholder = self.arguments[..words].get(2).map(Text::as_bytes);
        let all = [Importer::Python, Importer::Pydantic, Importer::PydanticSchema, Importer::Node];
        all.into_iter()
            .find(|one| one.kind() == self.kind && one.placeholder().map(str::as_bytes) == placeholder)
    }

    /// What its function is given, if that is not the file's path.
    pub fn takes(&self) -> Option<Takes> {
        self.importer().and(Takes::among(&self.arguments))
    }

    /// Like [`Self::command_line`], for a function, with the interpreter that runs it.
    pub fn command_line_under(&self, interpreter: &Text) -> String {
        format!("{} --interpreter {}", self.command_line(), interpreter.quoted())
    }

    /// The reader as one would type it, without its secrets.
    pub fn command_line(&self) -> String {
        let words: Vec<_> = self.masked(&self.arguments).iter().map(Text::quoted).collect();
        if let (Some(importer), Some(name)) = (self.importer(), words.get(1)) {
            let takes = self.takes().map(|takes| format!(" --takes {}", takes.name())).unwrap_or_default();
            return format!("{} {name}{takes}", importer.flag());
        }
        match self.kind {
            ReaderKind::Command | ReaderKind::Worker => words.join(" "),
            ReaderKind::Python => format!("--python {}", words.last().map_or("", String::as_str)),
            ReaderKind::Native => format!("--reader {}", words.first().map_or("", String::as_str)),
        }
    }
}
