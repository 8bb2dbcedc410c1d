//! Appends blobs to a pack, each distinct one once.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::digest::Sha256;
use crate::pack::{Blob, Header, MAGIC};

/// Past this many collisions a blob is stored again, which costs space and nothing else.
const PROBES: u64 = 64;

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
    Holds(u64),
    Free(u64),
    Crowded,
}

impl IndexedPack {
    /// Takes over the first `len` bytes of a pack, or starts one if that is 0.
    pub fn open(file: File, len: u64, cases: u64, folder: &Path) -> io::Result<Self> {
        file.set_len(len)?;
        file.write_all_at(MAGIC, 0)?;
        let slots = cases.clamp(64, 1 << 30) * 8;
        let table = tempfile::tempfile_in(folder)?;
        table.set_len(slots * 8)?;
        let mut pack = Self { file, len: MAGIC.len() as u64, table, slots };
        while pack.len < len {
            let header = Header::read(&pack.file, pack.len)?;
            pack.enter(&pack.find(header.sha256, |_| Ok(false))?, header.record_len())?;
        }
        Ok(pack)
    }

    /// The offset of the blob, which is appended if it is new.
    pub fn store(&mut self, blob: &Blob) -> io::Result<u64> {
        // An equal hash is not enough: content packed against the baseline cannot be read back as stderr.
        let holds_blob = |offset| {
            let header = Header::read(&self.file, offset)?;
            if (header.sha256, header.record_len()) != (blob.sha256, blob.record.len() as u64) {
                return Ok(false);
            }
            let mut record = vec![0; blob.record.len()];
            self.file.read_exact_at(&mut record, offset).map(|()| record == blob.record)
        };
        let slot = self.find(blob.sha256, holds_blob)?;
        let offset = self.len;
        if let Slot::Holds(earlier) = slot {
            return Ok(earlier);
        }
        self.file.write_all_at(&blob.record, offset)?;
        self.enter(&slot, blob.record.len() as u64)?;
        Ok(offset)
    }

    fn enter(&mut self, slot: &Slot, record_len: u64) -> io::Result<()> {
        if let Slot::Free(at) = *slot {
            self.table.write_all_at(&self.len.to_le_bytes(), at)?;
        }
        self.len += record_len;
        Ok(())
    }

    fn find(&self, sha256: Sha256, is_wanted: impl Fn(u64) -> io::Result<bool>) -> io::Result<Slot> {
        let home = sha256.0[..7].iter().fold(0, |home, &byte| home << 8 | u64::from(byte));
        for at in (home..home + PROBES).map(|slot| slot % self.slots * 8) {
            let mut entry = [0; 8];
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
