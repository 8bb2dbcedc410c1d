//! Tells a checker from a decoder. When the clean output cannot hold the file's data and does not follow it,
//! getting it again shows only that the file was accepted, and "harmless" would be a guess.

use std::collections::HashSet;

use scathe_engine::Result;
use scathe_evidence::audit::{Control, DataProbe, Spec, input};
use scathe_evidence::{At, Extent, Fingerprint, Folder};

use crate::data::Data;
use crate::outcome::compared_succeeded;

/// Text such as Intel HEX is about three times as long as the data in it.
pub const MOST_SHRINKING: u64 = 4;
/// An output of this length is no mere verdict, however large the file.
const ALWAYS_ENOUGH: u64 = 256 << 10;
/// The hex digits of a 128-bit digest.
const DIGEST_DIGITS: usize = 32;
/// A verdict can change in one way, from "PASS" to "FAIL". What follows the data changes in more.
const LEAST_VARIANTS: usize = 2;

/// A plan with its clean output.
pub struct CleanOutput<'a> {
    pub folder: &'a Folder,
    pub spec: &'a Spec,
    pub data: Data<'a>,
    pub content: &'a Extent,
    pub measured: Fingerprint,
}

impl CleanOutput<'_> {
    /// Whether the output says nothing about the data. `noise` is the control on random bytes, with its probes.
    pub fn is_blind(&self, noise: Option<&Control>) -> Result<bool> {
        let Some(noise) = noise else { return Ok(false) };
        let compared = noise.decoder.as_ref().unwrap_or(&noise.reader);
        if compared_succeeded(compared, self.spec) && compared.output.sha256 == Some(self.measured.sha256) {
            return Ok(true);
        }
        let path = self.folder.path();
        if is_blank(self.content).at(path)? {
            return Ok(true);
        } else if !self.needs_probes()? || self.follows(&noise.probes) {
            return Ok(false);
        }
        let output = self.content.read(0, self.content.len).at(path)?;
        Ok(!self.data.is_quoted_by(&output).at(path)?)
    }

    /// Whether only probes can show that the output depends on the data.
    pub fn needs_probes(&self) -> Result<bool> {
        let has_truth = self.folder.plan().inputs.contains_key(input::TRUTH);
        if has_truth || self.spec.judging.partial_output || self.content.len >= ALWAYS_ENOUGH {
            return Ok(false);
        }
        let path = self.folder.path();
        let output = self.content.read(0, self.content.len).at(path)?;
        let may_follow = !has_digest(&output) && !output.trim_ascii().is_empty();
        Ok(may_follow && self.data.exceeds(MOST_SHRINKING * self.content.len).at(path)?)
    }

    /// Whether the probes changed the output. A refusal's counts only at the clean length, as no error message.
    fn follows(&self, probes: &[DataProbe]) -> bool {
        let runs = probes.iter().map(|probe| &probe.run).filter(|run| run.doubt.is_none());
        let telling =
            runs.filter(|run| compared_succeeded(run, self.spec) || run.output.bytes == self.measured.bytes);
        let mut variants: HashSet<_> = telling.filter_map(|run| run.output.sha256).collect();
        variants.remove(&self.measured.sha256);
        variants.len() >= LEAST_VARIANTS
    }
}

/// Whether an output holds what looks like a hash of the data.
pub fn has_digest(output: &[u8]) -> bool {
    output.split(|byte| !byte.is_ascii_hexdigit()).any(|run| run.len() >= DIGEST_DIGITS)
}

/// Whether an output is empty, or a little white space.
pub fn is_blank(output: &Extent) -> std::io::Result<bool> {
    Ok(output.len < ALWAYS_ENOUGH && output.read(0, output.len)?.trim_ascii().is_empty())
}
