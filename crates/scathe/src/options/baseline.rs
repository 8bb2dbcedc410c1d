//! Findings that are already known.

use std::path::PathBuf;

use scathe_evidence::Folder;
use scathe_report::{Evidence, diff};

use crate::failure::{Exit, Failure, Outcome};
use crate::jobs::Job;
use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "This run")]
pub struct BaselineOptions {
    /// An older run's evidence. Exit 10 only for findings that it does not have
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
}

/// The older run, if one was given.
pub struct Known(Option<Evidence>);

impl BaselineOptions {
    /// Call it before the run, so that a bad baseline wastes none.
    pub fn open(&self, job: &Job) -> Result<Known, Failure> {
        let open = |path: &PathBuf| {
            let baseline = Evidence::open(path)?;
            diff::check_job(&baseline, job.name)?;
            Ok(baseline)
        };
        let named = |failure: Failure| Failure::new(failure.exit, format!("--baseline: {}", failure.message));
        Ok(Known(self.baseline.as_ref().map(open).transpose().map_err(named)?))
    }

    /// A baseline is no part of a plan, so `prepare` would drop it in silence.
    pub fn refuse(&self) -> Result<(), Failure> {
        match self.baseline {
            Some(_) => Err(Failure::usage(
                "--baseline is no part of a plan; once it is evaluated, run `scathe diff BASELINE DIR`",
            )),
            None => Ok(()),
        }
    }
}

impl Known {
    /// Says which findings are new, and gives the run's exit code. `json` keeps that off stdout.
    pub fn exit(&self, job: &Job, folder: &Folder, json: bool) -> Outcome {
        let alone = (job.exit)(folder)?;
        let Some(baseline) = &self.0 else { return Ok(alone) };
        let run = Evidence::open(folder.path())?;
        let totals = match json {
            true => {
                let mut text = anstream::StripStream::new(Vec::new());
                let totals = diff::known(baseline, &run, &mut text)?;
                terminal::say(String::from_utf8_lossy(&text.into_inner()).trim());
                totals
            }
            false => terminal::styled_answer(|out| diff::known(baseline, &run, out))?,
        };
        Ok(match alone {
            _ if totals.new_findings > 0 => Exit::Findings,
            // Known findings make the verdict FAIL, which must not hide that other cases proved nothing.
            Exit::Findings if totals.newly_unjudged > 0 => Exit::Inconclusive,
            Exit::Findings if run.is_inconclusive()? => Exit::Inconclusive,
            Exit::Findings => Exit::Done,
            other => other,
        })
    }
}
