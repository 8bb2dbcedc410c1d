//! The list that cases stream into.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use scathe_engine::{JobError, Result};
use scathe_evidence::audit::{Case, input};
use scathe_evidence::{At, Draft, LinesWriter};
use scathe_text::{Flag, message};

/// Adds the cases that `fill` lists to the inputs, and returns their number beside what it gave.
pub fn write_cases<T>(draft: &mut Draft, fill: impl FnOnce(&mut CaseList) -> Result<T>) -> Result<(T, u64)> {
    draft.add_input(input::CASES, |out, path| {
        let mut list = CaseList::new(out, path)?;
        let filled = fill(&mut list)?;
        match list.finish()? {
            0 => Err(JobError::Usage(message! {
                "no case of that kind changes this file; widen " (Flag::Kinds) " or " (Flag::Regions)
                ", or use another file"
            })),
            cases => Ok((filled, cases)),
        }
    })
}

/// Writes cases as they are chosen, so that a plan of millions takes no memory.
pub struct CaseList<'a> {
    writer: LinesWriter<&'a mut dyn Write>,
    path: &'a Path,
    numbers: HashMap<String, u64>,
    pub len: u64,
}

impl<'a> CaseList<'a> {
    fn new(out: &'a mut dyn Write, path: &'a Path) -> Result<Self> {
        Ok(Self { writer: LinesWriter::new(out, "cases").at(path)?, path, numbers: HashMap::new(), len: 0 })
    }

    /// Adds a case, numbered among those of its damage.
    pub fn add(&mut self, mut case: Case) -> Result<()> {
        let name = if case.specs().count() == 1 { case.damage() } else { "chain".into() };
        let number = self.numbers.entry(name.clone()).or_default();
        case.id = format!("{name}-{number:02}");
        *number += 1;
        self.push(&case)
    }

    pub fn push(&mut self, case: &Case) -> Result<()> {
        self.len += 1;
        Ok(self.writer.push(case).at(self.path)?)
    }

    fn finish(self) -> Result<u64> {
        self.writer.finish().at(self.path)?;
        Ok(self.len)
    }
}
