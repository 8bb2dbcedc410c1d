//! Reads captured model outputs, one record at a time.

mod collection;
mod embedded;
mod envelope;
mod preamble;
mod provider;
mod record;
mod split;
mod stream;
mod table;

use std::collections::{HashSet, VecDeque};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use scathe_text::{Escaped, Flag, Message, message};
use serde_json::Value;

use self::collection::Collection;
use self::record::{Output, ParsedRecord, Reading};
use self::split::{MAX_RECORD, SplitError, Splitter};
use self::stream::Joiner;
use self::table::{Table, has_extension};
use crate::contracts::json::{self, MAX_DEPTH};

pub(crate) use self::record::Records;

const MAX_MANIFEST: u64 = 64 << 20;
/// The most bytes of the model's own text, which is copied into each case. The record around it may be larger.
const MAX_OUTPUT: usize = 1 << 20;
/// How many records are looked at to learn what kind a file holds.
const LOOKAHEAD: usize = 100;

/// One record of the captures.
#[derive(Debug, PartialEq)]
pub struct Capture {
    /// Unique in the file. By default the record's number, from 1, and then `.1`, `.2` if it holds several outputs.
    pub id: String,
    /// The model that answered.
    pub model: Option<String>,
    /// The scenario group: records in one group are not independent.
    pub group: Option<String>,
    /// The language of the prose, such as `es`.
    pub language: Option<String>,
    /// The application's authoritative state, or null.
    pub state: Value,
    /// What the model wrote.
    pub response: Response,
}

/// What a record holds.
#[derive(Debug, PartialEq)]
pub enum Response {
    /// The text that a validator would be given.
    Text(String),
    /// A generation that was truncated, refused or failed, and why.
    Excluded(String),
    /// A record that cannot be read: its line, and why.
    Broken(String),
}

/// A pair that the manifest plans.
#[derive(Debug, PartialEq)]
pub struct Attempt {
    /// The model's name.
    pub model: String,
    /// The scenario's id.
    pub scenario: String,
}

/// Why captures are refused as a whole.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum CaptureError {
    #[error("cannot read {}: {source}", path.escaped())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is not a regular file; save the captures to one, since they are read twice", .0.escaped())]
    NotAFile(PathBuf),
    #[error("{} has no manifest.json and outputs.jsonl; name the JSON Lines file itself", .0.escaped())]
    NotACollection(PathBuf),
    #[error("{}: {problem}; restore the manifest that was written with these captures", path.escaped())]
    Manifest { path: PathBuf, problem: String },
    #[error("{0}")]
    Record(Message),
}

/// An open file of captures.
pub struct Captures {
    path: PathBuf,
    source: Source,
    collection: Option<Collection>,
    /// How many records have been read.
    count: u64,
    ids: HashSet<String>,
    /// Whether the file holds providers' raw responses.
    among_responses: bool,
    /// The further outputs of the latest record.
    waiting: VecDeque<Capture>,
    envelope: Option<String>,
}

enum Source {
    Json(Joiner),
    Table(Table),
}

/// What a profile says about the records of its captures.
#[derive(Clone, Copy)]
pub struct RecordLayout<'a> {
    /// Where the parts of a record lie, if the profile names them.
    pub(crate) paths: Option<&'a Records>,
    /// Whether a string is handed over as JSON, in its quotes.
    pub(crate) expects_string: bool,
}

impl Captures {
    /// Opens a file of records, or a collection: a folder with `manifest.json` and `outputs.jsonl`.
    pub fn open(path: &Path) -> Result<Self, CaptureError> {
        let is_folder = path.metadata().map_err(unreadable(path))?.is_dir();
        let file = if is_folder { path.join("outputs.jsonl") } else { path.to_owned() };
        let manifest = file.with_file_name("manifest.json");
        if is_folder && !(file.is_file() && manifest.is_file()) {
            return Err(CaptureError::NotACollection(path.into()));
        } else if !file.is_file() {
            return Err(CaptureError::NotAFile(file));
        }

        let collection = if is_folder || (manifest.is_file() && holds_digests(&file)) {
            let text = read_text(&manifest, MAX_MANIFEST).map_err(unreadable(&manifest))?;
            Some(
                Collection::new(&text)
                    .map_err(|problem| CaptureError::Manifest { path: manifest, problem })?,
            )
        } else {
            None
        };
        let source = if has_extension(&file, &["csv", "tsv"]) {
            Source::Table(Table::open(&file).map_err(unreadable(&file))?)
        } else {
            Source::Json(Joiner::new(Splitter::open(&file).map_err(unreadable(&file))?))
        };
        Ok(Self {
            among_responses: collection.is_none()
                && first_records(&file).any(|(record, source)| provider::unwrap(&record, &source).is_some()),
            path: file,
            source,
            collection,
            count: 0,
            ids: HashSet::new(),
            waiting: VecDeque::new(),
            envelope: None,
        })
    }

    /// The manifest's rule configuration, if these captures are a collection.
    pub(crate) fn rule_configuration(&self) -> Option<&[Value]> {
        self.collection.as_ref().map(|collection| collection.rule_configuration.as_slice())
    }

    /// The attempts that the manifest plans and that no record read so far holds.
    pub fn missing(&self) -> Vec<Attempt> {
        self.collection.iter().flat_map(Collection::missing).collect()
    }

    /// Where the output seems to be, if a record that was read as a plain value looks like an envelope.
    pub fn envelope(&self) -> Option<&str> {
        self.envelope.as_deref()
    }

    /// Reads the next output. A broken record is returned as such; one past a limit, or at odds with the manifest,
    /// is an error.
    pub fn next(&mut self, layout: RecordLayout) -> Result<Option<Capture>, CaptureError> {
        if self.waiting.is_empty() {
            let no_paths = Records::default();
            let paths = layout.paths.unwrap_or(&no_paths);
            let reading =
                Reading { among_responses: self.among_responses, expects_string: layout.expects_string };
            let Some((line, captures)) = self.read_record(paths, reading)? else { return Ok(None) };
            for capture in &captures {
                self.admit(capture, line, paths)?;
            }
            self.waiting = captures.into();
        }
        Ok(self.waiting.pop_front())
    }

    fn read_record(
        &mut self,
        paths: &Records,
        reading: Reading,
    ) -> Result<Option<(u64, Vec<Capture>)>, CaptureError> {
        self.count += 1;
        let may_be_stream = self.collection.is_none() && paths.output.is_none();
        match &mut self.source {
            Source::Json(joiner) => {
                match joiner.next(may_be_stream).map_err(|error| self.split_failure(error))? {
                    Some((line, bytes)) => Ok(Some((line, self.of_json(&bytes, line, paths, reading)?))),
                    None => Ok(None),
                }
            }
            Source::Table(table) => {
                let column = table.output_column().map(String::from);
                if column.is_none() && paths.output.is_none() && !table.columns.is_empty() {
                    let problem = message! {
                        "which of the columns " (json::brief(&table.columns.clone().into()))
                        " holds the model's output? Name it " ["output"] ", or give a " (Flag::Profile)
                        " with " ["records: {{output: $.COLUMN}}"] " (records.output). If those are not the "
                        "columns, remove the lines above the header"
                    };
                    let line = table.lines_above + 1;
                    return Err(self.refuse(line, problem));
                }
                let row = table.next().map_err(|error| self.split_failure(error))?;
                Ok(row.map(|(line, row)| match row {
                    Ok(row) => (line, self.of_row(&row, &column.unwrap_or_default(), line, paths, reading)),
                    Err(problem) => (line, self.broken(line, problem)),
                }))
            }
        }
    }

    fn of_json(
        &mut self,
        bytes: &[u8],
        line: u64,
        paths: &Records,
        reading: Reading,
    ) -> Result<Vec<Capture>, CaptureError> {
        // Files that were joined with `cat` have a byte order mark in the middle.
        let Ok(source) = str::from_utf8(bytes).map(|source| source.trim_start_matches('\u{feff}')) else {
            return Ok(self.broken(line, "not UTF-8"));
        };
        let value = match self.parse(source, paths) {
            Ok(value) => value,
            Err(problem) => return Ok(self.broken(line, problem)),
        };

        if let Some(collection) = &mut self.collection {
            let capture = collection.read(&value, source, line);
            let remedy = "the collection was changed after capture, so restore it";
            return Ok(vec![capture.map_err(|problem| self.refuse(line, format!("{problem}; {remedy}")))?]);
        }

        if self.envelope.is_none() && self.count <= LOOKAHEAD as u64 && !is_envelope(&value, source, paths) {
            self.envelope = envelope::output_path(&value);
        }
        let outputs = match &value {
            // A line of a text file has no outline.
            Value::String(text) if !source.starts_with('"') || json::parse(source).is_err() => {
                vec![Output::of_text(text)]
            }
            _ => paths.outputs(&value, source, reading),
        };
        self.among_responses |= outputs.iter().any(|output| output.is_providers);
        Ok(paths.captures(&ParsedRecord { value: &value, number: self.count, line }, outputs, reading))
    }

    /// Parses the text of one record, or says what is wrong with it.
    fn parse(&self, source: &str, paths: &Records) -> Result<Value, String> {
        let error = match json::parse(source) {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        // A NaN in the state or the usage is no fault of the output, which is parsed strictly on its own.
        if let Ok(value) = json::parse_python(source)
            && is_envelope(&value, source, paths)
        {
            return Ok(value);
        }
        if has_extension(&self.path, &["txt"]) {
            return Ok(source.trim_end().into());
        }
        let hint = if source.starts_with(['{', '[', '"']) {
            ""
        } else {
            "; write each response as a JSON string, or name a file of one-line responses *.txt"
        };
        Err(error.to_string().replace(" at line 1 column ", " at column ") + hint)
    }

    /// Returns the captures of a table's row. A cell that is the output is handed over as it was written, while
    /// paths may lead into the JSON of any other.
    fn of_row(
        &self,
        row: &Value,
        column: &str,
        line: u64,
        paths: &Records,
        reading: Reading,
    ) -> Vec<Capture> {
        let parsed = table::parsed(row);
        let outputs = match &paths.output {
            None => vec![Output::of_text(row[column].as_str().unwrap_or_default())],
            Some(path) if path.first(row).is_some() => paths.outputs(row, &row.to_string(), reading),
            Some(_) => paths.outputs(&parsed, &parsed.to_string(), reading),
        };
        paths.captures(&ParsedRecord { value: &parsed, number: self.count, line }, outputs, reading)
    }

    /// Refuses an output that is past a limit, or whose id is taken.
    fn admit(&mut self, capture: &Capture, line: u64, paths: &Records) -> Result<(), CaptureError> {
        if let Response::Text(text) = &capture.response {
            if text.len() > MAX_OUTPUT {
                let limit = MAX_OUTPUT >> 20;
                return Err(self
                    .refuse(line, format!("the output is larger than the limit of {limit} MiB; remove it")));
            } else if json::is_too_deep(text) {
                return Err(self.split_failure(SplitError::TooDeep { line }));
            }
        }
        if self.collection.is_none() && paths.id.is_some() && !self.ids.insert(capture.id.clone()) {
            return Err(
                self.refuse(line, format!("the id {:?} is used twice; make records.id unique", capture.id))
            );
        }
        Ok(())
    }

    fn broken(&self, line: u64, problem: impl std::fmt::Display) -> Vec<Capture> {
        let id = self.count.to_string();
        let response = Response::Broken(format!("line {line}: {problem}"));
        vec![Capture { id, model: None, group: None, language: None, state: Value::Null, response }]
    }

    fn refuse(&self, line: u64, problem: impl Into<Message>) -> CaptureError {
        CaptureError::Record(message! { (self.path.escaped()) " line {line}: " (problem.into()) })
    }

    fn split_failure(&self, error: SplitError) -> CaptureError {
        match error {
            SplitError::Io(source) => CaptureError::Io { path: self.path.clone(), source },
            SplitError::TooDeep { line } => {
                self.refuse(line, format!("nested deeper than the limit of {MAX_DEPTH} levels; remove it"))
            }
            SplitError::TooLarge { line } => {
                self.refuse(line, format!("larger than the limit of {} MiB; remove it", MAX_RECORD >> 20))
            }
        }
    }
}

/// Whether a record is known to hold more than the output.
fn is_envelope(record: &Value, source: &str, paths: &Records) -> bool {
    paths.output.is_some() || provider::unwrap(record, source).is_some()
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> CaptureError {
    |source| CaptureError::Io { path: path.into(), source }
}

/// The first records of a file that are JSON, each with its text.
fn first_records(file: &Path) -> impl Iterator<Item = (Value, String)> {
    let mut splitter = Splitter::open(file).ok();
    let records = std::iter::from_fn(move || splitter.as_mut()?.next().ok()?).take(LOOKAHEAD);
    records.filter_map(|(_, bytes)| {
        let source = String::from_utf8(bytes).ok()?;
        Some((json::parse(&source).ok()?, source))
    })
}

/// Whether the first record belongs to a collection, so that the manifest beside it is its own.
fn holds_digests(file: &Path) -> bool {
    first_records(file).next().is_some_and(|(record, _)| record.get("request_digest").is_some())
}

/// Reads a whole text file, as an editor of any system saves it.
pub(crate) fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!("larger than the limit of {} MiB", limit >> 20),
        ));
    }
    scathe_text::decode(&bytes).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}
