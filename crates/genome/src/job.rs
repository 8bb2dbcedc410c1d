//! The audit job, with the methods of its special kinds.

use scathe_audit::{AuditJob, Method};
use scathe_engine::Result;
use scathe_evidence::audit::{Genome, Spec};

use crate::{diagnosis, protocol};

/// The audit job, with the two special kinds of audit: under the axis5 protocol, and with a native reader.
pub static AUDIT: AuditJob = AuditJob { method, function: None };

fn method(spec: &Spec) -> Result<Method> {
    let mut method = Method::usual();
    if spec.protocol.is_some() {
        protocol::adapt(&mut method);
    }
    if let Some(genome) = &spec.genome {
        adapt(&mut method, genome);
    }
    Ok(method)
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
