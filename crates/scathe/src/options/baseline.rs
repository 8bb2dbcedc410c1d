//! Findings that are already known.

use std::path::{Path, PathBuf};

use scathe_engine::Job;
use scathe_engine::report::{Evidence, diff};
use scathe_evidence::{Folder, Text, resolved};
use scathe_text::{Flag, ask, message};

use crate::failure::{Exit, Failure, Outcome};
use crate::{evidence, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "This run")]
pub struct BaselineOptions {
    /// An older run's evidence. Exit 10 only for findings that it does not have, or if the clean output changed
    #[arg(long, value_name = "DIR")]
    pub baseline: Option<PathBuf>,

    /// Accept this run: make the baseline a copy of it
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
}

/// The older run, if one was given.
pub struct Known<'a> {
    evidence: Option<Evidence>,
    /// Where this run is to become the baseline.
    update: Option<&'a Path>,
}

impl BaselineOptions {
    /// Opens the baseline. Call this before the run, so that a bad baseline wastes no time.
    pub fn open(&self, job: &dyn Job) -> Result<Known<'_>, Failure> {
        let mut known = Known { evidence: None, update: None };
        let Some(path) = self.baseline.as_deref() else { return Ok(known) };
        if self.update_baseline {
            known.update = Some(path);
            // The first update makes the baseline, so there is nothing to compare with.
            if Folder::is_vacant(path) {
                return Ok(known);
            }
        }
        known.evidence = Some(open_baseline(path, job).map_err(|failure| {
            Failure::new(failure.exit, message! { (Flag::Baseline) ": " (failure.message) })
        })?);
        Ok(known)
    }

    /// Refuses a baseline inside a folder that the job reads. Updating it would change the subject.
    pub fn keep_out_of(&self, subject: &Path) -> Result<(), Failure> {
        match &self.baseline {
            Some(path) if subject.is_dir() && resolved(path).starts_with(resolved(subject)) => {
                Err(Failure::usage(message! {
                    "the baseline " (Text::from(path).quoted()) " is inside " (Text::from(subject).quoted())
                    ", which is only read and must not hold results; put " (Flag::Baseline) " elsewhere"
                }))
            }
            _ => Ok(()),
        }
    }

    /// Like [`Self::open`], for a plan that was frozen earlier and remembers where its subject is.
    pub fn open_for(&self, job: &dyn Job, folder: &Folder) -> Result<Known<'_>, Failure> {
        if self.baseline.is_some() {
            let origin = folder.origin()?;
            let start = folder.path().join(origin.directory.as_path());
            for subject in &origin.protected {
                self.keep_out_of(&start.join(subject.as_path()))?;
            }
        }
        self.open(job)
    }

    /// These options as one would type them, each after a space.
    pub fn flags(&self) -> String {
        let Some(path) = &self.baseline else { return String::new() };
        let update = if self.update_baseline { " --update-baseline" } else { "" };
        format!(" --baseline {}{update}", Text::from(path).quoted())
    }

    /// Refuses a baseline for `prepare`, which would otherwise drop it in silence.
    pub fn refuse(&self) -> Result<(), Failure> {
        match self.baseline {
            Some(_) => Err(Failure::usage(message! {
                (Flag::Baseline) " is no part of a plan; give it to " ["scathe evaluate"] " or "
                ["scathe merge"]
            })),
            None => Ok(()),
        }
    }
}

impl Known<'_> {
    pub fn is_given(&self) -> bool {
        self.evidence.is_some() || self.update.is_some()
    }

    /// Says which findings are new, and gives the run's exit code. `json` keeps that off stdout.
    pub fn exit(&self, job: &dyn Job, folder: &Folder, json: bool) -> Outcome {
        let alone = Exit::from(job.status(folder)?);
        if !self.is_given() {
            return Ok(alone);
        }
        let run = evidence::open(folder.path())?;
        let mut totals = match &self.evidence {
            Some(baseline) => tell(baseline, &run, json)?,
            None => diff::Totals::default(),
        };
        if alone == Exit::Inconclusive && self.update.is_some() && self.evidence.is_some() {
            terminal::say("The baseline stays as it was, since this run shows too little.");
        } else if alone != Exit::ControlFailed
            && let Some(path) = self.update
        {
            folder.copy_over(path)?;
            terminal::say(format_args!("The baseline {} is now this run.", Text::from(path).quoted()));
            totals = diff::Totals::default();
        } else if totals.is_regression() {
            terminal::say(message! {
                "If that is as it should be, " (ask("pass", Flag::UpdateBaseline)) " to accept it."
            });
        } else if totals.fixed > 0 {
            terminal::say(message! {
                (ask("Pass", Flag::UpdateBaseline)) ", so that the fixed findings cannot come back unnoticed."
            });
        }

        Ok(match alone {
            _ if totals.is_regression() => Exit::Findings,
            // Known findings make the verdict FAIL, which must not hide that other cases proved nothing.
            Exit::Findings if totals.newly_unjudged > 0 => Exit::Inconclusive,
            Exit::Findings if run.is_inconclusive()? => Exit::Inconclusive,
            Exit::Findings => Exit::Done,
            other => other,
        })
    }
}

fn open_baseline(path: &Path, job: &dyn Job) -> Result<Evidence, Failure> {
    let baseline = evidence::open(path)?;
    diff::check_job(&baseline, job.name())?;
    Ok(baseline)
}

fn tell(baseline: &Evidence, run: &Evidence, json: bool) -> Result<diff::Totals, Failure> {
    if !json {
        return terminal::styled_answer(|out| diff::known(baseline, run, out));
    }
    let mut text = anstream::StripStream::new(Vec::new());
    let totals = diff::known(baseline, run, &mut text)?;
    terminal::say(String::from_utf8_lossy(&text.into_inner()).trim());
    Ok(totals)
}
