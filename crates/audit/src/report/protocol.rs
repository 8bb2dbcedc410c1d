//! The words that differ for an audit under the axis5 protocol.

use scathe_evidence::Doubt;
use scathe_evidence::audit::Spec;
use scathe_text::{Flag, Message, message};

pub fn nonconforming() -> Message {
    message! {
        "This run does not conform to the protocol, which wants a native reader (" (Flag::Reader)
        ") and the truth from FASTA (" (Flag::Fasta) ")."
    }
}

/// Whether the plan's limits and its way to read answers are fixed, so that no flag can be offered as a remedy.
pub fn fixes_settings(spec: &Spec) -> bool {
    spec.protocol.is_some()
}

/// What became of the cases with a doubt.
pub fn explain_doubt(spec: &Spec, doubt: Doubt) -> Message {
    if spec.protocol.is_none() {
        return scathe_engine::report::doubt::explain(doubt, "reader");
    }
    message! {
        "the answer may not be the reader's own (" (doubt.name()) "). The protocol counts it all the same; "
        "leave out " (Flag::Protocol) " to have it set aside."
    }
}

/// What became of the cases whose damage never reached the output.
pub fn explain_unseen(spec: &Spec) -> Message {
    match spec.protocol {
        Some(_) => "count as harmless under the protocol, although they could hide wrong data".into(),
        None => message! { "are " ["accepted"] ": they could hide wrong data" },
    }
}
