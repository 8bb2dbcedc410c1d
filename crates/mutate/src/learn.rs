//! Learns how a validator answers, from a few untouched responses and from plainly bad ones.

use std::collections::BTreeSet;

use scathe_engine::Result;
use scathe_engine::returned::{Convention, Returned, gist};
use scathe_evidence::mutate::{self, Record, Status};
use scathe_evidence::{Folder, Importer, Reader};

use crate::answer::{self, Ran};
use crate::asking::Process;
use crate::{contracts, value};

/// How many untouched responses are learnt from, and how many are tried to find them.
const SAMPLES: usize = 4;
const MOST_TRIED: usize = 32;

/// The first is no JSON at all. The others get past a parser, to the validator's own checks.
const PLAINLY_BAD: [&str; 3] = ["}{ scathe: plainly bad", "-987654321", r#"{"scathe": "plainly bad"}"#];

/// How a validator's answers are read.
pub struct Learnt {
    pub convention: Convention,
    /// Whether it always returns what it has parsed.
    pub is_parser: bool,
    /// Keys of its result that differ from run to run.
    pub unsteady: BTreeSet<String>,
    /// Whether it seems to accept a plainly bad response, in other words than a good one.
    pub is_unclear: bool,
    /// Whether it is a function that has the same words for every good response, so that other words are no sure yes.
    pub is_constant: bool,
}

impl Learnt {
    /// Asks the validator. The plan's first records are used, so every shard learns the same.
    pub fn ask(folder: &Folder, process: &mut Process) -> Result<Self> {
        let is_function = process.is_function;
        let is_parser = process.spec.reader.as_ref().and_then(Reader::importer) == Some(Importer::Pydantic);
        let usable = mutate::records(folder)?
            .filter(|record| !matches!(record, Ok(record) if record.cases.is_empty()));
        let records = usable.take(MOST_TRIED).collect::<scathe_evidence::Result<Vec<Record>>>()?;

        let mut good = Vec::new();
        let mut unsteady = BTreeSet::new();
        for record in &records {
            let (ran, _) = process.run(record, &record.text)?;
            if !ran.has_succeeded() {
                continue;
            }
            let input = contracts::value_in(&record.text);
            if let Returned::Json(one) = &ran.returned
                && input.as_ref().is_some_and(|input| is_parser || ran.returned.holds(input))
                && let Returned::Json(again) = process.run(record, &record.text)?.0.returned
            {
                value::add_unsteady_keys(one, &again, &mut unsteady);
            }
            good.push((ran.returned, input));
            if good.len() == SAMPLES {
                break;
            }
        }
        if is_parser {
            return Ok(Self {
                convention: Convention::of_a_parser(),
                is_parser,
                unsteady,
                is_unclear: false,
                is_constant: false,
            });
        }

        let mut bad = Vec::new();
        if !good.is_empty()
            && let Some(record) = records.first()
        {
            for text in PLAINLY_BAD {
                let (ran, _) = process.run(record, text)?;
                // A parser that hands a bad input back has not refused it.
                let is_echo = ran.output.trim() == text;
                if ran.has_succeeded() && !is_echo {
                    bad.push(ran);
                }
            }
        }
        let convention =
            Convention::learn(is_function, &good, bad.iter().map(|ran| ran.returned.clone()).collect());

        let returns_value =
            good.iter().any(|(returned, input)| input.as_ref().is_some_and(|input| returned.holds(input)));
        let is_unclear = |ran: &Ran| {
            answer::of_process(ran, &convention, is_function).status == Status::Accepted
                && good.iter().all(|(returned, _)| words(returned) != words(&ran.returned))
        };
        let is_unclear = !returns_value && bad.iter().any(is_unclear);
        let is_constant = is_function
            && !returns_value
            && good.windows(2).all(|pair| words(&pair[0].0) == words(&pair[1].0));
        Ok(Self { convention, is_parser, unsteady, is_unclear, is_constant })
    }
}

/// Returns the words of a result, for comparing it with another.
pub fn words(returned: &Returned) -> Vec<String> {
    gist(&answer::shown(returned), &[])
}
