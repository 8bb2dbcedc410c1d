//! AGC through the C interface of the C++ libagc, `agc-api.h`.
#![expect(unsafe_code, reason = "calls libagc")]

use std::ffi::{c_char, c_int, c_void};
use std::path::{Path, PathBuf};

use crate::archive::dynamic::{Shared, c_path, c_string, owned};
use crate::archive::error::{ArchiveError, LoadError, Result};
use crate::archive::listing::{ArchivedContig, Deliver, first_word};

/// Read the whole archive on opening, which is the default of libagc's C++ interface.
const PREFETCH: c_int = 1;

type Text = *const c_char;
type Handle = *mut c_void;

/// C++ exceptions escape these functions. Nothing here can catch one, so it aborts the worker as it would a C program.
pub(crate) struct Libagc {
    pub path: PathBuf,
    open: unsafe extern "C-unwind" fn(Text, c_int) -> Handle,
    close: unsafe extern "C-unwind" fn(Handle) -> c_int,
    list_sample: unsafe extern "C-unwind" fn(Handle, *mut c_int) -> *const Text,
    list_ctg: unsafe extern "C-unwind" fn(Handle, Text, *mut c_int) -> *const Text,
    get_ctg_len: unsafe extern "C-unwind" fn(Handle, Text, Text) -> c_int,
    get_ctg_seq: unsafe extern "C-unwind" fn(Handle, Text, Text, c_int, c_int, *mut u8) -> c_int,
}

impl Libagc {
    pub fn load(path: &Path) -> std::result::Result<Self, LoadError> {
        let shared = Shared::at(path, "libagc")?;
        // SAFETY: each field's type is the declaration in agc-api.h.
        unsafe {
            Ok(Self {
                path: path.into(),
                open: shared.function("agc_open")?,
                close: shared.function("agc_close")?,
                list_sample: shared.function("agc_list_sample")?,
                list_ctg: shared.function("agc_list_ctg")?,
                get_ctg_len: shared.function("agc_get_ctg_len")?,
                get_ctg_seq: shared.function("agc_get_ctg_seq")?,
            })
        }
    }

    /// Lends `read` the open archive.
    fn with_archive<T>(&self, archive: &Path, read: impl FnOnce(Handle) -> Result<T>) -> Result<T> {
        let path = c_path(archive)?;
        // SAFETY: libagc copies the path.
        let handle = unsafe { (self.open)(path.as_ptr(), PREFETCH) };
        if handle.is_null() {
            return Err(ArchiveError::new("libagc cannot open the archive"));
        }
        let value = read(handle)?;
        // SAFETY: the handle is open, and is not used again.
        match unsafe { (self.close)(handle) } {
            0 => Ok(value),
            _ => Err(ArchiveError::new("libagc cannot close the archive")),
        }
    }

    pub fn list(&self, archive: &Path) -> Result<Vec<ArchivedContig>> {
        self.with_archive(archive, |handle| {
            let mut entries = Vec::new();
            // SAFETY: the handle is open, and both functions return as many strings as they count.
            unsafe {
                for sample in names(|count| (self.list_sample)(handle, count))? {
                    let name = c_string(&*sample)?;
                    let headers = names(|count| (self.list_ctg)(handle, name.as_ptr(), count))?;
                    entries.extend(headers.iter().map(|header| ArchivedContig {
                        sample: Some(sample.clone()),
                        contig: first_word(header).into(),
                        span: None,
                    }));
                }
            }
            Ok(entries)
        })
    }

    pub fn fetch(&self, archive: &Path, entries: &[ArchivedContig], deliver: Deliver) -> Result<()> {
        self.with_archive(archive, |handle| {
            entries.iter().try_for_each(|entry| deliver(&mut self.contig(handle, entry)?))
        })
    }

    fn contig(&self, handle: Handle, entry: &ArchivedContig) -> Result<Vec<u8>> {
        let failed = |_| ArchiveError::new(format!("libagc cannot fetch {}", entry.contig));
        let sample = c_string(entry.sample.as_deref().unwrap_or_default())?;
        let name = c_string(&*entry.contig)?;
        // SAFETY: the handle is open, and libagc copies both names.
        let length = unsafe { (self.get_ctg_len)(handle, sample.as_ptr(), name.as_ptr()) };
        let mut bases = vec![0; usize::try_from(length).map_err(failed)? + 1];
        // An end of -1 would mean "everything", whatever the size of the buffer.
        let written = match length {
            0 => 0,
            // SAFETY: the end is inclusive, so libagc writes at most `length` bases and a zero.
            _ => unsafe {
                (self.get_ctg_seq)(handle, sample.as_ptr(), name.as_ptr(), 0, length - 1, bases.as_mut_ptr())
            },
        };
        bases.truncate(usize::try_from(written).map_err(failed)?);
        Ok(bases)
    }
}

/// Copies a list of strings. It is not freed, because `agc_list_destroy` of libagc 3.2 runs past its end.
///
/// # Safety
/// `list` must return null, or as many strings as it counts.
unsafe fn names(list: impl FnOnce(&mut c_int) -> *const Text) -> Result<Vec<String>> {
    let mut count = 0;
    let first = list(&mut count);
    let (false, Ok(count)) = (first.is_null(), usize::try_from(count)) else {
        return Err(ArchiveError::new("libagc cannot list the archive"));
    };
    // SAFETY: the caller vouches for the list.
    Ok(unsafe { std::slice::from_raw_parts(first, count).iter().map(|&name| owned(name)).collect() })
}
