//! Turns the spec of a transfer's fault into what a plan stores.

use scathe_damage::{Damage, DamageError, Effect, Rng, Source, Spec};
use scathe_engine::{JobError, Result};
use scathe_evidence::audit::{Cut, Encoding, Fault, Framing, Resume, Transfer, TransferKind};
use scathe_text::{Message, message};

use super::places::Stream;
use crate::http::OFTEN;
use crate::plan::input::FileInput;

pub fn needs_end_mark(damage: &Damage) -> bool {
    matches!(damage.effect, Effect::EndEarly | Effect::ErrorEvent)
}

pub fn no_end_mark(damage: &Damage) -> Message {
    message! {
        [(damage.name)] " needs a whole stream with the end mark of OpenAI, Anthropic, Gemini or Ollama, since no "
        "client could notice it otherwise; " ["scathe regions FILE"] " shows what this file is"
    }
}

/// The fault that the user wrote, at a place that is drawn if they left it out.
pub fn chosen_transfer(file: &FileInput, spec: &Spec, rng: &mut Rng) -> Result<Fault> {
    let damage = spec.damage();
    let len = file.content.len();
    let unfit = |why: String| Err(DamageError::Unfit { spec: spec.to_string(), len, why }.into());
    let mut settled = spec.clone();
    if needs_end_mark(damage) {
        let stream = Stream::of(file).ok_or_else(|| JobError::Usage(no_end_mark(damage)))?;
        let at = spec.value("at").or_else(|| rng.pick(&stream.early_ends).copied()).unwrap_or(0);
        let event = file.map.units.iter().map(|unit| unit.start).take_while(|&start| start <= at).last();
        if at > stream.mark {
            return unfit(format!("`at` can be at most {}, where the end mark begins", stream.mark));
        } else if damage.effect == Effect::ErrorEvent && event != Some(at) {
            return unfit(format!("`at` must be the start of an event, such as {}", event.unwrap_or(0)));
        }
        settled.set("at", at)?;
    } else if spec.value("at").is_none()
        && !matches!(damage.effect, Effect::ErrorStatus | Effect::CutHead | Effect::Redirect)
    {
        // At the first byte there would be nothing to resume, to reuse or to split.
        settled.set("at", if len > 1 { rng.within(1..=len - 1) } else { 0 })?;
    }
    if settled.value("at").is_some_and(|at| at >= len) {
        return unfit("`at` must be the offset of one of its bytes".into());
    }
    transfer(&settled)
}

/// The fault of a spec that has its place.
pub fn transfer(spec: &Spec) -> Result<Fault> {
    let damage = spec.damage();
    let mut settled = spec.clone();
    for parameter in damage.parameters {
        if let Some(value) = spec.value_or_default(parameter.name) {
            settled.set(parameter.name, value)?;
        }
    }
    let word = |key: &str| {
        let found = settled.settings().find(|(parameter, _)| parameter.name == key);
        found.map(|(parameter, value)| parameter.show(value)).unwrap_or_default()
    };

    let kind = match damage.effect {
        Effect::CutBody => TransferKind::CutBody(Cut {
            framing: match &*word("framing") {
                "length" => Framing::Length,
                "chunked" => Framing::Chunked,
                _ => Framing::InsideChunk,
            },
            resets: word("by") == "reset",
            announces_close: word("connection") == "close",
        }),
        Effect::CutEncoding if word("encoding") == "gzip" => TransferKind::CutEncoding(Encoding::Gzip),
        Effect::CutEncoding => TransferKind::CutEncoding(Encoding::Zstd),
        Effect::ErrorStatus if word("status") == "none" => TransferKind::CutHead { lines: 0 },
        Effect::ErrorStatus => TransferKind::ErrorStatus {
            status: word("status").parse().unwrap_or(500),
            of_head: word("method") == "head",
        },
        Effect::BadResume => {
            let resume = match &*word("then") {
                "ignored" => Resume::Ignored,
                "earlier" => Resume::Earlier,
                "later" => Resume::Later,
                "shifted" => Resume::Shifted,
                "shorter" => Resume::Shorter,
                "refused" => Resume::Refused,
                _ => Resume::Changed,
            };
            if word("cut") == "no" { TransferKind::BadRange(resume) } else { TransferKind::BadResume(resume) }
        }
        Effect::SplitBody => TransferKind::SplitBody {
            single_bytes: settled.value("bytes").unwrap_or(0),
            is_chunked: word("framing") == "chunked",
        },
        Effect::Rerun => match &*word("first") {
            "error" => TransferKind::RerunAfterError,
            "missing" => TransferKind::RerunAfterMissing,
            _ => TransferKind::Rerun,
        },
        Effect::Redirect => TransferKind::Redirect { status: word("status").parse().unwrap_or(302) },
        Effect::CutHead => TransferKind::CutHead { lines: settled.value("lines").unwrap_or(1) },
        Effect::Stall => TransferKind::Stall,
        Effect::EndEarly => TransferKind::EndEarly,
        _ if word("event") == "failed" => TransferKind::FailureEvent,
        _ => TransferKind::ErrorEvent,
    };
    let times = match &*word("times") {
        // Pieces are legal, so a client must cope with them however often it asks.
        _ if damage.effect == Effect::SplitBody => None,
        "always" => None,
        "often" => Some(OFTEN),
        "thrice" => Some(3),
        _ => settled.value("cuts").or(Some(1)),
    };
    Ok(Fault::Transfer {
        damage: settled.to_string(),
        transfer: Transfer { at: spec.value("at"), times, after: spec.value("after"), kind },
    })
}
