//! Runs the probes that show whether data reaches the output.

use scathe_engine::Result;
use scathe_evidence::At;
use scathe_evidence::audit::{Case, DataProbe, Edit, Insert, Lane, Step};

use crate::calibration::Calibration;
use crate::data::{Change, Reach};
use crate::frozen::Audit;
use crate::lineup::Lineup;
use crate::outcome::compared_succeeded;
use crate::reference::Reference;

/// What became of the data that a case damaged, where the output did not change.
#[derive(Clone, Default)]
pub struct Sight {
    pub probes: Vec<DataProbe>,
    /// Whether that data never reaches the output.
    pub unseen: bool,
}

/// Returns what a case does to the data, or `None` where an unchanged output needs no further proof.
pub fn reach(audit: &Audit, calibration: &Calibration, case: &Case) -> Result<Option<Reach>> {
    let is_settled =
        calibration.blind || audit.spec.judging.partial_output || audit.method.output_is_the_data;
    // After a failing call or transfer the files are whole, and the right output is all that could be asked for.
    if is_settled || case.leaves_files_whole() || case.lane == Lane::Resealed {
        return Ok(None);
    }
    Ok(Some(audit.data().reach(case).at(audit.folder.path())?))
}

/// Remembers the latest probes, since the eight flips of one byte come in a row and share theirs.
#[derive(Default)]
pub struct Prober {
    latest: Option<(Vec<Change>, Sight)>,
}

impl Prober {
    /// Runs probes until one goes unnoticed.
    pub fn look(&mut self, lineup: &mut Lineup, baseline: &Reference, reach: Reach) -> Result<Sight> {
        let Reach::Slight(changes) = reach else { return Ok(Sight { probes: Vec::new(), unseen: true }) };
        if let Some((known, sight)) = &self.latest
            && *known == changes
        {
            return Ok(sight.clone());
        }

        let mut sight = Sight::default();
        for &change in &changes {
            let probe = run_probe(lineup, baseline, change)?;
            let is_clean = compared_succeeded(&probe.run, &lineup.audit.spec)
                && probe.run.output.sha256 == Some(baseline.measured.sha256);
            sight.unseen = is_clean || probe.run.doubt.is_some();
            sight.probes.push(probe);
            if sight.unseen {
                break;
            }
        }
        self.latest = Some((changes, sight.clone()));
        Ok(sight)
    }
}

/// Runs the program whose output is compared on the target with one change.
pub fn run_probe(lineup: &mut Lineup, baseline: &Reference, change: Change) -> Result<DataProbe> {
    let audit = lineup.audit;
    let Change { offset, bytes, mask } = change;
    let file = audit.regions.tree().and_then(|tree| tree.file_at(offset));
    let own_offset = offset - file.map_or(0, |file| file.span.start);
    let edits = vec![Edit { offset: own_offset, remove: bytes, insert: Some(Insert::Xor(mask)) }];
    let mut probe = Case::of_steps(String::new(), Lane::Aimed, vec![Step { damage: String::new(), edits }]);
    probe.file = file.map(|file| file.path.clone());

    let base = audit.files.base(&probe)?;
    let changed = audit.files.view(&probe, &base)?;
    let runner = lineup.compared();
    let mut ran = runner.run(&audit.damaged(&probe, &base, &changed))?;
    let (_, measured) = runner.in_scratch(baseline.compare(&ran.answer.output))?;
    ran.run.output.sha256 = Some(measured.sha256);
    Ok(DataProbe { offset, bytes, mask, run: ran.run })
}
