//! Runs the probes that show whether data reaches the output.

use scathe_engine::Result;
use scathe_evidence::At;
use scathe_evidence::audit::{Case, DataProbe, Edit, Insert, Lane, Step};

use crate::control::Calibration;
use crate::data::{Change, Reach};
use crate::outcome::succeeded;
use crate::reference::Reference;
use crate::runners::Runners;

/// What became of the data that a case damaged, where the output did not change.
#[derive(Clone, Default)]
pub struct Sight {
    pub probes: Vec<DataProbe>,
    /// Whether that data never reaches the output.
    pub unseen: bool,
}

impl Runners<'_> {
    /// What a case does to the data. None where that is not asked.
    pub fn reach(&self, calibration: &Calibration, case: &Case) -> Result<Option<Reach>> {
        let audit = self.audit;
        let is_settled =
            calibration.blind || audit.spec.judging.partial_output || audit.method.output_is_the_data;
        // After a failing call the files are whole, and the right output is all that could be asked for.
        let is_settled = is_settled || case.call().is_some();
        if is_settled || case.lane == Lane::Resealed {
            return Ok(None);
        }
        Ok(Some(audit.data().reach(case).at(audit.folder.path())?))
    }

    /// Runs probes until one goes unnoticed.
    pub fn look(&mut self, baseline: &Reference, reach: Reach) -> Result<Sight> {
        let Reach::Slight(changes) = reach else { return Ok(Sight { probes: Vec::new(), unseen: true }) };
        // The eight flips of one byte come in a row, and share their probes.
        if let Some((known, sight)) = &self.last_sight
            && *known == changes
        {
            return Ok(sight.clone());
        }
        let ok_exits = if self.decoder.is_some() { &[][..] } else { &self.audit.spec.reading.ok_exits };
        let mut sight = Sight::default();
        for &change in &changes {
            let probe = self.probe_data(baseline, change)?;
            let is_clean =
                succeeded(&probe.run, ok_exits) && probe.run.output.sha256 == Some(baseline.measured.sha256);
            sight.unseen = is_clean || probe.run.doubt.is_some();
            sight.probes.push(probe);
            if sight.unseen {
                break;
            }
        }
        self.last_sight = Some((changes, sight.clone()));
        Ok(sight)
    }

    /// Runs the program whose output is compared on the target with one change.
    pub fn probe_data(&mut self, baseline: &Reference, change: Change) -> Result<DataProbe> {
        let audit = self.audit;
        let Change { offset, bytes, mask } = change;
        let file = audit.regions.tree().and_then(|tree| tree.file_at(offset));
        let own_offset = offset - file.map_or(0, |file| file.span.start);
        let edits = vec![Edit { offset: own_offset, remove: bytes, insert: Some(Insert::Xor(mask)) }];
        let mut probe =
            Case::of_steps(String::new(), Lane::Aimed, vec![Step { damage: String::new(), edits }]);
        probe.file = file.map(|file| file.path.clone());
        let base = audit.files.base(&probe)?;
        let changed = audit.files.view(&probe, &base)?;
        let runner = self.decoder.as_mut().unwrap_or(&mut self.reader);
        let mut seen = runner.run(&audit.damaged(&probe, &base, &changed))?;
        let (_, measured) = runner.in_scratch(baseline.compare(&seen.answer.output))?;
        seen.run.output.sha256 = Some(measured.sha256);
        Ok(DataProbe { offset, bytes, mask, run: seen.run })
    }
}
