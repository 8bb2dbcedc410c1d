//! Builds one state, or has the writer leave it, and looks at what it holds.

use scathe_engine::Result;
use scathe_engine::server::{LAST_CHANCE, SECOND_CHANCE};
use scathe_evidence::durability::{Case, Commit, Found, Observation, Outcome, Rerun, Unrecorded};
use scathe_evidence::{At, Doubt, Ending, Note, Text};
use scathe_process::{Answer, Execution};

use crate::control::Calibration;
use crate::due::Due;
use crate::excerpt::{ReaderOutput, first_difference, stderr_ends};
use crate::frozen::Frozen;
use crate::items::{self, Items};
use crate::listing::Listing;
use crate::outcome::{Oracle, reported, succeeded};
use crate::runner::{Reading, Runner};
use crate::start::Store;
use crate::state::State;
use crate::versions::Versions;
use crate::written::Written;

/// Runs the cases of one thread.
pub struct Observer<'a> {
    pub frozen: &'a Frozen<'a>,
    pub calibration: &'a Calibration,
    pub runner: Runner<'a>,
}

/// What came of a case.
pub struct Observed {
    pub row: Observation,
    /// With items: the reader's output, which the evidence keeps.
    pub output: Option<Vec<u8>>,
    pub state: State,
    /// After a failing call: what the state is made of. It is valid until the next case.
    pub written: Option<Written>,
}

impl Observer<'_> {
    pub fn observe(&mut self, case: &Case) -> Result<Observed> {
        // What a writer does after a failed call is in no record, so it must run again.
        let Some(failing) = case.failing else {
            return self.look(case, self.frozen.state(case), self.frozen.store(), None);
        };
        let (execution, written) = self.runner.write(Some(failing))?;
        let store = Store { start: &self.frozen.start, written: &written.bytes };
        let rerun = self.rerun(case, &execution, &written, store)?;
        // Past the limits, the record lacks some of the bytes that its calls name.
        let disk = if execution.trace.overflowed {
            store.start.disk.clone()
        } else {
            written.disk(&store.start.disk)
        };
        let mut observed = self.look(case, disk.state(), store, Some(rerun))?;

        self.judge_rerun(case, &mut observed, &written)?;
        if let Some(bad) = self.strike_again(case, &observed.row, &written)? {
            observed = bad;
        }
        if is_notable(observed.row.outcome)
            && let Some(server) = execution.server
        {
            observed.row.server_log.insert_str(0, &server.log);
        }
        Ok(Observed { written: Some(written), ..observed })
    }

    pub fn oracle(&self) -> Oracle<'_> {
        Oracle { commits: &self.frozen.spec.commits, runs: &self.calibration.control.commits }
    }

    fn due(&self, case: &Case, row: &Observation) -> Due {
        let Frozen { spec, record, .. } = self.frozen;
        Due::of(&spec.commits, &record.calls, record.first_crash(case), row.writer.as_ref())
    }

    /// Returns the facts of a run in which a call was to fail.
    fn rerun(&self, case: &Case, execution: &Execution, written: &Written, store: Store) -> Result<Rerun> {
        let path = self.frozen.folder.path();
        let mut doubt = execution.doubt(&self.calibration.writer_obstacles);
        if execution.trace.overflowed {
            // It is stopped by a full disk, which it may be trying again for ever.
            doubt.get_or_insert(if execution.answer.ending.timed_out {
                Doubt::TimedOut
            } else {
                Doubt::OutputLimit
            });
        } else if doubt.is_none() {
            let in_memory = store.start.disk.after(&written.calls).state();
            doubt = written.check(&in_memory, store).at(path)?.1.map(|unrecorded| match unrecorded {
                Unrecorded::LeftRunning(_) => Doubt::TimedOut,
                _ => Doubt::Unsteady,
            });
        }

        let (lines, items) = self.acknowledged(written, u64::MAX)?;
        Ok(Rerun {
            fired: execution.trace.fired,
            other_file: self.other_file(case, written),
            ending: execution.answer.ending,
            lines,
            items,
            own_content: false,
            unsynced: None,
            killed_after: None,
            crashed: has_crashed(&execution.answer),
            doubt,
        })
    }

    /// Returns a [`Rerun`]'s `lines` and `items`, for when it had `printed` so many lines.
    pub fn acknowledged(&self, written: &Written, printed: u64) -> Result<(u64, Vec<Text>)> {
        let mut acks = self.runner.programs.acks.find(&written.printed).at(self.frozen.folder.path())?;
        acks.retain(|ack| ack.number <= printed);
        let commits = &self.frozen.spec.commits;
        let lines = commits[acks.len().min(commits.len() - 2)].lines;
        Ok((lines, acks.into_iter().filter_map(|ack| ack.item).collect()))
    }

    /// Returns the file whose call failed, if that is not the case's own. A server's threads take turns differently
    /// in each run.
    fn other_file(&self, case: &Case, written: &Written) -> Option<Text> {
        let planned = self.frozen.record.calls.get(case.at as usize)?;
        // After the same steps it is the same file, though a temporary one has another name each time.
        written
            .fired_on
            .clone()
            .filter(|failed| *failed != planned.path && !self.fails_on_record(case, written))
    }

    /// Adds what only a rerun's own record can tell.
    pub fn judge_rerun(&mut self, case: &Case, observed: &mut Observed, written: &Written) -> Result<()> {
        let Some(mut rerun) =
            observed.row.writer.clone().filter(|rerun| rerun.fired && rerun.doubt.is_none())
        else {
            return Ok(());
        };
        let row = &observed.row;
        let has_items = self.calibration.items.is_some();
        let mut found = row.found;
        if !self.calibration.control.writer_repeats && !has_items && self.may_be_own_content(row) {
            match self.own_content(case, written, &observed.state)? {
                Some(own) => (found, rerun.own_content) = (own, own != row.found),
                None if row.found == Found::Other => rerun.doubt = Some(Doubt::Unsteady),
                None => {}
            }
        } else if row.found == Found::Other && !has_items && self.has_left_one_out(written)? {
            rerun.doubt = Some(Doubt::Unsteady);
        }
        // It was killed, and might yet have spoiled what it had left.
        if rerun.ending.timed_out && matches!(found, Found::Commit(_)) {
            rerun.doubt = Some(Doubt::TimedOut);
        }

        let row = &mut observed.row;
        if rerun.own_content {
            (row.file, row.excerpt) = (None, None);
        }
        (row.found, row.writer) = (found, Some(rerun));
        row.outcome = self.oracle().classify(case, row);
        Ok(())
    }

    /// Whether the writer acknowledged less than in the record, and did so after the failure too. It then went on
    /// without a step, and no commit has that content.
    fn has_left_one_out(&self, written: &Written) -> Result<bool> {
        let (commits, next) = self.commits_of(written)?;
        Ok(next.is_some() && commits.len() < self.frozen.spec.commits.len())
    }

    /// Returns a rerun's own commits, and which of them is its first acknowledgement after the failure.
    pub fn commits_of(&self, written: &Written) -> Result<(Vec<Commit>, Option<usize>)> {
        let acks = self.runner.programs.acks.find(&written.printed).at(self.frozen.folder.path())?;
        let commits = crate::acks::commits(&written.calls, &acks);
        let next = (1..commits.len() - 1).find(|&ack| Some(commits[ack].at as usize) >= written.fired_at);
        Ok((commits, next))
    }

    /// Says what a state holds.
    pub fn look(
        &mut self,
        case: &Case,
        state: State,
        store: Store,
        writer: Option<Rerun>,
    ) -> Result<Observed> {
        let path = self.frozen.folder.path();
        let listing = Listing::of(&state, store, &self.frozen.spec.mapped).at(path)?;
        let row = Observation { writer, ..Observation::of(case, listing.digest()) };
        let mut observed = Observed { row: row.clone(), output: None, state, written: None };
        if let Some(versions) = &self.calibration.versions {
            self.compare_files(versions, &listing, self.due(case, &row), store, &mut observed)?;
            observed.row.outcome = self.oracle().classify(case, &observed.row);
            return Ok(observed);
        }

        self.ask_reader(case, store, &mut observed)?;
        // A server that has not loaded its data may answer all the same, or refuse to.
        for wait in [SECOND_CHANCE, LAST_CHANCE] {
            let may_be_early = match observed.row.outcome {
                Outcome::Wrong | Outcome::Lost => wait == SECOND_CHANCE,
                Outcome::Unreadable => {
                    let has_waited = observed.row.reader.as_ref().is_some_and(|run| run.ending.timed_out);
                    !observed.row.server_down && !has_waited
                }
                _ => false,
            };
            if !may_be_early || !self.runner.programs.may_ask_early() {
                break;
            }
            observed.row = row.clone();
            self.runner.more_loading = wait;
            let asked = self.ask_reader(case, store, &mut observed);
            self.runner.more_loading = Default::default();
            asked?;
        }
        Ok(observed)
    }

    /// Fills in what a state holds, for a plan without a reader.
    fn compare_files(
        &self,
        versions: &Versions,
        listing: &Listing,
        due: Due,
        store: Store,
        observed: &mut Observed,
    ) -> Result<()> {
        let Observed { row, state, .. } = observed;
        let (found, file) = versions.find(listing, due);
        row.found = found;
        row.file = file.map(Text::from);
        if found == Found::Other
            && let Some(file) = file
            && let (Some(expected), Some(got)) = (self.calibration.new.file(file), state.file(file))
        {
            let excerpt = first_difference(&self.frozen.store().readable(expected), &store.readable(got));
            row.excerpt = Some(excerpt.at(self.frozen.folder.path())?);
        }
        Ok(())
    }

    /// Fills in what a state holds, as the plan's reader shows it.
    fn ask_reader(&mut self, case: &Case, store: Store, observed: &mut Observed) -> Result<()> {
        let path = self.frozen.folder.path();
        let Some(Reading { mut run, execution }) = self.runner.read(&observed.state, store)? else {
            return Ok(());
        };
        let first = self.frozen.record.first_crash(case);
        let answer = &execution.answer;
        let row = &mut observed.row;
        run.doubt = execution.doubt(&self.calibration.reader_obstacles);
        if run.doubt == Some(Doubt::MissingProgram) && self.names_a_written_file(&answer.stderr_excerpt()) {
            run.doubt = None;
        }
        row.server_down = execution.server.as_ref().is_some_and(|server| server.is_down);

        let due = self.due(case, row);
        row.found = self.oracle().found(&run, due);
        if let Some(items) = &self.calibration.items {
            // A reader that fails as it did at the start has found nothing yet.
            observed.output =
                if succeeded(&run) { Some(answer.output.read(0, items::MOST_BYTES).at(path)?) } else { None };
            if row.found != Found::Nothing {
                (row.found, row.item) =
                    self.find_items(items, observed.output.as_deref().unwrap_or_default(), first, row, due);
            }
        } else if row.found == Found::Other
            && let Some(new) = &self.calibration.new_output
        {
            row.excerpt = Some(first_difference(&ReaderOutput(new), &ReaderOutput(&answer.output)).at(path)?);
        }

        if run.ending == Ending::exited(0) {
            row.reader_crashed = run.doubt.is_none() && answer.notes.iter().any(|note| note.is_death());
        } else {
            row.message = stderr_ends(&answer.stderr, &self.calibration.usual_stderr).at(path)?;
        }
        row.reader = Some(run);
        row.outcome = self.oracle().classify(first, row);
        if is_notable(row.outcome) {
            row.server_log = execution.server.map(|server| server.log).unwrap_or_default();
        }
        Ok(())
    }

    /// Whether a shell's complaint is about a program that the writer makes or changes, and so about the state.
    fn names_a_written_file(&self, stderr: &str) -> bool {
        let changed = self
            .calibration
            .new
            .0
            .iter()
            .filter(|(path, item)| self.frozen.start.state.0.get(*path) != Some(item));
        changed
            .filter_map(|(path, _)| path.file_name())
            .any(|name| stderr.contains(&format!("/{}:", name.display())))
    }

    fn find_items(
        &self,
        items: &Items,
        output: &[u8],
        first: &Case,
        row: &Observation,
        due: Due,
    ) -> (Found, Option<Text>) {
        let commits = &self.frozen.spec.commits;
        let (acked, is_known_run, owes_all): (Vec<_>, _, _) = match &row.writer {
            Some(rerun) => {
                let repeats = self.calibration.control.writer_repeats;
                // Items that come in another order, or after one that failed, may get other ids than in the record.
                let has_skipped = commits
                    .iter()
                    .flat_map(|commit| &commit.item)
                    .zip(&rerun.items)
                    .any(|(due, acked)| due != acked);
                let is_known_run = repeats && !(has_skipped && items.is_renumbered(output));
                (rerun.items.iter().collect(), is_known_run, is_known_run && rerun.claims_all(commits))
            }
            None => {
                let acked = commits[..=reported(commits, first)].iter().flat_map(|commit| &commit.item);
                (acked.collect(), true, first.exited)
            }
        };
        match items.find(output, &acked, is_known_run, due.reached) {
            (Found::Commit(_), _) if owes_all && !items.is_final(output) => (Found::Lacking, None),
            // In another run, the updates may come in another order.
            found @ (Found::Commit(_), _) if row.writer.is_none() => {
                items.find_unseen_update(output, &acked, due.at).unwrap_or(found)
            }
            found => found,
        }
    }
}

/// Whether an outcome is one that the user will ask about.
fn is_notable(outcome: Outcome) -> bool {
    !matches!(outcome, Outcome::Old | Outcome::New | Outcome::NotFired)
}

/// Databases abort or panic on purpose when a sync fails, so only a fault counts as a writer's crash.
fn has_crashed(answer: &Answer) -> bool {
    const FAULTS: [i32; 4] = [libc::SIGILL, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV];
    if answer.ending.signal.is_some_and(|signal| FAULTS.contains(&signal))
        || answer.notes.contains(&Note::Sanitizer)
    {
        return true;
    }
    answer.notes.contains(&Note::SignalThroughShell) && !answer.tells_of_abort()
}
