//! Appends blobs to a pack, each distinct one once.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::digest::Sha256;
use crate::pack::{Blob, Header, MAGIC};

/// Past this many collisions a blob is stored again, which costs space and nothing else.
const PROBES: u64 = 64;
/// A case has up to four streams, so this keeps the table at most half full.
const SLOTS_A_CASE: u64 = 8;
/// A slot is an offset in the pack. No blob lies at 0, so that marks a free slot.
const SLOT_BYTES: u64 = 8;

/// A pack with a hash table of its offsets. The table is a sparse temporary file, so that memory does not
/// grow with the number of findings.
#[derive(Debug)]
pub(crate) struct IndexedPack {
    pub file: File,
    pub len: u64,
    table: File,
    slots: u64,
}

enum Slot {
    /// The blob is in the pack, at this offset.
    Holds(u64),
    /// The blob is new, and the table has room for it at this offset.
    Free(u64),
    /// The blob was not found, and the table has no room for it.
    Crowded,
}

impl IndexedPack {
    /// Takes over the first `len` bytes of a pack, or starts one if that is 0.
    pub fn open(file: File, len: u64, cases: u64, folder: &Path) -> io::Result<Self> {
        file.set_len(len)?;
        file.write_all_at(MAGIC, 0)?;
        let slots = cases.clamp(64, 1 << 30) * SLOTS_A_CASE;
        let table = tempfile::tempfile_in(folder)?;
        table.set_len(slots * SLOT_BYTES)?;
        let mut pack = Self { file, len: MAGIC.len() as u64, table, slots };
        while pack.len < len {
            let header = Header::read(&pack.file, pack.len)?;
            pack.enter(&pack.find(header.sha256, |_| Ok(false))?, header.record_len())?;
        }
        Ok(pack)
    }

    /// The offset of the blob, which is appended if it is new.
    pub fn store(&mut self, blob: &Blob) -> io::Result<u64> {
        let slot = self.find(blob.sha256, |offset| self.holds_at(offset, blob))?;
        let offset = self.len;
        if let Slot::Holds(earlier) = slot {
            return Ok(earlier);
        }
        self.file.write_all_at(&blob.record, offset)?;
        self.enter(&slot, blob.record.len() as u64)?;
        Ok(offset)
    }

    /// An equal hash is not enough: content packed against the baseline cannot be read back as stderr.
    fn holds_at(&self, offset: u64, blob: &Blob) -> io::Result<bool> {
        let header = Header::read(&self.file, offset)?;
        if header.sha256 != blob.sha256 || header.record_len() != blob.record.len() as u64 {
            return Ok(false);
        }
        let mut record = vec![0; blob.record.len()];
        self.file.read_exact_at(&mut record, offset)?;
        Ok(record == blob.record)
    }

    /// Enters the record that begins at `self.len` in the table, and moves past it.
    fn enter(&mut self, slot: &Slot, record_len: u64) -> io::Result<()> {
        if let Slot::Free(at) = *slot {
            self.table.write_all_at(&self.len.to_le_bytes(), at)?;
        }
        self.len += record_len;
        Ok(())
    }

    fn find(&self, sha256: Sha256, is_wanted: impl Fn(u64) -> io::Result<bool>) -> io::Result<Slot> {
        // Seven bytes of the hash, so that adding to them cannot overflow.
        let home = sha256.0[..7].iter().fold(0, |home, &byte| home << 8 | u64::from(byte));
        for at in (home..home + PROBES).map(|slot| slot % self.slots * SLOT_BYTES) {
            let mut entry = [0; SLOT_BYTES as usize];
            self.table.read_exact_at(&mut entry, at)?;
            match u64::from_le_bytes(entry) {
                0 => return Ok(Slot::Free(at)),
                offset if is_wanted(offset)? => return Ok(Slot::Holds(offset)),
                _ => {}
            }
        }
        Ok(Slot::Crowded)
    }
}
