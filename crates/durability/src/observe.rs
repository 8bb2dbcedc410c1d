//! Builds one state, or has the writer leave it, and looks at what it holds.

use std::io;

use scathe_engine::Result;
use scathe_evidence::durability::{Case, FailingStep, Found, Observation, Outcome, Rerun, input};
use scathe_evidence::{At, Doubt, Ending, Extent, Note, Text};
use scathe_process::Answer;

use crate::content::Readable;
use crate::control::Calibration;
use crate::excerpt::{ReaderOutput, first_difference, shared_lines, stderr_ends};
use crate::outcome::{Oracle, found};
use crate::session::{Runner, Session};
use crate::state::State;
use crate::versions::Versions;

/// Runs one case. The state that it returns is valid until the runner's next case.
pub fn observe(runner: &mut Runner, calibration: &Calibration, case: &Case) -> Result<(Observation, State)> {
    let session = runner.session;
    let frozen = session.frozen;
    let (state, writer) = match case.failing {
        // What a writer does after a failed call is in no record, so it must run again.
        Some(failing) => {
            let (state, rerun) = rerun_writer(runner, calibration, failing)?;
            (state, Some(rerun))
        }
        None => (frozen.state(case), None),
    };

    let mut row = Observation {
        id: case.id.clone(),
        state: session.hasher.state(&state).at(frozen.folder.path())?,
        writer,
        reader: None,
        found: Found::Nothing,
        file: None,
        excerpt: None,
        message: String::new(),
        reader_crashed: false,
        outcome: Outcome::NoAnswer,
    };
    match &calibration.versions {
        Some(versions) => {
            compare_files(session, versions, &calibration.new, &state, &mut row).at(frozen.folder.path())?
        }
        None => ask_reader(runner, calibration, &state, &mut row)?,
    }

    // A writer that leaves other content each time has no one new state to compare with.
    if !calibration.control.writer_repeats
        && row.found == Found::Other
        && let Some(writer) = &mut row.writer
    {
        writer.doubt.get_or_insert(Doubt::Unsteady);
    }
    let oracle = Oracle { commits: &frozen.spec.commits, acceptable: &calibration.acceptable };
    row.outcome = oracle.classify(case, &row);
    Ok((row, state))
}

fn rerun_writer(
    runner: &mut Runner,
    calibration: &Calibration,
    failing: FailingStep,
) -> Result<(State, Rerun)> {
    let folder = runner.session.frozen.folder;
    let (execution, left) = runner.write(Some(failing))?;
    let printed_in_record = Extent::of(folder.input(input::PRINTED)?).at(folder.path())?;
    let rerun = Rerun {
        fired: execution.trace.fired,
        ending: execution.answer.ending,
        lines: shared_lines(&execution.answer.stdout, &printed_in_record).at(folder.path())?,
        crashed: has_crashed(&execution.answer),
        doubt: execution.doubt(&calibration.writer_obstacles),
    };
    Ok((left, rerun))
}

/// Fills in what a state holds, for a plan without a reader.
fn compare_files(
    session: &Session,
    versions: &Versions,
    new: &State,
    state: &State,
    row: &mut Observation,
) -> io::Result<()> {
    let (found, file) = versions.find(state, &session.hasher)?;
    row.found = found;
    row.file = file.map(Text::from);
    if found == Found::Other
        && let Some(file) = file
        && let (Some(expected), Some(got)) = (new.file(file), state.file(file))
    {
        let store = session.frozen.store();
        row.excerpt = Some(first_difference(
            &Readable { content: expected, store },
            &Readable { content: got, store },
        )?);
    }
    Ok(())
}

/// Fills in what a state holds, as the plan's reader shows it.
fn ask_reader(
    runner: &mut Runner,
    calibration: &Calibration,
    state: &State,
    row: &mut Observation,
) -> Result<()> {
    let path = runner.session.frozen.folder.path();
    let Some((mut run, execution)) = runner.read(state)? else { return Ok(()) };
    let answer = &execution.answer;
    run.doubt = execution.doubt(&calibration.reader_obstacles);

    row.found = found(&run, &calibration.control.commits, &calibration.acceptable);
    if row.found == Found::Other
        && let Some(new) = &calibration.new_output
    {
        row.excerpt = Some(first_difference(&ReaderOutput(new), &ReaderOutput(&answer.output)).at(path)?);
    }
    if run.ending == Ending::exited(0) {
        row.reader_crashed = run.doubt.is_none() && answer.notes.iter().any(|note| note.is_death());
    } else {
        row.message = stderr_ends(&answer.stderr).at(path)?;
    }
    row.reader = Some(run);
    Ok(())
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
