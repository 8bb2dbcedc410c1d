//! Puts audit together with the kinds of audit that are built on it: the frozen protocol, and genome archives.

#[cfg(feature = "genome")]
mod request;

use scathe_audit::{Method, Replay, Setup};
use scathe_engine::{Evaluation, Result};
use scathe_evidence::audit::{Case, Spec};
use scathe_evidence::{Folder, Journal};
use scathe_process::Executable;

use crate::protocol;

/// What is public as part of `audit`.
pub mod public {
    #[cfg(feature = "genome")]
    pub use super::request::prepare;
    pub use super::{evaluate, evaluate_function, replay_case};
    pub use crate::protocol::axis5;
}

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn evaluate(folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
    scathe_audit::run_shard(folder, setup(folder, None)?, journal, evaluation)
}

/// Like [`evaluate`], for a plan whose reader is `function`.
pub fn evaluate_function(
    folder: &Folder,
    function: &dyn Executable,
    journal: Journal,
    evaluation: &Evaluation,
) -> Result<()> {
    scathe_audit::run_shard(folder, setup(folder, Some(function))?, journal, evaluation)
}

/// Runs the control and then the case. A reader that has changed is named and still run, since seeing whether a
/// fix works is what this is for.
pub fn replay_case(folder: &Folder, case: &Case, evaluation: &Evaluation) -> Result<Replay> {
    scathe_audit::run_case(folder, setup(folder, None)?, case, evaluation)
}

fn setup<'a>(folder: &Folder, function: Option<&'a dyn Executable>) -> Result<Setup<'a>> {
    let spec: Spec = folder.spec()?;
    let mut method = Method::usual();
    if spec.protocol.is_some() {
        protocol::adapt(&mut method);
    }
    #[cfg(feature = "genome")]
    if let Some(genome) = &spec.genome {
        crate::adapt(&mut method, genome);
    }
    if spec.genome.is_some() && cfg!(not(feature = "genome")) {
        return Err(folder
            .invalid("plan.json", "is for a genome archive; build with the feature `genome`")
            .into());
    }
    Ok(Setup { method, function })
}
