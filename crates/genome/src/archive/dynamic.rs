//! Shared libraries that are loaded at run time, so that building scathe needs none of them.
#![expect(unsafe_code, reason = "calls the dynamic loader")]

use std::error::Error;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::archive::error::{ArchiveError, LoadError, Result};

/// A library that stays loaded until the process ends, so that its functions never dangle.
pub(crate) struct Shared {
    library: &'static libloading::Library,
    path: PathBuf,
    wanted: &'static str,
}

impl Shared {
    /// Loads the file at `path`, which should be `wanted`.
    pub fn at(path: &Path, wanted: &'static str) -> std::result::Result<Self, LoadError> {
        // The loader searches its own folders for a name with no slash.
        Self::search(&Path::new(".").join(path), wanted)
            .map(|shared| Self { path: path.into(), ..shared })
            .map_err(|cause| LoadError::Unloadable { path: path.into(), cause })
    }

    /// Lets the loader find a library by name.
    pub fn search(name: &Path, wanted: &'static str) -> std::result::Result<Self, String> {
        // SAFETY: this runs the initialisers of the library that the user asked to run, in a worker process.
        match unsafe { libloading::Library::new(name.as_os_str()) } {
            Ok(library) => Ok(Self { library: Box::leak(Box::new(library)), path: name.into(), wanted }),
            Err(error) => Err(error.source().map_or_else(|| error.to_string(), ToString::to_string)),
        }
    }

    /// Looks up a function.
    ///
    /// # Safety
    /// `F` must be a pointer to a function with the signature that the library declares.
    pub unsafe fn function<F: Copy>(&self, function: &'static str) -> std::result::Result<F, LoadError> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        let symbol = unsafe { self.library.get::<F>(function.as_bytes()) };
        symbol.map(|symbol| *symbol).map_err(|_| LoadError::Lacks {
            path: self.path.clone(),
            function,
            wanted: self.wanted,
        })
    }

    /// The file that the loader took a function from.
    pub fn file_of(&self, function: *const c_void) -> PathBuf {
        // SAFETY: `Dl_info` is four pointers, for which zero is valid. On success `dladdr` points
        // `dli_fname` at a string that lives as long as the library.
        unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(function, &mut found) == 0 || found.dli_fname.is_null() {
                return self.path.clone();
            }
            OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into()
        }
    }
}

pub(crate) fn c_string(text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text).map_err(ArchiveError::new)
}

/// A path that starts with `/` or `./`, since htslib takes a name such as `http:x` or `-` for something else.
pub(crate) fn c_path(path: &Path) -> Result<CString> {
    c_string(Path::new(".").join(path).as_os_str().as_bytes())
}

/// Copies a C string.
///
/// # Safety
/// `text` must be null, or point at a string that ends with a zero.
pub(crate) unsafe fn owned(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller vouches for the string.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
