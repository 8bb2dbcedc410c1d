//! Turns a damage with its values into a case.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use scathe_damage::{CALL_FAULTS, DAMAGES, DamageError, Edited, Effect, HTTP_FAULTS, Rng, Source, Spec};
use scathe_engine::{JobError, Result};
use scathe_evidence::audit::{Case, Fault, Insert, Lane, path_in_spec};
use scathe_evidence::{Amount, FailingCall, OutputCall, Text};
use scathe_text::{Escaped, Flag, message};

use super::input::{FileRef, Layout, PlanInput};
use super::resealed::reseal;
use super::transfers::chosen_transfer;
use crate::edits::store_step;

/// Damages that the user wrote, and the files that they name.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    /// Each is applied to the result of the one before.
    pub specs: Vec<Spec>,
    /// In a folder: the file to damage.
    pub file: Option<PathBuf>,
    /// The file to swap it with.
    pub with: Option<PathBuf>,
}

impl Chain {
    /// Reads damages such as `bit:at=3,file=c/0`.
    pub fn parse(texts: &[String]) -> std::result::Result<Self, DamageError> {
        let mut chain = Self::default();
        for text in texts {
            let (name, settings) = text.split_once(':').unwrap_or((text, ""));
            let swaps_files = Spec::parse_any(name)?.damage().effect == Effect::SwapFiles;
            let mut others = Vec::new();
            for setting in settings.split(',') {
                let (key, value) = setting.split_once('=').unwrap_or_default();
                match key.trim().to_ascii_lowercase().as_str() {
                    "file" => set_once(&mut chain.file, value)?,
                    "with" if swaps_files => set_once(&mut chain.with, value)?,
                    _ => others.push(setting),
                }
            }
            chain.specs.push(Spec::parse_any(&format!("{name}:{}", others.join(",")))?);
        }
        Ok(chain)
    }

    /// Whether it only edits the bytes of a file that stands alone.
    pub fn is_plain(&self) -> bool {
        self.file.is_none() && self.specs.iter().all(|spec| spec.damage().is_in(DAMAGES))
    }
}

impl From<Vec<Spec>> for Chain {
    fn from(specs: Vec<Spec>) -> Self {
        Self { specs, ..Self::default() }
    }
}

fn set_once(slot: &mut Option<PathBuf>, value: &str) -> std::result::Result<(), DamageError> {
    let path = PathBuf::from(OsString::from_vec(percent_encoding::percent_decode_str(value).collect()));
    let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    if *slot.get_or_insert(path.clone()) != path {
        return Err(DamageError::Spec(
            "a chain damages one file; give all of its steps the same `file`".into(),
        ));
    }
    Ok(())
}

/// The case of a chain. It has no id yet.
pub fn chosen_case<'a>(input: &'a PlanInput<'a>, chain: &Chain, seed: u64) -> Result<Case> {
    let rng = &mut Rng::new(seed);
    let file = chain.file.as_ref().map(|path| find(input, path)).transpose()?.flatten();
    let other = chain.with.as_ref().map(|path| find(input, path)).transpose()?.flatten();
    match (&chain.specs[..], chain.specs.iter().find(|spec| !spec.damage().is_in(DAMAGES))) {
        ([spec], Some(_)) => return special_case(input, spec, file, other, rng),
        (_, Some(spec)) => {
            return Err(usage(format!("`{}` cannot be part of a chain; give it alone", spec.damage().name)));
        }
        _ => require_file(input, &chain.specs[0], file)?,
    }
    let file = input.open(file)?;
    let mut damaged = file.undamaged();
    let mut steps: Vec<_> = damaged.damage(&chain.specs, rng)?.iter().map(store_step).collect();
    let mut lane = Lane::Aimed;
    if input.resealing {
        let why = message! {
            "no repair makes the file valid after that damage; damage content and keep the length, or leave "
            "out " (Flag::Reseal)
        };
        let repair = reseal(&file.map, &mut damaged)?.ok_or(JobError::Impossible(why))?;
        if !repair.edits.is_empty() {
            lane = Lane::Resealed;
            steps.push(repair);
        }
    }
    Ok(Case { file: file.path.clone(), ..Case::of_steps(String::new(), lane, steps) })
}

/// The case of a fault that is not among the plain damages.
pub fn special_case<'a>(
    input: &'a PlanInput<'a>,
    spec: &Spec,
    file: FileRef<'a>,
    other: FileRef,
    rng: &mut Rng,
) -> Result<Case> {
    let content = input.content(file);
    let older = input.older_content(file);
    let fault = match spec.damage().effect {
        _ if spec.damage().is_in(CALL_FAULTS) => {
            let (settled, call) = match (spec.damage().effect, input.names_in(file)) {
                (Effect::ReadError, Some(names)) => failing_listing(spec, names, rng)?,
                _ => failing_call(spec, content.len(), rng)?,
            };
            Fault::FailingCall { damage: settled.to_string(), call }
        }
        _ if spec.damage().is_in(HTTP_FAULTS) => {
            require_file(input, spec, file)?;
            chosen_transfer(&input.open(file)?, spec, rng)?
        }
        Effect::RemoveFile => Fault::RemovedFile { damage: spec.to_string() },
        // The older folder did not have this file yet.
        Effect::StaleFile if older.is_none() => Fault::RemovedFile { damage: spec.to_string() },
        Effect::SwapFiles => {
            require_file(input, spec, file)?;
            let with = other.filter(|entry| entry.is_file());
            let with = with.ok_or_else(|| usage("`swap-files` needs another file; add with=PATH".into()))?;
            let theirs = input.content(other);
            if content.len() == theirs.len() && !differ(&content, &theirs, 0..content.len())? {
                return Err(DamageError::Idle(spec.to_string()).into());
            }
            let damage = format!("{spec}:with={}", path_in_spec(&with.path));
            Fault::SwappedFiles { damage, with: with.path.clone() }
        }
        _ => {
            require_file(input, spec, file)?;
            let mut damaged = Edited::new(&content, older.as_ref().map(|older| older as &dyn Source));
            let mut steps: Vec<_> =
                damaged.damage(std::slice::from_ref(spec), rng)?.iter().map(store_step).collect();
            // The plan's donor is the whole older target, and not this one file of it.
            for edit in steps.iter_mut().flat_map(|step| &mut step.edits) {
                if let (Some(Insert::Donor { from, .. }), Some(older)) = (&mut edit.insert, &older) {
                    *from += older.range.start;
                }
            }
            Fault::Edits(steps)
        }
    };

    let case =
        Case { id: String::new(), lane: Lane::Aimed, file: file.map(|entry| entry.path.clone()), fault };
    match (case.call(), file) {
        (Some(call), None) if call.is_of_output() => {}
        (Some(call), Some(_)) if call.is_of_output() => {
            return Err(usage(format!("`{spec}` is about the output; leave out `file`")));
        }
        (Some(call), _) if call.suits_folders() => {}
        _ => require_file(input, spec, file)?,
    }
    Ok(case)
}

/// The call, and the spec with all its values.
fn failing_call(spec: &Spec, file_len: u64, rng: &mut Rng) -> Result<(Spec, FailingCall)> {
    let mut settled = spec.clone();
    let mut value = |key: &str| {
        let value = spec.value_or_default(key).unwrap_or_else(|| rng.below(file_len.max(1)));
        settled.set(key, value).map(|()| value)
    };
    let after = spec.value("after");
    let output = |call, lasting| FailingCall::Output { call, after: after.unwrap_or(0), lasting };
    let call = match spec.damage().effect {
        Effect::ReadError => {
            FailingCall::Read { at: value("at")?, after: after.unwrap_or(0), lasting: value("times")? == 0 }
        }
        Effect::ShortRead if value("by")? == 0 => FailingCall::ShortRead { at: value("at")? },
        Effect::ShortRead => FailingCall::InterruptedRead { at: value("at")? },
        Effect::OpenError if value("of")? == 0 => FailingCall::Open { lasting: value("times")? == 0 },
        Effect::OpenError => output(OutputCall::Create, value("times")? == 0),
        Effect::StatError => FailingCall::Stat { lasting: value("times")? == 0 },
        Effect::RenameError => output(OutputCall::Rename, value("times")? == 0),
        Effect::RereadError => output(OutputCall::Reread, value("times")? == 0),
        Effect::ChangeError => {
            let call = [OutputCall::Length, OutputCall::Folder, OutputCall::Symlink][value("of")? as usize];
            output(call, value("times")? == 0)
        }
        Effect::WriteError => {
            let after = match (spec.value("at"), spec.value("missing")) {
                (Some(bytes), _) => Amount::Bytes(bytes),
                (_, Some(bytes)) => Amount::AllBut(bytes),
                _ => Amount::Percent(value("percent")?),
            };
            FailingCall::Write { after, lasting: value("times")? == 0 }
        }
        Effect::CloseError => output(OutputCall::Close, false),
        _ => output(OutputCall::Sync, false),
    };
    if after.is_some() && matches!(call, FailingCall::Open { .. }) {
        return Err(usage(format!(
            "`after` in `{spec}` counts calls on the output; add `of=output`, or leave it out"
        )));
    }
    if call.read_offset().is_some_and(|at| at >= file_len) {
        let why = "`at` must be the offset of one of its bytes".into();
        return Err(DamageError::Unfit { spec: spec.to_string(), len: file_len, why }.into());
    }
    Ok((settled, call))
}

/// Like [`failing_call`], for a read of a folder that has this many `names`.
fn failing_listing(spec: &Spec, names: u64, rng: &mut Rng) -> Result<(Spec, FailingCall)> {
    // Even the listing of an empty folder can fail.
    let places = names.max(1);
    if spec.value("at").is_some_and(|at| at >= places) {
        return Err(usage(format!(
            "`{spec}` fails a folder's listing after `at` names, which must be fewer than {places}; to fail the \
             read of a file, give that as file=PATH"
        )));
    }
    if spec.value("after").is_some() {
        return Err(usage(format!(
            "`after` in `{spec}` counts the reads of a file; for a folder, leave it out"
        )));
    }
    let after = spec.value("at").unwrap_or_else(|| rng.below(places));
    let times = spec.value_or_default("times").unwrap_or_default();
    let settled = Spec::with(spec.damage(), [("at", after), ("times", times)])?;
    Ok((settled, FailingCall::List { after, lasting: times == 0 }))
}

/// Whether two sources differ within a range that both have.
pub fn differ(one: &dyn Source, other: &dyn Source, range: Range<u64>) -> Result<bool> {
    const CHUNK: u64 = 64 << 10;
    for start in range.clone().step_by(CHUNK as usize) {
        let read = |source: &dyn Source| {
            let mut bytes = vec![0; (range.end - start).min(CHUNK) as usize];
            source.read_at(start, &mut bytes).map(|()| bytes).map_err(DamageError::Io)
        };
        if read(one)? != read(other)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn find<'a>(input: &PlanInput<'a>, path: &Path) -> Result<FileRef<'a>> {
    let Layout::Folder(tree, _) = input.layout else {
        return Err(usage(
            "`file` names a file inside a folder, and this is a single file; leave it out".into(),
        ));
    };
    tree.find(path).map(Some).ok_or_else(|| {
        usage(format!(
            "the folder has no file {}; give a path inside it, such as {}",
            path.escaped(),
            example(input)
        ))
    })
}

/// In a folder, a damage must say which file it is for.
fn require_file(input: &PlanInput, spec: &Spec, file: FileRef) -> Result<()> {
    match (&input.layout, file) {
        (Layout::File(_), _) => Ok(()),
        (_, Some(entry)) if entry.is_file() => Ok(()),
        _ => Err(usage(format!(
            "in a folder, `{}` needs a regular file to damage; add file=PATH, such as file={}",
            spec.damage().name,
            example(input)
        ))),
    }
}

fn example(input: &PlanInput) -> String {
    let first = input.files().into_iter().flatten().next();
    path_in_spec(&first.map_or(Text::from("a"), |entry| entry.path.clone()))
}

fn usage(text: String) -> JobError {
    JobError::Usage(text.into())
}
