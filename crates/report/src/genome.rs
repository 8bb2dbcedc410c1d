//! The result of `scathe genome`: a comparison of archive formats, and the formats that were not measured.

use std::io::Write;
use std::path::PathBuf;

use anstyle::Style;
use scathe_evidence::v2::audit::input;
use scathe_evidence::{Folder, Text};
use serde_json::{Map, Value, json};

use crate::error::ReportError;
use crate::layout::{BAD, PLAIN, UNSURE, paragraph, table};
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

    /// Writes the table, how to read it, and each plan's hash.
    pub fn text(&self, out: &mut dyn Write) -> Result<(), ReportError> {
        let mut measured = Vec::new();
        let mut others = Vec::new();
        let mut plans = Vec::new();
        for (name, row) in &self.rows {
            match row {
                Row::Measured(folder) => {
                    measured.push(((*name).into(), &**folder));
                    plans.push(line(name, PLAIN, &folder.plan_sha256().to_string()));
                }
                Row::ControlFailed(_) => others.push(line(name, BAD, "control failed")),
                Row::NotMeasured => others.push(line(name, UNSURE, "not measured")),
            }
        }
        if !measured.is_empty() {
            compare::Comparison::of(measured)?.text(out)?;
        }
        if !others.is_empty() {
            writeln!(out)?;
            table(out, &others)?;
        }
        writeln!(out)?;
        self.notes().iter().try_for_each(|note| paragraph(out, PLAIN, "", &escape::line(note)))?;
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

    fn notes(&self) -> Vec<String> {
        let mut notes = vec![
            "FAIL means that the reader returned wrong bases and reported success. The guard is a SHA-256 check \
             in front of the reader, so only the rows with it off tell formats apart."
                .into(),
        ];
        if let Some((first, bases)) = self.assemblies.first() {
            notes.push(format!(
                "AGC holds all {} assemblies ({} bases); the other formats hold {first} ({} bases).",
                self.assemblies.len(),
                number(self.assemblies.iter().map(|(_, bases)| bases).sum()),
                number(*bases)
            ));
        }
        let unmeasured = self.rows.iter().filter(|(_, row)| matches!(row, Row::NotMeasured));
        notes.extend(unmeasured.map(|(name, _)| format!("{name} is not measured: {NO_LIBAGC}.")));
        notes
    }
}

fn line(name: &str, style: Style, text: &str) -> Vec<(Style, String)> {
    vec![(PLAIN, name.to_owned()), (style, text.to_owned())]
}

fn input_bytes(folder: &Folder, name: &str) -> u64 {
    folder.plan().inputs.get(name).map_or(0, |input| input.bytes)
}
