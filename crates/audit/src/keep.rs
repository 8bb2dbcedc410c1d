//! Stores what the plan says to keep of a case: its damaged file and its streams.

use std::io;

use scathe_damage::{Edited, Source, copy_range};
use scathe_engine::Result;
use scathe_evidence::audit::{Case, EDIT_MARGIN, Keep, Observation, Run, kept_name};
use scathe_evidence::{Blob, Captured, Extent, Hashing, Journal, Sha256};

use crate::frozen::Audit;
use crate::lineup::Lineup;
use crate::observe::{Observed, Observer};
use crate::runner::Ran;
use crate::verdict;

/// A row that waits for its turn in the journal.
pub struct KeptRow {
    pub observation: Observation,
    reader: Blobs,
    decoder: Blobs,
}

/// What is kept of one run's streams.
#[derive(Default)]
struct Blobs {
    output: Option<Blob>,
    stderr: Option<Blob>,
}

/// Keeps what the plan says to keep of a case. `earlier` is its row under the other guard, if that ran.
pub fn keep(
    observer: &Observer,
    case: &Case,
    observed: Observed,
    earlier: Option<&KeptRow>,
) -> Result<KeptRow> {
    let audit = observer.lineup.audit;
    let Observed { row, reader, decoder } = observed;
    let mut kept = KeptRow { observation: row, reader: Blobs::default(), decoder: Blobs::default() };
    let row = &mut kept.observation;
    if !audit.keeps(row.outcome) && !verdict::is_finding(&audit.spec, row) {
        return Ok(kept);
    }

    if row.sha256.is_none() && audit.spec.skips_hash_of(row.bytes) {
        let base = audit.files.base(case)?;
        let hashed = hash_edits(case, &audit.files.view(case, &base)?);
        row.edits_sha256 = Some(observer.lineup.reader.in_scratch(hashed)?);
    } else {
        row.sha256 = Some(keep_damaged(observer, case, row.sha256, earlier)?);
    }
    // The comparison has already read the output up to its first difference.
    let equal = row.difference.as_ref().map_or(0, |difference| difference.at);
    if let Some(mut ran) = reader {
        kept.reader = keep_streams(observer, case, "", &mut ran, if decoder.is_some() { 0 } else { equal })?;
        row.reader = Some(ran.run);
    }
    if let Some(mut ran) = decoder {
        kept.decoder = keep_streams(observer, case, "decoder-", &mut ran, equal)?;
        row.decoder = Some(ran.run);
    }
    Ok(kept)
}

/// Returns the hash of the damaged file, which the guard may have `measured`. Under `keep: all`, stores the file once.
fn keep_damaged(
    observer: &Observer,
    case: &Case,
    measured: Option<Sha256>,
    earlier: Option<&KeptRow>,
) -> Result<Sha256> {
    let Audit { folder, spec, files, .. } = observer.lineup.audit;
    // From the plan, since the reader may have changed its copy.
    let base = files.base(case)?;
    let damaged = files.view(case, &base)?;
    let name = kept_name(&case.id, "damaged");
    Ok(match (spec.keep, measured.or(earlier.and_then(|row| row.observation.sha256))) {
        (Keep::All, Some(sha256)) if earlier.is_some() => sha256,
        (Keep::All, Some(sha256)) => {
            folder.write(&name, |file| damaged.write_to(file))?;
            sha256
        }
        (Keep::All, None) => folder.write(&name, |file| write_and_hash(&damaged, file))?,
        (Keep::Findings, Some(sha256)) => sha256,
        (Keep::Findings, None) => {
            observer.lineup.reader.in_scratch(write_and_hash(&damaged, &mut io::sink()))?
        }
    })
}

/// Returns a row's `edits_sha256`.
pub fn hash_edits(case: &Case, damaged: &Edited) -> io::Result<Sha256> {
    let len = damaged.len();
    let mut hashing = Hashing::new(io::sink());
    for edit in case.edits() {
        let start = edit.offset.saturating_sub(EDIT_MARGIN).min(len);
        let end = edit.offset.saturating_add(edit.inserted_len()).saturating_add(EDIT_MARGIN).min(len);
        copy_range(damaged, start..end, &mut hashing)?;
    }
    copy_range(damaged, len.saturating_sub(EDIT_MARGIN)..len, &mut hashing)?;
    Ok(hashing.finish().0.sha256)
}

fn write_and_hash(damaged: &Edited, out: &mut dyn io::Write) -> io::Result<Sha256> {
    let mut hashing = Hashing::new(out);
    damaged.write_to(&mut hashing)?;
    Ok(hashing.finish().0.sha256)
}

/// Under `keep: all` a run's streams become files. Otherwise they become blobs for the journal's pack.
/// The output's first `equal` bytes are known to be those of the baseline.
fn keep_streams(observer: &Observer, case: &Case, prefix: &str, ran: &mut Ran, equal: u64) -> Result<Blobs> {
    let Lineup { audit, reader, .. } = &observer.lineup;
    if audit.spec.skips_hash_of(ran.answer.output.len) {
        ran.run.stderr.sha256 = Some(reader.in_scratch(ran.answer.stderr.fingerprint())?.sha256);
    } else {
        reader.in_scratch(ran.hash())?;
    }
    let Ran { run, answer, .. } = ran;
    if audit.spec.keep == Keep::All {
        for (stream, content) in [("output", &answer.output), ("stderr", &answer.stderr)] {
            let name = kept_name(&case.id, &format!("{prefix}{stream}"));
            audit.folder.write(&name, |file| content.copy_range(0..content.len, file))?;
        }
        return Ok(Blobs::default());
    }
    let baseline = &observer.calibration.baseline.content;
    Ok(Blobs {
        output: reader.in_scratch(pack(&answer.output, &run.output, Some(baseline), equal))?,
        stderr: reader.in_scratch(pack(&answer.stderr, &run.stderr, None, 0))?,
    })
}

/// Packs a stream as its difference from `base`. An empty stream needs no blob.
fn pack(
    content: &Extent,
    captured: &Captured,
    base: Option<&Extent>,
    equal: u64,
) -> io::Result<Option<Blob>> {
    if content.len == 0 { Ok(None) } else { Blob::after(equal, content, captured.sha256, base) }
}

impl KeptRow {
    pub fn weight(&self) -> usize {
        self.reader.weight() + self.decoder.weight()
    }

    /// Stores the blobs, and points the row at them.
    pub fn store(mut self, journal: &mut Journal) -> Result<Observation> {
        self.reader.store(self.observation.reader.as_mut(), journal)?;
        self.decoder.store(self.observation.decoder.as_mut(), journal)?;
        Ok(self.observation)
    }
}

impl Blobs {
    fn weight(&self) -> usize {
        self.output.iter().chain(&self.stderr).map(Blob::weight).sum()
    }

    fn store(self, run: Option<&mut Run>, journal: &mut Journal) -> Result<()> {
        let Some(run) = run else { return Ok(()) };
        run.output.blob = self.output.map(|blob| journal.store(&blob)).transpose()?;
        run.stderr.blob = self.stderr.map(|blob| journal.store(&blob)).transpose()?;
        Ok(())
    }
}
