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

pub(crate) struct Content {
    pub extent: Extent,
    /// Where it starts in `extent`, which ends where it does.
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

    /// For content that is read only once.
    pub fn stream(folder: &Folder, name: &str) -> Result<Self> {
        let path = folder.path().join(name);
        let extent = Extent::of(folder.file(name)?).at(&path)?;
        Ok(Self { extent, start: 0, memory: None, path, hash_states: Mutex::default() })
    }

    pub fn of(extent: Extent, path: PathBuf) -> Result<Self> {
        let memory =
            (extent.len <= MOST_IN_MEMORY).then(|| extent.read(0, extent.len)).transpose().at(&path)?;
        Ok(Self { extent, start: 0, memory: memory.map(Arc::new), path, hash_states: Mutex::default() })
    }

    /// One file of a folder's content.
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
        let stride = (self.len() / MOST_HASH_STATES).next_multiple_of(64).max(512);
        let strides = (most.min(self.len()) / stride) as usize;
        let mut states = self.hash_states.lock().unwrap_or_else(PoisonError::into_inner);
        if states.is_empty() {
            states.push(Context::new(&SHA256));
        }
        for done in states.len() - 1..strides {
            let mut state = states[done].clone();
            let start = done as u64 * stride;
            self.chunks(start..start + stride)
                .try_for_each(|chunk| chunk.map(|chunk| state.update(&chunk)))?;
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

    pub fn take(&mut self, mut bytes: &[u8]) -> Result {
        if self.rest.is_empty() {
            let theirs = self.with.read(self.at, bytes.len() as u64)?;
            let blocks = bytes.chunks_exact(64).zip(theirs.chunks_exact(64));
            let mut equal = 64 * blocks.take_while(|(ours, theirs)| ours == theirs).count();
            equal += bytes[equal..]
                .iter()
                .zip(&theirs[equal..])
                .take_while(|(ours, theirs)| ours == theirs)
                .count();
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

impl Write for Comparison<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.take(bytes).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
