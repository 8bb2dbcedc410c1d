//! Runs the writer once, and freezes a plan from its record.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use scathe_damage::{FileSource, Source, copy_range};
use scathe_engine::limits::first_limits;
use scathe_engine::report::escape;
use scathe_engine::{Evaluation, JobError, Result, server};
use scathe_evidence::durability::{Call, Commit, JOB, Layout, Op, Record, Spec, Unrecorded, input};
use scathe_evidence::{At, Draft, Ending, Extent, Folder, LinesWriter, Origin, Sha256, Tree};
use scathe_process::{Execution, Program};
use scathe_text::{Flag, ask, message};
use serde::Serialize;

use crate::acks::{self, Ack};
use crate::frozen::states_of;
use crate::listing::Listing;
use crate::model::changes_disk;
use crate::outcome::succeeded;
use crate::plan::{Request, number, plan};
use crate::programs::Programs;
use crate::recovery::Recoveries;
use crate::runner::{Runner, captured, copied, require_success};
use crate::start::{Start, Store};
use crate::state::State;
use crate::written::Written;
use crate::{items, needs_reader, slow_client};

const SILENCE: Duration = Duration::from_secs(20);

pub fn seconds_now() -> u64 {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// Completes a draft that has the content of `tree`, and a `spec` that has what the user chose.
pub fn record_and_plan(
    mut draft: Draft,
    tree: Tree,
    mut spec: Spec,
    mut origin: Origin,
    most_cases: usize,
    evaluation: &Evaluation,
) -> Result<Folder> {
    let out = &draft.path().to_owned();
    draft.add_input(input::FILES, |out, to| tree.write(out).at(to))?;
    let content = Box::new(FileSource::new(draft.input(input::TARGET)?).at(out)?);
    let start = &Start::new(spec.target.clone(), tree, content, *origin.recorded_at.insert(seconds_now()));
    let programs = &Programs::locate(&spec, &origin, ".".as_ref(), Program::locate, evaluation)?;
    let mut limits = first_limits(&spec.tuning, start.content.len());
    // The record lies under the same limit.
    limits.file_bytes = limits.file_bytes.max(Record::MOST_WRITTEN + 1);
    let runner = &mut Runner::new(programs, start, limits);

    let (mut written, live) = record(runner, start, &mut spec)?;
    let store = Store { start, written: &written.bytes };
    let mut new = start.disk.after(&written.calls).state();
    let (mut left, unrecorded) = written.check(&new, store).at(out)?;
    if let Some(live) = &live
        && let Some(exit) = consumed_from(runner, store, &written.calls, live)?
    {
        written.calls.truncate(exit);
        new = start.disk.after(&written.calls).state();
        left = Listing::of(&new, store, &written.mapped).at(out)?;
    }
    let acks = programs.acks.find(&written.printed).at(out)?;
    spec.commits = acks::commits(&written.calls, &acks);
    spec.left = left.digest();
    spec.mapped.clone_from(&written.mapped);
    spec.unrecorded = unrecorded;

    let mut recorded =
        Recorded { runner, store, calls: &written.calls, acks: &acks, new: &new, live: live.as_ref() };
    if spec.unrecorded.is_none() {
        require_acks(&programs.acks, &acks, &written.printed)?;
        recorded.complete(&mut spec, &left)?;
        spec.slow_client = slow_client::hides_early_reply(&spec, &written, store, recorded.runner)?;
    }

    let mut recoveries = Recoveries::new(store)?;
    let mut cases = Vec::new();
    if spec.unrecorded.is_none() {
        let Spec { ref commits, ref faults, model, seed, .. } = spec;
        let request = Request {
            calls: &written.calls,
            start: &start.disk,
            commits,
            faults,
            model,
            cases: most_cases,
            seed,
        };
        let mut planned = plan(&request);
        telling_if_slow(evaluation, || recoveries.add_to(&mut planned, &request, recorded.runner))?;
        (cases, spec.sampled) = (planned.cases, planned.is_sample);
        number(&mut cases);
    }

    draft.add_input(input::WRITTEN, |out, to| {
        written.copy_bytes(out).at(to)?;
        let bytes = recoveries.bytes()?;
        copy_range(&bytes, 0..bytes.len(), out).at(to).map_err(JobError::from)
    })?;
    draft.add_input(input::PRINTED, |out, to| written.printed.copy_to(out).at(to))?;
    write_lines(&mut draft, input::CALLS, "calls", &written.calls)?;
    write_lines(&mut draft, input::CASES, "cases", &cases)?;
    if let Some(live) = &live {
        draft.add_input(input::LIVE, |out, to| live.copy_to(out).at(to))?;
    }
    if !recoveries.found.is_empty() {
        write_lines(&mut draft, input::RECOVERIES, "recoveries", &recoveries.named_from(&cases))?;
    }
    Ok(draft.freeze(JOB, cases.len() as u64, &spec, &origin)?)
}

/// The reader may hang on a state, and its time is not measured yet. So the user is told why no case has begun.
fn telling_if_slow<T>(evaluation: &Evaluation, record_recoveries: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            if done.recv_timeout(SILENCE) == Err(RecvTimeoutError::Timeout) {
                evaluation.tell(message! {
                    "Still recording how the reader recovers. If it hangs on a state, " (Flag::Timeout) " shortens the wait."
                });
            }
        });
        record_recoveries()
    })
}

/// Runs the writer, and returns its record with what the reader then got from its server.
fn record(runner: &mut Runner, start: &Start, spec: &mut Spec) -> Result<(Written, Option<Extent>)> {
    let (execution, written) = runner.write(None)?;
    let live = require_clean_run(&execution)?;
    if let (Some(server), Some(live)) = (&mut spec.server, &live)
        && server.ready.is_none()
    {
        // The layout is not known yet, and the records of a document may come in any order.
        runner.layout = runner.layout.and(Some(Layout::Document));
        runner.more_loading = loading_time(runner, start, &written, live)?;
        server.loading_ms = runner.more_loading.as_millis() as u64;
    }
    if runner.more_loading.is_zero() {
        return Ok((written, live));
    }
    // The client has met a server that was still loading.
    let (execution, written) = runner.write(None)?;
    Ok((written, require_clean_run(&execution)?))
}

/// A server that gives at once what it showed before it was killed needs no time to load.
fn loading_time(runner: &mut Runner, start: &Start, written: &Written, live: &Extent) -> Result<Duration> {
    let store = Store { start, written: &written.bytes };
    let new = start.disk.after(&written.calls).state();
    let quick = output_hash(runner, &new, store)?;
    if quick == captured(&runner.content_of(live)?).at(input::LIVE)?.sha256 {
        return Ok(Duration::ZERO);
    }
    server::loading_time(&quick, |wait| {
        runner.more_loading = wait;
        output_hash(runner, &new, store)
    })
}

/// Returns where the writer's calls end, if the later ones take away what the reader was given, as a queue's do.
fn consumed_from(runner: &mut Runner, store: Store, calls: &[Call], live: &Extent) -> Result<Option<usize>> {
    let Some(exit) = calls.iter().position(|call| call.op == Op::Exit) else { return Ok(None) };
    let live = captured(&runner.content_of(live)?).at(input::LIVE)?.sha256;
    let mut gives_live =
        |calls| output_hash(runner, &store.start.disk.after(calls).state(), store).map(|hash| hash == live);
    Ok((!gives_live(calls)? && gives_live(&calls[..exit])?).then_some(exit))
}

/// Returns the hash of the reader's output for a state, unless it fails.
fn output_hash(runner: &mut Runner, state: &State, store: Store) -> Result<Option<Sha256>> {
    let run = runner.read(state, store)?.map(|reading| reading.run);
    Ok(run.filter(succeeded).and_then(|run| run.output.sha256))
}

/// Fails unless the writer succeeded. Returns what the reader then got from its server, if it has one.
fn require_clean_run(execution: &Execution) -> Result<Option<Extent>> {
    if execution.trace.overflowed {
        return Err(JobError::Usage(
            "the writer went past the limit of 50,000 recorded calls or 1 GiB of writes; give it a smaller task".into(),
        ));
    }
    require_success(execution, "the writer")?;
    let Some(server) = &execution.server else { return Ok(None) };
    match &server.last {
        Some((ending, live)) if *ending == Ending::exited(0) => {
            copied(|out| live.copy_to(out).map(drop)).map(Some)
        }
        last => Err(JobError::Control(message! {
            "the reader failed with nothing going wrong (" (last.as_ref().map(|(ending, _)| ending.to_string()).unwrap_or_default())
            "). Check " (Flag::Read) " by running it by hand. Its stderr is in this log." (server::log_of(&server.log))
        })),
    }
}

fn require_acks(pattern: &acks::Acks, acks: &[Ack], printed: &Extent) -> Result<()> {
    let why = if acks.len() + 2 > Spec::MOST_COMMITS {
        message! { "the writer printed more than 998 lines that match " (Flag::Ack) "; have it do less" }
    } else if pattern.is_given()
        && (acks.is_empty() || (pattern.names_items() && acks.iter().all(|ack| ack.item.is_none())))
    {
        let start = printed.read(0, 200).unwrap_or_default();
        let shown = match start.split(|&byte| byte == b'\n').next().filter(|line| !line.is_empty()) {
            Some(line) => format!("Its first line is: {}", escape::short(line, 100)),
            None => "It printed nothing there.".into(),
        };
        message! { (Flag::Ack) " matches no whole line that the writer printed on stdout. {shown}" }
    } else {
        return Ok(());
    };
    Err(JobError::Usage(why))
}

/// A writer's record, while its plan is made.
struct Recorded<'a, 'b> {
    runner: &'a mut Runner<'b>,
    store: Store<'a>,
    calls: &'a [Call],
    acks: &'a [Ack],
    new: &'a State,
    /// What the reader got from the writer's own server.
    live: Option<&'a Extent>,
}

impl Recorded<'_, '_> {
    /// Refuses a record that cannot be judged as the user asked, or says in `spec` why it cannot be at all.
    fn complete(&mut self, spec: &mut Spec, left: &Listing) -> Result<()> {
        // A server's client, and a writer that names its items, may have been told of data that is only in memory.
        let may_be_in_memory = spec.server.is_some() || spec.has_items();
        // A later commit may undo an earlier one.
        let has_commits = !self.acks.is_empty() && self.calls.iter().any(|call| changes_disk(&call.op));
        if !may_be_in_memory && !has_commits && *left == self.list(&self.store.start.state, spec)? {
            return Err(JobError::Control(
                "the writer changed nothing in the folder, so it had nothing to lose. Give it work to do, on a path \
                 that starts with {}."
                    .into(),
            ));
        }
        if spec.read.is_none() {
            spec.unjudged = needs_reader::check(self.store.start, self.calls, self.new)?;
        }

        let acknowledged = &spec.commits[1..spec.commits.len() - 1];
        let shared_write = acknowledged.windows(2).position(|pair| pair[0].at == pair[1].at);
        let shared = shared_write.map(|index| &self.acks[index + 1]);
        spec.unrecorded = match shared.or(self.acks.iter().find(|ack| ack.is_shared)) {
            Some(ack) => Some(Unrecorded::AckInOneWrite(ack.line.clone())),
            None if spec.has_items() => self.check_items(spec)?,
            None => self.check_states(spec)?,
        };
        Ok(())
    }

    fn list(&self, state: &State, spec: &Spec) -> Result<Listing> {
        Ok(Listing::of(state, self.store, &spec.mapped).at(spec.target.as_path())?)
    }

    /// Finds an acknowledgement that brings no new content. What it promises is then in no state.
    fn check_states(&mut self, spec: &Spec) -> Result<Option<Unrecorded>> {
        if self.acks.is_empty() {
            return Ok(None);
        }
        let mut before = None;
        for (index, state) in
            states_of(&spec.commits, &self.store.start.disk, self.calls).enumerate().take(self.acks.len() + 1)
        {
            let content = if spec.read.is_some() {
                output_hash(self.runner, &state, self.store)?
            } else {
                Some(self.lasting_files(&state, spec)?)
            };
            if index > 0 && content.is_some() && content == before {
                return Ok(Some(Unrecorded::AckWithoutState(self.acks[index - 1].line.clone())));
            }
            before = content;
        }
        Ok(None)
    }

    /// Returns the digest of the part of a state that is judged without a reader.
    fn lasting_files(&self, state: &State, spec: &Spec) -> Result<Sha256> {
        let mut listing = self.list(state, spec)?;
        listing.0.retain(|path, _| self.new.0.contains_key(path) && !spec.unjudged.contains(&path.into()));
        Ok(listing.digest())
    }

    /// Learns the layout of the reader's output, and finds out whether that names items as the acknowledgements do.
    fn check_items(&mut self, Spec { commits, layout, .. }: &mut Spec) -> Result<Option<Unrecorded>> {
        self.runner.layout = None;
        let old = self.output_for(&self.store.start.state)?;
        let old = old.map(|old| old.read(0, items::MOST_BYTES)).transpose().at(input::LIVE)?;
        let output = match self.live {
            Some(live) => Some(self.runner.content_of(live)?),
            None => self.output_for(self.new)?,
        };
        // The control tells of a reader that fails.
        let Some(output) = output else { return Ok(None) };
        if output.len + 1 >= items::MOST_BYTES {
            return Err(JobError::Usage(message! {
                "the reader prints 3 MiB or more, which is past the limit for items; have it print less, or "
                (ask("pass", Flag::Ack)) " with no group"
            }));
        }
        let output = output.read(0, output.len).at(input::LIVE)?;
        *layout = items::layout(&items::Names::of(commits), old.as_deref().unwrap_or_default(), &output);
        self.runner.layout = Some(*layout);
        let output = items::in_order(*layout, &output);

        let named: Vec<_> = commits.iter().filter_map(|commit| commit.item.as_ref()).collect();
        if named.iter().any(|item| items::holds(&output, item.as_bytes())) {
            return self.check_shared_lines(commits, &output);
        }

        // All may really be lost, if the content is the old one and no write has held any item.
        if self.live.is_none() && old.is_some_and(|old| items::in_order(*layout, &old) == output) {
            let mut written = vec![0; self.store.written.len() as usize];
            self.store.written.read_at(0, &mut written).at(input::WRITTEN)?;
            if !named.iter().any(|item| memchr::memmem::find(&written, item.as_bytes()).is_some()) {
                return Ok(None);
            }
        }
        Ok(named.first().map(|&item| Unrecorded::ItemsNotShown(item.clone())))
    }

    /// Returns what the reader prints for a state, unless it fails. That is valid until its next run.
    fn output_for(&mut self, state: &State) -> Result<Option<Extent>> {
        let reading = self.runner.read(state, self.store)?.filter(|reading| succeeded(&reading.run));
        Ok(reading.map(|reading| reading.execution.answer.output))
    }

    /// Finds an item that another's line would stand in for, as `1|2` does for the row `2|3`.
    fn check_shared_lines(&mut self, commits: &[Commit], last: &[u8]) -> Result<Option<Unrecorded>> {
        let names = items::Names::of(commits);
        let shared = names.in_shared_lines(last);
        if shared.is_empty() {
            return Ok(None);
        }
        let mut before = Vec::new();
        for (commit, state) in commits.iter().zip(states_of(commits, &self.store.start.disk, self.calls)) {
            let Some(reading) = self.runner.read(&state, self.store)? else { continue };
            let now = reading.execution.answer.output.read(0, items::MOST_BYTES).at(input::LIVE)?;
            if let Some(item) = &commit.item
                && shared.contains(&item.as_bytes())
                && names.is_borrowed(item.as_bytes(), [&before, &now, last])
            {
                return Ok(Some(Unrecorded::ItemInOtherLine(item.clone())));
            }
            before = now;
        }
        Ok(None)
    }
}

fn write_lines(draft: &mut Draft, name: &str, kind: &str, lines: &[impl Serialize]) -> Result<()> {
    Ok(draft.add_input(name, |out, path| {
        let mut writer = LinesWriter::new(out, kind).at(path)?;
        for line in lines {
            writer.push(line).at(path)?;
        }
        writer.finish().map(drop).at(path)
    })?)
}
