//! blobs.pack: each distinct output once, as its difference from the clean output.
//!
//! A silent error often changes one byte of a huge output. Stored whole, a few hundred would fill a disk.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use crate::digest::{Fingerprint, Hashing, Sha256};
use crate::error::{At, EvidenceError, Result};
use crate::extent::Extent;
use crate::folder::Folder;
use crate::shard::Shard;

pub(crate) const MAGIC: &[u8] = b"scathe-blobs 1\n";
/// The content's SHA-256, then the lengths of the recipe as stored and as decompressed, in four bytes each.
const HEADER: usize = 40;
/// An output that differs from the clean one in more than this is recorded by length and hash only.
const MOST_NEW_BYTES: usize = 4 << 20;
const BLOCK: usize = 4096;
const CHUNK: u64 = 16 * BLOCK as u64;
const LITERAL: u8 = 0;
const COPY: u8 = 1;

thread_local! {
    // Setting up a context costs more than compressing a small output.
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// Content that is ready to be appended to a pack.
#[derive(Debug)]
pub struct Blob {
    pub(crate) sha256: Sha256,
    pub(crate) record: Vec<u8>,
}

impl Blob {
    /// Packs a buffer. None if it is over 4 MiB.
    pub fn of(bytes: &[u8]) -> io::Result<Option<Self>> {
        let mut recipe = Recipe::default();
        recipe.literal(bytes);
        recipe.finish(Some(Sha256::of(bytes)))
    }

    /// Packs content whose hash is known, as its difference from `base`. None if that is over 4 MiB.
    pub fn against(content: &Extent, sha256: Sha256, base: Option<&Extent>) -> io::Result<Option<Self>> {
        Self::after(0, content, Some(sha256), base)
    }

    /// Like [`Self::against`], for content whose first `equal` bytes are known to be those of the base.
    /// If its hash is not known, the blob goes by the hash of its recipe.
    pub fn after(
        equal: u64,
        content: &Extent,
        sha256: Option<Sha256>,
        base: Option<&Extent>,
    ) -> io::Result<Option<Self>> {
        let mut recipe = Recipe::default();
        // The common start and end are copied, even if the part between them has another length.
        let mut start = 0;
        let mut suffix = 0;
        if let Some(base) = base {
            start = content.next_difference(base, equal)?.unwrap_or(content.len);
            suffix = content.common_suffix(base, content.len.min(base.len) - start)?;
        }
        recipe.copy(0..start);

        let end = content.len - suffix;
        for chunk in (start..end).step_by(CHUNK as usize) {
            let ours = content.read(chunk, CHUNK.min(end - chunk))?;
            let theirs = base.map(|base| base.read(chunk, CHUNK)).transpose()?.unwrap_or_default();
            for (at, block) in (0..).step_by(BLOCK).zip(ours.chunks(BLOCK)) {
                if theirs.get(at..at + block.len()) == Some(block) {
                    recipe.copy(chunk + at as u64..chunk + (at + block.len()) as u64);
                } else if recipe.bytes.len() > MOST_NEW_BYTES {
                    return Ok(None);
                } else {
                    recipe.literal(block);
                }
            }
        }

        if let Some(base) = base {
            recipe.copy(base.len - suffix..base.len);
        }
        recipe.finish(sha256)
    }

    /// Returns how many bytes it holds in memory.
    pub fn weight(&self) -> usize {
        self.record.len()
    }
}

/// Instructions that rebuild content: a tag and a length, then the bytes or an offset in the base.
#[derive(Default)]
struct Recipe {
    bytes: Vec<u8>,
    /// The range of the base that is being copied. It is held back, so that neighbours become one instruction.
    copying: Range<u64>,
}

impl Recipe {
    fn literal(&mut self, bytes: &[u8]) {
        self.end_copy();
        self.instruction(LITERAL, bytes.len() as u64, bytes);
    }

    fn copy(&mut self, range: Range<u64>) {
        if self.copying.end != range.start {
            self.end_copy();
            self.copying.start = range.start;
        }
        self.copying.end = range.end;
    }

    fn end_copy(&mut self) {
        let Range { start, end } = std::mem::take(&mut self.copying);
        if start < end {
            self.instruction(COPY, end - start, &start.to_le_bytes());
        }
    }

    fn instruction(&mut self, tag: u8, len: u64, operand: &[u8]) {
        self.bytes.push(tag);
        self.bytes.extend(len.to_le_bytes());
        self.bytes.extend(operand);
    }

    fn finish(mut self, sha256: Option<Sha256>) -> io::Result<Option<Blob>> {
        self.end_copy();
        if self.bytes.len() > MOST_NEW_BYTES {
            return Ok(None);
        }
        let sha256 = sha256.unwrap_or_else(|| hash_of_recipe(&self.bytes));
        let stored = COMPRESSOR.with_borrow_mut(|compressor| {
            // A resumed run has no baseline at hand, and tells a whole blob by this checksum.
            compressor.include_checksum(true)?;
            compressor.compress(&self.bytes)
        })?;
        let lengths = [stored.len(), self.bytes.len()].map(|len| (len as u32).to_le_bytes());
        Ok(Some(Blob { sha256, record: [&sha256.0[..], lengths.as_flattened(), &stored].concat() }))
    }
}

pub(crate) struct Header {
    pub sha256: Sha256,
    /// The recipe's length as it is stored.
    stored: usize,
    /// The recipe's length once decompressed.
    recipe: usize,
}

impl Header {
    pub fn read(pack: &File, offset: u64) -> io::Result<Self> {
        let mut bytes = [0; HEADER];
        pack.read_exact_at(&mut bytes, offset)?;
        let [sha256 @ .., a, b, c, d, e, f, g, h] = bytes;
        let stored = u32::from_le_bytes([a, b, c, d]) as usize;
        let recipe = u32::from_le_bytes([e, f, g, h]) as usize;
        if recipe > MOST_NEW_BYTES || stored > 2 * MOST_NEW_BYTES {
            return Err(io::Error::other("it is oversized"));
        }
        Ok(Self { sha256: Sha256(sha256), stored, recipe })
    }

    pub fn record_len(&self) -> u64 {
        (HEADER + self.stored) as u64
    }
}

/// A stretch of a blob's content.
#[derive(Debug)]
pub enum BlobPart {
    /// These bytes.
    New(Vec<u8>),
    /// This range of what it was packed against.
    OfBase(Range<u64>),
}

/// A shard's pack, for reading.
#[derive(Debug)]
pub struct Pack {
    file: File,
    path: PathBuf,
}

impl Pack {
    /// Opens the pack of a shard.
    pub fn open(folder: &Folder, shard: Shard) -> Result<Self> {
        let name = shard.file("blobs.pack");
        let file = folder.file(&name)?;
        let path = folder.path().join(name);
        let mut start = Vec::new();
        (&file).take(32).read_to_end(&mut start).at(&path)?;
        if start.starts_with(MAGIC) {
            return Ok(Self { file, path });
        }
        let start = String::from_utf8_lossy(&start);
        let version = start.lines().next().and_then(|line| line.strip_prefix("scathe-blobs ")?.parse().ok());
        Err(match version {
            Some(version) if version > crate::VERSION => EvidenceError::Newer { path, version },
            _ => EvidenceError::invalid(path, "is not a pack of blobs"),
        })
    }

    /// Streams the blob at `offset`, and measures it. `base` is what it was packed against.
    pub fn copy_to(&self, offset: u64, base: Option<&Extent>, out: impl Write) -> Result<Fingerprint> {
        let (sha256, parts) = self.parts(offset, base)?;
        let mut out = Hashing::new(out);
        for part in parts {
            match (part, base) {
                (BlobPart::New(bytes), _) => out.write_all(&bytes).at(&self.path)?,
                (BlobPart::OfBase(range), Some(base)) => base.copy_range(range, &mut out).at(&self.path)?,
                (BlobPart::OfBase(_), None) => {}
            }
        }
        let (fingerprint, _) = out.finish();
        if sha256.is_some_and(|sha256| sha256 != fingerprint.sha256) {
            return Err(EvidenceError::invalid(
                &self.path,
                format!("blob at {offset}: the output does not match its hash"),
            ));
        }
        Ok(fingerprint)
    }

    /// Returns the parts of the blob at `offset`, with the hash that it claims for its content, if it claims one.
    pub fn parts(&self, offset: u64, base: Option<&Extent>) -> Result<(Option<Sha256>, Vec<BlobPart>)> {
        let invalid = |why: &dyn std::fmt::Display| {
            EvidenceError::invalid(&self.path, format!("blob at {offset}: {why}"))
        };
        let (Header { sha256, .. }, recipe) =
            read_recipe(&self.file, offset).map_err(|error| invalid(&error))?;
        let mut rest = recipe.as_slice();
        let mut parts = Vec::new();
        let mut copied = 0u64;
        while let Some(&tag) = rest.split_off_first() {
            let len = number(&mut rest).ok_or_else(|| invalid(&"it is cut short"))?;
            match (tag, base) {
                (LITERAL, _) => {
                    let bytes = rest.split_off(..len as usize).ok_or_else(|| invalid(&"it is cut short"))?;
                    parts.push(BlobPart::New(bytes.into()));
                }
                (COPY, Some(base)) => {
                    // The prefix, the blocks and the suffix never take more than twice the base.
                    copied = copied.saturating_add(len);
                    let fits = |from: &u64| from.saturating_add(len) <= base.len && copied / 2 <= base.len;
                    let from = number(&mut rest)
                        .filter(fits)
                        .ok_or_else(|| invalid(&"it does not fit the baseline"))?;
                    parts.push(BlobPart::OfBase(from..from + len));
                }
                _ => return Err(invalid(&"it holds an unknown instruction")),
            }
        }
        Ok(((sha256 != hash_of_recipe(&recipe)).then_some(sha256), parts))
    }

    /// Reads a blob that was packed against nothing.
    pub fn read(&self, offset: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy_to(offset, None, &mut bytes)?;
        Ok(bytes)
    }
}

/// How much of a pack is whole blobs. A crash of the machine can leave a tail of the right length unwritten.
pub(crate) fn whole_len(pack: &File) -> io::Result<u64> {
    let mut len = MAGIC.len() as u64;
    loop {
        match read_recipe(pack, len) {
            Ok((header, _)) if header.stored > 0 => len += header.record_len(),
            Err(error) if error.raw_os_error().is_some() => return Err(error),
            _ => return Ok(len),
        }
    }
}

/// The magic keeps it apart from the hash of an output that happens to be such a recipe.
fn hash_of_recipe(recipe: &[u8]) -> Sha256 {
    Sha256::of(&[MAGIC, recipe].concat())
}

fn read_recipe(pack: &File, offset: u64) -> io::Result<(Header, Vec<u8>)> {
    let header = Header::read(pack, offset)?;
    let mut stored = vec![0; header.stored];
    pack.read_exact_at(&mut stored, offset + HEADER as u64)?;
    let recipe =
        DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(&stored, header.recipe))?;
    Ok((header, recipe))
}

/// Takes a little-endian number off the front of `bytes`.
fn number(bytes: &mut &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?))
}
