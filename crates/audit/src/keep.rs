//! Stores what the plan says to keep of a case: its damaged file and its streams.

use std::io;

use scathe_engine::Result;
use scathe_evidence::audit::{Case, Keep, Observation, Outcome, Run, kept_name};
use scathe_evidence::{Blob, Captured, Extent, Journal};

use crate::control::Calibration;
use crate::frozen::Audit;
use crate::observe::Observed;
use crate::runner::Ran;
use crate::runners::Runners;
use crate::verdict;

/// A row that waits for its turn in the journal.
pub struct Row {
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

impl Runners<'_> {
    /// Whether the plan stores the streams of a row with this outcome.
    pub fn keeps(&self, outcome: Outcome) -> bool {
        self.audit.spec.keep == Keep::All || self.audit.spec.fail_on.contains(&outcome)
    }

    /// Keeps what the plan says to keep of a case. `earlier` is its row under the other guard, if that ran.
    pub fn keep(
        &self,
        calibration: &Calibration,
        case: &Case,
        observed: Observed,
        earlier: Option<&Row>,
    ) -> Result<Row> {
        let Observed { mut row, reader, decoder } = observed;
        let Audit { folder, spec, .. } = self.audit;
        if !self.keeps(row.outcome) && !verdict::is_finding(spec, &row) {
            return Ok(Row { observation: row, reader: Blobs::default(), decoder: Blobs::default() });
        }

        // From the plan, since the reader may have changed its copy.
        let base = self.audit.files.base(case)?;
        let damaged = self.audit.files.view(case, &base)?;
        let measure = |out: &mut dyn io::Write| {
            let mut hashing = scathe_evidence::Hashing::new(out);
            damaged.write_to(&mut hashing).map(|()| hashing.finish().0.sha256)
        };
        let name = kept_name(&case.id, "damaged");
        let sha256 = match (spec.keep, row.sha256.or(earlier.and_then(|row| row.observation.sha256))) {
            (Keep::All, Some(sha256)) if earlier.is_some() => sha256,
            (Keep::All, Some(sha256)) => {
                folder.write(&name, |file| damaged.write_to(file)).map(|()| sha256)?
            }
            (Keep::All, None) => folder.write(&name, |file| measure(file))?,
            (Keep::Findings, Some(sha256)) => sha256,
            (Keep::Findings, None) => self.reader.in_scratch(measure(&mut io::sink()))?,
        };
        row.sha256.get_or_insert(sha256);

        let keep = |prefix, ran: Option<Ran>, stored: &mut Option<Run>| {
            let Some(mut ran) = ran else { return Result::Ok(Blobs::default()) };
            self.reader.in_scratch(ran.hash())?;
            let name = |stream| kept_name(&case.id, &format!("{prefix}{stream}"));
            let baseline = Some(&calibration.baseline.content);
            let output = self.keep_stream(&name("output"), &ran.answer.output, &ran.run.output, baseline)?;
            let stderr = self.keep_stream(&name("stderr"), &ran.answer.stderr, &ran.run.stderr, None)?;
            *stored = Some(ran.run);
            Ok(Blobs { output, stderr })
        };
        let reader = keep("", reader, &mut row.reader)?;
        let decoder = keep("decoder-", decoder, &mut row.decoder)?;
        Ok(Row { observation: row, reader, decoder })
    }

    /// Under `keep: all` a stream becomes the file `name`, and otherwise a blob that is packed against `base`.
    fn keep_stream(
        &self,
        name: &str,
        content: &Extent,
        captured: &Captured,
        base: Option<&Extent>,
    ) -> Result<Option<Blob>> {
        if self.audit.spec.keep == Keep::All {
            self.audit.folder.write(name, |file| content.copy_range(0..content.len, file))?;
            return Ok(None);
        }
        let Some(sha256) = captured.sha256.filter(|_| content.len > 0) else { return Ok(None) };
        self.reader.in_scratch(Blob::against(content, sha256, base))
    }
}

impl Row {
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
