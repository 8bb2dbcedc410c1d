//! Conversions between the types of version 1 and those that have grown since.
//!
//! Programs that were written against version 1 read today's files through these. A case with no answer is
//! `accepted` to them, since that is their outcome for a case that cannot be judged.

use crate::{audit, mutate, v2};

impl From<v2::audit::Outcome> for audit::Outcome {
    fn from(new: v2::audit::Outcome) -> Self {
        use v2::audit::Outcome as New;
        match new {
            New::Detected => Self::Detected,
            New::Hang => Self::Hang,
            New::Crash => Self::Crash,
            New::Refusal => Self::Refusal,
            New::SilentError => Self::SilentError,
            New::Harmless => Self::Harmless,
            New::Accepted | New::NoAnswer | New::NotFired => Self::Accepted,
        }
    }
}

impl From<audit::Outcome> for v2::audit::Outcome {
    fn from(old: audit::Outcome) -> Self {
        use audit::Outcome as Old;
        match old {
            Old::Detected => Self::Detected,
            Old::Hang => Self::Hang,
            Old::Crash => Self::Crash,
            Old::Refusal => Self::Refusal,
            Old::SilentError => Self::SilentError,
            Old::Harmless => Self::Harmless,
            Old::Accepted => Self::Accepted,
        }
    }
}

impl From<v2::audit::Case> for audit::Case {
    fn from(new: v2::audit::Case) -> Self {
        Self { id: new.id, lane: new.lane, steps: new.steps }
    }
}

impl From<audit::Case> for v2::audit::Case {
    fn from(old: audit::Case) -> Self {
        Self::of_steps(old.id, old.lane, old.steps)
    }
}

impl From<v2::audit::Spec> for audit::Spec {
    fn from(new: v2::audit::Spec) -> Self {
        Self {
            target: new.target,
            format: new.format,
            map_note: new.map_note,
            sidecars: new.sidecars,
            opens: new.opens,
            protocol: new.protocol,
            selection: new.selection,
            regions: new.regions,
            guards: new.guards,
            reader: new.reader,
            decoder: new.decoder,
            reading: new.reading,
            tuning: new.tuning,
            keep: new.keep,
            fail_on: new.fail_on.into_iter().map(Into::into).collect(),
            genome: new.genome,
        }
    }
}

impl From<v2::audit::Summary> for audit::Summary {
    fn from(new: v2::audit::Summary) -> Self {
        Self {
            format: new.format,
            version: new.version,
            plan_sha256: new.plan_sha256,
            cases: new.cases,
            counts: new.counts.into_iter().map(|(guard, counts)| (guard, counts.into())).collect(),
            integrity: new.integrity,
            resealed: new.resealed.into_iter().map(|(guard, counts)| (guard, counts.into())).collect(),
            findings: new.findings,
            blind: new.blind,
            accepts_noise: new.accepts_noise,
            conforming: new.conforming,
        }
    }
}

impl From<v2::audit::Counts> for audit::Counts {
    fn from(new: v2::audit::Counts) -> Self {
        Self {
            detected: new.detected,
            hang: new.hang,
            crash: new.crash,
            refusal: new.refusal,
            silent_error: new.silent_error,
            harmless: new.harmless,
            accepted: if new.no_answer > 0 {
                Some(new.accepted.unwrap_or(0).saturating_add(new.no_answer))
            } else {
                new.accepted
            },
        }
    }
}

impl From<v2::audit::Control> for audit::Control {
    fn from(new: v2::audit::Control) -> Self {
        Self {
            shard: new.shard,
            probe: new.probe,
            after_cases: new.after_cases,
            reader: new.reader.into(),
            decoder: new.decoder.map(Into::into),
            limits: new.limits,
            confined: new.confined,
            platform: new.platform,
        }
    }
}

impl From<v2::audit::Observation> for audit::Observation {
    fn from(new: v2::audit::Observation) -> Self {
        Self {
            id: new.id,
            lane: new.lane,
            guard: new.guard,
            offset: new.offset.unwrap_or(0),
            bytes: new.bytes,
            seen: new.seen,
            sha256: new.sha256,
            decoder_started: new.decoder_started,
            reader: new.reader.map(Into::into),
            decoder: new.decoder.map(Into::into),
            difference: new.difference,
            outcome: new.outcome.into(),
            notes: new.notes,
        }
    }
}

impl From<audit::Observation> for v2::audit::Observation {
    fn from(old: audit::Observation) -> Self {
        Self {
            id: old.id,
            lane: old.lane,
            guard: old.guard,
            offset: Some(old.offset),
            bytes: old.bytes,
            seen: old.seen,
            sha256: old.sha256,
            decoder_started: old.decoder_started,
            reader: old.reader.map(Into::into),
            decoder: old.decoder.map(Into::into),
            difference: old.difference,
            outcome: old.outcome.into(),
            notes: old.notes,
            probes: Vec::new(),
            unseen: false,
            fired: None,
            rolled_back: false,
            against: Vec::new(),
            cause: None,
        }
    }
}

impl From<v2::audit::Run> for audit::Run {
    fn from(new: v2::audit::Run) -> Self {
        Self { ending: new.ending, refused_on: new.refused_on, output: new.output, stderr: new.stderr }
    }
}

impl From<audit::Run> for v2::audit::Run {
    fn from(old: audit::Run) -> Self {
        Self {
            ending: old.ending,
            refused_on: old.refused_on,
            output: old.output,
            stderr: old.stderr,
            returned_none: false,
            doubt: None,
        }
    }
}

impl From<v2::mutate::Observation> for mutate::Observation {
    fn from(new: v2::mutate::Observation) -> Self {
        Self {
            id: new.id,
            sha256: new.sha256,
            judged: new.judged.into(),
            parent: new.parent.map(Into::into),
            notes: new.notes,
        }
    }
}

impl From<v2::mutate::Judgement> for mutate::Judgement {
    fn from(new: v2::mutate::Judgement) -> Self {
        Self { baseline: new.baseline.into(), answer: new.answer.map(Into::into), outcome: new.outcome }
    }
}

impl From<mutate::Judgement> for v2::mutate::Judgement {
    fn from(old: mutate::Judgement) -> Self {
        Self { baseline: old.baseline.into(), answer: old.answer.map(Into::into), outcome: old.outcome }
    }
}

impl From<v2::mutate::Answer> for mutate::Answer {
    fn from(new: v2::mutate::Answer) -> Self {
        Self {
            status: new.status,
            stated: new.stated,
            violations: new.violations,
            ending: new.ending,
            notes: new.notes,
            message: new.message,
        }
    }
}

impl From<mutate::Answer> for v2::mutate::Answer {
    fn from(old: mutate::Answer) -> Self {
        Self {
            status: old.status,
            stated: old.stated,
            violations: old.violations,
            inferred: false,
            ending: old.ending,
            notes: old.notes,
            message: old.message,
            doubt: None,
        }
    }
}
