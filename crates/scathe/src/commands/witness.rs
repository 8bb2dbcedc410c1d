//! `scathe witness`: which independent readers notice a damage.

use std::io::{self, Write};

use scathe_damage::Spec;
use scathe_generate::Size;
use scathe_generate::formats::{self, Format, Settings};
use scathe_generate::witness::{Finding, Outcome as Heard, Question, Status};
use scathe_text::{Flag, message};
use serde::Serialize;

use crate::failure::{Exit, Failure, Outcome};
use crate::{interrupt, progress, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Only these formats [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = formats::find)]
    format: Vec<&'static Format>,
    /// The damage, as name or name:key=value,key=value. Repeated, it is a chain
    #[arg(long, value_name = "SPEC", default_value = "zero-head")]
    damage: Vec<Spec>,
    /// The size of the damaged file
    #[arg(long, default_value = "20kb")]
    size: Size,
    /// A setting of the formats named by --format
    #[arg(long, value_name = "KEY=VALUE", requires = "format")]
    set: Vec<String>,
    /// Decides the content, and any position that the damage leaves open
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    damage: Vec<String>,
    size: u64,
    seed: u64,
    counts: Counts,
    formats: &'a [Finding],
}

#[derive(Serialize)]
struct Counts {
    witnessed: usize,
    unwitnessed: usize,
    unmeasured: usize,
    impossible: usize,
}

pub fn run(args: Args) -> Outcome {
    let mut formats = Vec::new();
    for &format in formats::FORMATS {
        if args.format.is_empty() || args.format.iter().any(|named| named.name == format.name) {
            formats.push((format, settings(format, &args.set)?));
        }
    }
    let question = Question { formats, chain: args.damage, size: args.size.0, seed: args.seed };

    let bar = progress::cases(question.formats.len() as u64);
    let findings = question.ask(&interrupt::watch()?, &|| bar.inc(1))?;
    drop(bar);

    let count = |status| findings.iter().filter(|finding| finding.status == status).count();
    let counts = Counts {
        witnessed: count(Status::Witnessed),
        unwitnessed: count(Status::Unwitnessed),
        unmeasured: count(Status::Unmeasured),
        impossible: count(Status::Impossible),
    };
    if counts.impossible == findings.len() {
        let reason = findings.into_iter().find_map(|finding| finding.reason).unwrap_or_default();
        return Err(Failure::new(Exit::Impossible, reason));
    }

    let damage = question.chain.iter().map(Spec::to_string).collect();
    let document = Document { damage, size: question.size, seed: question.seed, counts, formats: &findings };
    if args.json { terminal::json(&document) } else { terminal::stream(|out| table(out, &document)) }?;
    Ok(Exit::Done)
}

fn settings(format: &Format, pairs: &[String]) -> Result<Settings, Failure> {
    let mut settings = Settings::default();
    for pair in pairs {
        let (key, value) = pair.split_once('=').ok_or_else(|| {
            Failure::usage(message! { (Flag::Set) " {pair:?} has no value; write KEY=VALUE" })
        })?;
        format.set(&mut settings, key, value).map_err(Failure::misuse)?;
    }
    Ok(settings)
}

fn table(out: &mut dyn Write, document: &Document) -> io::Result<()> {
    writeln!(out, "{} at {} bytes", document.damage.join(", then "), document.size)?;
    writeln!(out, "\nformat  judge        outcome")?;
    for finding in document.formats {
        if let Some(reason) = &finding.reason {
            writeln!(out, "{:6}  {:11}  {:14}  {reason}", finding.format, "-", "impossible")?;
        }
        for (index, result) in finding.judges.iter().enumerate() {
            let outcome = match result.outcome {
                Heard::Witness => "witness",
                Heard::Accepted => "accepted",
                Heard::ControlFailed => "control failed",
                Heard::NoAnswer => "no answer",
                Heard::Unmeasured => "unmeasured",
            };
            let format = if index == 0 { finding.format } else { "" };
            let detail = result.detail.as_deref().unwrap_or_default();
            let row = format!("{format:6}  {:11}  {outcome:14}  {detail}", result.judge);
            writeln!(out, "{}", row.trim_end())?;
        }
    }

    let possible = document.formats.len() - document.counts.impossible;
    writeln!(out, "\nformats with a witness: {} of {possible}", document.counts.witnessed)?;
    for (status, heading) in [(Status::Unwitnessed, "no witness"), (Status::Unmeasured, "unmeasured")] {
        let findings = document.formats.iter().filter(|finding| finding.status == status);
        let names: Vec<_> = findings.map(|finding| finding.format).collect();
        if !names.is_empty() {
            writeln!(out, "{heading}: {}", names.join(", "))?;
        }
    }
    Ok(())
}
