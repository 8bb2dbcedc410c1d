//! Runs a program against its server.

use std::io;
use std::sync::{Mutex, PoisonError};

use scathe_engine::Result;
use scathe_evidence::audit::{Case, Met, Run, TransferKind};
use scathe_evidence::{Doubt, Ending};
use scathe_process::{Execution, Executor, Subject, SubjectFile, Url};

use super::mask::mask_url;
use super::script::{Progress, Requests, Script};
use super::server::{Server, cannot_serve};
use super::site::Site;
use crate::runner::{Ran, Runner};

impl Runner<'_> {
    /// Serves the subject with the fault of `case`, if that has one, and runs the program on its URL.
    pub fn fetch(&mut self, subject: &Subject, case: Option<&Case>) -> Result<(Ran, Progress)> {
        let mut transfer = case.and_then(Case::transfer);
        let is_rerun = transfer.is_some_and(|transfer| transfer.kind.is_rerun());
        // A program that cannot run twice would be blamed for that, and not for the cut.
        if is_rerun && self.habits().rerun != SecondRun::Repeats {
            transfer = None;
        }
        let site = self.site(subject)?;
        let script = Script::new(transfer, case.and_then(|case| case.file.as_ref()), self.timeout);
        let (mut ran, mut progress) = self.run_against(&site, &script, subject, Scratch::Swept)?;

        // A crash or a hang in the first run must not be hidden by the second.
        let has_ended = !ran.run.ending.timed_out && ran.run.ending.signal.is_none();
        let has_more_in_store = match transfer.map(|transfer| transfer.kind) {
            Some(TransferKind::BadResume(_)) => progress.met == Met::Start,
            Some(TransferKind::CutBody(_)) => {
                progress.fired == 1 && !progress.has_resumed && script.is_armed()
            }
            _ => false,
        };
        let has_failed = progress.fired > 0 && has_ended && ran.run.ending != Ending::exited(0);
        if has_more_in_store && has_failed && self.habits().rerun != SecondRun::Differs {
            // It may keep its part of the file, and ask for the rest when the user runs it again.
            self.preserve(&mut ran)?;
            let second = self.run_against(&site, &script.going_on(progress), subject, Scratch::AsLeft)?;
            if second.1.has_resumed {
                (ran, progress) = second;
            }
        }
        if is_rerun && progress.met == Met::All && has_ended {
            let second = self.run_against(&site, &Script::sound(), subject, Scratch::AsLeft)?;
            (ran, progress.is_past_the_end) = (second.0, second.1.is_past_the_end);
        }
        Ok((ran, progress))
    }

    /// Runs the program twice against a sound server, the second time in what it left. Returns that second run.
    pub fn fetch_twice(&mut self, subject: &Subject) -> Result<Run> {
        let site = self.site(subject)?;
        let sound = Script::sound();
        self.run_against(&site, &sound, subject, Scratch::Swept)?;
        let (mut ran, _) = self.run_against(&site, &sound, subject, Scratch::AsLeft)?;
        self.in_scratch(ran.hash())?;
        Ok(ran.run)
    }

    fn site<'s>(&self, subject: &'s Subject) -> Result<Site<'s>> {
        let port = self.server.as_ref().map_or(0, |server| server.port);
        Ok(Site::new(subject, &self.audit.spec.format, port).map_err(cannot_serve)?)
    }

    fn run_against(
        &mut self,
        site: &Site,
        script: &Script,
        subject: &Subject,
        scratch: Scratch,
    ) -> Result<(Ran, Progress)> {
        let Some(server) = &mut self.server else {
            return Err(cannot_serve(io::Error::other("no server was started")).into());
        };
        let is_function = self.audit.spec.in_process;
        let mut execution =
            run_served(server, &mut *self.executor, site, script, subject, scratch, is_function)?;
        mask_url(site, &mut execution.answer, &self.scratch)?;
        let (mut ran, progress) = (self.read(execution)?, script.finish());
        if ran.run.ending.timed_out && progress.is_still_asking(ran.answer.elapsed) {
            ran.run.doubt = ran.run.doubt.or(Some(Doubt::StillAsking));
        }
        Ok((ran, progress))
    }
}

/// Runs a program once against a sound server, and returns what it asked for.
pub fn requests_of(
    executor: &mut dyn Executor,
    subject: &Subject,
    format: &str,
    is_rust_function: bool,
) -> Result<Requests> {
    let mut server = Server::start()?;
    let site = Site::new(subject, format, server.port).map_err(cannot_serve)?;
    let requests = Mutex::default();
    run_served(
        &mut server,
        executor,
        &site,
        &Script::noting(&requests),
        subject,
        Scratch::Swept,
        is_rust_function,
    )?;
    Ok(requests.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn run_served(
    server: &mut Server,
    executor: &mut dyn Executor,
    site: &Site,
    script: &Script,
    subject: &Subject,
    scratch: Scratch,
    is_rust_function: bool,
) -> Result<Execution> {
    let address = site.url();
    let address_bytes = Vec::from(address.as_bytes());
    let rewind = || script.rewind();
    let given = if is_rust_function {
        Subject::single(subject.opens, &address_bytes)
    } else {
        // Sidecars are served beside the file, and also lie in the working folder, as a list of hashes may.
        let sidecars = subject.files.iter().filter(|file| file.path != subject.opens);
        let sidecars = sidecars.map(|file| SubjectFile::undamaged(file.path, file.content)).collect();
        let url = Some(Url { address: &address, rewind: &rewind });
        Subject { url, ..Subject::of_files(sidecars, subject.opens) }
    };
    if scratch == Scratch::Swept {
        executor.stage(&given)?;
    }
    Ok(server.serve(site, script, || executor.run_staged(&given))??)
}

/// What a program does when it runs again, in what a clean run left.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum SecondRun {
    /// It gives the clean output.
    Repeats,
    /// It fails, as `curl -C -` does on a file that is whole.
    Fails,
    /// It succeeds with other output. So no second run's output can be blamed on a fault.
    #[default]
    Differs,
}

/// What a run finds in its working folder.
#[derive(Clone, Copy, PartialEq)]
enum Scratch {
    Swept,
    AsLeft,
}
