//! Freezes an audit: copies its inputs, records its reader, and chooses its cases. No damaged file is run.

use std::path::{Path, PathBuf};

use scathe_engine::Result;
use scathe_engine::patterns::{Patterns, require_no_secret_of};
use scathe_evidence::audit::{self, Sidecar, Spec, input};
use scathe_evidence::{At, Draft, Extent, Folder, Origin, ReaderKind, Text, Tuning};
use scathe_process::{Echoes, Home, describe, scratch_parent};

use crate::choose::choose;
use crate::folder;
use crate::options::{Judged, Options};
use crate::plan::{Strategy, TrialSetup};
use crate::target::UserTarget;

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
    /// Fills the new folder `out` with all that the audit needs.
    pub fn prepare(&self, judged: &Judged, strategy: &dyn Strategy, out: &Path) -> Result<Prepared> {
        let (path, beside) = self.target_and_sidecars();
        let target = UserTarget::open(path, "the file")?;
        let older = self.older.as_deref().map(|older| target.open_older(older)).transpose()?;
        older.iter().chain([&target]).try_for_each(|target| target.keep_out(out))?;
        let bytes = self.check(&target, older.as_ref(), &beside, strategy)?;
        self.refuse_stored_keys(judged)?;
        let patterns = Patterns::compile(&self.reading)?;

        let copied = self.copied();
        let others = [&self.older, &self.donor, &self.truth, &self.map].into_iter().flatten();
        let mut origin = Origin::protecting(copied.iter().copied().chain(others.map(PathBuf::as_path)))
            .with_home(self.home.as_deref());
        let reader = match judged {
            Judged::Program(kind, words) => describe(*kind, words, &mut origin, &copied)?,
            Judged::Function(function) => function.describe()?,
        };
        if let Some(takes) = reader.takes() {
            crate::takes::check(takes, self.http || target.tree().is_some(), strategy.fails_calls())?;
        }
        let mut command = |words: &Vec<Text>| describe(ReaderKind::Command, words, &mut origin, &copied);
        let decoder = self.decoder.as_ref().map(&mut command).transpose()?;
        let against = self.against.iter().map(command).collect::<std::result::Result<_, _>>()?;
        let server =
            self.server.as_ref().map(|server| server.describe(&mut origin, &self.file)).transpose()?;
        if server.is_some() && !matches!(judged, Judged::Program(ReaderKind::Command, _)) {
            return Err(scathe_engine::server::needs_a_command());
        }
        require_no_secret_of(&origin, self.reading.patterns())?;
        let own_name = if let UserTarget::Folder(folder) = &target { folder.name() } else { path };
        let names = self.names(judged, &[&beside[..], &[own_name]].concat())?;

        let mut draft = Draft::create(out, bytes)?;
        self.copy_inputs(&target, older.as_ref(), &mut draft)?;
        if let Some(path) = &self.truth {
            let words = match judged {
                Judged::Program(_, words) => self.decoder.as_deref().unwrap_or(words),
                Judged::Function(_) => self.decoder.as_deref().unwrap_or_default(),
            };
            copy_truth(path, words, &origin, &patterns, &mut draft)?;
        }
        let mut sidecars = Vec::new();
        for (path, name) in beside.iter().zip(&names) {
            let input = format!("sidecar-{}", sidecars.len() + 1);
            draft.copy_input(&input, path)?;
            sidecars.push(Sidecar { name: name.clone(), input });
        }
        let function = if let Judged::Function(function) = judged { Some(*function) } else { None };
        let in_process = function.is_some();
        let trial = ((!in_process || self.http) && server.is_none()).then(|| TrialSetup {
            function,
            reader: decoder.as_ref().unwrap_or(&reader),
            origin: &origin,
            target: &names[beside.len()],
            opens: &names[if self.aim.is_some() { 0 } else { beside.len() }],
            sidecars: &sidecars,
        });
        let chosen = choose(self, &target, older.as_ref(), strategy, trial, &mut draft)?;

        let is_file = target.tree().is_none() && !in_process;
        let left_behind = if is_file { folder::companions(&self.file, &copied) } else { Vec::new() };
        let target = names[beside.len()].clone();
        let mut spec = Spec {
            opens: if self.aim.is_some() { names[0].clone() } else { target.clone() },
            target,
            format: chosen.format,
            map_note: chosen.map_note,
            lone_part: chosen.lone_part,
            sidecars,
            left_behind: left_behind.iter().filter_map(|path| path.file_name()).map(Text::from).collect(),
            protocol: None,
            selection: chosen.selection,
            regions: chosen.regions,
            files: chosen.files,
            matched: chosen.matched,
            has_older: older.is_some(),
            traced: chosen.traced,
            http: self.http,
            guards: self.guards.clone(),
            reader,
            server,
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

    /// Copies the target, and the donor or the older target, as private as the user's own files are.
    fn copy_inputs(&self, target: &UserTarget, older: Option<&UserTarget>, draft: &mut Draft) -> Result<()> {
        let others = [&self.older, &self.truth, &self.map].into_iter().filter_map(Option::as_deref);
        draft.keep_as_private_as(others.chain([self.target_and_sidecars().0]))?;
        draft.add_input(input::TARGET, |out, to| target.pack(out, to))?;
        if let Some(donor) = &self.donor {
            draft.copy_input(input::DONOR, donor)?;
        }
        if let Some(older) = older {
            draft.add_input(input::OLDER, |out, to| older.pack(out, to))?;
            if let Some(tree) = older.tree() {
                draft.add_input(input::OLDER_FILES, |out, to| tree.write(out).at(to))?;
            }
        }
        Ok(())
    }
}

/// `words` are the command whose output is compared with it.
fn copy_truth(
    path: &Path,
    words: &[Text],
    origin: &Origin,
    patterns: &Patterns,
    draft: &mut Draft,
) -> Result<()> {
    let truth = std::fs::File::open(path).and_then(Extent::of).at(path)?;
    // Outputs lose their secrets and their noise before they are compared, so the truth must too.
    let truth = Echoes::in_data(&origin.secrets)?.mask(&truth, &scratch_parent()?).at(path)?;
    let truth =
        scathe_process::echoes_of_files(words, ".".as_ref())?.mask(&truth, &scratch_parent()?).at(path)?;
    let truth = match &origin.home {
        Some(home) => Home::read(home.as_path())?.secrets.mask(&truth, &scratch_parent()?).at(path)?,
        None => truth,
    };
    draft.add_input(input::TRUTH, |out, path| patterns.copy_without_noise(&truth, out).at(path))?;
    Ok(())
}
