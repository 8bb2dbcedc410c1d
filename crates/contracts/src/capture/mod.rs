//! Reads captured model outputs, one record at a time.

mod collection;
mod provider;
mod split;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use scathe_text::Escaped;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::collection::Collection;
use self::split::{MAX_RECORD, SplitError, Splitter};
use crate::json::{self, MAX_DEPTH, Node, minify};
use crate::{Profile, path};

const MAX_MANIFEST: u64 = 64 << 20;
/// The model's own text, which is copied into each case. The record around it may be larger.
const MAX_OUTPUT: usize = 1 << 20;

/// One record of the captures.
#[derive(Debug, PartialEq)]
pub struct Capture {
    /// Unique in the file. By default the record's number, from 1.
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
    #[error("{} line {line}: {problem}", path.escaped())]
    Record { path: PathBuf, line: u64, problem: String },
}

/// Where the parts of a record are, when each line holds more than the output. All are JSON paths into the line.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Records {
    /// The model's output: its text, the parsed value, or a provider's raw response. `$` takes each line as it is.
    output: Option<path::Path>,
    /// The authoritative state.
    state: Option<path::Path>,
    /// A unique name.
    id: Option<path::Path>,
    /// The model's name.
    model: Option<path::Path>,
    /// The scenario group.
    group: Option<path::Path>,
    /// The language, which chooses among an operator's texts.
    language: Option<path::Path>,
}

/// An open file of captures.
pub struct Captures {
    path: PathBuf,
    splitter: Splitter,
    collection: Option<Collection>,
    count: u64,
    ids: HashSet<String>,
    among_responses: bool,
}

impl Captures {
    /// Opens a file of records, or a collection: a folder with `manifest.json` and `outputs.jsonl`.
    pub fn open(path: &Path) -> Result<Self, CaptureError> {
        let io = |path: &Path| {
            let path = path.to_owned();
            |source| CaptureError::Io { path, source }
        };
        let is_folder = path.metadata().map_err(io(path))?.is_dir();
        let file = if is_folder { path.join("outputs.jsonl") } else { path.to_owned() };
        let manifest = file.with_file_name("manifest.json");
        if is_folder && !(file.is_file() && manifest.is_file()) {
            return Err(CaptureError::NotACollection(path.into()));
        } else if !file.is_file() {
            return Err(CaptureError::NotAFile(file));
        }
        let collection = if is_folder || (manifest.is_file() && holds_digests(&file)) {
            let text = read_text(&manifest, MAX_MANIFEST).map_err(io(&manifest))?;
            Some(
                Collection::new(&text)
                    .map_err(|problem| CaptureError::Manifest { path: manifest, problem })?,
            )
        } else {
            None
        };
        let splitter = Splitter::open(&file).map_err(io(&file))?;
        Ok(Self { path: file, splitter, collection, count: 0, ids: HashSet::new(), among_responses: false })
    }

    /// The manifest's rule configuration, if these captures are a collection.
    pub(crate) fn rule_configuration(&self) -> Option<&[Value]> {
        self.collection.as_ref().map(|collection| collection.rule_configuration.as_slice())
    }

    /// The attempts that the manifest plans and that no record read so far holds.
    pub fn missing(&self) -> Vec<Attempt> {
        self.collection.iter().flat_map(Collection::missing).collect()
    }

    /// Reads the next record. A broken one is returned as such; one past a limit, or at odds with the manifest,
    /// is an error.
    pub fn next(&mut self, profile: &Profile) -> Result<Option<Capture>, CaptureError> {
        let path = self.path.clone();
        let refuse = |line, problem| CaptureError::Record { path: path.clone(), line, problem };
        let too_deep =
            |line| refuse(line, format!("nested deeper than the limit of {MAX_DEPTH} levels; remove it"));
        let (line, bytes) = match self.splitter.next() {
            Ok(Some(record)) => record,
            Ok(None) => return Ok(None),
            Err(SplitError::Io(source)) => return Err(CaptureError::Io { path, source }),
            Err(SplitError::TooDeep { line }) => return Err(too_deep(line)),
            Err(SplitError::TooLarge { line }) => {
                return Err(refuse(
                    line,
                    format!("larger than the limit of {} MiB; remove it", MAX_RECORD >> 20),
                ));
            }
        };
        self.count += 1;
        // Files that were joined with `cat` have a byte order mark in the middle.
        let source = str::from_utf8(&bytes).map(|source| source.trim_start_matches('\u{feff}'));
        let capture = match source.map(|source| (source, json::parse(source))) {
            Err(_) => self.unnamed(Response::Broken(format!("line {line}: not UTF-8"))),
            Ok((_, Err(error))) => {
                let problem = error.to_string().replace(" at line 1 column ", " at column ");
                self.unnamed(Response::Broken(format!("line {line}: {problem}")))
            }
            Ok((source, Ok(record))) => match &mut self.collection {
                Some(collection) => collection.read(&record, source, line).map_err(|problem| {
                    refuse(
                        line,
                        format!("{problem}; the collection was changed after capture, so restore it"),
                    )
                })?,
                None => {
                    self.plain(&record, source, line, profile.records.as_ref().unwrap_or(&Records::default()))
                }
            },
        };
        if let Response::Text(text) = &capture.response {
            if text.len() > MAX_OUTPUT {
                let limit = MAX_OUTPUT >> 20;
                return Err(refuse(
                    line,
                    format!("the output is larger than the limit of {limit} MiB; remove it"),
                ));
            } else if json::is_too_deep(text) {
                return Err(too_deep(line));
            }
        }
        let named =
            self.collection.is_none() && profile.records.as_ref().is_some_and(|paths| paths.id.is_some());
        if named && !self.ids.insert(capture.id.clone()) {
            return Err(refuse(
                line,
                format!("the id {:?} is used twice; make records.id unique", capture.id),
            ));
        }
        Ok(Some(capture))
    }

    fn unnamed(&self, response: Response) -> Capture {
        let id = self.count.to_string();
        Capture { id, model: None, group: None, language: None, state: Value::Null, response }
    }

    fn plain(&mut self, record: &Value, source: &str, line: u64, paths: &Records) -> Capture {
        let find = |path: &Option<path::Path>| path.as_ref().and_then(|path| path.first(record));
        let label =
            |path| find(path).map(|found| found.as_str().map_or_else(|| found.to_string(), Into::into));
        let (model, response) = match &paths.output {
            None => self.unwrap(record, source),
            Some(path) => match path.locate(record).first() {
                None => (None, Response::Broken(format!("line {line}: nothing at {path}"))),
                Some((place, _)) if place.0.is_empty() && !record.is_string() => {
                    (None, Response::Text(minify(source)))
                }
                Some((_, Value::String(text))) => (None, Response::Text(text.clone())),
                Some((place, value)) => {
                    self.unwrap(value, Node::of(source).find(&place.0).map_or("", |node| node.source(source)))
                }
            },
        };
        let response = match (&paths.state, response) {
            (Some(path), Response::Text(_)) if find(&paths.state).is_none() => {
                Response::Broken(format!("line {line}: no state at {path}"))
            }
            (_, response) => response,
        };
        Capture {
            id: label(&paths.id).unwrap_or_else(|| match paths.id {
                Some(_) => format!("#{}", self.count),
                None => self.count.to_string(),
            }),
            model: label(&paths.model).or(model),
            group: label(&paths.group),
            language: label(&paths.language),
            state: find(&paths.state).cloned().unwrap_or_default(),
            response,
        }
    }

    fn unwrap(&mut self, value: &Value, source: &str) -> (Option<String>, Response) {
        if let Some(reply) = provider::unwrap(value, source) {
            self.among_responses = true;
            return (reply.model, reply.response);
        }
        let failure = provider::failure(value, self.among_responses);
        (None, failure.map_or_else(|| Response::Text(minify(source)), Response::Excluded))
    }
}

/// Whether the first record belongs to a collection, so that the manifest beside it is its own.
fn holds_digests(file: &Path) -> bool {
    let first = Splitter::open(file).ok().and_then(|mut splitter| splitter.next().ok().flatten());
    first
        .and_then(|(_, bytes)| serde_json::from_slice::<Value>(&bytes).ok())
        .is_some_and(|record| record.get("request_digest").is_some())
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
