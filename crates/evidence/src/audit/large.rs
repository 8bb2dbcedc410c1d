//! How a finding is recorded when hashing its whole file or output would cost more than the reader's run.

use super::{Keep, Spec};

/// Content of more bytes than this is large.
const LARGE_BYTES: u64 = 4 << 20;

/// A large file's `edits_sha256` covers this many bytes on each side of an edit, and at the file's end.
pub const EDIT_MARGIN: u64 = 4096;

impl Spec {
    /// Whether a row leaves out the hash of a damaged file or a wrong output of this length.
    ///
    /// Files that are stored whole are hashed too, and only its hash shows that an output is the older one.
    pub fn skips_hash_of(&self, bytes: u64) -> bool {
        bytes > LARGE_BYTES && self.keep == Keep::Findings && !self.has_older
    }
}
