//! What an audit does besides the usual, when its reader is the client of a server.

use std::time::Duration;

use scathe_engine::Result;
use scathe_engine::server::{self, SECOND_CHANCE};
use scathe_evidence::audit::{Case, Guard, Outcome};

use crate::frozen::Audit;
use crate::observe::{Observed, Observer};
use crate::runner::Runner;

/// Whether only scathe's own judgement says when the server may be asked.
fn may_ask_early(audit: &Audit) -> bool {
    audit.service.as_ref().is_some_and(|service| service.ready.is_none())
}

/// Has the reader wait from now on for as long as its server takes to load the undamaged folder.
pub fn learn_loading(reader: &mut Runner, audit: &Audit) -> Result<()> {
    if !may_ask_early(audit) {
        return Ok(());
    }
    let mut ask = |wait| {
        reader.allow_loading(wait);
        let ran = reader.run(&audit.undamaged())?;
        server::require_up(ran.server.as_ref(), ran.run.ending, ran.blocked_write.as_deref())?;
        Ok((ran.run.ending, reader.in_scratch(ran.answer.output.fingerprint())?))
    };
    let loading = server::loading_time(&ask(Duration::ZERO)?, ask)?;
    reader.allow_loading(loading);
    Ok(())
}

/// Runs a case. A server that is repairing damage may be slow, so its client gets a second, later try before a refusal
/// or wrong output is believed.
pub fn observe(observer: &mut Observer, case: &Case) -> Result<Observed> {
    let observed = observer.observe(case, Guard::Off)?;
    let is_up =
        observed.reader.as_ref().and_then(|ran| ran.server.as_ref()).is_some_and(|server| !server.is_down);
    if !may_ask_early(observer.lineup.audit)
        || !is_up
        || !matches!(observed.row.outcome, Outcome::SilentError | Outcome::Refusal)
    {
        return Ok(observed);
    }
    let usual = observer.lineup.reader.habits().loading;
    observer.lineup.reader.allow_loading(usual + SECOND_CHANCE);
    let again = observer.observe(case, Guard::Off);
    observer.lineup.reader.allow_loading(usual);
    again
}
