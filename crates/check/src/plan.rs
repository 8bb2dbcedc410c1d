//! Freezes a check: copies the manifest's files, makes its controls, and records the validator.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use scathe_engine::patterns::{Patterns, require_no_secret, require_no_secret_of};
use scathe_engine::{JobError, Result};
use scathe_evidence::check::{self, Case, Endpoint, Expected, Redirects, Sample, Spec, Upload, Validator};
use scathe_evidence::{At, Draft, Folder, LinesWriter, Origin, ReaderKind, Reading, Text, Tuning};
use scathe_generate::{Entry, Manifest, Outcome, formats, media_type, unfit_for_disk};
use scathe_process::{describe, embeds_file_name};
use scathe_text::{Escaped, Flag, message};

use crate::choice::{self, Choice, is_damaged, modest_size};
use crate::deliveries;
use crate::http::{Flow, Secrets};
use crate::outcome::NOT_ABOUT_THE_FILE;
use crate::server::{self, Server};

/// The plan and the seal each list every file in one record, whose size is limited.
const MOST_FILES: usize = 50_000;

/// A validator as the user named it.
pub enum Judged<'a> {
    /// A command or a warm worker, how it is read and bounded, and its home.
    Program(ReaderKind, Vec<Text>, Reading, Tuning, Option<&'a Path>),
    /// A server.
    Endpoint {
        /// How files are uploaded.
        endpoint: Endpoint,
        /// What the request holds that is not stored.
        secrets: &'a Secrets,
        /// Whether the start of each reply is stored.
        keeps_replies: bool,
    },
}

/// Fills the new folder `out` with all that the check of the manifest at `path` needs.
pub fn prepare(
    manifest: &Manifest,
    path: &Path,
    judged: Judged,
    redirects: Redirects,
    out: &Path,
) -> Result<Folder> {
    if manifest.files.len() > MOST_FILES {
        return Err(JobError::Usage(message! {
            "one check takes at most {MOST_FILES} files; split the recipe"
        }));
    }

    let by_url = matches!(judged, Judged::Endpoint { .. });
    let keeps_replies = matches!(judged, Judged::Endpoint { keeps_replies: true, .. });
    let can_run = |file: &&Entry| by_url || unfit_for_disk(file.upload_name()).is_none();
    let mut files: Vec<_> = manifest.files.iter().collect();
    // What must be accepted goes first, before a broken file can upset the validator.
    files.sort_by_key(|file| (file.expected.outcome != Outcome::Accept, is_damaged(file)));
    let runnable: Vec<_> = files.iter().copied().filter(can_run).collect();
    let chosen = choice::choose(&runnable);
    if chosen.is_empty() {
        let why = if files.is_empty() {
            "lists no file".into()
        } else {
            message! { "lists only names that no disk can store; use " (Flag::Url) }
        };
        return Err(JobError::Usage(message! { (path.escaped()) " " (why) }));
    }

    let folder = Manifest::folder(path);
    // Protect each file, and not their folder, which may be the user's whole project.
    let originals: Vec<_> = files.iter().map(|file| folder.join(&file.path)).collect();
    let mut origin = Origin::protecting(originals.iter().map(AsRef::as_ref).chain([path]));
    let flow = match judged {
        Judged::Endpoint { secrets, .. } => secrets.kept_flow().map(Flow::outline),
        Judged::Program(..) => None,
    };
    let validator = validator(judged, &redirects, &runnable, &mut origin)?;

    let sizes =
        files.iter().copied().chain(chosen.iter().map(|choice| choice.entry())).map(|file| file.bytes);
    let mut draft = Draft::create(out, sizes.fold(0, u64::saturating_add))?;
    draft.keep_as_private_as([path])?;
    let mut cases = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let upload = own_upload(file, index);
        copy(file, &folder, &upload.input, &mut draft)?;
        let control = chosen.iter().position(|choice| choice::kind(choice.entry()) == choice::kind(file));
        cases.push(case(file, upload, !can_run(file), control));
    }
    if by_url {
        let sizes: Vec<_> = files.iter().map(|file| file.bytes).collect();
        cases.extend(deliveries::over_the_limit(&cases, &sizes));
    }
    let samples =
        (1..).zip(chosen).map(|(number, choice)| sample(number, choice, &files, &folder, by_url, &mut draft));
    let controls = samples.collect::<Result<_>>()?;
    draft.add_input(check::CASES, |out, path| write_cases(&cases, out).at(path))?;

    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let spec = Spec {
        manifest: name,
        complete: manifest.run.complete,
        validator,
        controls,
        redirects,
        flow,
        keeps_replies,
    };
    Ok(draft.freeze(check::JOB, cases.len() as u64, &spec, &origin)?)
}

fn validator(
    judged: Judged,
    redirects: &Redirects,
    files: &[&Entry],
    origin: &mut Origin,
) -> Result<Validator> {
    Ok(match judged {
        Judged::Program(kind, words, reading, tuning, home) => {
            *origin = std::mem::take(origin).with_home(home);
            // Renaming the file, as an audit does, would change what is tested.
            if embeds_file_name(&words)
                && let Some(file) = files.iter().find(|file| !is_plain(file.upload_name()))
            {
                return Err(JobError::Usage(message! {
                    ["{{}}"] " stands inside a longer argument, where the name "
                    (format!("{:?}", file.upload_name())) " could be read as code; give it an argument of "
                    "its own, as in: sh -c 'validate \"$1\"' sh {{}}"
                }));
            }
            Patterns::compile(&reading)?;
            let reader = describe(kind, &words, origin, &[])?;
            require_no_secret_of(origin, reading.patterns())?;
            Validator::Program { reader, reading, tuning }
        }
        Judged::Endpoint { endpoint, secrets, .. } => {
            // These two are made only to refuse a bad request or pattern before there is a plan.
            Server::new(&endpoint, secrets.kept_flow().map(Flow::outline).as_ref(), secrets, Arc::default())?;
            server::Reading::compile(&endpoint, redirects)?;
            let patterns = endpoint.refuse_if_body.iter().chain(&redirects.accept).chain(&redirects.refuse);
            require_no_secret(secrets.credentials().iter().map(String::as_bytes), patterns)?;
            let is_never_success =
                |&(low, high): &(u16, u16)| high >= 500 || (low == high && NOT_ABOUT_THE_FILE.contains(&low));
            if endpoint.accepted.iter().any(is_never_success) {
                return Err(JobError::Usage(message! {
                    "401, 407, 408, 429 and 5xx never mean acceptance; change " (Flag::AcceptStatus)
                }));
            }
            Validator::Endpoint(endpoint)
        }
    })
}

fn is_plain(name: &str) -> bool {
    name.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter))
}

/// Copies a file into the evidence, or makes it again if it was never on disk.
fn copy(file: &Entry, folder: &Path, input: &str, draft: &mut Draft) -> Result<()> {
    if !file.materialized {
        return draft.add_input(input, |out, _| file.remake(out).map_err(unmakeable));
    }
    // Links are refused before anything is read, since a stranger's folder could point at any file.
    let path = folder.join(&file.path);
    if path.symlink_metadata().is_ok() && file.is_regular(folder).at(&path)? {
        let copied = draft.copy_input(input, &path)?;
        if copied.bytes == file.bytes && copied.sha256.to_string() == file.hashes.sha256 {
            return Ok(());
        }
    }
    Err(JobError::Mismatch(message! {
        "{path:?} is missing or is not the file that the manifest describes, so its expectation does not "
        "hold; generate again"
    }))
}

/// Stores a control in the evidence. A server also gets a spare, in case it refuses the same bytes twice.
fn sample(
    number: usize,
    choice: Choice,
    files: &[&Entry],
    folder: &Path,
    by_url: bool,
    draft: &mut Draft,
) -> Result<Sample> {
    let entry = choice.entry();
    let format = formats::find(&entry.format).ok();
    if let Choice::Original(_, original) = choice {
        let file = upload(&original.path, format!("control-{number}"));
        copy(&original.in_place_of(entry), folder, &file.input, draft)?;
        return Ok(Sample { file, format: entry.format.clone(), spare: None });
    }
    let mut twin = |role: &str, size: u64| {
        let extension = format.map_or("", |format| format.extension);
        let file = upload(&format!("scathe_{role}.{extension}"), format!("{role}-{number}"));
        draft.add_input(&file.input, |out, _| {
            entry.write_whole_twin(&file.name, size, out).map_err(unmakeable)
        })?;
        Ok::<_, JobError>(file)
    };
    let file = match choice {
        Choice::Twin(_, size) => twin("control", size)?,
        _ => own_upload(entry, files.iter().take_while(|file| file.id != entry.id).count()),
    };
    let spare = if by_url && format.is_some() { Some(twin("spare", modest_size(entry))?) } else { None };
    Ok(Sample { file, format: entry.format.clone(), spare })
}

/// Describes a file of the manifest. Its copy is named by number, since a stranger's id could hold anything.
fn own_upload(file: &Entry, index: usize) -> Upload {
    let upload = upload(file.upload_name(), format!("file-{}", index + 1));
    Upload { mime: file.content_type.clone().unwrap_or(upload.mime), ..upload }
}

fn upload(name: &str, input: String) -> Upload {
    Upload { name: name.into(), mime: media_type(name).into(), input, delivery: None }
}

fn case(entry: &Entry, file: Upload, skipped: bool, control: Option<usize>) -> Case {
    let expected = match entry.expected.outcome {
        Outcome::Accept => Expected::Accept,
        Outcome::Reject => Expected::Reject,
        Outcome::Sanitize => Expected::Sanitize,
        Outcome::Unspecified => Expected::Unspecified,
    };
    Case {
        id: entry.id.clone(),
        file,
        skipped,
        target: entry.target_id.clone(),
        format: entry.format.clone(),
        damage: entry.damage_specs(),
        expected,
        reason: entry.expected.reason.clone(),
        detail: entry.expected.detail.clone(),
        confidence: entry.expected.confidence.clone(),
        control,
    }
}

fn write_cases(cases: &[Case], out: &mut dyn Write) -> std::io::Result<()> {
    let mut writer = LinesWriter::new(out, "cases")?;
    cases.iter().try_for_each(|case| writer.push(case))?;
    writer.finish().map(drop)
}

fn unmakeable(error: scathe_generate::Error) -> JobError {
    match error {
        scathe_generate::Error::Io { path, source, .. } => {
            scathe_evidence::EvidenceError::Io { path, source }.into()
        }
        other => JobError::Impossible(other.message()),
    }
}
