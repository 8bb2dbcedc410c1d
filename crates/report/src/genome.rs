//! The result of `scathe genome`: a comparison of archive formats, and the formats that were not measured.

use std::io::Write;
use std::path::PathBuf;

use scathe_evidence::v2::audit::input;
use scathe_evidence::{Folder, Text};
use serde_json::{Map, Value, json};

use crate::error::ReportError;
use crate::layout::{FAINT, PLAIN, paragraph, table};
use crate::words::number;
use crate::{compare, escape};

const NO_LIBAGC: &str = "it needs the C++ libagc; pass --libagc PATH";

/// The result of `scathe genome`.
#[derive(Debug)]
pub struct Comparison {
    /// The folder that holds each format's evidence under the format's name.
    pub folder: PathBuf,
    /// Each assembly's name and length.
    pub assemblies: Vec<(String, u64)>,
    /// Each format's name, and what became of it.
    pub rows: Vec<(&'static str, Row)>,
}

/// What became of one format.
#[derive(Debug)]
pub enum Row {
    /// The protocol ran, and this evidence verified.
    Measured(Box<Folder>),
    /// The undamaged archive did not give the FASTA's bases, for this reason.
    ControlFailed(String),
    /// Its library was not given.
    NotMeasured,
}

impl Comparison {
    /// Only formats with counts are under `readers`.
    pub fn json(&self) -> Result<Value, ReportError> {
        let mut readers = Vec::new();
        let mut unmeasured = Vec::new();
        for (name, row) in &self.rows {
            match row {
                Row::Measured(folder) => {
                    let mut reader = Map::from_iter([
                        ("reader".into(), json!(name)),
                        ("evidence".into(), json!(folder.path().to_string_lossy())),
                        ("archive_bytes".into(), json!(input_bytes(folder, input::TARGET))),
                        ("bases".into(), json!(input_bytes(folder, input::TRUTH))),
                    ]);
                    reader.extend(folder.summary::<Map<_, _>>()?);
                    readers.push(reader);
                }
                Row::ControlFailed(why) => unmeasured.push(json!({"reader": name, "reason": why})),
                Row::NotMeasured => unmeasured.push(json!({"reader": name, "reason": NO_LIBAGC})),
            }
        }
        Ok(json!({"readers": readers, "not_measured": unmeasured}))
    }

    /// Writes the verdict, the tables, and each plan's hash.
    pub fn text(&self, out: &mut dyn Write) -> Result<(), ReportError> {
        let mut measured = Vec::new();
        let mut unmeasured = Vec::new();
        let mut plans = Vec::new();
        for (name, row) in &self.rows {
            match row {
                Row::Measured(folder) => {
                    measured.push(((*name).into(), &**folder));
                    plans.push(vec![(PLAIN, (*name).into()), (PLAIN, folder.plan_sha256().to_string())]);
                }
                Row::ControlFailed(_) => unmeasured.push((name, "its control failed.".into())),
                Row::NotMeasured => unmeasured.push((name, format!("{NO_LIBAGC}."))),
            }
        }
        let mut comparison = compare::Comparison::of(measured)?;
        unmeasured.iter().for_each(|(name, why)| comparison.add_unmeasured(name, why));
        comparison.text(out)?;
        self.contents().iter().try_for_each(|note| paragraph(out, FAINT, "", &escape::line(note)))?;
        if !plans.is_empty() {
            let folder = Text::from(&self.folder).quoted();
            writeln!(out)?;
            let verified = format!(
                "The evidence in {folder} verified. To check it again, keep these hashes and run \
                 `scathe verify {folder}/FORMAT --plan-sha256 HASH`:"
            );
            paragraph(out, PLAIN, "", &escape::line(verified))?;
            table(out, &plans)?;
        }
        Ok(())
    }

    /// What the formats hold, without which their sizes would mislead.
    fn contents(&self) -> Option<String> {
        let (first, bases) = self.assemblies.first()?;
        Some(format!(
            "AGC holds all {} assemblies ({} bases); the other formats hold {first} ({} bases).",
            self.assemblies.len(),
            number(self.assemblies.iter().map(|(_, bases)| bases).sum()),
            number(*bases)
        ))
    }
}

fn input_bytes(folder: &Folder, name: &str) -> u64 {
    folder.plan().inputs.get(name).map_or(0, |input| input.bytes)
}
