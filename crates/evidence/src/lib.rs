//! The stored format of plans, observations, blobs and seals, and the safe ways to put files on a disk.
//!
//! Evidence comes from other people, so every read here refuses duplicate keys, links, names that leave
//! the folder, and oversized records. `crates/evidence/FORMAT.md` describes the files.
//!
//! Each version of the format only adds to the one before, so one set of types reads them all.

pub mod audit;
pub mod check;
pub mod durability;
pub mod mutate;
pub mod out_folder;

mod audience;
mod call;
mod copy;
mod digest;
mod doubt;
mod draft;
mod error;
mod extent;
mod folder;
mod journal;
mod json;
mod lines;
mod pack;
mod pack_index;
mod plan;
mod reader;
mod resolve;
mod run;
mod seal;
mod server;
mod set;
mod settings;
mod shard;
mod sparse;
mod staging;
mod summary;
mod text;
mod tree;
mod unfrozen;
mod update;
mod verdict;
mod withheld;

pub use audience::{Audience, private_folder};
pub use call::{Amount, FailingCall, OutputCall};
pub use digest::{Fingerprint, Hashing, Sha256};
pub use doubt::Doubt;
pub use draft::Draft;
pub use error::{At, EvidenceError, Result};
pub use extent::Extent;
pub use folder::Folder;
pub use journal::{Journal, Mark};
pub use json::Stamp;
pub use lines::{Lines, LinesWriter, MAX_RECORD};
pub use pack::{Blob, BlobPart, Pack};
pub use plan::Plan;
pub use reader::{Importer, Origin, Reader, ReaderFile, ReaderKind, Takes};
pub use resolve::{resolved, way_between};
pub use run::{Captured, Ending, Limits, Memory, Note};
pub use seal::Seal;
pub use server::Server;
pub use set::{Member, Set};
pub use settings::{Confirm, Reading, Tuning};
pub use shard::{Receipt, Shard};
pub use sparse::Sparse;
pub use staging::Staging;
pub use text::{Hex, Text};
pub use tree::{Entry, EntryKind, MODE_BITS, SET_ID_BITS, Tree};
pub use update::Update;
pub use verdict::Verdict;
pub use withheld::{SecretValues, WithheldArgument};

/// The version of the stored format that this scathe writes, and the newest that it reads.
pub const VERSION: u32 = 3;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
