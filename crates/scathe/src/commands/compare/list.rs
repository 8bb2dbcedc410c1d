//! A list of audits to run: on each line the arguments of one, after a name and a colon if it has a name.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use scathe_engine::report::Evidence;
use scathe_evidence::{At, Set};
use scathe_text::{Escaped, Flag, Message, message};

use crate::commands::audit;
use crate::failure::{Exit, Failure};
use crate::options::{OutOptions, RunOptions};
use crate::{evidence, jobs, terminal};

pub const LARGEST_LIST: u64 = 1 << 20;

#[derive(Parser)]
#[command(name = "scathe audit", no_binary_name = true)]
struct Line {
    #[command(flatten)]
    args: audit::Args,
}

/// Runs the audits of a list. All plans are frozen first, so that a mistake on the last line wastes no time.
pub fn run(
    list: &Path,
    evidence: Option<PathBuf>,
    options: &RunOptions,
) -> Result<(Evidence, Exit), Failure> {
    let lines = read(list)?;
    let top = OutOptions { out: evidence }.claim_for_set("compare")?;
    let set = Set::new(lines.iter().map(|(name, _)| name.clone()));
    set.write(&top.folder)?;

    let mut frozen = Vec::new();
    for (name, mut args) in lines {
        args.job.out.out = Some(top.folder.join(&name));
        match audit::freeze(&args) {
            Ok(fresh) => frozen.push(fresh.folder),
            Err(failure) => {
                top.discard();
                return Err(Failure::new(failure.exit, message! { "{name}: " (failure.message) }));
            }
        }
    }

    let exit = jobs::set::run(&top.folder, set, frozen, options, &[Exit::ControlFailed, Exit::Usage])?;
    terminal::say(format_args!("The evidence is in {}", top.folder.escaped()));
    Ok((evidence::open(&top.folder)?, exit))
}

fn read(list: &Path) -> Result<Vec<(String, audit::Args)>, Failure> {
    let invalid = |why: Message| Failure::usage(message! { (list.escaped()) ": " (why) });
    if !list.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_LIST) {
        return Err(invalid(message! {
            (Flag::Run) " takes a text file of at most 1 MiB, with one audit on each line"
        }));
    }
    let text =
        scathe_text::decode(&fs::read(list).at(list)?).map_err(|error| invalid(error.to_string().into()))?;

    let mut lines: Vec<(String, audit::Args)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let Some((name, args)) = parse(line).map_err(|why| invalid(message! { "line {number}: " (why) }))?
        else {
            continue;
        };
        let is_taken = name == Set::FILE || lines.iter().any(|(taken, _)| *taken == name);
        lines.push((if is_taken { format!("{name}-{number}") } else { name }, args));
    }
    if lines.is_empty() {
        return Err(invalid(
            message! { "it lists no audit; write one on each line, as in " ["rows.gz -- gzip -dc {{}}"] },
        ));
    }
    Ok(lines)
}

/// Returns a line's name and arguments, or `None` for a blank line or a comment.
fn parse(line: &str) -> Result<Option<(String, audit::Args)>, Message> {
    let words = shlex::split(line).ok_or("a quote is not closed")?;
    let Some(first) = words.first() else { return Ok(None) };
    let name = first.strip_suffix(':');
    let words = &words[usize::from(name.is_some())..];
    let words = words.strip_prefix(&["scathe".into(), "audit".into()][..]).unwrap_or(words);
    let Line { args } = Line::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
        message! {
            (cause.trim_start_matches("error: ")) "; write the arguments of " ["scathe audit"] ", as in "
            ["rows.gz -- gzip -dc {{}}"]
        }
    })?;
    if args.job.out.out.is_some() || args.job.baseline.baseline.is_some() || args.job.run.jobs.is_some() {
        return Err(message! {
            (Flag::Out) ", " (Flag::Baseline) " and " (Flag::Jobs) " do not belong in a list; give "
            (Flag::Evidence) " and " (Flag::Jobs) " to " ["compare"]
        });
    }

    let name = name.map_or_else(|| args.file.file_name().unwrap_or_default().to_string_lossy(), Into::into);
    let plain = |character: char| {
        if character.is_alphanumeric() || "._-+".contains(character) { character } else { '-' }
    };
    let name: String = name.trim_start_matches('.').chars().take(60).map(plain).collect();
    Ok(Some((if name.is_empty() { "run".into() } else { name }, args)))
}
