//! `scathe genome`.

mod hidden;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use scathe_evidence::Set;
use scathe_genome::archive::{NativeReader, Variant};
use scathe_genome::{Cohort, report};
use scathe_text::message;

use crate::failure::{Exit, Failure, Outcome};
use crate::options::{LibraryOptions, OutOptions, RunOptions};
use crate::{evidence, interrupt, jobs, terminal};

pub use hidden::Hidden;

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
        let reader = variant.reader;
        let native = if can_run(reader) { Some(args.libraries.load(reader, &args.fasta)?) } else { None };
        formats.push((variant, native));
    }
    let out = args.out.claim_for_set("genome")?.folder;

    let mut set = Set::new(formats.iter().map(|(variant, _)| variant.name.to_owned()));
    set.write(&out)?;
    // Every plan is frozen before the first runs, so that `scathe evaluate` can finish them all.
    for ((variant, native), member) in formats.into_iter().zip(&mut set.members) {
        let Some(native) = native else {
            member.not_measured = Some("it needs the C++ libagc; pass --libagc PATH".into());
            continue;
        };
        match cohort.prepare(variant, native, &out).map_err(Failure::from) {
            Ok(_) => {}
            Err(Failure { exit: Exit::ControlFailed, message }) => {
                member.fail(&message.to_string());
                terminal::error(message! { (variant.name) ": " (message) });
            }
            Err(failure) => return Err(failure),
        }
    }
    set.write(&out)?;
    let exit = jobs::set::run(&out, set, Vec::new(), &args.run, &[Exit::ControlFailed])?;

    let evidence = evidence::open(&out)?;
    if args.run.json {
        terminal::json(&report::json(&evidence)?)?;
    } else {
        terminal::styled(|out| report::text(&evidence, out))?;
    }
    Ok(exit)
}
