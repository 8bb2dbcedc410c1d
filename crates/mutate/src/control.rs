//! The controls: what the validator says of untouched responses.

use std::sync::Arc;

use scathe_engine::Result;
use scathe_evidence::mutate::{Precedent, Record, Status};

use crate::asking::{Judge, Said, Worker};

/// One validator, with its answer to the latest untouched response.
pub struct Controlled<'a> {
    pub judge: Judge<'a>,
    latest: Option<(Arc<Record>, Arc<Said>)>,
}

impl<'a> Controlled<'a> {
    pub fn new(judge: Judge<'a>) -> Self {
        Self { judge, latest: None }
    }

    /// Asks about a record's untouched response. Its cases follow each other, so a warm worker is asked once.
    pub fn baseline(&mut self, record: &Arc<Record>, worker: Worker) -> Result<Arc<Said>> {
        if let Some((seen, answer)) = &self.latest
            && Arc::ptr_eq(seen, record)
            && worker == Worker::Warm
        {
            return Ok(answer.clone());
        }
        let answer = Arc::new(self.judge.ask(record, &record.text, worker)?);
        self.latest = Some((record.clone(), answer.clone()));
        Ok(answer)
    }

    /// Whether the validator accepts any of the untouched responses that have a precedent's form.
    pub fn accepts_any(&mut self, precedent: &Precedent, worker: Worker) -> Result<bool> {
        for sample in &precedent.responses {
            let record =
                Record { text: sample.text.clone(), state: sample.state.clone(), ..Record::default() };
            if self.baseline(&Arc::new(record), worker)?.answer.status == Status::Accepted {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
