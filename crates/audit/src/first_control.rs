//! The first run on the undamaged file, which finds out what each program usually does and where its output is.

use scathe_engine::Result;
use scathe_engine::limits::Needs;
use scathe_engine::rules::Rules;
use scathe_evidence::{Extent, Limits, Text};

use crate::blind::is_blank;
use crate::chatter::{is_in_files, possible_chatter};
use crate::diagnosis::{require_same, require_success};
use crate::frozen::Audit;
use crate::lineup::{Lineup, Runs, Settings};
use crate::runner::{Habits, Ran};
use crate::{served, side_files};

const MOST_LEFT_FILES: usize = 64;

/// What the first control showed.
pub struct FirstControl {
    pub runs: Runs,
    /// The runs of the other readers.
    pub others: Vec<Ran>,
    /// The files that the compared program left beside its input.
    pub left_files: Vec<Text>,
    /// The time, memory and disk that the programs took.
    pub needs: Needs,
}

impl FirstControl {
    /// Fails unless every program accepts the undamaged file within `limits`.
    pub fn run(audit: &Audit, limits: Limits, truth: Option<&Extent>) -> Result<Self> {
        let settings = Settings {
            limits,
            snapshots: false,
            reader: Habits::default(),
            decoder: Habits::default(),
            against: vec![Habits::default(); audit.against.len()],
        };
        let mut lineup = Lineup::start(audit, &settings)?;
        served::learn_loading(&mut lineup.reader, audit)?;
        let (mut runs, left_files) = find_output(&mut lineup, truth)?;
        runs.reader.habits.side_files = side_files::learn(&lineup, &settings)?;
        let others = run_others(&mut lineup)?;

        let mut needs = Needs::default();
        let decoder = lineup.decoder.iter().zip(&runs.decoder);
        let against = lineup.against.iter().zip(&others);
        for (runner, ran) in decoder.chain([(&lineup.reader, &runs.reader)]).chain(against) {
            needs.note(&ran.answer, runner.executor.largest_file());
        }
        Ok(Self { runs, others, left_files, needs })
    }

    /// Returns the settings for all later runs.
    pub fn settings(&self, limits: Limits) -> Settings {
        Settings {
            limits,
            snapshots: false,
            reader: self.runs.reader.habits.clone(),
            decoder: self.runs.compared().habits.clone(),
            against: self.others.iter().map(|ran| ran.habits.clone()).collect(),
        }
    }
}

/// Runs the reader and the decoder. One that prints nothing, or only chatters, may have written its output beside
/// its input.
fn find_output(lineup: &mut Lineup, truth: Option<&Extent>) -> Result<(Runs, Vec<Text>)> {
    let audit = lineup.audit;
    let chosen = &audit.spec.judging.output_files;
    lineup.compared().read_output_from(chosen.iter().map(|name| name.0.clone()).collect());
    if audit.method.rules != Rules::Current {
        return Ok((lineup.control(truth)?, Vec::new()));
    }

    let mut runs = lineup.control(None)?;
    let mut left = lineup.compared().executor.left_files()?;
    // A client may name what it saves after the URL, which differs from run to run.
    if audit.spec.http && left.iter().any(|name| name.as_encoded_bytes().starts_with(b"127.0.0.1")) {
        left = vec![".".into()];
    }
    let names_output = audit.decoder.as_ref().unwrap_or(&audit.reader).capabilities().names_output;
    let out_files =
        if names_output && chosen.is_empty() { lineup.compared().executor.out_files()? } else { Vec::new() };
    // A truth, or another reader's output, is one file.
    let has_other_out =
        out_files.len() == 1 || (out_files.len() > 1 && truth.is_none() && audit.spec.against.is_empty());
    if has_other_out {
        left = out_files;
    }
    let is_silent = lineup.reader.in_scratch(is_blank(&runs.compared().answer.output))?;
    let may_be_in_files = chosen.is_empty() && !names_output && !left.is_empty();
    let mut printed = None;
    if may_be_in_files && !is_silent {
        printed = lineup.reader.in_scratch(possible_chatter(
            audit,
            &runs.compared().answer.output,
            &left,
            truth,
        ))?;
    }
    if has_other_out || (may_be_in_files && (is_silent || printed.is_some())) {
        lineup.compared().read_output_from(left.clone());
        let once = lineup.control(None)?.compared().answer.output.fingerprint();
        runs = lineup.control(None)?;
        let files = &runs.compared().answer.output;
        // Files that differ from run to run, such as logs, are no output.
        let mut is_output = once.ok() == Some(lineup.reader.in_scratch(files.fingerprint())?);
        if is_output && let Some(printed) = &printed {
            is_output = lineup.reader.in_scratch(is_in_files(audit, printed, files))?;
        }
        if !is_output {
            lineup.compared().read_output_from(Vec::new());
            runs = lineup.control(None)?;
        }
    }

    if let Some(truth) = truth {
        require_same(audit, truth, &runs.compared().answer.output)?;
    }
    left.truncate(MOST_LEFT_FILES);
    Ok((runs, left.into_iter().map(Text).collect()))
}

/// Fails unless each other reader accepts the undamaged subject.
fn run_others(lineup: &mut Lineup) -> Result<Vec<Ran>> {
    let audit = lineup.audit;
    let mut runs = Vec::new();
    for (runner, other) in lineup.against.iter_mut().zip(&audit.spec.against) {
        let mut ran = runner.run(&audit.undamaged())?;
        require_success(audit, &format!("other reader, `{}`,", other.command_line()), &ran, &[])?;
        runner.in_scratch(ran.hash())?;
        runs.push(ran);
    }
    Ok(runs)
}
