//! The exit codes of what all jobs share.

use scathe_damage::DamageError;
use scathe_engine::report::ReportError;
use scathe_engine::{JobError, Status};
use scathe_evidence::EvidenceError;
use scathe_process::ProcessError;
use scathe_verify::Mismatch;

use super::{Exit, Failure};
use crate::interrupt;

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Clean => Self::Done,
            Status::Findings => Self::Findings,
            Status::Inconclusive => Self::Inconclusive,
            Status::ControlFailed => Self::ControlFailed,
        }
    }
}

impl From<JobError> for Failure {
    fn from(error: JobError) -> Self {
        let exit = match error {
            JobError::Evidence(error) => return error.into(),
            JobError::Process(error) => return error.into(),
            JobError::Report(error) => return error.into(),
            JobError::Damage(DamageError::Io(ref error)) => Exit::of_io(error),
            JobError::Usage(_) | JobError::Damage(_) => Exit::Usage,
            JobError::Impossible(_) => Exit::Impossible,
            JobError::Control(_) | JobError::Unrepeatable(_) => Exit::ControlFailed,
            JobError::Mismatch(_) => Exit::Mismatch,
            JobError::Partial(_) => Exit::Partial,
            JobError::Interrupted => interrupt::exit(),
        };
        Self::new(exit, error.message())
    }
}

impl From<EvidenceError> for Failure {
    fn from(error: EvidenceError) -> Self {
        let exit = match &error {
            EvidenceError::Io { source, .. } | EvidenceError::HalfUpdated { source, .. } => {
                Exit::of_io(source)
            }
            EvidenceError::NoRoom { .. } => Exit::DiskFull,
            EvidenceError::Invalid { .. } | EvidenceError::Newer { .. } => Exit::Mismatch,
            EvidenceError::NoPlan(_)
            | EvidenceError::Occupied { .. }
            | EvidenceError::InTheWay(_)
            | EvidenceError::Locked(_) => Exit::Usage,
            EvidenceError::Unsealed(_)
            | EvidenceError::MissingMember { .. }
            | EvidenceError::UnsealedMember { .. } => Exit::Partial,
        };
        Self::new(exit, error.message())
    }
}

impl From<ProcessError> for Failure {
    fn from(error: ProcessError) -> Self {
        let exit = match &error {
            ProcessError::Start(_) => Exit::Usage,
            ProcessError::Changed(_) => Exit::Mismatch,
            ProcessError::Scratch { source, .. } => Exit::of_io(source),
            ProcessError::Supervisor(_) => Exit::Io,
            ProcessError::Interrupted => interrupt::exit(),
        };
        Self::new(exit, error.message())
    }
}

impl From<Mismatch> for Failure {
    fn from(error: Mismatch) -> Self {
        match error {
            Mismatch::Evidence(error @ (EvidenceError::Io { .. } | EvidenceError::NoRoom { .. })) => {
                error.into()
            }
            _ => Self::new(Exit::Mismatch, format!("the evidence does not verify: {error}")),
        }
    }
}

impl From<ReportError> for Failure {
    fn from(error: ReportError) -> Self {
        match error {
            ReportError::Evidence(error) => error.into(),
            ReportError::OtherJob { .. } => Self::usage(error.to_string()),
            ReportError::Write(ref source) => Self::new(Exit::of_io(source), error.to_string()),
        }
    }
}
