//! Gathers what the captures show as a whole, while they are frozen one by one.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use scathe_evidence::mutate::{Lane, Precedent, Sample, Survey};
use scathe_evidence::{At, Draft, EvidenceError, LinesWriter};
use serde_json::Value;

use crate::contracts::{Form, Mutation};

/// How many responses of a form are put to the validator. One alone might be rejected for what it says.
const SAMPLES: usize = 8;

type IsOfForm = fn(&Form) -> bool;

/// A form of response, an operator that gives a response this form, and the lane that the operator's cases move to
/// if the validator accepts untouched responses of the form.
const PRECEDENTS: [(IsOfForm, &str, Lane); 3] = [
    (Form::is_fenced, "markdown_fence", Lane::Control),
    (Form::has_prose_around, "markdown_fence", Lane::Challenge),
    (Form::has_prose_around, "prose_after", Lane::Challenge),
];

pub(super) struct Surveyor {
    constraints: Vec<String>,
    samples: [Vec<Sample>; 3],
    /// A line for each record, on disk until the corpus is written.
    coverage: Option<LinesWriter<File>>,
}

impl Surveyor {
    pub fn new(constraints: Vec<String>, folder: &Path) -> io::Result<Self> {
        let mut coverage = None;
        if !constraints.is_empty() {
            coverage = Some(LinesWriter::new(tempfile::tempfile_in(folder)?, "coverage")?);
        }
        Ok(Self { constraints, samples: Default::default(), coverage })
    }

    /// Takes the next record: its text, its state and what was made of it, if it has a text.
    pub fn add(&mut self, response: Option<(&str, &Value, &Mutation)>) -> io::Result<()> {
        if let Some((text, state, mutation)) = response {
            for ((is_of_form, ..), samples) in PRECEDENTS.iter().zip(&mut self.samples) {
                if samples.len() < SAMPLES && mutation.form.yaml.is_none() && is_of_form(&mutation.form) {
                    samples.push(Sample { text: text.into(), state: state.clone() });
                }
            }
        }
        let tested = response.map_or(&[][..], |(.., mutation)| &mutation.constraints);
        self.coverage.as_mut().map_or(Ok(()), |coverage| coverage.push(&tested))
    }

    pub fn write(self, draft: &mut Draft, envelope: Option<&str>) -> Result<(), EvidenceError> {
        let mut precedents = Vec::new();
        for ((_, operator, lane), responses) in PRECEDENTS.into_iter().zip(self.samples) {
            if !responses.is_empty() {
                precedents.push(Precedent { operator: operator.into(), lane, responses });
            }
        }
        let survey = Survey { constraints: self.constraints, precedents, envelope: envelope.map(Into::into) };

        if let Some(coverage) = self.coverage {
            draft.add_input(Survey::COVERAGE, |out, path| {
                let mut file = coverage.finish().at(path)?;
                file.rewind().and_then(|()| io::copy(&mut file, out)).at(path)
            })?;
        }
        if survey != Survey::default() {
            draft.add_input(Survey::INPUT, |out, path| {
                serde_json::to_writer_pretty(out, &survey).map_err(io::Error::from).at(path)
            })?;
        }
        Ok(())
    }
}
