//! Where the window differs from the command line. Everything else of it is offered without being named here.

use std::any::TypeId;
use std::path::PathBuf;

use clap::Arg;

/// Commands, and flags of any command, that the window neither shows nor runs.
/// docs/reference/window.md has the reasons.
pub const WITHHELD: &[&str] = &[
    "window",
    "prepare",
    "merge",
    "schema",
    "completions",
    "man",
    "version",
    "license",
    "--shard",
    "--slurm",
    "--max-running",
    "--partition",
    "--account",
    "--time",
    "--sbatch-arg",
    "--no-confine",
    "--verbose",
];

/// Each command's paths that it only reads, and that may therefore lie anywhere. Any other path counts as
/// written, so that a new flag is safe before anyone thinks of the window.
const ONLY_READ: &[(&str, &[&str])] = &[
    (
        "audit",
        &[
            "file", "donor", "sidecar", "aim", "truth", "baseline", "fasta", "htslib", "libagc", "older",
            "map", "home",
        ],
    ),
    ("break", &["file", "donor", "older"]),
    ("check", &["manifest", "baseline", "flow", "home"]),
    ("compare", &["dirs"]),
    ("diff", &["old", "new"]),
    ("durability", &["folder", "baseline", "home"]),
    ("export", &["dir"]),
    ("generate", &["recipe", "from"]),
    ("genome", &["fasta", "htslib", "libagc"]),
    ("mutate", &["captures", "schema", "baseline", "home"]),
    ("regions", &["file"]),
    ("report", &["dir", "baseline"]),
    ("validate", &["recipe"]),
    ("verify", &["path", "against"]),
];

/// Each command's arguments that make it remove or replace files. The page keeps them for one run only.
const DESTRUCTIVE: &[(&str, &[&str])] = &[
    ("audit", &["update_baseline"]),
    ("check", &["update_baseline"]),
    ("cleanup", &["yes", "force", "with_manifest", "against"]),
    ("durability", &["update_baseline"]),
    ("mutate", &["update_baseline"]),
    ("recipe fmt", &["write"]),
];

/// Commands that run the program which an evidence folder names.
pub const RUN_EVIDENCE: &[&str] = &["evaluate", "replay"];

/// Flags whose value is a program with its arguments.
pub const TAKE_A_COMMAND: &[&str] = &["--decoder", "--against", "--read", "--serve", "--ready"];

/// Commands that replace the file at `--out`. The others refuse to.
pub const REPLACE_OUT: &[&str] = &["report", "compare"];

/// Where evidence goes without `--out`.
pub const DEFAULT_OUT: &str = scathe_evidence::out_folder::DEFAULT;

pub fn offers_command(command: &clap::Command) -> bool {
    !command.is_hide_set() && !WITHHELD.contains(&command.get_name())
}

pub fn offers_argument(argument: &Arg) -> bool {
    let withheld = argument.get_long().is_some_and(|flag| WITHHELD.contains(&format!("--{flag}").as_str()));
    !argument.is_hide_set() && !withheld
}

pub fn is_path(argument: &Arg) -> bool {
    argument.get_value_parser().type_id() == TypeId::of::<PathBuf>() || argument.get_id() == "out"
}

pub fn is_written(command: &str, argument: &Arg) -> bool {
    let id = argument.get_id().as_str();
    is_path(argument) && !ONLY_READ.iter().any(|(name, ids)| *name == command && ids.contains(&id))
}

pub fn is_destructive(command: &str, argument: &Arg) -> bool {
    DESTRUCTIVE.iter().any(|(name, ids)| *name == command && ids.contains(&argument.get_id().as_str()))
}
