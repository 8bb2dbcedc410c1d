//! A native reader that is known to start, and the files that it needs beside an archive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use scathe_engine::{JobError, Result, user_file};
use scathe_evidence::{At, Text};
use scathe_text::{Escaped, Flag, ask, message};

use crate::archive::{Identity, NativeReader};
use crate::helper_process::Task;

/// A native reader, and the FASTA that it is held to.
#[derive(Clone, Debug)]
pub struct Native {
    pub(super) reader: NativeReader,
    pub(super) fasta: Vec<PathBuf>,
    pub(super) library: Option<PathBuf>,
    pub(super) versions: BTreeMap<String, String>,
    pub(super) stop: Arc<AtomicBool>,
    /// The settings that the archive was built with, as far as they are known.
    pub built_with: BTreeMap<String, String>,
}

impl Native {
    /// Has a worker load the reader, from `library` if that is given.
    pub fn load(
        reader: NativeReader,
        library: Option<&Path>,
        fasta: &[PathBuf],
        stop: Arc<AtomicBool>,
    ) -> Result<Self> {
        let Identity { path, versions } = Task::Identify.send(reader, library, &stop)?.map_err(|why| {
            JobError::Usage(message! { "cannot start the reader " (reader.name()) ": " (why) })
        })?;
        Ok(Self { reader, fasta: fasta.into(), library: path, versions, stop, built_with: BTreeMap::new() })
    }

    /// Adds to `sidecars` the indexes that this reader opens beside an archive.
    pub(crate) fn add_indexes(
        &self,
        archive: &Path,
        aim: Option<&Path>,
        sidecars: &mut Vec<PathBuf>,
    ) -> Result<()> {
        user_file::measure_filled(archive, "the archive")?;
        self.check_format(archive)?;
        let mut indexes = Vec::new();
        for suffix in self.reader.index_suffixes() {
            indexes.push(find_index(archive, sidecars, suffix)?);
        }
        let same = |one: &Path, other: &Path| one.canonicalize().ok() == other.canonicalize().ok();
        // Damage to a file that is never read would pass for harmless.
        if let Some(aim) = aim.filter(|aim| !indexes.iter().any(|index| same(index, aim))) {
            let read = indexes.iter().map(|index| index.escaped()).collect::<Vec<_>>();
            let remedy = if read.is_empty() {
                message! { "its index is inside the archive, so leave out " (Flag::Aim) }
            } else {
                message! { "aim at " (read.join(" or ")) }
            };
            return Err(JobError::Usage(message! {
                "the reader " (self.reader.name()) " never opens " (aim.escaped()) "; " (remedy)
            }));
        }
        indexes.retain(|index| !sidecars.contains(index));
        sidecars.extend(indexes);
        Ok(())
    }

    /// The reader's words in a plan.
    pub(crate) fn arguments(&self) -> Vec<Text> {
        // The plan locks a file that an argument names. `./` keeps its name from passing for an option.
        let library = self.library.as_ref().map(|library| Text::from(&Path::new(".").join(library)));
        [self.reader.name().into(), "{}".into()].into_iter().chain(library).collect()
    }

    /// htslib takes either format under either name, and the evidence would then name the wrong one.
    fn check_format(&self, archive: &Path) -> Result<()> {
        // BGZF is gzip whose first extra field, at bytes 12 and 13, is called `BC`.
        let mut head = Vec::new();
        File::open(archive).and_then(|file| file.take(14).read_to_end(&mut head)).at(archive)?;
        let why = match (self.reader, &head[..]) {
            (NativeReader::Bgzf, [0x1f, 0x8b, .., b'B', b'C']) => return Ok(()),
            (NativeReader::Faidx, [0x1f, 0x8b, .., b'B', b'C']) => message! {
                "is BGZF, not plain FASTA; " (ask("pass", Flag::Reader.value("bgzf")))
            },
            (NativeReader::Bgzf | NativeReader::Faidx, [0x1f, 0x8b, ..]) => message! {
                "is ordinary gzip, which htslib cannot index; compress the FASTA with " ["bgzip"]
            },
            (NativeReader::Bgzf, _) => message! {
                "is not BGZF; for plain FASTA, " (ask("pass", Flag::Reader.value("faidx")))
            },
            _ => return Ok(()),
        };
        Err(JobError::Usage(message! { (archive.escaped()) " " (why) }))
    }
}

/// The index beside the archive, unless the user gave one of that name from another folder.
fn find_index(archive: &Path, sidecars: &[PathBuf], suffix: &str) -> Result<PathBuf> {
    let mut usual = archive.to_owned();
    usual.as_mut_os_string().push(suffix);
    match sidecars.iter().find(|given| given.file_name() == usual.file_name()) {
        Some(given) => Ok(given.clone()),
        None if usual.exists() => Ok(usual),
        None => Err(JobError::Usage(message! {
            "the index " (usual.escaped()) " is missing, and scathe never builds one for your archive; run "
            ["samtools faidx " (Text::from(archive).quoted())]
        })),
    }
}
