//! What a caller asks a format for.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use super::Settings;
use super::stream::{Stream, write_exactly};

/// One file to write.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The exact size in bytes.
    pub size: u64,
    /// Decides the content: the same request gives the same bytes.
    pub seed: u64,
    /// One line for the file to show. It is left out where it does not fit, so it never changes
    /// which sizes can be reached; [`Plan::label_embedded`](super::Plan::label_embedded) tells.
    pub label: Option<String>,
    /// Values from [`Format::set`](super::Format::set). The rest take their defaults.
    pub settings: Settings,
    /// An archive's members, in place of the ones that its settings would make. The archive then
    /// has its natural size at the start of [`Format::sizes`](super::Format::sizes).
    pub members: Vec<Member>,
}

/// A file inside an archive.
#[derive(Clone)]
pub struct Member {
    pub(super) name: String,
    pub(super) size: u64,
    stream: Arc<Stream>,
}

impl Member {
    /// A member whose `stream` writes exactly `size` bytes. It runs while planning only if it is to be
    /// compressed, and may run twice in one write, since a zip states a member's checksum before its bytes.
    pub fn new(
        name: impl Into<String>,
        size: u64,
        stream: impl Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), size, stream: Arc::new(stream) }
    }

    pub(super) fn renamed(&self, name: String) -> Self {
        Self { name, ..self.clone() }
    }

    pub(super) fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        write_exactly(self.size, &*self.stream, out)
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({} bytes)", self.name, self.size)
    }
}
