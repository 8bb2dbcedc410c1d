//! Freezes an audit: copies its inputs, records its reader, and chooses its cases. Nothing is run.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use scathe_damage::{FileSource, Source};
use scathe_evidence::v2::audit::{self, Guard, Judging, Keep, Outcome, Region, Sidecar, Spec, input};
use scathe_evidence::{
    At, Draft, Extent, Folder, LinesWriter, Origin, Reader, ReaderKind, Reading, Text, Tuning,
};
use scathe_formats::map::{self, Map};
use scathe_judge::{Capabilities, describe, embeds_file_name};
use scathe_text::Escaped;

use super::patterns::Patterns;
use super::plan::{PlanInput, Sampling, Sizes, Strategy};
use crate::error::{CampaignError, Result};
use crate::user_file;

/// An audit as the user asked for it. The fields that the plan has too mean the same there.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "see `scathe_evidence::v2::audit::Spec`")]
pub struct Options {
    /// The file that the reader is given.
    pub file: PathBuf,
    /// A sidecar to damage instead of the file.
    pub aim: Option<PathBuf>,
    pub sidecars: Vec<PathBuf>,
    pub donor: Option<PathBuf>,
    pub truth: Option<PathBuf>,
    pub decoder: Option<Vec<Text>>,
    pub regions: Vec<String>,
    pub reseal: bool,
    pub guards: Vec<Guard>,
    pub reading: Reading,
    pub judging: Judging,
    pub tuning: Tuning,
    pub keep: Keep,
    pub fail_on: Vec<Outcome>,
}

/// The program to judge.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Judged {
    /// One that is found by these words.
    Program(ReaderKind, Vec<Text>),
    /// A function of this process, as it describes itself.
    Function(Reader),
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

impl Options {
    /// The defaults of `scathe audit`.
    pub fn new(file: PathBuf) -> Self {
        Self {
            file,
            aim: None,
            sidecars: Vec::new(),
            donor: None,
            truth: None,
            decoder: None,
            regions: Vec::new(),
            reseal: false,
            guards: vec![Guard::Off],
            reading: Reading::default(),
            judging: Judging::default(),
            tuning: Tuning::default(),
            keep: Keep::Findings,
            fail_on: vec![Outcome::Hang, Outcome::Crash, Outcome::SilentError],
        }
    }

    /// Fills the new folder `out` with all that the audit needs.
    pub fn prepare(&self, judged: &Judged, sampling: &Sampling, out: &Path) -> Result<Prepared> {
        self.prepare_by(judged, sampling, out)
    }

    pub(crate) fn prepare_by(
        &self,
        judged: &Judged,
        strategy: &dyn Strategy,
        out: &Path,
    ) -> Result<Prepared> {
        let (target, beside) = self.target_and_sidecars();
        let bytes = self.check(target, &beside, strategy)?;
        let patterns = Patterns::compile(&self.reading)?;

        let copied = self.copied();
        let mut origin = Origin::default();
        let reader = match judged {
            Judged::Program(kind, words) => describe(*kind, words, &mut origin, &copied)?,
            Judged::Function(reader) => reader.clone(),
        };
        let decoder =
            self.decoder.as_ref().map(|words| describe(ReaderKind::Command, words, &mut origin, &copied));
        let decoder = decoder.transpose()?;
        let names = self.names(judged, &copied)?;

        let mut draft = Draft::create(out, bytes)?;
        let frozen_target = draft.copy_input(input::TARGET, target)?;
        let frozen_donor =
            self.donor.as_ref().map(|donor| draft.copy_input(input::DONOR, donor)).transpose()?;
        if let Some(path) = &self.truth {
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
        let source = open(input::TARGET)?;
        let donor = frozen_donor.map(|_| open(input::DONOR)).transpose()?;
        let map = map::map(&source).at(target)?;
        log::debug!("{} is {}, with {} regions", target.escaped(), map.format, map.regions.len());
        draft.add_input(input::REGIONS, |out, path| write_regions(&map, out).at(path))?;
        let input = PlanInput {
            target: &source,
            donor: donor.as_ref().map(|donor| donor as &dyn Source),
            donor_equals_target: frozen_donor == Some(frozen_target),
            map: &map,
            wanted: &self.regions,
            resealing: self.reseal,
        };
        input.check_wanted()?;
        let (selection, cases) = strategy.choose(&input, &mut draft)?;

        let in_process = matches!(judged, Judged::Function(_));
        let target = names[beside.len()].clone();
        let mut spec = Spec {
            opens: if self.aim.is_some() { names[0].clone() } else { target.clone() },
            target,
            format: map.format.into(),
            map_note: map.note.clone(),
            sidecars,
            protocol: None,
            selection,
            regions: self.regions.clone(),
            guards: self.guards.clone(),
            reader,
            in_process,
            decoder,
            reading: self.reading.clone(),
            judging: self.judging.clone(),
            // A function has no scratch folder to be confined to.
            tuning: Tuning { confine: self.tuning.confine && !in_process, ..self.tuning },
            keep: self.keep,
            fail_on: self.fail_on.clone(),
            genome: None,
        };
        strategy.describe(&mut spec);
        Ok(Prepared { draft, spec, origin, cases })
    }

    /// The user's files that a case is given: the sidecars, and last the target.
    pub(crate) fn copied(&self) -> Vec<&Path> {
        let (target, mut files) = self.target_and_sidecars();
        files.push(target);
        files
    }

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
    fn check(&self, target: &Path, beside: &[&Path], strategy: &dyn Strategy) -> Result<u64> {
        if let Some(name) = self.judging.output_files.iter().find(|name| !name.is_file_name()) {
            return Err(CampaignError::Usage(format!(
                "--output-file takes the name of a file beside the input, without a folder, and {} is not one",
                name.quoted()
            )));
        }
        let sizes = Sizes {
            target: user_file::measure_filled(target, "the file")?,
            donor: self
                .donor
                .as_ref()
                .map(|donor| user_file::measure_filled(donor, "the donor"))
                .transpose()?,
            truth: self.truth.as_ref().map(|truth| user_file::measure(truth, "the truth")).transpose()?,
            is_narrowed: !self.regions.is_empty(),
        };
        let sidecars =
            beside.iter().map(|path| user_file::measure(path, "the sidecar")).sum::<Result<u64>>()?;
        strategy.check(&sizes)?;
        Ok(sizes.target + sizes.donor.unwrap_or(0) + sizes.truth.unwrap_or(0) + sidecars)
    }

    /// The names of files in the scratch folder: their own, unless they would be pasted into a script.
    fn names(&self, judged: &Judged, files: &[&Path]) -> Result<Vec<Text>> {
        let mut in_script = self.decoder.as_deref().is_some_and(embeds_file_name);
        let mut needs_utf8 = false;
        if let Judged::Program(kind, words) = judged {
            in_script |= embeds_file_name(words);
            needs_utf8 = Capabilities::of(*kind).needs_utf8_paths;
        }
        let mut names = Vec::new();
        for name in files.iter().map(|file| file.file_name().unwrap_or_default()) {
            let name = if in_script || (needs_utf8 && name.to_str().is_none()) {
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
