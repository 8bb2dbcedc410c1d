//! The controls: what each acceptable state holds, and whether the reader could see a loss.

use std::time::{Duration, SystemTime};

use scathe_engine::limits::{Needs, first_limits};
use scathe_engine::{JobError, Result};
use scathe_evidence::durability::{Control, Fault, Found};
use scathe_evidence::{At, Extent, Shard};
use scathe_process::{Executor, Obstacle, scratch_parent};
use scathe_text::{Flag, ask, message};

use crate::outcome::{acceptable, found, succeeded};
use crate::session::{Runner, Session};
use crate::state::{Item, State};
use crate::versions::Versions;
use crate::writer::{require_original_untouched, require_success};

/// What the controls established.
pub struct Calibration {
    pub control: Control,
    /// For each of the plan's commits, whether a state may hold it.
    pub acceptable: Vec<bool>,
    /// The state after the writer's last call.
    pub new: State,
    /// What each file may hold, if the plan has no reader.
    pub versions: Option<Versions>,
    /// The reader's output for the new state, if the plan has a reader.
    pub new_output: Option<Extent>,
    /// What the programs get past when nothing goes wrong.
    pub reader_obstacles: Vec<Obstacle>,
    pub writer_obstacles: Vec<Obstacle>,
}

impl Calibration {
    /// Runs the controls that come before a shard's cases.
    pub fn run(session: &Session, shard: Shard) -> Result<Self> {
        let frozen = session.frozen;
        let spec = &frozen.spec;
        let limits = first_limits(&spec.tuning, frozen.store().start.len() + frozen.store().written.len());
        let control = Control {
            shard,
            after_cases: 0,
            commits: Vec::new(),
            emptied: Vec::new(),
            writer_repeats: true,
            limits,
            confined: spec.tuning.confine,
        };
        let mut calibration = Self {
            control,
            acceptable: vec![true; spec.commits.len()],
            new: frozen.new_state(),
            versions: None,
            new_output: None,
            reader_obstacles: Vec::new(),
            writer_obstacles: Vec::new(),
        };
        // A record with gaps gives no state that could be trusted, and has no cases.
        if spec.unrecorded.is_some() {
            return Ok(calibration);
        }

        let runner = &mut session.runner(limits);
        let mut needs = Needs::default();
        if session.reader.is_some() {
            calibration.read_commits(runner, &mut needs)?;
        } else {
            let versions = Versions::of(frozen, &session.hasher).at(frozen.folder.path())?;
            calibration.acceptable.clone_from(&versions.acceptable);
            calibration.versions = Some(versions);
        }

        wait_for_a_later_second(session);
        calibration.repeat(runner)?;
        if spec.faults.contains(&Fault::Io) {
            calibration.write_again(runner, &mut needs)?;
        }

        calibration.control.limits = needs.limits(&spec.tuning);
        calibration.control.confined &= runner.reader.as_ref().is_none_or(Executor::is_confined);
        Ok(calibration)
    }

    /// Runs the reader on each acceptable state, and then on states that cannot hold the new content.
    fn read_commits(&mut self, runner: &mut Runner, needs: &mut Needs) -> Result<()> {
        let frozen = runner.session.frozen;
        let mut last = None;
        for state in frozen.commits() {
            let Some((run, execution)) = runner.read(&state)? else { continue };
            require_original_untouched(&execution, "the reader")?;
            needs.note(&execution.answer, runner.reader.as_ref().map_or(0, Executor::largest_file));
            self.control.commits.push(run);
            last = Some(execution);
        }
        let Some(last) = last else { return Ok(()) };
        require_success(&last, "the reader of the new state")?;

        // The next run writes over the output, so it is copied.
        let scratch = scratch_parent()?;
        let mut copy = tempfile::tempfile_in(&scratch).at(&scratch)?;
        last.answer.output.copy_to(&mut copy).at(&scratch)?;
        self.new_output = Some(Extent::of(copy).at(&scratch)?);
        self.reader_obstacles = last.obstacles;
        self.acceptable = acceptable(&self.control.commits);

        // A reader may notice an empty folder, and yet look only at files that the writer leaves alone.
        let old = frozen.old();
        let mut untouched = self.new.clone();
        untouched.0.retain(|path, item| *item == Item::Folder || old.0.get(path) == Some(item));
        for state in [State::default(), untouched].into_iter().filter(|state| *state != self.new) {
            self.control.emptied.extend(runner.read(&state)?.map(|(run, _)| run));
        }
        Ok(())
    }

    /// Reads the new state again, which must hold the same.
    pub fn repeat(&self, runner: &mut Runner) -> Result<()> {
        let Some(first) = self.control.commits.last() else { return Ok(()) };
        if runner.read(&self.new)?.is_some_and(|(run, _)| succeeded(&run) && run.output == first.output) {
            return Ok(());
        }
        Err(JobError::Control(message! {
            "the reader is unsteady: its output changed between two runs on the same folder, so a loss "
            "cannot be told from noise. Make it repeatable, or "
            (ask("pass", Flag::Ignore.placeholder("REGEX"))) " to remove the part that varies."
        }))
    }

    /// Runs the writer with no fault, to learn its needs and whether it leaves the same content each time.
    fn write_again(&mut self, runner: &mut Runner, needs: &mut Needs) -> Result<()> {
        let Session { frozen, hasher, .. } = runner.session;
        let (execution, left) = runner.write(None)?;
        require_success(&execution, "the writer's second run")?;
        // A file that it writes and removes again may be as large as all its writes.
        let written = frozen.store().written.len();
        let sizes = left.files().map(|(_, content)| content.len());
        needs.note(&execution.answer, sizes.fold(written, u64::max));
        self.writer_obstacles = execution.obstacles;

        let holds = if let Some(versions) = &self.versions {
            versions.find(&left, hasher).at(frozen.folder.path())?.0
        } else if let Some((run, _)) = runner.read(&left)? {
            found(&run, &self.control.commits, &self.acceptable)
        } else {
            Found::Nothing
        };
        self.control.writer_repeats = holds == Found::Commit(frozen.spec.commits.len() as u32 - 1);
        Ok(())
    }
}

/// Whether a reader gives the new content for a folder that cannot hold it.
pub fn is_blind(control: &Control) -> bool {
    let Some(new) = control.commits.last() else { return false };
    control.emptied.iter().any(|run| succeeded(run) && run.output == new.output)
}

/// A clock in the content shows only once the second of the record, and of the first reading, has passed.
fn wait_for_a_later_second(session: &Session) {
    if session.reader.is_some() || session.frozen.spec.faults.contains(&Fault::Io) {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // `time(2)` reads a coarse clock, which lags by a few milliseconds.
        std::thread::sleep(Duration::from_millis(1015 - u64::from(now.subsec_millis())));
    }
}
