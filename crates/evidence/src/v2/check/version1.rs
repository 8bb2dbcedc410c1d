//! Lets the released types read what version 2 stores. They lose what they have no place for.

use std::collections::BTreeMap;

use super::{Answer, Observation, Outcome, Spec, Summary};
use crate::check as old;

impl From<Outcome> for old::Outcome {
    fn from(new: Outcome) -> Self {
        match new {
            Outcome::Match => Self::Match,
            Outcome::WronglyAccepted | Outcome::WronglyStored => Self::WronglyAccepted,
            Outcome::WronglyRefused => Self::WronglyRefused,
            Outcome::Crash => Self::Crash,
            Outcome::Hang => Self::Hang,
            Outcome::NoAnswer => Self::NoAnswer,
            Outcome::Unproven => Self::Unproven,
            Outcome::Unjudged => Self::Unjudged,
            Outcome::Skipped => Self::Skipped,
        }
    }
}

impl From<old::Outcome> for Outcome {
    fn from(old: old::Outcome) -> Self {
        // Version 2 lists the same outcomes first, in the same order.
        Self::ALL[old as usize]
    }
}

impl From<Observation> for old::Observation {
    fn from(new: Observation) -> Self {
        let answer = new.answer.map(Into::into);
        Self { id: new.id, answer, vouched: new.vouched, outcome: new.outcome.into() }
    }
}

impl From<old::Observation> for Observation {
    fn from(old: old::Observation) -> Self {
        let answer = old.answer.map(Into::into);
        Self { id: old.id, answer, vouched: old.vouched, outcome: old.outcome.into() }
    }
}

impl From<Answer> for old::Answer {
    fn from(Answer { facts, refused_in_words, message, notes, reply, .. }: Answer) -> Self {
        Self { facts, refused_in_words, message, notes, reply }
    }
}

impl From<old::Answer> for Answer {
    fn from(old::Answer { facts, refused_in_words, message, notes, reply }: old::Answer) -> Self {
        Self {
            facts,
            refused_in_words,
            matched: None,
            message,
            notes,
            doubt: None,
            sign: None,
            sent_as: None,
            stored: None,
            reply,
        }
    }
}

impl From<Spec> for old::Spec {
    fn from(Spec { manifest, complete, validator, controls, .. }: Spec) -> Self {
        Self { manifest, complete, validator, controls }
    }
}

impl From<Summary> for old::Summary {
    fn from(new: Summary) -> Self {
        let Summary { format, version, plan_sha256, cases, findings, worked_to_the_end, verdict, .. } = new;
        let mut counts = BTreeMap::new();
        for (outcome, count) in new.counts {
            let sum: &mut u64 = counts.entry(outcome.into()).or_default();
            *sum = sum.saturating_add(count);
        }
        Self { format, version, plan_sha256, cases, counts, findings, worked_to_the_end, verdict }
    }
}
