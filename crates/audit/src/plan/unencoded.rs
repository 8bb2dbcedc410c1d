//! Finds the bytes of a file that stand in the reader's output as they are. No decoder guards those.

use std::io;
use std::ops::Range;

use scathe_damage::Source;
use scathe_evidence::Extent;

const WORD: usize = 8;
/// This many words in a row, each a byte after the last, are no chance. They make a run of twelve bytes.
const LEAST_WORDS: usize = 5;
/// How much of the output is remembered, and how much of a file is searched.
const MOST_OUTPUT: u64 = 32 << 20;
const MOST_SEARCHED: u64 = 256 << 20;
const MOST_RUNS: usize = 100_000;
const CHUNK: u64 = 1 << 20;

/// The words of an output, at every offset, as one bit for each hash.
pub struct OutputWords {
    bits: Vec<u64>,
    hash_bits: u32,
}

impl OutputWords {
    pub fn of(output: &Extent) -> io::Result<Self> {
        let len = output.len.min(MOST_OUTPUT);
        // The table stays mostly empty, and takes at most 32 MiB.
        let hash_bits = (len.max(1).ilog2() + 6).clamp(16, 28);
        let mut words = Self { bits: vec![0; 1 << (hash_bits - 6)], hash_bits };
        for at in (0..len).step_by(CHUNK as usize) {
            for word in output.read(at, CHUNK + WORD as u64 - 1)?.array_windows() {
                let (index, bit) = words.place(word);
                words.bits[index] |= bit;
            }
        }
        Ok(words)
    }

    /// The runs of a file that the output holds too, in order.
    pub fn runs_in(&self, file: &dyn Source) -> io::Result<Vec<Range<u64>>> {
        let mut runs: Vec<Range<u64>> = Vec::new();
        for at in (0..file.len().min(MOST_SEARCHED)).step_by(CHUNK as usize) {
            let mut bytes = vec![0; (file.len() - at).min(CHUNK + (WORD + LEAST_WORDS) as u64) as usize];
            file.read_at(at, &mut bytes)?;
            for run in self.runs_in_chunk(&bytes) {
                let run = at + run.start as u64..at + run.end as u64;
                match runs.last_mut() {
                    Some(last) if run.start <= last.end => last.end = run.end,
                    _ => runs.push(run),
                }
            }
            if runs.len() >= MOST_RUNS {
                break;
            }
        }
        Ok(runs)
    }

    fn runs_in_chunk(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let is_known = |at: usize| bytes[at..].first_chunk().is_some_and(|word| self.has(word));
        let mut runs = Vec::new();
        let mut at = 0;
        // Every run holds one of the words that are tried.
        while at + WORD <= bytes.len() {
            if is_known(at) {
                let first = (0..at).rev().take_while(|&before| is_known(before)).last().unwrap_or(at);
                at = (at..bytes.len()).take_while(|&after| is_known(after)).last().unwrap_or(at);
                if at + 1 - first >= LEAST_WORDS {
                    runs.push(first..at + WORD);
                }
            }
            at += LEAST_WORDS;
        }
        runs
    }

    /// One byte eight times over is padding, wherever it stands.
    fn has(&self, word: &[u8; WORD]) -> bool {
        let (index, bit) = self.place(word);
        self.bits[index] & bit != 0 && *word != [word[0]; WORD]
    }

    fn place(&self, word: &[u8; WORD]) -> (usize, u64) {
        let word = u64::from_le_bytes(*word);
        let hash = (word ^ word >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.hash_bits);
        ((hash / 64) as usize, 1 << (hash % 64))
    }
}
