//! Runs one case, and turns what happened into rows.

use std::io;
use std::os::unix::fs::FileExt;

use scathe_damage::Source;
use scathe_evidence::v2::Doubt;
use scathe_evidence::v2::audit::{Case, Difference, Guard, Keep, Observation, Outcome, input, kept_name};
use scathe_evidence::{Blob, Extent, Hex, Journal, Note};

use super::control::{Calibration, Stations};
use super::data::Reach;
use super::outcome::{Standard, classify, succeeded};
use super::probe::Sight;
use super::reference::Reference;
use super::stage::Version;
use super::station::Seen;
use crate::error::Result;
use crate::rules::Rules;

/// A row, and the streams of its runs.
pub struct Observed {
    pub row: Observation,
    pub reader: Option<Seen>,
    pub decoder: Option<Seen>,
}

/// A row that waits for its turn, with the blobs of the reader's output and stderr, and of the decoder's.
pub struct Row {
    pub observation: Observation,
    blobs: [Option<Blob>; 4],
}

impl<'a> Stations<'a> {
    /// The streams are valid until the next case.
    pub fn observe(&mut self, calibration: &Calibration, case: &Case, guard: Guard) -> Result<Observed> {
        let audit = self.audit;
        let offset = case.offset();
        let damaged = audit.files.view(case)?;
        let version = Version::edited(&damaged);
        let bytes = damaged.len();
        let original = (guard == Guard::On).then(|| audit.original()).transpose()?;
        let (seen, sha256) = self.reader.stage(&version, |file| {
            let mut seen = vec![0; bytes.saturating_sub(offset).min(8) as usize];
            file.read_exact_at(&mut seen, offset)?;
            let hash = |original: &Reference| original.compare(&Extent::of(file.try_clone()?)?);
            Ok((Hex(seen), original.map(hash).transpose()?.map(|(_, measured)| measured.sha256)))
        })?;
        let stopped = sha256.is_some_and(|sha256| sha256 != audit.folder.plan().inputs[input::TARGET].sha256);

        let ok_exits = &audit.spec.reading.ok_exits;
        let mut reader = if stopped { None } else { Some(self.reader.run()?) };
        let accepted = reader.as_ref().is_some_and(|reader| succeeded(&reader.run, ok_exits));
        let mut decoder = None;
        if let Some(station) = self.decoder.as_mut().filter(|_| accepted) {
            station.stage(&version, |_| Ok(()))?;
            decoder = Some(station.run()?);
        }
        let mut difference = None;
        if let Some(compared) = decoder.as_mut().or(reader.as_mut()).filter(|_| accepted) {
            difference = self.reader.in_scratch(compare(compared, calibration))?;
        }

        let mut standard = self.standard(calibration);
        let reader_run = reader.as_ref().map(|seen| seen.run.clone());
        let decoder_run = decoder.as_ref().map(|seen| seen.run.clone());
        let mut outcome = classify(&standard, case.lane, reader_run.as_ref(), decoder_run.as_ref());
        let notes = reader.as_ref().map(|reader| notes(reader, outcome, accepted, calibration));
        let notes = self.reader.in_scratch(notes.transpose())?.unwrap_or_default();

        let mut sight = Sight::default();
        if outcome == Outcome::Harmless
            && let Some(reach) = self.reach(calibration, case)?
        {
            let runs_probes = matches!(&reach, Reach::Slight(probes) if !probes.is_empty());
            if runs_probes
                && [Outcome::Harmless, Outcome::Accepted].into_iter().any(|outcome| self.keeps(outcome))
            {
                decoder.iter_mut().chain(&mut reader).try_for_each(|seen| self.reader.preserve(seen))?;
            }
            sight = self.look(&calibration.baseline, reach)?;
            standard.unseen = sight.unseen;
            outcome = classify(&standard, case.lane, reader_run.as_ref(), decoder_run.as_ref());
        }
        let row = Observation {
            id: case.id.clone(),
            lane: case.lane,
            guard,
            offset,
            bytes,
            seen,
            sha256,
            decoder_started: !stopped,
            reader: reader_run,
            decoder: decoder_run,
            difference,
            probes: sight.probes,
            unseen: sight.unseen,
            outcome,
            notes,
        };
        Ok(Observed { row, reader, decoder })
    }

    fn standard(&self, calibration: &Calibration) -> Standard<'a> {
        Standard {
            ok_exits: &self.audit.spec.reading.ok_exits,
            baseline: calibration.baseline.measured,
            blind: calibration.blind,
            unseen: false,
            needs_proof: self.audit.rules == Rules::Current,
        }
    }

    /// Whether the plan stores the streams of a row with this outcome.
    fn keeps(&self, outcome: Outcome) -> bool {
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
        let Observed { mut row, mut reader, mut decoder } = observed;
        let (folder, spec) = (self.audit.folder, &self.audit.spec);
        let mut blobs = [const { None }; 4];
        if !self.keeps(row.outcome) {
            return Ok(Row { observation: row, blobs });
        }

        // From the plan, since the reader may have changed its copy.
        let damaged = self.audit.files.view(case)?;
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

        let runs = [("", &mut reader, &mut row.reader), ("decoder-", &mut decoder, &mut row.decoder)];
        for ((prefix, seen, run), blobs) in runs.into_iter().zip(blobs.chunks_mut(2)) {
            let Some(seen) = seen else { continue };
            self.reader.in_scratch(seen.hash())?;
            let streams = [
                ("output", &seen.answer.output, seen.run.output.sha256, Some(&calibration.baseline.content)),
                ("stderr", &seen.answer.stderr, seen.run.stderr.sha256, None),
            ];
            for ((name, content, sha256, base), blob) in streams.into_iter().zip(blobs) {
                if spec.keep == Keep::All {
                    folder.write(&kept_name(&case.id, &format!("{prefix}{name}")), |file| {
                        content.copy_range(0..content.len, file)
                    })?;
                } else if let Some(sha256) = sha256.filter(|_| content.len > 0) {
                    *blob = self.reader.in_scratch(Blob::against(content, sha256, base))?;
                }
            }
            *run = Some(seen.run.clone());
        }
        Ok(Row { observation: row, blobs })
    }
}

impl Observed {
    /// Takes back an answer that did not repeat.
    pub fn mark_unsteady(&mut self) {
        let stored = self.row.decoder.as_mut().or(self.row.reader.as_mut());
        let live = self.decoder.as_mut().or(self.reader.as_mut()).map(|seen| &mut seen.run);
        stored.into_iter().chain(live).for_each(|run| run.doubt = Some(Doubt::Unsteady));
        self.row.probes.clear();
        self.row.unseen = false;
        self.row.outcome = Outcome::NoAnswer;
    }

    /// Which write confinement stopped, if that cost the case its answer.
    pub fn blocked_write(&self) -> Option<&str> {
        let compared = self.decoder.as_ref().or(self.reader.as_ref())?;
        compared.blocked_write.as_deref().filter(|_| self.row.outcome == Outcome::NoAnswer)
    }
}

impl Row {
    pub fn weight(&self) -> usize {
        self.blobs.iter().flatten().map(Blob::weight).sum()
    }

    /// Stores the blobs, and points the row at them.
    pub fn store(mut self, journal: &mut Journal) -> Result<Observation> {
        for (run, blobs) in [&mut self.observation.reader, &mut self.observation.decoder]
            .into_iter()
            .zip(self.blobs.chunks(2))
        {
            for (captured, blob) in
                run.iter_mut().flat_map(|run| [&mut run.output, &mut run.stderr]).zip(blobs)
            {
                captured.blob = blob.as_ref().map(|blob| journal.store(blob)).transpose()?;
            }
        }
        Ok(self.observation)
    }
}

/// Gives the output its hash.
fn compare(seen: &mut Seen, calibration: &Calibration) -> io::Result<Option<Difference>> {
    let output = &seen.answer.output;
    let (at, measured) = calibration.baseline.compare(output)?;
    seen.run.output.sha256 = Some(measured.sha256);
    at.map(|at| Ok(Difference { at, got: Hex(output.read(at, Difference::EXCERPT)?) })).transpose()
}

fn notes(
    reader: &Seen,
    outcome: Outcome,
    accepted: bool,
    calibration: &Calibration,
) -> io::Result<Vec<Note>> {
    let (mut notes, output) = (reader.answer.notes.clone(), &reader.answer.output);
    if accepted && reader.stderr_lines()? > calibration.stderr_lines {
        notes.insert(0, Note::Warned);
    }
    let could_be_right =
        outcome == Outcome::Refusal && !calibration.blind && output.len == calibration.baseline.content.len;
    if could_be_right && calibration.baseline.first_difference(output)?.is_none() {
        notes.push(Note::RightOutput);
    }
    Ok(notes)
}
