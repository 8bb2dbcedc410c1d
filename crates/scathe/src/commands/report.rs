//! `scathe report`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use scathe_evidence::{At, Folder};
use scathe_report::ReportError;

use crate::failure::{Exit, Outcome};
use crate::jobs::{Job, Render};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A sealed evidence folder
    dir: PathBuf,

    /// What to write
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,

    /// Write to this file instead of stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Jsonl,
    Csv,
}

pub fn run(args: Args) -> Outcome {
    let folder = Folder::open(&args.dir)?;
    let job = Job::of(&folder)?;
    folder.check_seal()?;
    let render: Render = match args.format {
        Format::Text => job.text,
        Format::Json => |folder, out| Ok(out.write_all(&folder.read("summary.json")?)?),
        Format::Jsonl => job.jsonl,
        Format::Csv => job.csv,
    };
    match args.out {
        Some(path) => {
            let mut file = BufWriter::new(anstream::StripStream::new(File::create(&path).at(&path)?));
            render(&folder, &mut file)?;
            file.flush().map_err(ReportError::from)?;
        }
        None => terminal::styled(|out| render(&folder, out))?,
    }
    Ok(Exit::Done)
}
