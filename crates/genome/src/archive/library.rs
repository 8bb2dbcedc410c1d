//! One interface to every native library.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::archive::agc::Libagc;
use crate::archive::assembly::Assembly;
use crate::archive::error::{LoadError, Result};
use crate::archive::htslib::Htslib;
use crate::archive::listing::{ArchivedContig, Listing};
use crate::archive::reader::{NativeReader, Variant};
use crate::archive::{ragc, seekable};

/// Which library was loaded.
#[derive(Debug, Serialize, Deserialize)]
pub struct Identity {
    /// Its file, unless it is built in.
    pub path: Option<PathBuf>,
    /// The versions that it reports.
    pub versions: BTreeMap<String, String>,
}

/// A reader that is ready to run.
pub struct Library(Loaded);

enum Loaded {
    Htslib(Htslib),
    Seekable,
    Ragc,
    Agc(Libagc),
}

impl Library {
    /// Loads a reader. htslib is looked for where the system keeps it, unless `path` is given.
    pub fn load(reader: NativeReader, path: Option<&Path>) -> std::result::Result<Self, LoadError> {
        Ok(Self(match reader {
            NativeReader::Faidx | NativeReader::Bgzf => Loaded::Htslib(Htslib::load(path)?),
            NativeReader::ZstdSeekable => Loaded::Seekable,
            NativeReader::Ragc => Loaded::Ragc,
            NativeReader::Agc => Loaded::Agc(Libagc::load(path.ok_or(LoadError::NoLibagc)?)?),
        }))
    }

    /// The library's file and versions. libagc reports no version, so only its hash identifies it.
    pub fn identity(&self) -> Identity {
        let zstd = ("zstd", zstd_safe::version_string().to_owned());
        let (path, versions) = match &self.0 {
            Loaded::Htslib(htslib) => (Some(htslib.path.clone()), vec![("htslib", htslib.version())]),
            Loaded::Seekable => (None, vec![zstd]),
            Loaded::Ragc => (None, vec![("ragc-core", ragc::VERSION.into()), zstd]),
            Loaded::Agc(libagc) => (Some(libagc.path.clone()), vec![]),
        };
        Identity {
            path,
            versions: versions.into_iter().map(|(name, version)| (name.into(), version)).collect(),
        }
    }

    /// Lists an undamaged archive.
    pub fn list(&self, archive: &Path) -> Result<Listing> {
        match &self.0 {
            Loaded::Htslib(htslib) => htslib.list(archive).map(Listing::Contigs),
            Loaded::Seekable => seekable::list(archive),
            Loaded::Ragc => ragc::list(archive).map(Listing::Contigs),
            Loaded::Agc(libagc) => libagc.list(archive).map(Listing::Contigs),
        }
    }

    /// Opens an archive, writes the bases of each contig in upper case, and closes it.
    pub fn fetch(&self, archive: &Path, entries: &[ArchivedContig], out: &mut dyn Write) -> Result<()> {
        let mut deliver = |bases: &mut [u8]| {
            bases.make_ascii_uppercase();
            Ok(out.write_all(bases)?)
        };
        match &self.0 {
            Loaded::Htslib(htslib) => htslib.fetch(archive, entries, &mut deliver),
            Loaded::Seekable => seekable::fetch(archive, entries, &mut deliver),
            Loaded::Ragc => ragc::fetch(archive, entries, &mut deliver),
            Loaded::Agc(libagc) => libagc.fetch(archive, entries, &mut deliver),
        }
    }

    /// Writes the assemblies as one archive, with its indexes beside it. libagc cannot write, so ragc does.
    pub fn write(&self, variant: Variant, assemblies: &[Assembly], archive: &Path) -> Result<()> {
        let text = || assemblies.iter().map(Assembly::text).collect::<Vec<_>>().concat();
        match &self.0 {
            Loaded::Htslib(htslib) => {
                match variant.reader {
                    NativeReader::Bgzf => htslib.compress(&text(), archive)?,
                    _ => fs::write(archive, text())?,
                }
                htslib.index(archive)
            }
            Loaded::Seekable => seekable::write(&text(), variant.checksums, archive),
            Loaded::Ragc | Loaded::Agc(_) => ragc::write(assemblies, archive),
        }
    }
}
