//! Native genome readers, and the libraries that they load.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use scathe_genome::Native;
use scathe_genome::archive::NativeReader;
use scathe_text::{Flag, message};

use crate::failure::Failure;
use crate::interrupt;

/// A native reader's answer is compared whole with the FASTA, and these would change that.
const OTHER_ANSWERS: [&str; 11] = [
    "command",
    "python",
    "worker",
    "truth",
    "decoder",
    "partial_output",
    "output_file",
    "ok_exit",
    "refuse_if_stdout",
    "refuse_if_stderr",
    "ignore",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Genome archives")]
pub struct NativeOptions {
    /// Read FILE with this library instead of a command. Its .fai and .gzi are found by their usual names
    #[arg(long, value_name = "NAME", ignore_case = true, requires = "fasta", conflicts_with_all = OTHER_ANSWERS)]
    #[arg(value_parser = PossibleValuesParser::new(NativeReader::ALL.map(NativeReader::name)).try_map(|name| name.parse::<NativeReader>()))]
    pub reader: Option<NativeReader>,

    /// The FASTA files, plain or gzipped, that the archive was made from. Only AGC is asked for more than the first
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "reader")]
    fasta: Vec<PathBuf>,

    /// The command that made the archive, for the plan to record
    #[arg(long, value_name = "TEXT", requires = "reader")]
    built_with: Option<String>,

    #[command(flatten)]
    libraries: LibraryOptions,
}

#[derive(clap::Args)]
pub struct LibraryOptions {
    /// The shared htslib for bgzf and faidx [default: the system's libhts.so.3]
    #[arg(long, value_name = "PATH")]
    pub htslib: Option<PathBuf>,

    /// The C++ libagc, built as a shared library, for agc
    #[arg(long, value_name = "PATH")]
    pub libagc: Option<PathBuf>,
}

impl NativeOptions {
    /// Loads the native reader, if one was asked for.
    pub fn load(&self) -> Result<Option<Native>, Failure> {
        self.libraries.refuse_unused(self.reader.as_slice())?;
        if let Some(reader) = self.reader {
            let mut native = self.libraries.load(reader, &self.fasta)?;
            native.built_with.extend(self.built_with.clone().map(|command| ("command".into(), command)));
            return Ok(Some(native));
        } else if !self.fasta.is_empty() || self.built_with.is_some() {
            // clap waives `requires` when a command is given, since that conflicts with --reader.
            return Err(Failure::usage(message! {
                (Flag::Fasta) " and " (Flag::BuiltWith) " go with " (Flag::Reader) "; for a command, give "
                "its right output as " (Flag::Truth)
            }));
        }
        Ok(None)
    }
}

impl LibraryOptions {
    pub fn load(&self, reader: NativeReader, fasta: &[PathBuf]) -> Result<Native, Failure> {
        let library = match reader {
            NativeReader::Faidx | NativeReader::Bgzf => self.htslib.as_deref(),
            NativeReader::Agc => self.libagc.as_deref(),
            NativeReader::ZstdSeekable | NativeReader::Ragc => None,
        };
        Ok(Native::load(reader, library, fasta, interrupt::watch()?)?)
    }

    /// Refuses a library that none of `readers` loads, since the user expects it to be measured.
    pub fn refuse_unused(&self, readers: &[NativeReader]) -> Result<(), Failure> {
        let runs = |reader| readers.contains(&reader);
        if self.htslib.is_some() && !runs(NativeReader::Bgzf) && !runs(NativeReader::Faidx) {
            Err(Failure::usage(message! {
                "only the readers bgzf and faidx load " (Flag::Htslib) "; choose one, or leave it out"
            }))
        } else if self.libagc.is_some() && !runs(NativeReader::Agc) {
            Err(Failure::usage(message! {
                "only the reader agc loads " (Flag::Libagc) "; choose it, or leave that out"
            }))
        } else {
            Ok(())
        }
    }
}
