//! Content that many others begin as: the undamaged file, or the clean output.

use std::io::{self, Sink, Write};

use scathe_engine::read_if_small;
use scathe_evidence::{Extent, Fingerprint, Hashing};

const MOST_STATES: u64 = 1024;
const LEAST_STRIDE: u64 = 4096;

/// Comparing is several times faster than hashing, so only what follows a difference is hashed.
pub struct Reference {
    pub content: Extent,
    pub measured: Fingerprint,
    memory: Option<Vec<u8>>,
    stride: u64,
    /// The hash so far, at each multiple of the stride.
    states: Vec<Hashing<Sink>>,
}

impl Reference {
    pub fn measure(content: Extent) -> io::Result<Self> {
        let memory = read_if_small(&content)?;
        let stride = content.len.div_ceil(MOST_STATES).max(LEAST_STRIDE);
        let mut hashing = Hashing::new(io::sink());
        let mut states = Vec::new();
        for start in (0..=content.len).step_by(stride as usize) {
            states.push(hashing.clone());
            let end = content.len.min(start + stride);
            match &memory {
                Some(bytes) => hashing.write_all(&bytes[start as usize..end as usize])?,
                None => content.copy_range(start..end, &mut hashing)?,
            }
        }
        Ok(Self { content, measured: hashing.finish().0, memory, stride, states })
    }

    pub fn first_difference(&self, other: &Extent) -> io::Result<Option<u64>> {
        match &self.memory {
            Some(bytes) => other.first_difference_from(bytes),
            None => other.first_difference(&self.content),
        }
    }

    /// Where `other` first differs, and its fingerprint.
    pub fn compare(&self, other: &Extent) -> io::Result<(Option<u64>, Fingerprint)> {
        let Some(at) = self.first_difference(other)? else { return Ok((None, self.measured)) };
        let mut hashing = self.states[(at / self.stride) as usize].clone();
        other.copy_range(at - at % self.stride..other.len, &mut hashing)?;
        Ok((Some(at), hashing.finish().0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn extent(bytes: &[u8]) -> Extent {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        Extent::of(file).unwrap()
    }

    #[test]
    fn a_fingerprint_is_the_same_wherever_the_difference_lies() {
        for len in [0, 1, 4095, 4096, 8192, 9000, 80_000, 5 << 20] {
            let original: Vec<_> = (0..len).map(|at| (at % 251) as u8).collect();
            let reference = Reference::measure(extent(&original)).unwrap();
            assert_eq!(reference.compare(&extent(&original)).unwrap(), (None, Fingerprint::of(&original)));
            for at in [0, 1, 4095, 4096, 4097, 8192, 70_000, len].into_iter().filter(|&at| at <= len) {
                let inserted = [&original[..at], &[255], &original[at..]].concat();
                for other in [&inserted[..], &original[..at]].into_iter().filter(|other| *other != original) {
                    let expected = (Some(at as u64), Fingerprint::of(other));
                    assert_eq!(reference.compare(&extent(other)).unwrap(), expected, "{len} {at}");
                }
            }
        }
    }
}
