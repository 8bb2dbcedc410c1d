//! Freezes an audit: copies its inputs, records its reader, and chooses its cases. Nothing is run.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use scathe_damage::{FileSource, Source};
use scathe_evidence::audit::Outcome;
use scathe_evidence::v2::audit::{self, Guard, Judging, Keep, Reading, Region, Sidecar, Spec, Tuning, input};
use scathe_evidence::{At, Draft, Extent, Folder, LinesWriter, Origin, ReaderKind, Text};
use scathe_formats::map::{self, Map};
use scathe_judge::{describe, embeds_file_name};
use scathe_text::Escaped;

use super::patterns::Patterns;
use super::plan::{Choice, Terrain, axis5, check_count, choose};
use crate::error::{CampaignError, Result};
use crate::genome::Native;
use crate::user_file;

const MOST_DRAWN_CASES: u64 = 10_000_000;
const MOST_STEPS: usize = 64;

/// An audit as the user asked for it. The fields that the plan has too mean the same there.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "see `scathe_evidence::v2::audit::Spec`")]
pub struct Request {
    /// The file that the reader is given.
    pub file: PathBuf,
    /// A sidecar to damage instead of the file.
    pub aim: Option<PathBuf>,
    pub sidecars: Vec<PathBuf>,
    pub donor: Option<PathBuf>,
    pub truth: Option<PathBuf>,
    pub reader_kind: ReaderKind,
    pub reader: Vec<Text>,
    pub decoder: Option<Vec<Text>>,
    pub choice: Choice,
    pub regions: Vec<String>,
    pub reseal: bool,
    pub guards: Vec<Guard>,
    pub reading: Reading,
    pub tuning: Tuning,
    pub keep: Keep,
    pub fail_on: Vec<Outcome>,
    /// Set by [`Native::attach`].
    pub genome: Option<Native>,
}

/// An audit that lacks only its plan.json. Dropped, it leaves nothing behind.
#[derive(Debug)]
pub struct Prepared {
    pub(crate) draft: Draft,
    pub(crate) spec: Spec,
    pub(crate) origin: Origin,
    cases: u64,
}

impl Prepared {
    /// Writes the plan.
    pub fn freeze(self) -> Result<Folder> {
        Ok(self.draft.freeze(audit::JOB, self.cases, &self.spec, &self.origin)?)
    }
}

/// Fills the new folder `out` with all that the audit needs.
pub fn prepare(request: &Request, out: &Path) -> Result<Prepared> {
    prepare_judging(request, Judging::default(), out)
}

/// Like [`prepare`], with more said about the reader's output.
pub fn prepare_judging(request: &Request, judging: Judging, out: &Path) -> Result<Prepared> {
    if let Some(name) = judging.output_files.iter().find(|name| !name.is_file_name()) {
        return Err(CampaignError::Usage(format!(
            "--output-file takes the name of a file beside the input, without a folder, and {} is not one",
            name.quoted()
        )));
    }
    let (target, beside) = request.target_and_sidecars();
    let bytes = request.check(target, &beside)?;
    let patterns = Patterns::compile(&request.reading)?;

    let copied: Vec<_> = beside.iter().copied().chain([target]).collect();
    let mut origin = Origin::default();
    let reader = describe(request.reader_kind, &request.reader, &mut origin, &copied)?;
    let decoder =
        request.decoder.as_ref().map(|words| describe(ReaderKind::Command, words, &mut origin, &copied));
    let decoder = decoder.transpose()?;
    let names = request.names(&copied)?;

    let mut draft = Draft::create(out, bytes)?;
    let frozen_target = draft.copy_input(input::TARGET, target)?;
    if let Some(donor) = &request.donor
        && draft.copy_input(input::DONOR, donor)? == frozen_target
        && matches!(request.choice, Choice::Protocol)
    {
        return Err(CampaignError::Usage(
            "the donor has the same content as the file; give another archive as --donor".into(),
        ));
    }
    if let Some(path) = &request.truth {
        let truth = std::fs::File::open(path).and_then(Extent::of).at(path)?;
        draft.add_input(input::TRUTH, |out, path| patterns.copy_without_noise(&truth, out).at(path))?;
    }
    let mut sidecars = Vec::new();
    for (path, name) in beside.iter().zip(&names) {
        let input = format!("sidecar-{}", sidecars.len() + 1);
        draft.copy_input(&input, path)?;
        sidecars.push(Sidecar { name: name.clone(), input });
    }

    // From the copies, since the user's files may be changing.
    let open = |name| FileSource::new(draft.input(name)?).at(draft.path());
    let (source, donor) =
        (open(input::TARGET)?, request.donor.as_ref().map(|_| open(input::DONOR)).transpose()?);
    let map = map::map(&source).at(target)?;
    draft.add_input(input::REGIONS, |out, path| write_regions(&map, out).at(path))?;
    let terrain = Terrain {
        target: &source,
        donor: donor.as_ref().map(|donor| donor as &dyn Source),
        map: &map,
        wanted: &request.regions,
    };
    let (selection, cases) = choose(&request.choice, request.reseal, &terrain, &mut draft)?;

    let target = names[beside.len()].clone();
    let mut spec = Spec {
        opens: if request.aim.is_some() { names[0].clone() } else { target.clone() },
        target,
        format: map.format.into(),
        map_note: map.note.clone(),
        sidecars,
        protocol: matches!(request.choice, Choice::Protocol).then(axis5::identity),
        selection,
        regions: request.regions.clone(),
        guards: request.guards.clone(),
        reader,
        decoder,
        reading: request.reading.clone(),
        judging,
        tuning: request.tuning,
        keep: request.keep,
        fail_on: request.fail_on.iter().map(|&outcome| outcome.into()).collect(),
        genome: None,
    };
    if let Some(native) = &request.genome {
        native.freeze(&copied, &mut draft, &mut spec, &mut origin)?;
    }
    Ok(Prepared { draft, spec, origin, cases })
}

impl Request {
    /// When damage is aimed at a sidecar, the file takes its place as the first of those that stay whole.
    fn target_and_sidecars(&self) -> (&Path, Vec<&Path>) {
        let sidecars = self.sidecars.iter().map(PathBuf::as_path);
        match &self.aim {
            None => (&self.file, sidecars.collect()),
            Some(aim) => {
                let others =
                    sidecars.filter(|sidecar| sidecar.canonicalize().ok() != aim.canonicalize().ok());
                (aim, std::iter::once(self.file.as_path()).chain(others).collect())
            }
        }
    }

    /// Refuses what can be refused before anything is copied, and returns the bytes to copy.
    fn check(&self, target: &Path, beside: &[&Path]) -> Result<u64> {
        let usage = |text: &str| Err(CampaignError::Usage(text.into()));
        let target = user_file::measure_filled(target, "the file")?;
        let donor =
            self.donor.as_ref().map(|donor| user_file::measure_filled(donor, "the donor")).transpose()?;
        let truth = self.truth.as_ref().map(|truth| user_file::measure(truth, "the truth")).transpose()?;
        let sidecars =
            beside.iter().map(|path| user_file::measure(path, "the sidecar")).sum::<Result<u64>>()?;
        match (&self.choice, donor) {
            (Choice::Protocol, None) => {
                return usage("the axis5 protocol takes blocks from a second archive; pass --donor FILE");
            }
            (Choice::Protocol, Some(donor)) => {
                axis5::check_size("the file", target, 2, axis5::MOST_ARCHIVE_BYTES)?;
                axis5::check_size("the donor", donor, 1, axis5::MOST_ARCHIVE_BYTES)?;
                axis5::check_size("the right output", truth.unwrap_or(0), 0, axis5::MOST_OUTPUT_BYTES)?;
            }
            (&Choice::Drawn { cases, .. }, _) if !(1..=MOST_DRAWN_CASES).contains(&cases) => {
                return usage("--cases must be 1 to 10,000,000; for more, use --every");
            }
            (Choice::Chosen { chain, .. }, _) if chain.len() > MOST_STEPS => {
                return usage("a chain has at most 64 damages; use fewer");
            }
            (&Choice::Every(every), _) if self.regions.is_empty() => {
                check_count(target * every.cases_a_byte())?
            }
            _ => {}
        }
        Ok(target + donor.unwrap_or(0) + truth.unwrap_or(0) + sidecars)
    }

    /// The names of files in the scratch folder: their own, unless they would be pasted into a script.
    fn names(&self, files: &[&Path]) -> Result<Vec<Text>> {
        let in_script =
            embeds_file_name(&self.reader) || self.decoder.as_deref().is_some_and(embeds_file_name);
        let is_warm = matches!(self.reader_kind, ReaderKind::Python | ReaderKind::Worker);
        let mut names = Vec::new();
        for name in files.iter().map(|file| file.file_name().unwrap_or_default()) {
            let name = if in_script || (is_warm && name.to_str().is_none()) {
                plain_name(name)
            } else {
                name.into()
            };
            if names.contains(&name) {
                return Err(CampaignError::Usage(format!(
                    "two files would lie in one folder as `{}`; rename one, or drop a --sidecar",
                    name.0.escaped()
                )));
            }
            names.push(name);
        }
        Ok(names)
    }
}

/// A name that no shell or language takes for code.
fn plain_name(name: &OsStr) -> Text {
    let plain = |character: char| {
        if character.is_alphanumeric() || "._-".contains(character) { character } else { '_' }
    };
    Text::from(&String::from_utf8_lossy(name.as_bytes()).chars().map(plain).collect::<String>())
}

fn write_regions(map: &Map, out: &mut dyn io::Write) -> io::Result<()> {
    let mut writer = LinesWriter::new(out, "regions")?;
    for &map::Region { start, end, name, role } in &map.regions {
        writer.push(&Region { start, end, name: name.into(), role: role.name().into() })?;
    }
    writer.finish().map(drop)
}
