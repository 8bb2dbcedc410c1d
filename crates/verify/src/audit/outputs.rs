//! Checks what a row says about outputs against those that were stored, and against the baseline.

use std::collections::HashMap;

use scathe_evidence::audit::{Difference, Keep, Observation, kept_name};
use scathe_evidence::{Captured, Fingerprint, Hex, Pack, Sha256, Shard};

use super::classify::Oracle;
use super::content::{Comparison, Content, finished};
use super::large;
use super::plan::Frozen;
use crate::mismatch::{Result, presence, shown};

/// An output of up to this length fits in the pack's 4 MiB, whatever it holds.
const ALWAYS_PACKED: u64 = 4_000_000;
const MOST_REMEMBERED: usize = 4096;

/// A stream as it was stored.
#[derive(Clone)]
struct StoredStream {
    bytes: u64,
    /// `None` for a large output that was not hashed.
    sha256: Option<Sha256>,
    difference: Option<Difference>,
}

/// A stream as a row describes it.
struct RowStream<'a> {
    /// Its file name under `cases/`.
    name: &'static str,
    captured: &'a Captured,
    /// Whether it is an output, which is packed against the baseline, and not a stderr.
    is_output: bool,
    /// Whether it is the output that decides the outcome.
    is_compared: bool,
}

fn streams_of(row: &Observation) -> Vec<RowStream<'_>> {
    let mut streams = Vec::new();
    for (run, output, stderr, is_compared) in [
        (&row.reader, "output", "stderr", row.decoder.is_none()),
        (&row.decoder, "decoder-output", "decoder-stderr", true),
    ] {
        if let Some(run) = run {
            streams.push(RowStream { name: output, captured: &run.output, is_output: true, is_compared });
            streams.push(RowStream {
                name: stderr,
                captured: &run.stderr,
                is_output: false,
                is_compared: false,
            });
        }
    }
    streams
}

impl RowStream<'_> {
    fn check_against(&self, stored: &StoredStream) -> Result {
        let StoredStream { bytes, sha256, .. } = *stored;
        ensure!(
            self.captured.bytes == bytes && self.captured.sha256 == sha256,
            "the stored {} has {bytes} bytes and the hash {}, and the row says {}",
            self.name,
            sha256.map_or("of its recipe".into(), |sha256| sha256.to_string()),
            shown(self.captured)
        );
        Ok(())
    }
}

/// One thread's access to stored outputs.
pub(super) struct Outputs<'a> {
    frozen: &'a Frozen<'a>,
    /// The fingerprint of an empty stream.
    nothing: Fingerprint,
    /// An output that is longer need have no hash.
    most_hashed: u64,
    pack: Option<(Shard, Pack)>,
    /// Many rows share a blob. The key is its offset in the open pack, and whether it is an output.
    remembered: HashMap<(u64, bool), StoredStream>,
}

impl<'a> Outputs<'a> {
    pub fn new(frozen: &'a Frozen, most_hashed: u64) -> Self {
        Self { frozen, most_hashed, nothing: Fingerprint::of(&[]), pack: None, remembered: HashMap::new() }
    }

    /// Returns how many stored streams it checked. `kept` says that the plan keeps this row's streams.
    pub fn check(&mut self, oracle: &Oracle, shard: Shard, row: &Observation, kept: bool) -> Result<u64> {
        let succeeded = row.reader.as_ref().is_some_and(|reader| oracle.succeeded(reader));
        let compared = if succeeded { row.compared().map(|run| &run.output) } else { None };
        ensure!(
            compared.is_none_or(|output| output.sha256.is_some() || output.bytes > self.most_hashed),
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
        for stream in streams_of(row) {
            self.check_claim(stream.captured, stream.name, kept)?;
            for stored in self.stored_copies(shard, &row.id, &stream)? {
                stream.check_against(&stored)?;
                if succeeded && stream.is_compared {
                    ensure!(
                        row.difference == stored.difference,
                        "its difference is {}, and the stored {} gives {}",
                        shown(&row.difference),
                        stream.name,
                        shown(&stored.difference)
                    );
                }
                count += 1;
            }
        }

        if let (Some(output), Some(difference)) = (differing, &row.difference) {
            self.check_possible(output, difference)?;
        }
        Ok(count)
    }

    /// Measures the stream's blob in the pack and its file under `cases/`, as far as the evidence has them.
    fn stored_copies(&mut self, shard: Shard, id: &str, stream: &RowStream) -> Result<Vec<StoredStream>> {
        let mut copies = Vec::new();
        if let Some(offset) = stream.captured.blob {
            copies.push(self.unpack(shard, offset, stream.is_output)?);
        }
        if self.frozen.spec.keep == Keep::All {
            copies.push(self.read(&kept_name(id, stream.name))?);
        }
        Ok(copies)
    }

    /// Checks what a row says of a stream, as far as that needs no look at the content.
    fn check_claim(&self, captured: &Captured, name: &str, kept: bool) -> Result {
        let is_due = kept && captured.bytes <= self.most_hashed;
        ensure!(captured.sha256.is_some() || !is_due, "the hash of its {name} is missing");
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

    /// Checks a difference against the baseline alone, since the output may not be stored.
    fn check_possible(&self, output: &Captured, difference: &Difference) -> Result {
        let Difference { at, got } = difference;
        let baseline = &self.frozen.baseline;
        let possible = *at <= output.bytes.min(baseline.len())
            && got.0.len() as u64 == (output.bytes - at).min(Difference::EXCERPT)
            && got.0.first() != baseline.read(*at, 1)?.first();
        ensure!(possible, "its difference {} fits neither the output nor the baseline", shown(difference));
        Ok(())
    }

    fn unpack(&mut self, shard: Shard, offset: u64, is_output: bool) -> Result<StoredStream> {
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
        let base = is_output.then_some(&self.frozen.baseline.extent);
        let stored = if let (None, parts) = pack.parts(offset, base)? {
            let (bytes, difference) = large::measure(&self.frozen.baseline, &parts)?;
            StoredStream { bytes, sha256: None, difference }
        } else {
            let mut comparison = comparison(self.frozen);
            StoredStream::new(pack.copy_to(offset, base, &mut comparison)?, comparison)
        };
        if self.remembered.len() == MOST_REMEMBERED {
            self.remembered.clear();
        }
        Ok(self.remembered.entry((offset, is_output)).or_insert(stored).clone())
    }

    fn read(&self, name: &str) -> Result<StoredStream> {
        let file = Content::stream(self.frozen.folder, name)?;
        let mut comparison = comparison(self.frozen);
        for chunk in file.chunks(0..file.len()) {
            comparison.take(&chunk?)?;
            if comparison.rest.len() as u64 == Difference::EXCERPT {
                break;
            }
        }

        // Up to the difference the file is the baseline, whose hash is known.
        let (mut state, hashed) = self.frozen.baseline.hashed_prefix(comparison.at)?;
        for chunk in file.chunks(hashed..file.len()) {
            state.update(&chunk?);
        }
        Ok(StoredStream::new(Fingerprint { bytes: file.len(), sha256: finished(state) }, comparison))
    }
}

fn comparison<'a>(frozen: &'a Frozen) -> Comparison<'a> {
    Comparison::new(&frozen.baseline, 0, Difference::EXCERPT as usize)
}

impl StoredStream {
    fn new(print: Fingerprint, comparison: Comparison) -> Self {
        let differs = !comparison.is_equal();
        Self {
            bytes: print.bytes,
            sha256: Some(print.sha256),
            difference: differs.then_some(Difference { at: comparison.at, got: Hex(comparison.rest) }),
        }
    }
}
