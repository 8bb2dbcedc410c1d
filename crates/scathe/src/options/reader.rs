//! The judged program, and the bounds that it runs within.

use std::ffi::OsString;
use std::path::PathBuf;

use scathe_evidence::{Confirm, Importer, ReaderKind, Takes, Text, Tuning};
use scathe_text::{Message, Part, message};

use super::quantity;
use crate::failure::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Running the program")]
pub struct ReaderOptions {
    /// Call this Python function, such as read.py:load, with each case's path, in a process that imports it once
    #[arg(long, value_name = "MODULE:FUNCTION", group = "imported", conflicts_with_all = ["worker", "command"])]
    python: Option<OsString>,

    /// Call this JavaScript function with each case's path, in a Node.js that imports it once
    #[arg(long, value_name = "FILE:FUNCTION", group = "imported", conflicts_with_all = ["worker", "command"])]
    node: Option<OsString>,

    /// What that function is given: the file's path, its bytes, its text as UTF-8, or an open stream [default: path]
    #[arg(long, value_enum, ignore_case = true, requires = "imported")]
    takes: Option<TakesArg>,
    /// The Python or Node.js that runs it [default: python3 or node on PATH]
    #[arg(long, value_name = "PROGRAM", requires = "imported")]
    interpreter: Option<OsString>,

    /// The command is a warm worker that speaks scathe's worker protocol
    #[arg(long, requires = "command")]
    worker: bool,

    /// Which of a warm worker's findings to confirm in a fresh one
    #[arg(long, value_enum, default_value = "sample")]
    confirm: ConfirmArg,

    /// Time for one case, such as 10s [default: 20 times the control's, and at least 5s, or 20s with audit --http]
    #[arg(long, value_name = "TIME", value_parser = quantity::milliseconds)]
    timeout: Option<u64>,

    /// Memory in use for one case, such as 512mb [default: 4 times the control's, and at least 2gb]
    #[arg(long, value_name = "SIZE", value_parser = quantity::memory)]
    memory: Option<u64>,

    /// Size of any file that a case writes [default: 4 times the control's largest, plus 16mb]
    #[arg(long, value_name = "SIZE", value_parser = quantity::file_size)]
    output_limit: Option<u64>,

    /// Give each case a private copy of this folder as its home, for keys, settings and caches. It is only read
    #[arg(long, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Let the program write outside its scratch folder. The job's inputs stay protected, but not the program's own files
    #[arg(long)]
    no_confine: bool,

    /// The program and its arguments. `{}` is the file, which otherwise arrives on stdin. `{out}` is a fresh
    /// path whose content is the output instead of stdout. No shell is involved
    #[arg(last = true, value_name = "COMMAND", help_heading = None)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ConfirmArg {
    Sample,
    All,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TakesArg {
    Path,
    Bytes,
    Text,
    Stream,
}

impl ReaderOptions {
    /// What a function is given, if that is not the file's path.
    pub fn takes(&self) -> Option<Takes> {
        match self.takes? {
            TakesArg::Path => None,
            TakesArg::Bytes => Some(Takes::Bytes),
            TakesArg::Text => Some(Takes::Text),
            TakesArg::Stream => Some(Takes::Stream),
        }
    }

    /// How the program is run and its words, if one was given.
    pub fn program(&self) -> Option<(ReaderKind, Vec<Text>)> {
        if let Some(function) = &self.python {
            return Some(self.imported(Importer::Python, function));
        } else if let Some(function) = &self.node {
            return Some(self.imported(Importer::Node, function));
        } else if self.command.is_empty() {
            return None;
        }
        let kind = if self.worker { ReaderKind::Worker } else { ReaderKind::Command };
        Some((kind, self.command.iter().map(Text::from).collect()))
    }

    /// The program in which one of scathe's own workers imports `name`.
    pub fn imported(&self, importer: Importer, name: &OsString) -> (ReaderKind, Vec<Text>) {
        let usual = if importer == Importer::Node { "node" } else { "python3" };
        let (kind, mut words) =
            importer.program(self.interpreter.as_ref().map_or(usual.into(), Text::from), name.into());
        words.extend(self.takes().map(Takes::placeholder));
        (kind, words)
    }

    /// Like [`Self::program`], for a command that cannot do without one. The example is `scathe COMMAND -- PROGRAM`.
    pub fn required_program(&self, command: &str, program: &str) -> Result<(ReaderKind, Vec<Text>), Failure> {
        self.program().ok_or_else(|| {
            let example =
                Part::Example { typed: format!("`scathe {command} -- {program}`"), value: program.into() };
            Failure::usage(message! {
                "no program to judge was given; " (Message::ask_for_program()) ", as in " (example)
            })
        })
    }

    pub fn tuning(&self) -> Tuning {
        Tuning {
            timeout_ms: self.timeout,
            memory_bytes: self.memory,
            file_bytes: self.output_limit,
            confine: !self.no_confine,
            confirm: match self.confirm {
                ConfirmArg::Sample => Confirm::Sample,
                ConfirmArg::All => Confirm::All,
            },
        }
    }
}
