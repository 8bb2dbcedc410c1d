//! Plain FASTA and BGZF through htslib's `faidx.h` and `bgzf.h`.
#![expect(unsafe_code, reason = "calls htslib")]

use std::ffi::{c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null;

use crate::archive::dynamic::{Shared, c_path, c_string, owned};
use crate::archive::error::{ArchiveError, LoadError, Result};
use crate::archive::listing::{ArchivedContig, Deliver};

/// The level that `bgzip` uses by default.
pub(crate) const LEVEL: u8 = 6;
const WANTED: &str = "htslib 1.10 or later";
const NAME: &str = if cfg!(target_os = "macos") { "libhts.3.dylib" } else { "libhts.so.3" };
/// Past any contig's end. htslib cuts it to the length in the index, as for `samtools faidx FILE NAME`.
const TO_THE_END: i64 = i64::MAX >> 1;

type Text = *const c_char;
type Handle = *mut c_void;

pub(crate) struct Htslib {
    pub path: PathBuf,
    hts_version: unsafe extern "C" fn() -> Text,
    fai_build: unsafe extern "C" fn(Text) -> c_int,
    fai_load3: unsafe extern "C" fn(Text, Text, Text, c_int) -> Handle,
    fai_destroy: unsafe extern "C" fn(Handle),
    faidx_nseq: unsafe extern "C" fn(Handle) -> c_int,
    faidx_iseq: unsafe extern "C" fn(Handle, c_int) -> Text,
    faidx_seq_len: unsafe extern "C" fn(Handle, Text) -> c_int,
    faidx_fetch_seq64: unsafe extern "C" fn(Handle, Text, i64, i64, *mut i64) -> *mut u8,
    bgzf_open: unsafe extern "C" fn(Text, Text) -> Handle,
    bgzf_write: unsafe extern "C" fn(Handle, *const u8, usize) -> isize,
    bgzf_close: unsafe extern "C" fn(Handle) -> c_int,
}

impl Htslib {
    pub fn load(path: Option<&Path>) -> std::result::Result<Self, LoadError> {
        let shared = match path {
            Some(path) => Shared::at(path, WANTED)?,
            None => Shared::search(NAME.as_ref(), WANTED).map_err(LoadError::NoHtslib)?,
        };
        // SAFETY: each field's type is the declaration in htslib's headers, which ABI 3 fixes.
        unsafe {
            let hts_version: unsafe extern "C" fn() -> Text = shared.function("hts_version")?;
            Ok(Self {
                path: path.map_or_else(|| shared.file_of(hts_version as *const c_void), Path::to_path_buf),
                hts_version,
                fai_build: shared.function("fai_build")?,
                fai_load3: shared.function("fai_load3")?,
                fai_destroy: shared.function("fai_destroy")?,
                faidx_nseq: shared.function("faidx_nseq")?,
                faidx_iseq: shared.function("faidx_iseq")?,
                faidx_seq_len: shared.function("faidx_seq_len")?,
                faidx_fetch_seq64: shared.function("faidx_fetch_seq64")?,
                bgzf_open: shared.function("bgzf_open")?,
                bgzf_write: shared.function("bgzf_write")?,
                bgzf_close: shared.function("bgzf_close")?,
            })
        }
    }

    pub fn version(&self) -> String {
        // SAFETY: htslib returns a static string.
        unsafe { owned((self.hts_version)()) }
    }

    /// Lends `read` the open archive.
    fn with_archive<T>(&self, archive: &Path, read: impl FnOnce(Handle) -> Result<T>) -> Result<T> {
        let path = c_path(archive)?;
        // SAFETY: null index names mean the usual ones. Flags of 0 leave out FAI_CREATE, which rebuilds them.
        let handle = unsafe { (self.fai_load3)(path.as_ptr(), null(), null(), 0) };
        if handle.is_null() {
            return Err(ArchiveError::new("htslib cannot open the archive with its index"));
        }
        let result = read(handle);
        // SAFETY: the handle is open, and is not used again.
        unsafe { (self.fai_destroy)(handle) };
        result
    }

    pub fn list(&self, archive: &Path) -> Result<Vec<ArchivedContig>> {
        // SAFETY: the handle is open, and owns a name for each number below its count.
        self.with_archive(archive, |handle| unsafe {
            let names = (0..(self.faidx_nseq)(handle)).map(|number| (self.faidx_iseq)(handle, number));
            let filled = names.filter(|&name| (self.faidx_seq_len)(handle, name) != 0);
            Ok(filled
                .map(|name| ArchivedContig { contig: owned(name), ..ArchivedContig::default() })
                .collect())
        })
    }

    pub fn fetch(&self, archive: &Path, entries: &[ArchivedContig], deliver: Deliver) -> Result<()> {
        self.with_archive(archive, |handle| {
            entries.iter().try_for_each(|entry| {
                let name = c_string(&*entry.contig)?;
                let mut length = 0;
                // SAFETY: the handle is open. A result that is not null is `length` bytes from malloc, ours to free.
                unsafe {
                    let bases = (self.faidx_fetch_seq64)(handle, name.as_ptr(), 0, TO_THE_END, &mut length);
                    let (false, Ok(length)) = (bases.is_null(), usize::try_from(length)) else {
                        return Err(ArchiveError::new(format!("htslib cannot fetch {}", entry.contig)));
                    };
                    let delivered = deliver(std::slice::from_raw_parts_mut(bases, length));
                    libc::free(bases.cast());
                    delivered
                }
            })
        })
    }

    pub fn compress(&self, text: &[u8], archive: &Path) -> Result<()> {
        let path = c_path(archive)?;
        let mode = c_string(format!("w{LEVEL}"))?;
        // SAFETY: the handle is used only if it opened, and is closed once.
        let written = unsafe {
            let handle = (self.bgzf_open)(path.as_ptr(), mode.as_ptr());
            !handle.is_null() && {
                let count = (self.bgzf_write)(handle, text.as_ptr(), text.len());
                (self.bgzf_close)(handle) == 0 && usize::try_from(count) == Ok(text.len())
            }
        };
        if written { Ok(()) } else { Err(std::io::Error::last_os_error().into()) }
    }

    /// Writes the `.fai`, and for BGZF the `.gzi`.
    pub fn index(&self, archive: &Path) -> Result<()> {
        let path = c_path(archive)?;
        // SAFETY: the path outlives the call.
        match unsafe { (self.fai_build)(path.as_ptr()) } {
            0 => Ok(()),
            _ => Err(ArchiveError::new("htslib cannot index the archive")),
        }
    }
}
