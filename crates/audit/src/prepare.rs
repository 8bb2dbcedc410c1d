//! Freezes an audit: copies its inputs, records its reader, and chooses its cases. Nothing is run.

use std::path::{Path, PathBuf};

use scathe_damage::{FileSource, Source};
use scathe_engine::patterns::Patterns;
use scathe_engine::user_file::plain_name;
use scathe_engine::{JobError, Result, user_file};
use scathe_evidence::audit::{
    self, Gate, Guard, Judging, Keep, Narrowing, Outcome, Selection, Sidecar, Spec, input,
};
use scathe_evidence::{At, Draft, Extent, Folder, Origin, Reader, ReaderKind, Reading, Text, Tuning};
use scathe_process::{Capabilities, Echoes, describe, embeds_file_name, scratch_parent};
use scathe_text::{Escaped, Flag, message};

use crate::earlier::{Contents, Earlier};
use crate::folder;
use crate::plan::{Layout, Older, PlanInput, Sizes, Strategy};
use crate::target::{Structure, UserTarget};

/// An audit as the user asked for it. The fields that the plan has too mean the same there.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "see `scathe_evidence::audit::Spec`")]
pub struct Options {
    /// The file or folder that the reader is given.
    pub file: PathBuf,
    /// A sidecar to damage instead of the file.
    pub aim: Option<PathBuf>,
    pub sidecars: Vec<PathBuf>,
    pub donor: Option<PathBuf>,
    /// The file or folder as it was earlier.
    pub older: Option<PathBuf>,
    pub truth: Option<PathBuf>,
    /// A map of the file, in place of scathe's own.
    pub map: Option<PathBuf>,
    pub files: Vec<String>,
    pub against: Vec<Vec<Text>>,
    pub gate: Gate,
    /// An earlier audit. If it is of the same subject and asked for the same cases, its own are used.
    pub baseline: Option<PathBuf>,
    /// Whether they are used whatever it asked for.
    pub takes_baseline_cases: bool,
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
pub enum Judged {
    /// One that is found by these words.
    Program(ReaderKind, Vec<Text>),
    /// A function of this process, as it describes itself.
    Function(Reader),
}

/// An audit that lacks only its plan.json. Dropped, it leaves nothing behind.
#[derive(Debug)]
pub struct Prepared {
    /// The folder, with its inputs.
    pub draft: Draft,
    /// The part of the plan that belongs to audit.
    pub spec: Spec,
    /// Where the programs were found.
    pub origin: Origin,
    cases: u64,
}

/// A plan's cases, and the map that they were chosen by.
struct Chosen {
    format: String,
    map_note: Option<String>,
    selection: Selection,
    regions: Vec<String>,
    files: Vec<String>,
    matched: Vec<usize>,
    traced: bool,
    cases: u64,
}

impl Prepared {
    /// Files beside the target that seem to belong to it, and that the reader will not be given.
    pub fn left_behind(&self) -> &[Text] {
        &self.spec.left_behind
    }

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
            older: None,
            truth: None,
            map: None,
            files: Vec::new(),
            against: Vec::new(),
            gate: Gate::default(),
            baseline: None,
            takes_baseline_cases: false,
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
    pub fn prepare(&self, judged: &Judged, strategy: &dyn Strategy, out: &Path) -> Result<Prepared> {
        let (path, beside) = self.target_and_sidecars();
        let target = UserTarget::open(path, "the file")?;
        let older = self.older.as_deref().map(|older| target.open_older(older)).transpose()?;
        older.iter().chain([&target]).try_for_each(|target| target.keep_out(out))?;
        let bytes = self.check(&target, older.as_ref(), &beside, strategy)?;
        let patterns = Patterns::compile(&self.reading)?;

        let copied = self.copied();
        let others = [&self.older, &self.donor, &self.truth, &self.map].into_iter().flatten();
        let mut origin = Origin::protecting(copied.iter().copied().chain(others.map(PathBuf::as_path)));
        let reader = match judged {
            Judged::Program(kind, words) => describe(*kind, words, &mut origin, &copied)?,
            Judged::Function(reader) => reader.clone(),
        };
        let mut command = |words: &Vec<Text>| describe(ReaderKind::Command, words, &mut origin, &copied);
        let decoder = self.decoder.as_ref().map(&mut command).transpose()?;
        let against = self.against.iter().map(command).collect::<std::result::Result<_, _>>()?;
        let own_name = if let UserTarget::Folder(folder) = &target { folder.name() } else { path };
        let names = self.names(judged, &[&beside[..], &[own_name]].concat())?;

        let mut draft = Draft::create(out, bytes)?;
        let others = [&self.older, &self.truth, &self.map].into_iter().filter_map(Option::as_deref);
        draft.keep_as_private_as(others.chain([path]))?;
        draft.add_input(input::TARGET, |out, to| target.pack(out, to))?;
        if let Some(donor) = &self.donor {
            draft.copy_input(input::DONOR, donor)?;
        }
        if let Some(older) = &older {
            draft.add_input(input::OLDER, |out, to| older.pack(out, to))?;
            older.tree().map_or(Ok(()), |tree| {
                draft.add_input(input::OLDER_FILES, |out, to| tree.write(out).at(to))
            })?;
        }
        if let Some(path) = &self.truth {
            let truth = std::fs::File::open(path).and_then(Extent::of).at(path)?;
            // As the output will be, with which it is compared.
            let truth = Echoes::in_data(&origin.secrets)?.mask(&truth, &scratch_parent()?).at(path)?;
            draft.add_input(input::TRUTH, |out, path| patterns.copy_without_noise(&truth, out).at(path))?;
        }
        let mut sidecars = Vec::new();
        for (path, name) in beside.iter().zip(&names) {
            let input = format!("sidecar-{}", sidecars.len() + 1);
            draft.copy_input(&input, path)?;
            sidecars.push(Sidecar { name: name.clone(), input });
        }
        let chosen = self.choose(&target, older.as_ref(), strategy, &mut draft)?;

        let in_process = matches!(judged, Judged::Function(_));
        let is_file = target.tree().is_none() && !in_process;
        let left_behind = if is_file { folder::companions(&self.file, &copied) } else { Vec::new() };
        let target = names[beside.len()].clone();
        let mut spec = Spec {
            opens: if self.aim.is_some() { names[0].clone() } else { target.clone() },
            target,
            format: chosen.format,
            map_note: chosen.map_note,
            sidecars,
            left_behind: left_behind.iter().filter_map(|path| path.file_name()).map(Text::from).collect(),
            protocol: None,
            selection: chosen.selection,
            regions: chosen.regions,
            files: chosen.files,
            matched: chosen.matched,
            has_older: older.is_some(),
            traced: chosen.traced,
            guards: self.guards.clone(),
            reader,
            in_process,
            decoder,
            against,
            reading: self.reading.clone(),
            judging: self.judging.clone(),
            // A function has no scratch folder to be confined to.
            tuning: Tuning { confine: self.tuning.confine && !in_process, ..self.tuning },
            keep: self.keep,
            fail_on: self.fail_on.clone(),
            gate: self.gate,
            genome: None,
        };
        strategy.describe(&mut spec);
        Ok(Prepared { draft, spec, origin, cases: chosen.cases })
    }

    /// Maps the target and chooses its cases, from the copies, since the user's files may be changing.
    fn choose(
        &self,
        target: &UserTarget,
        older: Option<&UserTarget>,
        strategy: &dyn Strategy,
        draft: &mut Draft,
    ) -> Result<Chosen> {
        let contents = Contents {
            target: draft.inputs()[input::TARGET],
            donor: draft.inputs().get(input::DONOR).copied(),
            tree: target.tree(),
        };
        if let Some(earlier) = Earlier::find(self, strategy, &contents)? {
            let cases = earlier.copy_cases(draft)?;
            let Spec { format, map_note, selection, regions, files, matched, traced, .. } = earlier.spec;
            return Ok(Chosen { format, map_note, selection, regions, files, matched, traced, cases });
        }
        let open = |name| FileSource::new(draft.input(name)?).at(draft.path());
        let source = open(input::TARGET)?;
        let donor = contents.donor.map(|_| open(input::DONOR)).transpose()?;
        let donor = donor.as_ref().map(|donor| donor as &dyn Source);
        let (structure, words) = draft
            .add_input(input::REGIONS, |out, to| target.survey(&source, self.map.as_deref(), out, to))?;
        let mut matched = Vec::new();
        let (layout, format, map_note) = match &structure {
            Structure::File(map) => (Layout::File(map), map.format, map.note.clone()),
            Structure::Folder(tree) => {
                draft.add_input(input::FILES, |out, to| tree.write(out).at(to))?;
                matched = folder::matching(tree, &self.files)?;
                (
                    Layout::Folder(tree, matched.iter().map(|&index| &tree.entries()[index]).collect()),
                    "folder",
                    None,
                )
            }
        };
        log::debug!("the target's format is {format}");
        let input = PlanInput {
            target: &source,
            donor: donor.filter(|_| older.is_none()),
            donor_equals_target: contents.donor == Some(contents.target),
            layout,
            older: older.zip(donor).map(|(older, content)| Older { content, tree: older.tree() }),
            wanted: Narrowing::new(&self.regions),
            resealing: self.reseal,
        };
        let longest = input.files().into_iter().map(|file| input.content(file).len()).max();
        words.check(&self.regions, longest.unwrap_or(0))?;
        let (selection, cases) = strategy.choose(&input, draft)?;
        // Only a rule needs them again.
        matched.retain(|_| !self.files.is_empty() && matches!(selection, Selection::Every(_)));
        Ok(Chosen {
            format: format.into(),
            map_note,
            selection,
            regions: self.regions.clone(),
            files: self.files.clone(),
            matched,
            traced: strategy.fails_calls(),
            cases,
        })
    }

    /// The user's files that a case is given: the sidecars, and last the target.
    pub fn copied(&self) -> Vec<&Path> {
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
    fn check(
        &self,
        target: &UserTarget,
        older: Option<&UserTarget>,
        beside: &[&Path],
        strategy: &dyn Strategy,
    ) -> Result<u64> {
        self.check_combination(target, strategy.fails_calls())?;
        if let Some(name) = self.judging.output_files.iter().find(|name| !name.is_file_name()) {
            return Err(JobError::Usage(message! {
                (Flag::OutputFile) " takes the name of a file beside the input, without a folder, and "
                (name.quoted()) " is not one"
            }));
        }
        let sizes = Sizes {
            target: target.bytes(),
            donor: self
                .donor
                .as_ref()
                .map(|donor| user_file::measure_filled(donor, "the donor"))
                .transpose()?,
            truth: self.truth.as_ref().map(|truth| user_file::measure(truth, "the truth")).transpose()?,
            is_narrowed: !self.regions.is_empty() || !self.files.is_empty(),
            is_folder: target.tree().is_some(),
            has_older: older.is_some(),
        };
        let sidecars =
            beside.iter().map(|path| user_file::measure(path, "the sidecar")).sum::<Result<u64>>()?;
        strategy.check(&sizes)?;
        let others = [sizes.donor, sizes.truth, older.map(UserTarget::bytes)];
        Ok(sizes.target + others.into_iter().flatten().sum::<u64>() + sidecars)
    }

    fn check_combination(&self, target: &UserTarget, fails_calls: bool) -> Result<()> {
        let is_folder = target.tree().is_some();
        let is_guarded = self.guards.contains(&Guard::On);
        let refusals = [
            (is_folder && target.bytes() == 0, "the folder holds no bytes; give one with content".into()),
            (
                is_folder && is_guarded,
                message! { "the guard hashes one file, and this is a folder; leave out " (Flag::Guard) },
            ),
            (
                is_folder && self.map.is_some(),
                message! { (Flag::Map) " is for one file; in a folder each file gets its own map" },
            ),
            (
                is_folder && self.reseal,
                message! {
                    (Flag::Reseal) " is for one file; give that file, with the others as " (Flag::Sidecar)
                },
            ),
            (
                !is_folder && !self.files.is_empty(),
                message! { (Flag::Files) " chooses among the files of a folder; give one, or leave it out" },
            ),
            (
                self.map.is_some() && self.reseal,
                message! { (Flag::Reseal) " needs scathe's own map; leave out " (Flag::Map) },
            ),
            (
                self.older.is_some() && self.donor.is_some(),
                message! { (Flag::Older) " takes the place of " (Flag::Donor) "; leave out one" },
            ),
            (
                fails_calls && is_guarded,
                message! {
                    "a failing call leaves the file whole, so no guard sees it; leave out " (Flag::Guard)
                },
            ),
            (
                fails_calls && self.decoder.is_some(),
                message! {
                    "a failing call leaves the file whole, so " (Flag::Decoder) " would find nothing; give "
                    "the decoder as the reader"
                },
            ),
        ];
        refusals
            .into_iter()
            .find(|(applies, _)| *applies)
            .map_or(Ok(()), |(_, why)| Err(JobError::Usage(why)))
    }

    /// The names of files in the scratch folder: their own, unless they would be pasted into a script.
    fn names(&self, judged: &Judged, files: &[&Path]) -> Result<Vec<Text>> {
        let mut in_script = self.decoder.iter().chain(&self.against).any(|words| embeds_file_name(words));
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
                return Err(JobError::Usage(message! {
                    "two files would lie in one folder as " [(name.0.escaped())] "; rename one, or drop a "
                    (Flag::Sidecar)
                }));
            }
            names.push(name);
        }
        Ok(names)
    }
}
