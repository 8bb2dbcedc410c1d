//! Remembers which cases were drawn, in a fixed amount of memory.

use scathe_evidence::Sha256;

/// A Bloom filter. A rare false "seen" only makes the planner draw again.
pub struct Seen(Vec<u64>);

impl Seen {
    pub fn for_cases(cases: u64) -> Self {
        Self(vec![0; (cases * 4).clamp(1 << 10, 2 << 20) as usize])
    }

    /// Remembers a key, and says whether it is new.
    pub fn insert(&mut self, key: &str) -> bool {
        let Sha256(digest) = Sha256::of(key.as_bytes());
        let mut new = false;
        for &part in &digest.as_chunks::<4>().0[..4] {
            let bit = u32::from_le_bytes(part) as usize % (self.0.len() * 64);
            new |= self.0[bit / 64] & 1 << (bit % 64) == 0;
            self.0[bit / 64] |= 1 << (bit % 64);
        }
        new
    }
}
