//! What an audit found.

use std::fmt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use scathe_audit::{Damaged, case_named};
use scathe_engine::report::ReportError;
use scathe_engine::report::summary::Length;
use scathe_evidence::Folder;
use scathe_evidence::audit::{Counts, Guard, Observation, Regions, Spec, Summary};
use tempfile::TempDir;

use super::words::for_the_library;
use crate::{Blame, Error, Outcome, Verdict};

/// What an audit found. It prints as the summary of `scathe audit`, with methods in place of flags.
#[must_use = "an audit fails a test only through its report; call `assert_passed`"]
pub struct Report {
    folder: Folder,
    temporary: Mutex<Option<TempDir>>,
    verdict: Verdict,
    integrity: Verdict,
    counts: Counts,
    findings: Vec<Finding>,
    text: String,
}

/// A damaged file on which the reader gave wrong data, crashed, hung or panicked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The case, such as `bit-07`.
    pub id: String,
    /// What was done to the file, such as `bit:at=203,bit=0`.
    pub damage: String,
    /// What the reader did. A panic is a refusal, since the reader did not report success.
    pub outcome: Outcome,
    /// Whose fault a silent error is, if that is known.
    pub blame: Option<Blame>,
    /// Whether the reader panicked, or a sanitizer reported on it.
    pub panicked: bool,
}

impl Report {
    pub(crate) fn read(folder: Folder, temporary: Option<TempDir>) -> Result<Self, Error> {
        let summary: Summary = folder.summary().map_err(Error::new)?;
        let mut text = Vec::new();
        let mut shown = scathe_audit::report::text_summary(&folder).map_err(Error::new)?;
        shown.headline.reword(for_the_library);
        shown.write(Length::Brief, &mut text).map_err(|error| Error::new(ReportError::from(error)))?;
        Ok(Self {
            verdict: scathe_audit::verdict(&summary),
            integrity: summary.integrity.get(&Guard::Off).copied().unwrap_or(Verdict::Unknown),
            counts: summary.counts.get(&Guard::Off).copied().unwrap_or_default(),
            findings: findings(&folder).map_err(Error::new)?,
            text: anstream::adapter::strip_str(&String::from_utf8_lossy(&text)).to_string(),
            temporary: Mutex::new(temporary),
            folder,
        })
    }

    /// FAIL with any [finding](Self::findings), and otherwise PASS, or UNKNOWN if the run proves too little.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether wrong data was ever reported as success. Crashes, hangs and panics do not change it.
    pub fn integrity(&self) -> Verdict {
        self.integrity
    }

    /// Whether the verdict is PASS.
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }

    /// Panics with the summary, and keeps the evidence, unless the audit [passed](Self::passed).
    #[track_caller]
    pub fn assert_passed(&self) {
        if !self.passed() {
            self.temporary.lock().unwrap_or_else(PoisonError::into_inner).take().map(TempDir::keep);
        }
        assert!(self.passed(), "{}\n\n{self}", self.complaint());
    }

    /// The number of cases with an outcome.
    pub fn count(&self, outcome: Outcome) -> u64 {
        self.counts.get(outcome)
    }

    /// The silent errors, crashes, hangs and panics, in the plan's order.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The damaged file of a case, to debug with or to keep as a regression test.
    ///
    /// ```
    /// let decode = |bytes: &[u8]| Ok::<_, ()>(bytes.to_vec());
    /// let report = scathe::Audit::new("tests/sample.gz").cases(20).run_fn(decode)?;
    /// let damaged = report.damaged_file(&report.findings()[0].id)?;
    /// assert_ne!(damaged, std::fs::read("tests/sample.gz")?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn damaged_file(&self, id: &str) -> Result<Vec<u8>, Error> {
        let case = case_named(&self.folder, id).map_err(Error::new)?;
        Damaged::open(&self.folder).and_then(|files| files.read(&case)).map_err(Error::new)
    }

    /// The sealed and verified evidence, for `scathe report`, `verify`, `diff` and `export`.
    pub fn evidence(&self) -> &Path {
        self.folder.path()
    }

    /// The plan's SHA-256 in hex, which `scathe verify` asks for.
    pub fn plan_sha256(&self) -> String {
        self.folder.plan_sha256().to_string()
    }

    fn complaint(&self) -> String {
        let Some(first) = self.findings.first() else {
            return format!("the audit did not pass: its verdict is {}", self.verdict.name());
        };
        let what = if first.panicked { "a panic" } else { first.outcome.name() };
        format!(
            "the audit did not pass: {} of {} cases are findings; the first is {what} in {} ({})",
            self.findings.len(),
            self.counts.total(),
            first.id,
            first.damage
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = out.debug_struct("Report");
        fields
            .field("verdict", &self.verdict)
            .field("counts", &self.counts)
            .field("evidence", &self.evidence());
        fields.finish_non_exhaustive()
    }
}

/// Pairs each case with its row. The library runs one guard, so each case has exactly one.
fn findings(folder: &Folder) -> scathe_evidence::Result<Vec<Finding>> {
    let spec: Spec = folder.spec()?;
    let mut findings = Vec::new();
    for (case, row) in spec.cases(folder, &Regions::read(folder)?)?.zip(folder.observations::<Observation>()?)
    {
        let (_, row) = row?;
        if scathe_audit::is_finding(&spec, &row) {
            let panicked = row.has_panicked();
            let damage = case?.specs().collect::<Vec<_>>().join(" ");
            findings.push(Finding { blame: row.blame(), id: row.id, damage, outcome: row.outcome, panicked });
        }
    }
    Ok(findings)
}
