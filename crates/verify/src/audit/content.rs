//! An input that is read at any offset: from memory if it is small, and otherwise from its file.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use ring::digest::{Context, SHA256};
use scathe_evidence::{At, Extent, Folder, Sha256};

use crate::mismatch::Result;

const MOST_IN_MEMORY: u64 = 8 << 20;
pub(super) const CHUNK: u64 = 64 << 10;
const MOST_HASH_STATES: u64 = 1024;
const SHA256_BLOCK: u64 = 64;
const SHORTEST_STRIDE: u64 = 512;
/// Slices compare far faster than single bytes, so a difference is first narrowed to a block of this size.
const COMPARED_AT_ONCE: usize = 64;

pub(crate) struct Content {
    pub extent: Extent,
    /// Where the content starts in `extent`. It ends where `extent` ends.
    start: u64,
    memory: Option<Arc<Vec<u8>>>,
    path: PathBuf,
    /// SHA-256 after each whole stride, as far as any case has needed it.
    hash_states: Mutex<Vec<Context>>,
}

impl Content {
    pub fn open(folder: &Folder, name: &str) -> Result<Self> {
        let Self { extent, path, .. } = Self::stream(folder, name)?;
        Self::of(extent, path)
    }

    /// Opens content that is read only once, and so is never held in memory.
    pub fn stream(folder: &Folder, name: &str) -> Result<Self> {
        let path = folder.path().join(name);
        let extent = Extent::of(folder.file(name)?).at(&path)?;
        Ok(Self { extent, start: 0, memory: None, path, hash_states: Mutex::default() })
    }

    pub fn of(extent: Extent, path: PathBuf) -> Result<Self> {
        let fits = extent.len <= MOST_IN_MEMORY;
        let memory = if fits { Some(Arc::new(extent.read(0, extent.len).at(&path)?)) } else { None };
        Ok(Self { extent, start: 0, memory, path, hash_states: Mutex::default() })
    }

    /// Returns one file of a folder's content.
    pub fn part(&self, range: Range<u64>) -> Self {
        let extent = Extent { file: self.extent.file.clone(), len: range.end };
        Self {
            extent,
            start: range.start,
            memory: self.memory.clone(),
            path: self.path.clone(),
            hash_states: Mutex::default(),
        }
    }

    pub fn len(&self) -> u64 {
        self.extent.len - self.start
    }

    /// Up to `most` bytes from `offset`.
    pub fn read(&self, offset: u64, most: u64) -> Result<Cow<'_, [u8]>> {
        let start = self.start + offset.min(self.len());
        let end = self.start + offset.saturating_add(most).min(self.len());
        Ok(match &self.memory {
            Some(bytes) => Cow::Borrowed(&bytes[start as usize..end as usize]),
            None => Cow::Owned(self.extent.read(start, end - start).at(&self.path)?),
        })
    }

    pub fn chunks(&self, range: Range<u64>) -> impl Iterator<Item = Result<Cow<'_, [u8]>>> {
        let end = range.end;
        range.step_by(CHUNK as usize).map(move |offset| self.read(offset, CHUNK.min(end - offset)))
    }

    /// SHA-256 of a prefix of at most `most` bytes, and that prefix's length. A damaged file starts as the
    /// target does, and an output as the baseline, so on average this saves half of hashing them.
    pub fn hashed_prefix(&self, most: u64) -> Result<(Context, u64)> {
        let stride = (self.len() / MOST_HASH_STATES).next_multiple_of(SHA256_BLOCK).max(SHORTEST_STRIDE);
        let strides = (most.min(self.len()) / stride) as usize;
        let mut states = self.hash_states.lock().unwrap_or_else(PoisonError::into_inner);
        if states.is_empty() {
            states.push(Context::new(&SHA256));
        }
        for done in states.len() - 1..strides {
            let mut state = states[done].clone();
            let start = done as u64 * stride;
            for chunk in self.chunks(start..start + stride) {
                state.update(&chunk?);
            }
            states.push(state);
        }
        Ok((states[strides].clone(), strides as u64 * stride))
    }
}

pub(super) fn finished(state: Context) -> Sha256 {
    let mut digest = [0; 32];
    digest.copy_from_slice(state.finish().as_ref());
    Sha256(digest)
}

/// A writer that finds where what it is given first leaves some content.
pub(super) struct Comparison<'a> {
    with: &'a Content,
    /// The offset up to which the two agree.
    pub at: u64,
    /// What was written from there on, up to `excerpt` bytes. Empty while the two agree.
    pub rest: Vec<u8>,
    excerpt: usize,
}

impl<'a> Comparison<'a> {
    pub fn new(with: &'a Content, from: u64, excerpt: usize) -> Self {
        Self { with, at: from, rest: Vec::new(), excerpt }
    }

    /// Compares the next bytes.
    pub fn take(&mut self, mut bytes: &[u8]) -> Result {
        if self.rest.is_empty() {
            let theirs = self.with.read(self.at, bytes.len() as u64)?;
            let equal = common_prefix(bytes, &theirs);
            self.at += equal as u64;
            bytes = &bytes[equal..];
        }
        self.rest.extend(bytes.iter().take(self.excerpt - self.rest.len()));
        Ok(())
    }

    /// Whether all was equal, and nothing of the content is left over.
    pub fn is_equal(&self) -> bool {
        self.rest.is_empty() && self.at == self.with.len()
    }
}

fn common_prefix(ours: &[u8], theirs: &[u8]) -> usize {
    let blocks = ours.chunks_exact(COMPARED_AT_ONCE).zip(theirs.chunks_exact(COMPARED_AT_ONCE));
    let whole = COMPARED_AT_ONCE * blocks.take_while(|(our, their)| our == their).count();
    whole + ours[whole..].iter().zip(&theirs[whole..]).take_while(|(our, their)| our == their).count()
}

impl Write for Comparison<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.take(bytes).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
