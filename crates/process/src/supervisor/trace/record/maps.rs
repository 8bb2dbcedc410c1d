//! Records stores to shared maps, which no call shows, by comparing a file's pages before each call that is recorded.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{SeekFrom, seek};
use rustix::io::Errno;
use scathe_evidence::durability::{Flush, Node, Op};

use super::files::FileEffect;
use super::{ALONE, Effect, Recorder};
use crate::supervisor::trace::Handling;
use crate::supervisor::trace::caller::Caller;
use crate::supervisor::trace::transfer::{BLOCK, show_file};

/// Up to this many changed pages each count as a write. More are joined with their neighbours.
const MOST_APART: usize = 64;

/// A file that is, or was, mapped for writing.
pub struct MappedFile {
    file: File,
    /// The hash of each page that is not all zeros, as the record has it.
    hashes: HashMap<u64, u64>,
    /// Pages that calls have changed. Their hashes are not known, so they count as changed by a store too.
    unknown: BTreeSet<u64>,
}

/// A shared map of a file, as the kernel lists it.
struct SharedMap {
    real: PathBuf,
    inode: u64,
    /// The part of the file that lies in the memory that was asked about.
    bytes: Range<u64>,
    /// Its line in the list, unless stores to it are allowed.
    read_only: Option<Vec<u8>>,
}

impl MappedFile {
    /// Takes in a call that changed the file.
    pub fn note(&mut self, op: &Op) {
        match *op {
            Op::Write { mapped: false, offset, len, .. } | Op::Zero { offset, len, .. } => {
                self.unknown.extend(offset / BLOCK..(offset + len).div_ceil(BLOCK));
            }
            Op::Truncate { len, .. } => self.hashes.retain(|&page, _| page * BLOCK < len),
            _ => {}
        }
    }

    /// Returns the stretches that have changed since the last scan.
    fn scan(&mut self) -> io::Result<Vec<Range<u64>>> {
        let len = self.file.metadata()?.len();
        let hashes = hash_pages(&self.file, len)?;
        let mut changed = std::mem::take(&mut self.unknown);
        let known = hashes.keys().chain(self.hashes.keys());
        changed.extend(known.filter(|page| hashes.get(page) != self.hashes.get(page)));
        self.hashes = hashes;

        let pages: Vec<u64> = changed.into_iter().filter(|page| page * BLOCK < len).collect();
        let runs = pages.chunk_by(|one, next| one + 1 == *next);
        let parts = runs.flat_map(|run| run.chunks(pages.len().div_ceil(MOST_APART)));
        Ok(parts.map(|part| part[0] * BLOCK..len.min((part[0] + part.len() as u64) * BLOCK)).collect())
    }
}

impl Recorder {
    /// Begins to compare the pages of the file that a path leads to.
    pub(super) fn watch_map(&mut self, path: &Path) -> io::Result<()> {
        if let Some(known) = self.nodes.behind(path)
            && !self.mapped.contains_key(&known.node)
        {
            let file = File::open(path)?;
            let hashes = hash_pages(&file, known.found.len())?;
            self.mapped.insert(known.node, MappedFile { file, hashes, unknown: BTreeSet::new() });
        }
        Ok(())
    }

    pub(super) fn watch_maps_in(&mut self, caller: &Caller, memory: &Range<u64>) -> io::Result<()> {
        shared_maps(caller, memory)?.iter().try_for_each(|map| self.watch_map(&map.real))
    }

    /// Records the pages that have changed, in all mapped files but `skipped`.
    pub(super) fn scan_maps(&mut self, skipped: Option<Node>) {
        let mut nodes: Vec<_> = self.mapped.keys().copied().filter(|&node| Some(node) != skipped).collect();
        nodes.sort_unstable();
        for node in nodes {
            let Some(mut mapped) = self.mapped.remove(&node) else { continue };
            match self.record_stores(node, &mut mapped) {
                Ok(()) => _ = self.mapped.insert(node, mapped),
                Err(error) => {
                    self.note_unrecorded(&format!("a shared map that cannot be read ({error})"), None)
                }
            }
        }
    }

    fn record_stores(&mut self, node: Node, mapped: &mut MappedFile) -> io::Result<()> {
        let changed = mapped.scan()?;
        if changed.is_empty() {
            return Ok(());
        }
        let path = self.nodes.shown(&fs::read_link(format!("/proc/self/fd/{}", mapped.file.as_raw_fd()))?);
        changed
            .into_iter()
            .try_for_each(|bytes| self.push_stretch(&mapped.file, path.clone(), node, bytes, true))
    }

    pub(super) fn sync_map(&mut self, caller: &Caller, memory: &Range<u64>) -> io::Result<Handling> {
        self.scan_maps(None);
        let mut syncs = Vec::new();
        for SharedMap { real, inode, bytes, read_only } in shared_maps(caller, memory)? {
            let Some(node) = self.nodes.with_inode(&real, inode) else { continue };
            if let Some(line) = read_only
                && !is_of_writable_file(caller, &line)?
            {
                continue;
            }
            let path = self.nodes.shown(&real);
            if self.fails_sync(node, &path) {
                return Ok(Handling::Fail(Errno::IO));
            }
            let range = Some(bytes.start..bytes.end.next_multiple_of(BLOCK));
            syncs.push((path, Op::Sync { node, flush: Flush::Data, range }));
        }
        Ok(self.follow(caller, Effect::File(FileEffect::Sync(syncs)), ALONE))
    }
}

/// Returns the hash of each page that is not all zeros. Holes are not read, since a map may reserve gigabytes.
fn hash_pages(file: &File, len: u64) -> io::Result<HashMap<u64, u64>> {
    let mut hashes = HashMap::new();
    let mut end = 0;
    while end < len {
        let start = match seek(file, SeekFrom::Data(end)) {
            Err(Errno::NXIO) => break,
            start => start?,
        };
        end = seek(file, SeekFrom::Hole(start))?.next_multiple_of(BLOCK).min(len);
        let mut page = start / BLOCK;
        show_file(file, page * BLOCK..end, &mut |chunk| {
            for bytes in chunk.chunks(BLOCK as usize) {
                hashes.extend(hash_page(bytes).map(|hash| (page, hash)));
                page += 1;
            }
        })?;
    }
    Ok(hashes)
}

/// A last page is filled with zeros, so that it stays the same when the file grows.
fn hash_page(bytes: &[u8]) -> Option<u64> {
    let mut page = [0; BLOCK as usize];
    page[..bytes.len()].copy_from_slice(bytes);
    if page == [0; BLOCK as usize] {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    hasher.write(&page);
    Some(hasher.finish())
}

fn shared_maps(caller: &Caller, memory: &Range<u64>) -> io::Result<Vec<SharedMap>> {
    let listed = fs::read(format!("/proc/{}/maps", caller.call.thread))?;
    Ok(listed.split(|&byte| byte == b'\n').filter_map(|line| shared_map(line, memory)).collect())
}

/// Linux syncs nothing through a map of a file that was opened only to read. Such a map lacks the flag `sh`.
fn is_of_writable_file(caller: &Caller, map: &[u8]) -> io::Result<bool> {
    let listed = fs::read(format!("/proc/{}/smaps", caller.call.thread))?;
    let mut lines = listed.split(|&byte| byte == b'\n').skip_while(|line| *line != map);
    let flags = lines.find(|line| line.starts_with(b"VmFlags:")).unwrap_or_default();
    Ok(flags.split(|&byte| byte == b' ').any(|flag| flag == b"sh"))
}

/// Reads a line such as `7f00-7f10 rw-s 00001000 fe:00 1234   /path`, if it is of a shared map in `memory`.
fn shared_map(line: &[u8], memory: &Range<u64>) -> Option<SharedMap> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let mut next = || str::from_utf8(fields.next()?).ok();
    let (addresses, rights, offset, _, inode) = (next()?, next()?, next()?, next()?, next()?);
    let (start, end) = addresses.split_once('-')?;
    let [start, end, offset] = [start, end, offset].map(|number| u64::from_str_radix(number, 16).ok());
    let shared = start?.max(memory.start)..end?.min(memory.end);
    if shared.is_empty() || !rights.ends_with('s') {
        return None;
    }
    Some(SharedMap {
        real: OsStr::from_bytes(fields.next()?.trim_ascii_start()).into(),
        inode: inode.parse().ok()?,
        bytes: offset? + (shared.start - start?)..offset? + (shared.end - start?),
        read_only: (!rights.contains('w')).then(|| line.to_vec()),
    })
}
