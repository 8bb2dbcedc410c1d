//! An audit as the user asked for it, and the checks on that which need no copy of a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use scathe_engine::server::ServerOptions;
use scathe_engine::user_file::plain_name;
use scathe_engine::{JobError, Result, user_file};
use scathe_evidence::audit::{Gate, Guard, Judging, Keep, Outcome};
use scathe_evidence::{ReaderKind, Reading, Text, Tuning};
use scathe_process::{Capabilities, embeds_file_name, key_files};
use scathe_text::{Escaped, Flag, message};

use crate::plan::{Sizes, Strategy};
use crate::target::UserTarget;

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
    /// The folder of which each run gets a copy as its home.
    pub home: Option<PathBuf>,
    pub files: Vec<String>,
    pub against: Vec<Vec<Text>>,
    pub gate: Gate,
    /// An earlier audit. If it is of the same subject and asked for the same cases, its own are used.
    pub baseline: Option<PathBuf>,
    /// Whether the baseline's cases are used even if it asked for other ones.
    pub takes_baseline_cases: bool,
    /// Raised to interrupt the run of the reader that comes before the plan.
    pub stop: Arc<AtomicBool>,
    pub server: Option<ServerOptions>,
    pub decoder: Option<Vec<Text>>,
    pub regions: Vec<String>,
    pub reseal: bool,
    pub http: bool,
    pub guards: Vec<Guard>,
    pub reading: Reading,
    pub judging: Judging,
    pub tuning: Tuning,
    pub keep: Keep,
    pub fail_on: Vec<Outcome>,
}

/// The program to judge.
pub enum Judged<'a> {
    /// A program that is found by these words.
    Program(ReaderKind, Vec<Text>),
    /// A function of this process.
    Function(&'a scathe_process::Function<'a>),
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
            home: None,
            files: Vec::new(),
            against: Vec::new(),
            gate: Gate::default(),
            baseline: None,
            takes_baseline_cases: false,
            stop: Arc::default(),
            server: None,
            decoder: None,
            regions: Vec::new(),
            reseal: false,
            http: false,
            guards: vec![Guard::Off],
            reading: Reading::default(),
            judging: Judging::default(),
            tuning: Tuning::default(),
            keep: Keep::Findings,
            fail_on: vec![Outcome::Hang, Outcome::Crash, Outcome::SilentError],
        }
    }

    /// The user's files that a case is given: the sidecars, and last the target.
    pub fn copied(&self) -> Vec<&Path> {
        let (target, mut files) = self.target_and_sidecars();
        files.push(target);
        files
    }

    /// When damage is aimed at a sidecar, the file takes its place as the first of those that stay whole.
    pub(crate) fn target_and_sidecars(&self) -> (&Path, Vec<&Path>) {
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
    pub(crate) fn check(
        &self,
        target: &UserTarget,
        older: Option<&UserTarget>,
        beside: &[&Path],
        strategy: &dyn Strategy,
    ) -> Result<u64> {
        self.check_combination(target, strategy.fails_calls())?;
        crate::http::check_options(self, strategy)?;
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
                !is_folder && self.server.is_some(),
                message! { (Flag::Serve) " starts a server on a folder; give the folder that holds the file" },
            ),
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
        match refusals.into_iter().find(|(applies, _)| *applies) {
            Some((_, why)) => Err(JobError::Usage(why)),
            None => Ok(()),
        }
    }

    /// Refuses a sidecar that a command takes a secret from, since the evidence and each export would hold it.
    pub(crate) fn refuse_stored_keys(&self, judged: &Judged) -> Result<()> {
        let reader = if let Judged::Program(_, words) = judged { Some(&words[..]) } else { None };
        let others = self.decoder.iter().chain(&self.against).map(Vec::as_slice);
        let keys: Vec<_> = others.chain(reader).flat_map(|words| key_files(words, Path::new("."))).collect();
        for sidecar in self.target_and_sidecars().1 {
            if sidecar != self.file && keys.iter().any(|key| key.file_name() == sidecar.file_name()) {
                return Err(JobError::Usage(message! {
                    (Text::from(sidecar).quoted()) " seems to hold a secret, and a sidecar is stored in the evidence; "
                    "leave it out of " (Flag::Sidecar) ", and write its absolute path in the command"
                }));
            }
        }
        Ok(())
    }

    /// The names of files in the scratch folder: their own, unless they would be pasted into a script.
    pub(crate) fn names(&self, judged: &Judged, files: &[&Path]) -> Result<Vec<Text>> {
        let servers = self.server.iter().flat_map(ServerOptions::commands);
        let mut in_script =
            self.decoder.iter().chain(&self.against).chain(servers).any(|words| embeds_file_name(words));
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
