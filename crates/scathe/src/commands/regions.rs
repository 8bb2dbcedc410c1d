//! `scathe regions`: a file's named byte ranges.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use scathe_damage::{FileSource, Source};
use scathe_maps::{Map, Region};
use scathe_text::Escaped;
use serde::{Serialize, Serializer};

use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The file. Its format is found from its content, not its name
    file: PathBuf,
    /// Print one row for each kind of region, instead of each region
    #[arg(long, conflicts_with = "json")]
    summary: bool,
    /// Print the map as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    format: &'a str,
    size: u64,
    note: Option<&'a str>,
    can_reseal: bool,
    #[serde(serialize_with = "rows")]
    regions: &'a [Region],
    units: &'a [Range<u64>],
}

pub fn run(args: Args) -> Outcome {
    let source = open(&args.file)?;
    let map = scathe_maps::map(&source).map_err(|error| unreadable(&args.file, &error))?;
    let size = source.len();
    if args.json {
        let Map { format, regions, units, note, .. } = &map;
        let can_reseal = scathe_maps::can_reseal(&map);
        terminal::json(&Document { format, size, note: note.as_deref(), can_reseal, regions, units })?;
        return Ok(Exit::Done);
    }
    terminal::stream(|out| {
        let regions = map.regions.len() as u64;
        let units = map.units.len() as u64;
        let counts = [count(size, "byte"), count(regions, "region"), count(units, "unit")];
        writeln!(out, "{}: {}", map.format, counts.join(", "))?;
        let width = size.to_string().len().max("count".len());
        match size {
            0 => Ok(()),
            _ if args.summary => summary(out, &map, size, width),
            _ => table(out, &map, width),
        }
    })?;
    if let Some(note) = &map.note {
        terminal::say(format_args!("note: {note}"));
    }
    Ok(Exit::Done)
}

fn open(path: &Path) -> Result<FileSource, Failure> {
    // Asked before opening, which would wait for ever on a pipe that has no writer.
    if !fs::metadata(path).map_err(|error| unreadable(path, &error))?.is_file() {
        let path = path.escaped();
        return Err(Failure::usage(format!(
            "{path} is not a regular file, and a map needs to read at any offset; save the data to a file first"
        )));
    }
    File::open(path).and_then(FileSource::new).map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::new(Exit::Io, format!("cannot read {}: {error}", path.escaped()))
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn table(out: &mut dyn Write, map: &Map, width: usize) -> io::Result<()> {
    writeln!(out, "\n{:>width$}  {:>width$}  {:>width$}  role      name", "start", "end", "bytes")?;
    map.regions.iter().try_for_each(|Region { start, end, name, role }| {
        writeln!(out, "{start:width$}  {end:width$}  {:width$}  {:8}  {name}", end - start, role.name())
    })
}

fn summary(out: &mut dyn Write, map: &Map, size: u64, width: usize) -> io::Result<()> {
    writeln!(out, "\n{:>width$}  {:>width$}   share  role      name", "count", "bytes")?;
    map.totals().iter().try_for_each(|total| {
        let percent = 100.0 * total.bytes as f64 / size as f64;
        let share = if percent < 0.1 { "<0.1%".to_owned() } else { format!("{percent:.1}%") };
        let role = total.role.name();
        writeln!(out, "{:width$}  {:width$}  {share:>6}  {role:8}  {}", total.count, total.bytes, total.name)
    })
}

/// Serialises the regions one by one, so that a large map is not held twice.
fn rows<S: Serializer>(regions: &[Region], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Row {
        start: u64,
        end: u64,
        name: &'static str,
        role: &'static str,
    }
    let row = |&Region { start, end, name, role }| Row { start, end, name, role: role.name() };
    serializer.collect_seq(regions.iter().map(row))
}
