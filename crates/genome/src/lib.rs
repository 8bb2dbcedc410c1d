//! Audits of genome archives: an ordinary audit whose reader is a native library, and whose truth is FASTA.

pub mod archive;
mod cohort;
mod diagnosis;
mod freeze;
mod helper_process;
mod native;
mod prepare;
mod protocol;
pub mod report;
mod requests;
mod truth;
mod worker;

use scathe_audit::AuditJob;
use scathe_audit::Method;
use scathe_evidence::audit::Genome;
use scathe_evidence::audit::Spec;

pub use self::cohort::{Cohort, Member};
pub use self::helper_process::{HELPER_COMMAND, run_helper};
pub use self::native::Native;
pub use self::prepare::prepare;
pub use self::protocol::axis5;
pub use self::worker::{Unread, read_case};

/// The audit job, with the two special kinds of audit: under the axis5 protocol, and with a native reader.
pub static AUDIT: AuditJob = AuditJob { method, function: None };

fn method(spec: &Spec) -> Method {
    let mut method = Method::usual();
    if spec.protocol.is_some() {
        protocol::adapt(&mut method);
    }
    if let Some(genome) = &spec.genome {
        adapt(&mut method, genome);
    }
    method
}

/// A native reader prints the bases that it was asked for, and nothing else.
fn adapt(method: &mut Method, genome: &Genome) {
    method.may_print_time = false;
    method.output_is_the_data = true;
    method.explain_refusal = Some(diagnosis::explain_failure);
    method.require_same = Some(diagnosis::explain_difference);
    if let count @ 1.. = genome.unrequested {
        method.notes.push(format!(
            "no FASTA names {count} of the archive's contigs, so damage to those counts as harmless"
        ));
    }
}
