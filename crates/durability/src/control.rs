//! The controls: what each acceptable state holds, and what the programs need when nothing goes wrong.

use std::sync::OnceLock;

use scathe_engine::clock::wait_for_next_second;
use scathe_engine::limits::{Needs, first_limits};
use scathe_engine::{JobError, Result};
use scathe_evidence::audit::Run;
use scathe_evidence::durability::{Commit, Control, Fault, Found, input};
use scathe_evidence::{At, Ending, Extent, Shard};
use scathe_process::{Executor, Obstacle};
use scathe_text::{Flag, ask, message};

use crate::between::Between;
use crate::due::Due;
use crate::excerpt::CHUNK;
use crate::frozen::Frozen;
use crate::items::{self, Items, Moment};
use crate::listing::Listing;
use crate::outcome::succeeded;
use crate::programs::Programs;
use crate::runner::{Runner, captured, copied, require_original_untouched, require_success, require_up};
use crate::second_fault::UsuallyUnsynced;
use crate::sight;
use crate::start::Store;
use crate::state::State;
use crate::versions::Versions;

/// What the controls established.
pub struct Calibration {
    pub control: Control,
    /// The state after the writer's last call.
    pub new: State,
    /// What each file may hold, if the plan has no reader.
    pub versions: Option<Versions>,
    /// With items: the reader's output for each commit, unless it failed, and what those say.
    pub outputs: Vec<Option<Vec<u8>>>,
    pub between: Between,
    pub items: Option<Items>,
    /// The reader's output for the last commit, if the plan has a reader.
    pub new_output: Option<Extent>,
    /// The latest commit's state that the reader could read, with that run.
    sample: Option<(State, Run)>,
    /// The start of what it wrote to stderr then.
    pub usual_stderr: Vec<u8>,
    /// What the programs get past when nothing goes wrong.
    pub reader_obstacles: Vec<Obstacle>,
    pub writer_obstacles: Vec<Obstacle>,
    pub usually_unsynced: OnceLock<UsuallyUnsynced>,
}

impl Calibration {
    /// Runs the controls that come before a shard's cases.
    pub fn run(frozen: &Frozen, programs: &Programs, shard: Shard) -> Result<Self> {
        let spec = &frozen.spec;
        let store = frozen.store();
        let limits = first_limits(&spec.tuning, store.start.content.len() + store.written.len());
        let control = Control {
            shard,
            after_cases: 0,
            commits: Vec::new(),
            between: Vec::new(),
            emptied: Vec::new(),
            remade: Vec::new(),
            unfinished_item: None,
            unchanged_item: None,
            removed_line: None,
            writer_repeats: true,
            limits,
            confined: spec.tuning.confine,
        };
        let mut calibration = Self {
            control,
            new: frozen.new_state(),
            versions: None,
            outputs: Vec::new(),
            between: Between::default(),
            items: None,
            new_output: None,
            sample: None,
            usual_stderr: Vec::new(),
            reader_obstacles: Vec::new(),
            writer_obstacles: Vec::new(),
            usually_unsynced: OnceLock::new(),
        };
        // A record with gaps gives no state that could be trusted, and has no cases.
        if spec.unrecorded.is_some() {
            return Ok(calibration);
        }

        let runner = &mut Runner::new(programs, &frozen.start, limits);
        let mut needs = Needs::default();
        if programs.reader.is_some() {
            calibration.read_commits(frozen, runner, &mut needs)?;
            // A server may never be ready on an emptied folder, and gets no longer than for any other state.
            let mut timed = spec
                .server
                .is_some()
                .then(|| Runner::new(programs, &frozen.start, needs.limits(&spec.tuning)));
            sight::probe(
                &mut calibration.control,
                timed.as_mut().unwrap_or(runner),
                &calibration.new,
                store,
            )?;
        } else {
            calibration.versions = Some(Versions::of(frozen)?);
        }
        if spec.has_items() {
            calibration
                .learn_items(frozen, &mut Runner::new(programs, &frozen.start, needs.limits(&spec.tuning)))?;
        }

        if programs.reader.is_some() || spec.faults.contains(&Fault::Io) {
            // A clock in the content shows only once the second of the record, and of the first reading, has passed.
            wait_for_next_second();
        }
        calibration.repeat(runner, store)?;
        if spec.faults.contains(&Fault::Io) {
            calibration.write_again(frozen, runner, &mut needs)?;
            calibration.control.writer_repeats &=
                !items::has_racing_updates(spec, &frozen.record.calls, &calibration.outputs);
        }

        calibration.control.limits = needs.limits(&spec.tuning);
        calibration.control.confined &= runner.reader.as_ref().is_none_or(Executor::is_confined);
        Ok(calibration)
    }

    /// Runs the reader on each acceptable state.
    fn read_commits(&mut self, frozen: &Frozen, runner: &mut Runner, needs: &mut Needs) -> Result<()> {
        let last = frozen.spec.commits.len() - 1;
        for (index, state) in frozen.commits().enumerate() {
            let Some(reading) = runner.read(&state, frozen.store())? else { continue };
            let (mut run, execution) = (reading.run, reading.execution);
            require_original_untouched(&execution, "the reader")?;
            if index == 0 {
                require_up(&execution)?;
            }
            if succeeded(&run) {
                self.sample = Some((state, run.clone()));
                self.usual_stderr = execution.answer.stderr.read(0, CHUNK).at(frozen.folder.path())?;
                self.reader_obstacles.clone_from(&execution.obstacles);
            }
            if !run.ending.timed_out {
                needs.note(&execution.answer, runner.reader.as_ref().map_or(0, Executor::largest_file));
            }

            let mut output = execution.answer.output.clone();
            if index == last {
                // A server owes what it showed while it ran, whatever it finds when it is started again.
                if frozen.spec.server.is_some() && self.sample.is_some() {
                    output = runner.content_of(
                        &Extent::of(frozen.folder.input(input::LIVE)?).at(frozen.folder.path())?,
                    )?;
                    let captured = captured(&output).at(frozen.folder.path())?;
                    run = Run { ending: Ending::exited(0), output: captured, ..Run::default() };
                } else {
                    require_success(&execution, "the reader of the new state")?;
                }
                // The next run writes over the output.
                self.new_output = Some(copied(|out| output.copy_to(out).map(drop))?);
            }
            if frozen.spec.has_items() {
                let output = output.read(0, items::MOST_BYTES).at(frozen.folder.path())?;
                self.outputs.push(succeeded(&run).then_some(output));
            }
            self.control.commits.push(run);
        }
        Ok(())
    }

    /// Learns what the record says of each item.
    fn learn_items(&mut self, frozen: &Frozen, runner: &mut Runner) -> Result<()> {
        let commits = &frozen.spec.commits;
        let mut items = Items::new(commits, &self.outputs);
        if items.needs_timeline() {
            self.between.read_calls(frozen, runner, &self.control.commits)?;
            items.learn_histories(commits, &self.timeline(commits));
            let uncounted = Vec::from_iter(items.uncounted().cloned());
            if !uncounted.is_empty() {
                self.between.read_inside_writes(frozen, runner, &uncounted)?;
                items.learn_histories(commits, &self.timeline(commits));
            }
        }
        self.control.unfinished_item.clone_from(&items.unfinished);
        self.control.unchanged_item = items.unchanged.as_ref().or(items.uncounted().next()).cloned();
        self.control.removed_line = items.removed_line();
        self.items = Some(items);
        Ok(())
    }

    /// All that the reader gave for states of the record, in their order.
    fn timeline(&self, commits: &[Commit]) -> Vec<Moment<'_>> {
        let of_commits = commits.iter().zip(&self.outputs).filter_map(|(commit, output)| {
            Some(Moment { at: commit.at, output: output.as_deref()?, is_commit: true })
        });
        let readings = self.between.readings.iter();
        let others =
            readings.map(|reading| Moment { at: reading.at, output: &reading.output, is_commit: false });
        let mut timeline: Vec<_> = of_commits.chain(others).collect();
        timeline.sort_by_key(|moment| moment.at);
        timeline
    }

    /// Reads a commit's state again, which must hold the same.
    pub fn repeat(&self, runner: &mut Runner, store: Store) -> Result<()> {
        let Some((state, first)) = &self.sample else { return Ok(()) };
        let Some(again) = runner.read(state, store)? else { return Ok(()) };
        require_success(&again.execution, "a later run of the reader")?;
        if again.run.output == first.output {
            return Ok(());
        }
        Err(JobError::Control(message! {
            "the reader is unsteady: its output changed between two runs on the same folder, so a loss "
            "cannot be told from noise. Make it repeatable, as by sorting what it prints, or "
            (ask("pass", Flag::Ignore.placeholder("REGEX"))) " to remove the part that varies."
        }))
    }

    /// Runs the writer with no fault, to learn its needs and whether it leaves the same content each time.
    fn write_again(&mut self, frozen: &Frozen, runner: &mut Runner, needs: &mut Needs) -> Result<()> {
        let (execution, written) = runner.write(None)?;
        require_success(&execution, "the writer's second run")?;
        let store = Store { start: &frozen.start, written: &written.bytes };
        let left = written.disk(&frozen.start.disk).state();
        // Its record lies under the limit on a file too, and takes a line for each call.
        let recorded = store.written.len().max(written.calls.len() as u64 * 256);
        needs.note(&execution.answer, left.files().map(|(_, content)| content.len).fold(recorded, u64::max));
        self.writer_obstacles = execution.obstacles;

        let last = frozen.spec.commits.len() - 1;
        let new = self.control.commits.last().and_then(|new| new.output.sha256);
        self.control.writer_repeats = if let Some(versions) = &self.versions {
            let listing = Listing::of(&left, store, &frozen.spec.mapped).at(frozen.folder.path())?;
            versions.find(&listing, Due::ANY).0 == Found::Commit(last as u32)
        } else if let Some((_, live)) = execution.server.and_then(|server| server.last) {
            captured(&runner.content_of(&live)?).at(frozen.folder.path())?.sha256 == new
        } else {
            runner.read(&left, store)?.is_some_and(|reading| reading.run.output.sha256 == new)
        };
        Ok(())
    }
}
