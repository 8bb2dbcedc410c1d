//! The exit codes of what all jobs share.

use scathe_campaign::CampaignError;
use scathe_damage::DamageError;
use scathe_evidence::EvidenceError;
use scathe_judge::JudgeError;
use scathe_report::ReportError;
use scathe_verify::Mismatch;

use super::{Exit, Failure};
use crate::interrupt;

impl From<CampaignError> for Failure {
    fn from(error: CampaignError) -> Self {
        let exit = match error {
            CampaignError::Evidence(error) => return error.into(),
            CampaignError::Judge(error) => return error.into(),
            CampaignError::Damage(DamageError::Io(ref error)) => Exit::of_io(error),
            CampaignError::Usage(_) | CampaignError::Damage(_) => Exit::Usage,
            CampaignError::Impossible(_) => Exit::Impossible,
            CampaignError::Control(_) | CampaignError::Unrepeatable(_) => Exit::ControlFailed,
            CampaignError::Mismatch(_) => Exit::Mismatch,
            CampaignError::Partial(_) => Exit::Partial,
            CampaignError::Interrupted => interrupt::exit(),
        };
        Self::new(exit, error)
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
        Self::new(exit, error)
    }
}

impl From<JudgeError> for Failure {
    fn from(error: JudgeError) -> Self {
        let exit = match &error {
            JudgeError::Start(_) => Exit::Usage,
            JudgeError::Changed(_) => Exit::Mismatch,
            JudgeError::Scratch { source, .. } => Exit::of_io(source),
            JudgeError::Supervisor(_) => Exit::Io,
            JudgeError::Interrupted => interrupt::exit(),
        };
        Self::new(exit, error)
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
            ReportError::OtherJob { .. } => Self::usage(error),
            ReportError::Write(ref source) => Self::new(Exit::of_io(source), error),
        }
    }
}
