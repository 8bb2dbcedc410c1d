//! Checks what a row says about outputs against those that were stored, and against the baseline.

use std::collections::HashMap;

use scathe_evidence::audit::{Difference, Keep, Observation, kept_name};
use scathe_evidence::{Captured, Fingerprint, Hex, Pack, Shard};

use super::case::presence;
use super::classify::Oracle;
use super::content::{Comparison, Content, finished};
use super::plan::Frozen;
use crate::mismatch::{Result, shown};

/// An output of up to this length fits in the pack's 4 MiB, whatever it holds.
const ALWAYS_PACKED: u64 = 4_000_000;
const MOST_REMEMBERED: usize = 4096;

/// A stream as it was stored.
#[derive(Clone)]
struct Stored {
    print: Fingerprint,
    difference: Option<Difference>,
}

/// One thread's access to stored outputs.
pub(super) struct Outputs<'a> {
    frozen: &'a Frozen<'a>,
    nothing: Fingerprint,
    pack: Option<(Shard, Pack)>,
    /// Many rows share a blob. The key is its offset in the open pack, and whether it is an output.
    remembered: HashMap<(u64, bool), Stored>,
}

impl<'a> Outputs<'a> {
    pub fn new(frozen: &'a Frozen) -> Self {
        Self { frozen, nothing: Fingerprint::of(&[]), pack: None, remembered: HashMap::new() }
    }

    /// Returns how many stored streams it checked. `kept` says that the plan keeps this row's streams.
    pub fn check(&mut self, oracle: &Oracle, shard: Shard, row: &Observation, kept: bool) -> Result<u64> {
        let succeeded = row.reader.as_ref().is_some_and(|reader| oracle.succeeded(reader));
        let compared =
            row.decoder.as_ref().or(row.reader.as_ref()).map(|run| &run.output).filter(|_| succeeded);
        ensure!(
            compared.is_none_or(|output| output.sha256.is_some()),
            "the hash of the compared output is missing"
        );
        let differing = compared.filter(|output| !oracle.is_baseline(output));
        let recorded = row.difference.is_some();
        let verb = if differing.is_some() { "does" } else { "does not" };
        ensure!(
            recorded == differing.is_some(),
            "a difference is {}, and the compared output {verb} differ",
            presence(recorded)
        );

        let mut count = 0;
        for (run, names) in
            [(&row.reader, ["output", "stderr"]), (&row.decoder, ["decoder-output", "decoder-stderr"])]
        {
            let Some(run) = run else { continue };
            for (captured, name, is_output) in [(&run.output, names[0], true), (&run.stderr, names[1], false)]
            {
                self.check_claim(captured, name, kept)?;
                let packed = captured.blob.map(|offset| self.unpack(shard, offset, is_output)).transpose()?;
                let file = (self.frozen.spec.keep == Keep::All).then(|| self.read(&kept_name(&row.id, name)));
                for Stored { print, difference } in packed.into_iter().chain(file.transpose()?) {
                    let Fingerprint { bytes, sha256 } = print;
                    let matches = captured.bytes == bytes && captured.sha256 == Some(sha256);
                    ensure!(
                        matches,
                        "the stored {name} has {bytes} bytes and the hash {sha256}, and the row says {}",
                        shown(captured)
                    );
                    if compared.is_some_and(|output| std::ptr::eq(output, captured)) {
                        let recorded = &row.difference;
                        ensure!(
                            *recorded == difference,
                            "its difference is {}, and the stored {name} gives {}",
                            shown(recorded),
                            shown(&difference)
                        );
                    }
                    count += 1;
                }
            }
        }
        differing
            .zip(row.difference.as_ref())
            .map_or(Ok(()), |(output, difference)| self.check_possible(output, difference))?;
        Ok(count)
    }

    /// What can be said of a stream without its content.
    fn check_claim(&self, captured: &Captured, name: &str, kept: bool) -> Result {
        ensure!(captured.sha256.is_some() || !kept, "the hash of its {name} is missing");
        for known in [self.nothing, self.frozen.baseline_print] {
            let consistent = captured.sha256 != Some(known.sha256) || captured.bytes == known.bytes;
            ensure!(
                consistent,
                "its {name} has {} bytes, and the hash of {} bytes",
                captured.bytes,
                known.bytes
            );
        }
        let consistent = captured.bytes > 0 || captured.sha256.is_none_or(|hash| hash == self.nothing.sha256);
        ensure!(consistent, "its {name} is empty, and has the hash of something else");
        let due =
            kept && self.frozen.spec.keep == Keep::Findings && (1..=ALWAYS_PACKED).contains(&captured.bytes);
        ensure!(captured.blob.is_some() || !due, "it is a finding, and its {name} was not stored");
        Ok(())
    }

    /// What can be said of a difference from the baseline alone, for an output that may not be stored.
    fn check_possible(&self, output: &Captured, difference: &Difference) -> Result {
        let Difference { at, got } = difference;
        let baseline = &self.frozen.baseline;
        let possible = *at <= output.bytes.min(baseline.len())
            && got.0.len() as u64 == (output.bytes - at).min(Difference::EXCERPT)
            && got.0.first() != baseline.read(*at, 1)?.first();
        ensure!(possible, "its difference {} fits neither the output nor the baseline", shown(difference));
        Ok(())
    }

    fn unpack(&mut self, shard: Shard, offset: u64, is_output: bool) -> Result<Stored> {
        let pack = match &mut self.pack {
            Some((open, pack)) if *open == shard => pack,
            other => {
                self.remembered.clear();
                &other.insert((shard, Pack::open(self.frozen.folder, shard)?)).1
            }
        };
        if let Some(stored) = self.remembered.get(&(offset, is_output)) {
            return Ok(stored.clone());
        }
        let mut comparison = comparison(self.frozen);
        let base = &self.frozen.baseline.extent;
        let print = pack.copy_to(offset, is_output.then_some(base), &mut comparison)?;
        if self.remembered.len() == MOST_REMEMBERED {
            self.remembered.clear();
        }
        Ok(self.remembered.entry((offset, is_output)).or_insert(Stored::new(print, comparison)).clone())
    }

    fn read(&self, name: &str) -> Result<Stored> {
        let file = Content::stream(self.frozen.folder, name)?;
        let mut comparison = comparison(self.frozen);
        for chunk in file.chunks(0..file.len()) {
            comparison.take(&chunk?)?;
            if comparison.rest.len() as u64 == Difference::EXCERPT {
                break;
            }
        }
        let (mut state, hashed) = self.frozen.baseline.hashed_prefix(comparison.at)?;
        file.chunks(hashed..file.len()).try_for_each(|chunk| chunk.map(|chunk| state.update(&chunk)))?;
        Ok(Stored::new(Fingerprint { bytes: file.len(), sha256: finished(state) }, comparison))
    }
}

fn comparison<'a>(frozen: &'a Frozen) -> Comparison<'a> {
    Comparison::new(&frozen.baseline, 0, Difference::EXCERPT as usize)
}

impl Stored {
    fn new(print: Fingerprint, comparison: Comparison) -> Self {
        let differs = !comparison.is_equal();
        Self {
            print,
            difference: differs.then_some(Difference { at: comparison.at, got: Hex(comparison.rest) }),
        }
    }
}
