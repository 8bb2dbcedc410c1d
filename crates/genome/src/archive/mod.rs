//! Scans FASTA, and writes and reads genome archives through their native libraries.
//!
//! Those libraries may crash, hang or print, so [`Library`] belongs in a worker process. The code around
//! them adds no check of its own, not even on a contig's length: what is measured is the library.

pub mod fasta;

mod agc;
mod assembly;
mod dynamic;
mod error;
mod htslib;
mod library;
mod listing;
mod ragc;
mod reader;
mod seekable;

pub use assembly::{Assembly, sample_name};
pub use error::{ArchiveError, LoadError};
pub use library::{Identity, Library};
pub use listing::{ArchivedContig, Listing};
pub use reader::{NativeReader, Variant};
