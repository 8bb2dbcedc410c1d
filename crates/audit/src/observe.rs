//! Runs one case, and turns what happened into rows.

use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use scathe_damage::Source;
use scathe_engine::Result;
use scathe_engine::rules::Rules;
use scathe_evidence::audit::{Case, Difference, Guard, Met, Observation, Outcome, Spec, input};
use scathe_evidence::{Amount, Doubt, Extent, FailingCall, Hex, Note, Sha256};

use crate::blame;
use crate::calibration::Calibration;
use crate::complaints::Remarks;
use crate::data::Reach;
use crate::http;
use crate::lineup::Lineup;
use crate::outcome::{Oracle, classify, succeeded};
use crate::probe::{self, Prober, Sight};
use crate::runner::Ran;
use crate::side_files;

/// A row, and the streams of its runs.
pub struct Observed {
    pub row: Observation,
    pub reader: Option<Ran>,
    pub decoder: Option<Ran>,
}

/// Runs cases on one thread.
pub struct Observer<'a> {
    pub lineup: Lineup<'a>,
    pub calibration: &'a Calibration,
    prober: Prober,
}

impl<'a> Observer<'a> {
    pub fn new(lineup: Lineup<'a>, calibration: &'a Calibration) -> Self {
        Self { lineup, calibration, prober: Prober::default() }
    }

    /// Has the probes run again, because the process that answered them is not trusted.
    pub fn forget_probes(&mut self) {
        self.prober = Prober::default();
    }

    /// Runs a case and classifies it. The streams in the result are valid until the next case.
    pub fn observe(&mut self, case: &Case, guard: Guard) -> Result<Observed> {
        let audit = self.lineup.audit;
        let calibration = self.calibration;

        // Put the damaged file in the reader's folder, where the guard may stop it.
        let offset = case.offset();
        let base = audit.files.base(case)?;
        let damaged = audit.files.view(case, &base)?;
        let mut subject = audit.damaged(case, &base, &damaged);
        let path = audit.path_of(case);
        subject.failing =
            case.call().map(|call| (in_bytes(call, self.lineup.reader.habits().written), path.clone()));
        let bytes = damaged.len();
        if !audit.spec.http {
            self.lineup.reader.executor.stage(&subject)?;
        }
        let seen =
            offset.map(|offset| self.read_back(&path, offset, &damaged)).transpose()?.unwrap_or_default();
        let sha256 = (guard == Guard::On).then(|| self.hash_staged(&path)).transpose()?;
        let stopped = sha256.is_some_and(|sha256| sha256 != audit.folder.plan().inputs[input::TARGET].sha256);

        // Run the reader. Only a file that it accepts goes on to the decoder, and to the comparison.
        let (mut reader, progress) = if stopped {
            (None, None)
        } else if audit.spec.http {
            let (ran, progress) = self.lineup.reader.fetch(&subject, Some(case))?;
            (Some(ran), case.transfer().and(Some(progress)))
        } else {
            (Some(self.lineup.reader.run_staged(&subject)?), None)
        };
        let met = progress.map(|progress| progress.met);
        let mut accepted = false;
        let mut decoder = None;
        let mut difference = None;
        let mut fired = None;
        if let Some(reader) = &mut reader {
            accepted = succeeded(&reader.run, &audit.spec.reading.ok_exits);
            if accepted {
                decoder = self.lineup.decoder.as_mut().map(|runner| runner.run(&subject)).transpose()?;
                let compared = decoder.as_mut().unwrap_or(&mut *reader);
                difference = self.lineup.reader.in_scratch(compare(compared, calibration, &audit.spec))?;
            }
            // A program whose disk fails may look for another, as Python's `tempfile` does. That one has failed too.
            let has_no_disk = reader.trace.fired && case.call().is_some_and(FailingCall::is_of_output);
            if has_no_disk && !accepted && reader.run.doubt == Some(Doubt::BlockedWrite) {
                (reader.run.doubt, reader.blocked_write) = (None, None);
            }
            if case.call().is_some() {
                fired = Some(reader.trace.fired);
                let is_clean = accepted && difference.is_none();
                if !reader.trace.fired {
                    reader.run.doubt = doubt_if_unfired(reader, is_clean);
                } else if is_clean && !side_files::are_whole(&self.lineup.reader)? {
                    reader.run.doubt = Some(Doubt::SideFile);
                }
            }
            if let (Some(transfer), Some(met)) = (case.transfer(), met) {
                fired = Some(http::has_fired(transfer, met, &reader.run, difference.is_some()));
                if met == Met::Nothing {
                    reader.run.doubt = doubt_if_unfired(reader, accepted && difference.is_none());
                }
            }
        }

        let mut oracle = self.oracle();
        oracle.unfired = fired == Some(false);
        let reader_run = reader.as_ref().map(|ran| ran.run.clone());
        let decoder_run = decoder.as_ref().map(|ran| ran.run.clone());
        let mut outcome = classify(&oracle, case.lane, reader_run.as_ref(), decoder_run.as_ref());
        let notes = reader.as_ref().map(|reader| notes(reader, outcome, accepted, calibration));
        let mut notes = self.lineup.reader.in_scratch(notes.transpose())?.unwrap_or_default();
        if outcome == Outcome::NoAnswer {
            // A panic over an obstacle of ours is no finding.
            notes.retain(|note| !note.is_death());
        }

        // An unchanged output is harmless only if the damaged bytes could have changed it.
        let mut sight = Sight::default();
        if outcome == Outcome::Harmless
            && let Some(reach) = probe::reach(audit, calibration, case)?
        {
            let runs_probes = matches!(&reach, Reach::Slight(probes) if !probes.is_empty());
            if runs_probes && (audit.keeps(Outcome::Harmless) || audit.keeps(Outcome::Accepted)) {
                for ran in decoder.iter_mut().chain(&mut reader) {
                    self.lineup.reader.preserve(ran)?;
                }
            }
            sight = self.prober.look(&mut self.lineup, &calibration.baseline, reach)?;
            oracle.unseen = sight.unseen;
            outcome = classify(&oracle, case.lane, reader_run.as_ref(), decoder_run.as_ref());
        }

        let mut row = Observation {
            id: case.id.clone(),
            lane: case.lane,
            guard,
            offset,
            bytes,
            seen: Hex(seen),
            sha256,
            edits_sha256: None,
            decoder_started: !stopped,
            reader: reader_run,
            decoder: decoder_run,
            difference,
            probes: sight.probes,
            unseen: sight.unseen,
            fired,
            met,
            outcome,
            rolled_back: false,
            against: Vec::new(),
            cause: None,
            server_log: String::new(),
            notes,
        };
        if matches!(outcome, Outcome::SilentError | Outcome::Crash | Outcome::Hang | Outcome::NoAnswer)
            && let Some(server) = reader.as_ref().and_then(|ran| ran.server.as_ref())
        {
            row.server_log.clone_from(&server.log);
        }
        if outcome == Outcome::SilentError {
            let output = row.compared().filter(|run| row.decoder.is_none() || succeeded(run, &[]));
            row.rolled_back = output
                .is_some_and(|run| calibration.older.is_some() && run.output.sha256 == calibration.older);
            if !case.leaves_files_whole() {
                for other in &mut self.lineup.against {
                    row.against.push(other.run(&subject)?.run);
                }
            }
            row.cause = match case.transfer().zip(progress) {
                Some((transfer, progress)) => {
                    let format = audit.format_of(case.file.as_ref());
                    Some(http::cause(transfer, progress, &row, calibration.baseline.content.len, format))
                }
                None => blame::cause(audit, case, &damaged, &row)?,
            };
        }
        Ok(Observed { row, reader, decoder })
    }

    /// Up to eight of the file's bytes, as the reader will find them, which show that the damage arrived.
    fn read_back(&self, path: &Path, offset: u64, damaged: &dyn Source) -> Result<Vec<u8>> {
        let mut seen = vec![0; damaged.len().saturating_sub(offset).min(8) as usize];
        if self.lineup.audit.spec.http {
            // The server reads this very view, and no copy.
            self.lineup.reader.in_scratch(damaged.read_at(offset, &mut seen))?;
            return Ok(seen);
        }
        let staged = self.lineup.reader.executor.staged(path);
        self.lineup.reader.in_scratch(staged.and_then(|file| file.read_exact_at(&mut seen, offset)))?;
        Ok(seen)
    }

    fn hash_staged(&self, path: &Path) -> Result<Sha256> {
        let original = self.lineup.audit.original()?;
        let hash = || original.compare(&Extent::of(self.lineup.reader.executor.staged(path)?)?);
        let (_, measured) = self.lineup.reader.in_scratch(hash())?;
        Ok(measured.sha256)
    }

    fn oracle(&self) -> Oracle<'a> {
        Oracle {
            ok_exits: &self.lineup.audit.spec.reading.ok_exits,
            baseline: self.calibration.baseline.measured,
            blind: self.calibration.blind,
            unseen: false,
            unfired: false,
            needs_proof: self.lineup.audit.method.rules == Rules::Current,
        }
    }
}

impl Observed {
    pub fn is_from_snapshot(&self) -> bool {
        self.reader.iter().chain(&self.decoder).any(|ran| ran.is_from_snapshot)
    }

    /// Takes back an answer that did not repeat.
    pub fn mark_unsteady(&mut self) {
        let stored = self.row.decoder.as_mut().or(self.row.reader.as_mut());
        let live = self.decoder.as_mut().or(self.reader.as_mut()).map(|ran| &mut ran.run);
        for run in stored.into_iter().chain(live) {
            run.doubt = Some(Doubt::Unsteady);
        }
        self.row.probes.clear();
        self.row.unseen = false;
        self.row.rolled_back = false;
        self.row.against.clear();
        self.row.cause = None;
        self.row.notes.retain(|note| !note.is_death());
        self.row.outcome = Outcome::NoAnswer;
    }

    /// Which write confinement stopped, if that cost the case its answer.
    pub fn blocked_write(&self) -> Option<&str> {
        let compared = self.decoder.as_ref().or(self.reader.as_ref())?;
        if self.row.outcome == Outcome::NoAnswer { compared.blocked_write.as_deref() } else { None }
    }
}

/// A share of the output becomes bytes, now that the control has shown how many there are.
fn in_bytes(call: FailingCall, written: u64) -> FailingCall {
    match call {
        FailingCall::Write { after, lasting } => {
            FailingCall::Write { after: Amount::Bytes(after.of(written)), lasting }
        }
        other => other,
    }
}

/// Why a call that was never made says nothing good: the reader got at the bytes in a way that cannot be made to
/// fail, or it did not do what it does in the control.
fn doubt_if_unfired(reader: &Ran, is_clean: bool) -> Option<Doubt> {
    if is_clean { reader.trace.bypass } else { reader.run.doubt.or(Some(Doubt::Unsteady)) }
}

/// Returns where a run's output first differs from the baseline, and records the output's hash if that is due.
fn compare(ran: &mut Ran, calibration: &Calibration, spec: &Spec) -> io::Result<Option<Difference>> {
    let output = &ran.answer.output;
    let baseline = &calibration.baseline;
    let at;
    if spec.skips_hash_of(output.len) {
        at = baseline.first_difference(output)?;
        ran.run.output.sha256 = at.is_none().then_some(baseline.measured.sha256);
    } else {
        let measured;
        (at, measured) = baseline.compare(output)?;
        ran.run.output.sha256 = Some(measured.sha256);
    }
    at.map(|at| Ok(Difference { at, got: Hex(output.read(at, Difference::EXCERPT)?) })).transpose()
}

fn notes(reader: &Ran, outcome: Outcome, accepted: bool, calibration: &Calibration) -> io::Result<Vec<Note>> {
    let mut notes = reader.answer.notes.clone();
    let output = &reader.answer.output;
    if accepted && Remarks::read(&reader.answer.stderr)?.complain_beyond(&calibration.remarks) {
        notes.insert(0, Note::Warned);
    }
    let could_be_right =
        outcome == Outcome::Refusal && !calibration.blind && output.len == calibration.baseline.content.len;
    if could_be_right && calibration.baseline.first_difference(output)?.is_none() {
        notes.push(Note::RightOutput);
    }
    Ok(notes)
}
