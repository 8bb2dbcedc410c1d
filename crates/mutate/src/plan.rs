//! Freezes captures and their variants. No rule and no validator is consulted.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use scathe_engine::JobError;
use scathe_engine::patterns::{Patterns, require_no_secret_of};
use scathe_evidence::mutate::{
    self, Case, Edit, Lane, Outcome, Record, Spec, Target, Unusable, UnusableKind, input,
};
use scathe_evidence::{
    At, Draft, EvidenceError, Folder, Importer, LinesWriter, Origin, ReaderKind, Reading, Sha256, Text,
    Tuning,
};
use scathe_process::describe;
use scathe_text::{Escaped, Flag, Message, message};

use crate::contracts::{
    self as contracts, Baseline, Capture, CaptureError, Captures, Mutator, Pipeline, Profile, ProfileError,
    Response,
};
use crate::model_schema;
use crate::survey::Surveyor;

const PROTOCOL: &str = include_str!("protocol.md");
/// Every response is its own control, so there is no one run to derive a time-out from.
const TIMEOUT_MS: u64 = 30_000;

/// What to audit.
pub struct Request<'a> {
    /// A file of records, or a collection's folder.
    pub captures: &'a Path,
    /// A built-in profile or a file.
    pub profile: Option<&'a str>,
    /// A JSON Schema of the outputs.
    pub schema: Option<&'a Path>,
    /// The user's validator. Without one, the profile's rules judge.
    pub validator: Option<(ReaderKind, Vec<Text>)>,
    /// How it is run.
    pub tuning: Tuning,
    /// The folder of which it gets a copy as its home.
    pub home: Option<&'a Path>,
    /// Whether it is given the state too.
    pub with_state: bool,
    /// Patterns that turn its success into a rejection.
    pub refuse_if_stdout: Vec<String>,
    /// The outcomes that are findings.
    pub fail_on: Vec<Outcome>,
}

/// Why no plan could be made.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum PrepareError {
    #[error(transparent)]
    Captures(#[from] CaptureError),
    #[error(transparent)]
    Profile(#[from] ProfileError),
    #[error("{} holds no records; give a file with one JSON value on each line", .0.escaped())]
    Empty(PathBuf),
    #[error(transparent)]
    Job(#[from] JobError),
}

impl From<EvidenceError> for PrepareError {
    fn from(error: EvidenceError) -> Self {
        Self::Job(error.into())
    }
}

/// Writes the plan and its inputs to a new folder. `without` names operators or rules to switch off.
pub fn prepare(
    request: Request,
    without: &[String],
    out: &Path,
    stop: &AtomicBool,
) -> Result<Folder, PrepareError> {
    let mut captures = Captures::open(request.captures)?;
    let mut profile = Profile::load(request.profile, request.schema, &captures)?;
    for name in without {
        profile
            .switch_off(name)
            .map_err(|error| JobError::Usage(message! { (Flag::Without) ": {error}" }))?;
    }

    let tuning = Tuning { timeout_ms: request.tuning.timeout_ms.or(Some(TIMEOUT_MS)), ..request.tuning };
    let mut origin =
        Origin::protecting([request.captures].into_iter().chain(request.schema)).with_home(request.home);
    let mut reader = None;
    // Whether the validator is known to parse JSON, so that even a label must reach it in quotes.
    let mut reads_json = false;
    if let Some((kind, words)) = &request.validator {
        let validator = reader.insert(describe(*kind, words, &mut origin, &[]).map_err(JobError::from)?);
        if !profile.has_schema()
            && let Some(schema) = model_schema::schema(validator, words, &tuning, request.home)?
        {
            profile.set_schema(schema);
            reads_json = true;
        }
        reads_json |= validator.importer() == Some(Importer::Pydantic);
    }
    // A schema alone would judge the faults that were made from it, and always pass.
    let has_profile = request.profile.is_some() || captures.rule_configuration().is_some();
    if request.validator.is_none() && !(has_profile && profile.can_judge()) {
        let why = message! {
            "there is no validator to audit; " (Message::ask_for_program()) ", or name a function in a file with "
            (Flag::Python.value("validate.py:check")) ", or give a " (Flag::Profile) " with rules"
        };
        return Err(JobError::Usage(why).into());
    }

    let parent = if request.validator.is_none() { profile.parent() } else { None };
    // Rules that cannot work are refused now, before there is a plan.
    Pipeline::new(&profile)?;
    if let Some(parent) = parent {
        Pipeline::new(parent)?;
    }
    Patterns::compile(&Reading { refuse_if_stdout: request.refuse_if_stdout.clone(), ..Reading::default() })?;
    require_no_secret_of(&origin, &request.refuse_if_stdout)?;
    let mutator = Mutator::new(&profile)?;

    let mut draft = Draft::create(out, request.captures.metadata().at(request.captures)?.len())?;
    let sources = [Some(request.captures), request.schema, request.profile.map(Path::new)];
    draft.keep_as_private_as(sources.into_iter().flatten())?;
    draft.add_input(input::PROTOCOL, |out, path| out.write_all(PROTOCOL.as_bytes()).at(path))?;
    add_profile(&mut draft, input::PROFILE, &profile)?;
    if let Some(parent) = parent {
        add_profile(&mut draft, input::PARENT, parent)?;
    }

    let mut surveyor = Surveyor::new(mutator.constraints(), draft.path()).at(draft.path())?;
    let cases = draft.add_input(input::CORPUS, |out, path| {
        let mut corpus = LinesWriter::new(out, "corpus").at(path)?;
        let mut records = 0;
        let mut cases = 0;
        while let Some(capture) = captures.next(profile.record_layout(reads_json))? {
            if stop.load(Ordering::Relaxed) {
                return Err(JobError::Interrupted.into());
            }
            let record = freeze(capture, &mutator, records, parent.is_some(), &mut surveyor).at(path)?;
            records += 1;
            cases += record.cases.len() as u64;
            corpus.push(&record).at(path)?;
        }
        if records == 0 {
            return Err(PrepareError::Empty(request.captures.into()));
        }
        for attempt in captures.missing() {
            let unusable = Some(Unusable { kind: UnusableKind::Missing, reason: "no record".into() });
            let id = format!("{}/{}", attempt.model, attempt.scenario);
            corpus
                .push(&Record { id, model: Some(attempt.model), unusable, ..Record::default() })
                .at(path)?;
            surveyor.add(None).at(path)?;
        }
        corpus.finish().at(path)?;
        Ok(cases)
    })?;
    surveyor.write(&mut draft, captures.envelope())?;

    let spec = Spec {
        profile: profile.name().into(),
        parent: parent.map(|parent| parent.name().into()),
        protocol_sha256: Sha256::of(PROTOCOL.as_bytes()),
        generator_sha256: Sha256::of(Mutator::CODE.as_bytes()),
        reader,
        tuning,
        with_state: request.with_state,
        refuse_if_stdout: request.refuse_if_stdout,
        lacks_schema: profile.lacks_schema(),
        fail_on: request.fail_on,
    };
    Ok(draft.freeze(mutate::JOB, cases, &spec, &origin)?)
}

fn add_profile(draft: &mut Draft, name: &str, profile: &Profile) -> Result<(), EvidenceError> {
    draft.add_input(name, |out, path| {
        serde_json::to_writer_pretty(&mut *out, profile).map_err(std::io::Error::from).at(path)?;
        writeln!(out).at(path)
    })
}

/// Makes the record of a capture, with its cases.
fn freeze(
    capture: Capture,
    mutator: &Mutator,
    number: usize,
    has_parent: bool,
    surveyor: &mut Surveyor,
) -> std::io::Result<Record> {
    let unusable = |kind, reason| Record { unusable: Some(Unusable { kind, reason }), ..Record::default() };
    let record = match &capture.response {
        Response::Broken(reason) => {
            surveyor.add(None)?;
            unusable(UnusableKind::InvalidStructure, reason.clone())
        }
        Response::Excluded(reason) => {
            surveyor.add(None)?;
            unusable(UnusableKind::Excluded, reason.clone())
        }
        Response::Text(text) => {
            let mutation = mutator.mutate(&capture, text, number);
            surveyor.add(Some((text, &capture.state, &mutation)))?;
            match mutation.baseline {
                Baseline::InvalidStructure(reason) => {
                    Record { text: text.clone(), ..unusable(UnusableKind::InvalidStructure, reason) }
                }
                Baseline::Parsed { variants, fields_left_out } => Record {
                    text: text.clone(),
                    cases: variants.into_iter().map(|variant| case(variant, has_parent)).collect(),
                    fields_left_out: fields_left_out as u64,
                    is_opaque: mutation.is_opaque,
                    ..Record::default()
                },
            }
        }
    };
    Ok(Record { id: capture.id, model: capture.model, group: capture.group, state: capture.state, ..record })
}

fn case(variant: contracts::Variant, has_parent: bool) -> Case {
    let target = |target| match target {
        contracts::Target::Structure => Target::InvalidStructure,
        contracts::Target::Violation(violation) => Target::Violation(violation),
        contracts::Target::At(paths) => Target::At(paths),
    };
    let edit =
        |edit: contracts::Edit| Edit { at: edit.range.start, remove: edit.range.len(), insert: edit.insert };
    Case {
        operator: variant.operator,
        pointer: variant.pointer,
        path: variant.path,
        lane: match variant.lane {
            contracts::Lane::Exact => Lane::Exact,
            contracts::Lane::Heuristic => Lane::Heuristic,
            contracts::Lane::Schema => Lane::Schema,
            contracts::Lane::Control => Lane::Control,
            contracts::Lane::Challenge => Lane::Challenge,
        },
        target: variant.target.map(target),
        parent_target: if has_parent { variant.parent_target.map(target) } else { None },
        excluded: variant.edits.as_ref().err().cloned(),
        origin: variant.origin.into_iter().map(edit).collect(),
        edits: variant.edits.into_iter().flatten().map(edit).collect(),
    }
}

/// A record, and the index of one of its cases.
pub(super) type PlannedCase = (Arc<Record>, usize);

/// Reads the cases of a plan, in order.
pub(super) fn cases(
    folder: &Folder,
) -> Result<impl Iterator<Item = Result<PlannedCase, EvidenceError>> + Send, EvidenceError> {
    Ok(mutate::records(folder)?.flat_map(|record| match record.map(Arc::new) {
        Ok(record) => (0..record.cases.len()).map(|index| Ok((record.clone(), index))).collect(),
        Err(error) => vec![Err(error)],
    }))
}
