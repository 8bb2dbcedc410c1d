//! Finds a client that is too slow to show that its server replies before it saves.
//!
//! The tracer holds the server's calls for the client only so long. A later acknowledgement finds them made.

use scathe_engine::Result;
use scathe_evidence::durability::{Call, Case, Fault, Op, Spec, input};
use scathe_evidence::{At, Sha256};

use crate::items::{MOST_BYTES, Names};
use crate::model::{PowerCuts, in_ranges};
use crate::outcome::succeeded;
use crate::runner::Runner;
use crate::start::Store;
use crate::written::Written;

/// Whether something was saved only between a server's last reply and the acknowledgement of it.
pub fn hides_early_reply(spec: &Spec, written: &Written, store: Store, runner: &mut Runner) -> Result<bool> {
    if spec.unrecorded.is_some() || spec.read.is_none() || written.replies.is_empty() {
        return Ok(false);
    }
    let (calls, start) = (&written.calls[..], &store.start.disk);
    let cuts = PowerCuts::new(calls, start, spec.model);
    let names = Names::of(&spec.commits);
    let exit = calls.iter().position(|call| call.op == Op::Exit).unwrap_or(calls.len()) as u32;
    for commit in &spec.commits[1..] {
        let acked = commit.at.min(exit);
        let Some(&replied) = written.replies.iter().rfind(|&&at| at <= acked) else { continue };
        // Pages of a map are found only at the acknowledgement, however early they were changed.
        let is_idle = |call: &Call| matches!(call.op, Op::Print { .. } | Op::Write { mapped: true, .. });
        if calls[replied as usize..acked as usize].iter().all(is_idle) {
            continue;
        }

        let mut left_by_crash = |at| -> Result<Option<Sha256>> {
            let dropped =
                if spec.faults.contains(&Fault::Power) { cuts.drop_calls(at, |_| true) } else { Vec::new() };
            let case = Case { dropped: in_ranges(&dropped), ..Case::after(Fault::Power, at) };
            let reading = runner.read(&start.after_case(calls, &case).state(), store)?;
            let Some(reading) = reading.filter(|reading| succeeded(&reading.run)) else { return Ok(None) };
            let Some(item) = &commit.item else { return Ok(reading.run.output.sha256) };
            // Other items may be in flight.
            let output = reading.execution.answer.output.read(0, MOST_BYTES).at(input::LIVE)?;
            Ok(Some(Sha256::of(&names.value(item.as_bytes(), &output))))
        };
        if left_by_crash(replied)? != left_by_crash(acked)? {
            return Ok(true);
        }
    }
    Ok(false)
}
