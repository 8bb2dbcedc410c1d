//! The arguments of an audit.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ValueEnum;

use crate::options::{DamageOptions, JobOptions, NativeOptions, ReaderOptions};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  scathe audit genome.fasta.gz -- gzip -dc {}
  scathe audit rows.br --every bit --decoder 'brotli -dc {}' -- brotli -t {}
  scathe audit table.parquet --python pyarrow.parquet:read_table
  scathe audit grid.zarr --python read.py:read
  scathe audit s.db --io -- sqlite3 {} .dump
  scathe audit model.bin --http -- wget -q -O {out} {}

Exits 0 if nothing was found, 10 on findings, 11 if the control failed, and 12 if the verdict is UNKNOWN.")]
pub struct Args {
    /// An undamaged file or folder that the reader accepts. It is only read
    pub file: PathBuf,

    #[command(flatten, next_help_heading = "Choosing the cases")]
    pub cases: CaseArgs,

    #[command(flatten, next_help_heading = "Reading the answer")]
    pub answer: AnswerArgs,

    #[command(flatten)]
    pub server: crate::commands::server::ServerArgs,

    #[command(flatten)]
    pub reader: ReaderOptions,

    #[command(flatten)]
    pub native: NativeOptions,

    #[command(flatten)]
    pub job: JobOptions,

    /// Whose damaged files and outputs to store [default: findings]
    #[arg(long, value_enum, ignore_case = true)]
    pub keep: Option<KeepArg>,

    /// The outcomes that are findings, or `none`. `panic` stands for panics, sanitizers' reports and signals behind
    /// a shell [default: silent_error,crash,hang,panic; under --protocol, silent_error]
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "What counts as a finding")]
    pub fail_on: Vec<String>,

    /// Exit 0 if all findings are the format's fault. The verdict stays FAIL
    #[arg(long, help_heading = "What counts as a finding")]
    pub allow_format_limits: bool,

    /// Start a fresh process for each case, and not a fork of one that has already started up
    #[arg(long)]
    pub no_snapshot: bool,
}

#[derive(clap::Args)]
pub struct CaseArgs {
    /// Size of the default plan, which covers every damage and every kind of region [default: 1000; 300 with --io;
    /// 80 with --http, or 300 for a folder]
    #[arg(long, value_name = "N", conflicts_with_all = ["every", "damage"])]
    pub cases: Option<u64>,

    /// Time the reader on the undamaged file, and draw as many cases as fit this time, such as 60s. --cases is then the most
    #[arg(long, value_name = "TIME", value_parser = crate::options::quantity::milliseconds, conflicts_with_all = ["every", "damage", "protocol"])]
    pub budget: Option<u64>,
    /// Draw only these damages
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with_all = ["every", "damage"])]
    pub kinds: Vec<String>,

    /// Leave the files whole, and make reads, writes and other calls fail
    #[arg(long, conflicts_with_all = ["every", "damage", "reseal"])]
    pub io: bool,

    /// Serve the file on 127.0.0.1, give the reader its URL as {}, and make the transfer fail
    #[arg(long, conflicts_with_all = ["io", "protocol", "reader"])]
    pub http: bool,

    /// Try each bit flipped, each byte inverted, or each shorter length
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "damage")]
    pub every: Option<EveryArg>,

    #[command(flatten)]
    pub chosen: DamageOptions,

    /// Follow the axis5 protocol for genome archives: its 100 cases, its limits and both guards
    #[arg(long, value_enum, ignore_case = true)]
    pub protocol: Option<ProtocolArg>,

    /// Damage only regions with these names or roles, which `scathe regions FILE` lists, or ranges such as 800-1600
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with = "damage")]
    pub regions: Vec<String>,

    /// In a folder, damage only the files that match, such as 'c/*'
    #[arg(long, value_name = "GLOB", conflicts_with = "damage")]
    pub files: Vec<String>,

    /// Take the regions from this file, in the form that `scathe regions --json` prints
    #[arg(long, value_name = "FILE.json")]
    pub map: Option<PathBuf>,

    /// Repair the format's own checksums after the damage, in a lane that never counts toward the verdict
    #[arg(long)]
    pub reseal: bool,

    /// Copy this file beside each case, unrepaired
    #[arg(long, value_name = "FILE")]
    pub sidecar: Vec<PathBuf>,

    /// Damage this sidecar, such as an index, and leave FILE whole
    #[arg(long, value_name = "SIDECAR")]
    pub aim: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct AnswerArgs {
    /// The right output [default: the reader's own, for the undamaged file]
    #[arg(long, value_name = "FILE")]
    pub truth: Option<PathBuf>,

    /// For a checker that prints no data: the command whose output shows whether an accepted file is intact
    #[arg(long, value_name = "'CMD {}'")]
    pub decoder: Option<String>,

    /// Another reader. If it refuses a file that this one gets wrong, that is this one's fault
    #[arg(long, value_name = "'CMD {}'")]
    pub against: Vec<String>,

    /// Judge only what the reader prints, although some of the data never reaches that
    #[arg(long)]
    pub partial_output: bool,

    /// A file or folder that the reader writes beside its input is the output [default: all, if it prints no data]
    #[arg(long, value_name = "NAME")]
    pub output_file: Vec<OsString>,

    /// An exit code that means success, as 0 does
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub ok_exit: Vec<u8>,

    /// A line of stdout that matches means refusal
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pub refuse_if_stdout: Vec<String>,

    /// A line of stderr that matches means refusal
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pub refuse_if_stderr: Vec<String>,

    /// Remove what matches from each line of output before comparing
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pub ignore: Vec<String>,

    /// Check the damaged file's SHA-256 before the reader may start [default: off]
    #[arg(long, value_enum, ignore_case = true)]
    pub guard: Option<GuardArg>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum EveryArg {
    Bit,
    Byte,
    Cut,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ProtocolArg {
    Axis5,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum GuardArg {
    On,
    Off,
    Both,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum KeepArg {
    All,
    Findings,
}
