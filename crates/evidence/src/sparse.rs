//! Writes a file with holes in place of its runs of zeros.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

/// File systems keep holes in blocks of this size.
const BLOCK: usize = 4096;
const ZEROS: [u8; BLOCK] = [0; BLOCK];

/// Fills an empty file from its start. The file has its full length only after [`Write::flush`].
pub struct Sparse<'a> {
    file: &'a File,
    len: u64,
    ends_in_hole: bool,
}

impl<'a> Sparse<'a> {
    /// `file` must be empty.
    pub fn new(file: &'a File) -> Self {
        Self { file, len: 0, ends_in_hole: false }
    }

    /// Whether a hole could stand for these bytes.
    pub fn is_zeros(bytes: &[u8]) -> bool {
        bytes.chunks(BLOCK).all(|block| *block == ZEROS[..block.len()])
    }
}

impl Write for Sparse<'_> {
    /// Takes the first run of blocks that are all zeros, or of which none is.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (first, rest) = bytes.split_at(bytes.len().min(BLOCK - self.len as usize % BLOCK));
        let is_hole = Self::is_zeros(first);
        let alike = rest.chunks(BLOCK).take_while(|block| Self::is_zeros(block) == is_hole);
        let run = first.len() + alike.map(<[u8]>::len).sum::<usize>();
        if !is_hole {
            self.file.write_all_at(&bytes[..run], self.len)?;
        }
        self.len += run as u64;
        self.ends_in_hole = is_hole;
        Ok(run)
    }

    fn flush(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.ends_in_hole) {
            self.file.set_len(self.len)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn zeros_take_no_room_and_read_back() {
        let content = [&b"start"[..], &[0; 3 << 20], b"middle", &[0; 1 << 20]].concat();
        let mut file = tempfile::tempfile().unwrap();
        let mut sparse = Sparse::new(&file);
        content.chunks(100_001).for_each(|chunk| sparse.write_all(chunk).unwrap());
        sparse.flush().unwrap();

        let mut read = Vec::new();
        file.read_to_end(&mut read).unwrap();
        assert!(read == content);
        assert!(file.metadata().unwrap().blocks() < 100);
    }
}
