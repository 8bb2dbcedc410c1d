//! A plan's programs, found on this machine.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use scathe_engine::limits::first_limits;
use scathe_engine::patterns::Patterns;
use scathe_engine::{Evaluation, JobError, Locate, Result, server};
use scathe_evidence::durability::{Layout, Spec};
use scathe_evidence::{Origin, Reading};
use scathe_process::{Bounds, Conditions, Executor, ProcessExecutor, Program};
use scathe_text::{Flag, message};

use crate::acks::Acks;

/// A client may wait some seconds for a server that has died of a failed call, before it gives up.
const LEAST_CLIENT_MS: u64 = 20_000;

/// All that running the writer and the reader needs.
pub struct Programs {
    pub writer: Program,
    pub reader: Option<Program>,
    pub patterns: Patterns,
    pub acks: Acks,
    pub layout: Layout,
    pub least_writer_ms: u64,
    pub confine: bool,
    pub tmpdir_elsewhere: bool,
    pub stop: Arc<AtomicBool>,
}

impl Programs {
    /// Finds the programs of the plan in `evidence`. Refuses a machine that cannot confine them, before any has run.
    pub fn locate(
        spec: &Spec,
        origin: &Origin,
        evidence: &Path,
        locate: Locate,
        evaluation: &Evaluation,
    ) -> Result<Self> {
        let mut writer = locate(&spec.writer, origin, evidence)?.with_copied_data();
        let mut reader = spec.read.as_ref().map(|read| locate(read, origin, evidence)).transpose()?;
        if let Some(server) = &spec.server {
            let service = server::locate(server, origin, evidence, locate)?;
            writer = writer.served_by(service.clone());
            if let Some(client) = reader {
                writer = writer.followed_by(&client);
                reader = Some(client.served_by(service));
            }
        }
        reader.iter().chain([&writer]).try_for_each(require_path)?;

        let programs = Self {
            writer,
            reader,
            patterns: Patterns::compile(&Reading { ignore: spec.ignore.clone(), ..Reading::default() })?,
            acks: Acks::compile(spec.ack.as_deref())?,
            layout: spec.layout,
            least_writer_ms: if spec.server.is_some() && spec.tuning.timeout_ms.is_none() {
                LEAST_CLIENT_MS
            } else {
                0
            },
            confine: spec.tuning.confine,
            tmpdir_elsewhere: spec.tmpdir_elsewhere,
            stop: evaluation.stop.clone(),
        };
        if programs.confine {
            programs.require_confinement(spec)?;
        }
        Ok(programs)
    }

    /// Whether only scathe's own judgement says when a server may be asked.
    pub fn may_ask_early(&self) -> bool {
        self.writer.service().is_some_and(|service| service.ready.is_none())
    }

    /// Tells what is about to run, since the plan may be a stranger's.
    pub fn announce(&self, evaluation: &Evaluation) {
        if let Some(service) = self.writer.service() {
            server::announce(service, evaluation);
        }
        evaluation.announce("writer", &self.writer);
        if let Some(reader) = &self.reader {
            evaluation.announce("reader", reader);
        }
    }

    fn require_confinement(&self, spec: &Spec) -> Result<()> {
        let bounds = Bounds { limits: first_limits(&spec.tuning, 0), confine: true };
        if ProcessExecutor::start(&self.writer, bounds, Conditions::CURRENT, self.stop.clone())?.is_confined()
        {
            return Ok(());
        }
        Err(JobError::Usage(message! {
            "the writer cannot be confined here, so it could change any of your files. Confinement needs Linux "
            "6.2 or later, with Landlock turned on and allowed by any container. To run without it, make a new "
            "plan with " (Flag::NoConfine.of("durability"))
        }))
    }
}

/// Refuses a command with no `{}`, since a folder cannot arrive on stdin.
fn require_path(program: &Program) -> Result<()> {
    if !program.capabilities().reads_stdin {
        return Ok(());
    }
    let command = program.command_line();
    Err(JobError::Usage(message! {
        ["{command}"] " is never given the folder; write {{}} where its path goes"
    }))
}
