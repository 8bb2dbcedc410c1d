//! `scathe genome`.

mod hidden;

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use scathe_campaign::genome::{Cohort, Native};
use scathe_evidence::{Draft, Folder};
use scathe_genome::{NativeReader, Variant};
use scathe_report::genome::{Comparison, Row};

pub use hidden::Hidden;

use crate::failure::{Exit, Failure, Outcome};
use crate::jobs::audit::JOB;
use crate::options::{LibraryOptions, OutOptions, RunOptions};
use crate::{interrupt, terminal};

#[derive(clap::Args)]
#[command(after_help = "Example:
  scathe genome G27.fasta.gz SJM180.fasta.gz

Exits 0 whatever the verdicts, since a FAIL is a result, and 11 if a format's control failed.")]
pub struct Args {
    /// Two or more assemblies, plain or gzipped. AGC holds them all. The other formats hold the first, and take
    /// substituted blocks from the second
    #[arg(value_name = "FASTA", required = true)]
    fasta: Vec<PathBuf>,

    /// Run only these readers
    #[arg(long, value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(NativeReader::ALL.map(NativeReader::name)).try_map(|name| name.parse::<NativeReader>()))]
    readers: Vec<NativeReader>,

    #[command(flatten)]
    libraries: LibraryOptions,

    #[command(flatten)]
    out: OutOptions,

    #[command(flatten)]
    run: RunOptions,
}

pub fn run(args: Args) -> Outcome {
    let asked = if args.readers.is_empty() { &NativeReader::ALL[..] } else { &args.readers };
    args.libraries.refuse_unused(asked)?;
    // Without its library agc is merely not measured, unless nothing else would be.
    let can_run = |reader| {
        reader != NativeReader::Agc || args.libraries.libagc.is_some() || asked == [NativeReader::Agc]
    };
    let readers: Vec<_> = asked.iter().copied().filter(|&reader| can_run(reader)).collect();
    let cohort = Cohort::survey(&args.fasta, &readers, &*interrupt::watch()?)?;

    let mut formats = Vec::new();
    for variant in Variant::ALL.into_iter().filter(|variant| asked.contains(&variant.reader)) {
        let native = can_run(variant.reader).then(|| args.libraries.load(variant.reader, &args.fasta));
        formats.push((variant, native.transpose()?));
    }
    // A draft refuses a folder that is in use, and leaves nothing behind.
    let out = args.out.prepare("genome", |out| Ok(Draft::create(out, 0).map(|_| out.to_owned())?))?.folder;

    let mut rows = Vec::new();
    for (variant, native) in formats {
        let row = match native.map(|native| measure(&cohort, variant, native, &out, &args.run)) {
            None => Row::NotMeasured,
            Some(Ok(folder)) => Row::Measured(Box::new(folder)),
            Some(Err(Failure { exit: Exit::ControlFailed, message })) => {
                terminal::error(format_args!("{}: {message}", variant.name));
                Row::ControlFailed(message)
            }
            Some(Err(failure)) => return Err(failure),
        };
        rows.push((variant.name, row));
    }

    let failed = rows.iter().any(|(_, row)| matches!(row, Row::ControlFailed(_)));
    let assemblies = cohort.members().iter().map(|member| (member.sample.clone(), member.bases)).collect();
    let comparison = Comparison { folder: out, assemblies, rows };
    if args.run.json {
        terminal::json(&comparison.json()?)?;
    } else {
        terminal::styled(|out| comparison.text(out))?;
    }
    Ok(if failed { Exit::ControlFailed } else { Exit::Done })
}

fn measure(
    cohort: &Cohort,
    variant: Variant,
    native: Native,
    out: &Path,
    options: &RunOptions,
) -> Result<Folder, Failure> {
    let folder = cohort.prepare(variant, native, out)?;
    if let Err(failure) = JOB.run(&folder, None, options) {
        // It has no verdict, and unfinished it would keep `scathe report` from the other formats.
        if failure.exit == Exit::ControlFailed {
            let _ = std::fs::remove_dir_all(folder.path());
        }
        return Err(failure);
    }
    JOB.conclude(&folder)?;
    Ok(folder)
}
