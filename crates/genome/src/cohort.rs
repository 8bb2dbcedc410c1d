//! The assemblies that `scathe genome` compares formats on, and the archives that it builds from them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use scathe_audit::Options;
use scathe_engine::{JobError, Result, user_file};
use scathe_evidence::audit::{Guard, Keep, Outcome};
use scathe_evidence::{At, Audience, EvidenceError, Folder, Hashing, Text, out_folder};
use scathe_text::{Escaped, Flag, message};

use crate::archive::{NativeReader, Variant, sample_name};
use crate::helper_process::Task;
use crate::native::Native;
use crate::truth::Truth;

const ARCHIVES: &str = "archives";

/// The protocol picks a donor's block by one byte, and so from its first 64 KiB. These bases fill that even at
/// two bits each, and compressing the rest would be work for nothing.
const DONOR_BASES: u64 = 5 << 16;

/// FASTA files that are sound and within the protocol's bounds.
#[derive(Debug)]
pub struct Cohort(Vec<Member>);

/// One assembly.
#[derive(Debug)]
struct Member {
    path: PathBuf,
    /// Its name in an AGC archive, which no other member has.
    sample: String,
    /// Its length.
    bases: u64,
}

impl Cohort {
    /// Scans the files, so that whatever would stop one of the readers stops them all before any work is done.
    pub fn survey(paths: &[PathBuf], readers: &[NativeReader], stop: &AtomicBool) -> Result<Self> {
        let whole = readers.iter().copied().find(|reader| reader.holds_cohort());
        let mut members = Vec::<Member>::new();
        let mut prints = Vec::new();
        let mut taken = HashSet::new();
        for path in paths {
            user_file::measure(path, "the FASTA")?;
            let reader = whole.or(readers.first().copied()).unwrap_or(NativeReader::Faidx);
            let mut hashing = Hashing::new(io::sink());
            let mut truth = Truth::new(&mut hashing, reader, members.is_empty() || whole.is_some(), stop);
            truth.start_at(members.iter().map(|member| member.bases).sum());
            truth.add(path, path)?;
            let (print, _) = hashing.finish();

            let usual = sample_name(path);
            let numbered = (2..).map(|number| format!("{usual}-{number}"));
            let sample = [usual.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone()));
            members.push(Member { path: path.clone(), sample: sample.unwrap_or(usual), bases: print.bytes });
            prints.push(print);
        }
        match (paths, &prints[..]) {
            ([first, second, ..], [target, donor, ..]) if target == donor => Err(JobError::Usage(message! {
                (first.escaped()) " and " (second.escaped()) " hold the same bases, so the donor would equal "
                "the target, which the protocol forbids; pass two different assemblies first"
            })),
            ([_, _, ..], _) => Ok(Self(members)),
            _ => Err(JobError::Usage(
                "the protocol takes substituted blocks from a donor; pass a second assembly".into(),
            )),
        }
    }

    /// Builds a format's archives in `out`, and freezes the protocol's plan for them in a folder beside them.
    pub fn prepare(&self, variant: Variant, mut native: Native, out: &Path) -> Result<Folder> {
        let [file, donor] = self.build(variant, &native, &out.join(ARCHIVES))?;
        native.built_with =
            variant.settings().into_iter().map(|(name, value)| (name.into(), value)).collect();
        let options = Options {
            donor: Some(donor),
            guards: vec![Guard::On, Guard::Off],
            keep: Keep::All,
            fail_on: vec![Outcome::SilentError],
            ..Options::new(file)
        };
        native.prepare(options, None, &out.join(variant.name))?.freeze()
    }

    /// The target holds the first assembly, or in AGC all of them, and the donor the start of the second. Two
    /// readers of one format share them.
    fn build(&self, variant: Variant, native: &Native, folder: &Path) -> Result<[PathBuf; 2]> {
        let stop = &*native.stop;
        let held = if variant.reader.holds_cohort() { &self.0[..] } else { &self.0[..1] };
        // A base that the format cannot hold fails the control here, where its place is known.
        if variant.reader.holds_cohort() {
            let mut nowhere = io::sink();
            let mut truth = Truth::new(&mut nowhere, variant.reader, false, stop);
            held.iter().try_for_each(|member| truth.add(&member.path, &member.path))?;
            truth.finish()?;
        }
        let audience = Audience::of(self.0.iter().map(|member| &member.path), folder);
        out_folder::make(folder, audience).at(folder)?;
        let bases: u64 = self.0.iter().take(held.len().max(2)).map(|member| member.bases).sum();
        EvidenceError::need_room(folder, 2 * bases, message! { "put " (Flag::Out) " on another disk" })?;
        let write = |role: &str, members: &[Member], most_bases| {
            let archive = folder.join(format!("{role}.{}", variant.extension));
            if archive.exists() {
                return Ok(archive);
            }
            let assemblies = members.iter().map(|member| (member.sample.clone(), Text::from(&member.path)));
            let task = Task::Write {
                variant: variant.name.into(),
                assemblies: assemblies.collect(),
                most_bases,
                archive: (&archive).into(),
            };
            match task.send(variant.reader, native.library.as_deref(), stop)? {
                Ok(()) => Ok(archive),
                Err(why) => {
                    // The error that stopped the writer matters more than one from cleaning up.
                    let _ = fs::remove_file(&archive);
                    Err(JobError::Control(message! {
                        "the writer could not make " (archive.escaped()) ": {why}"
                    }))
                }
            }
        };
        Ok([write("target", held, u64::MAX)?, write("donor", &self.0[1..2], DONOR_BASES)?])
    }
}
