//! What the reports that cover every job need from each.

use std::collections::BTreeMap;

use maud::Markup;
use scathe_evidence::{Fingerprint, Reader, Result, Sha256};
use serde::Serialize;

use crate::report::escape;
use crate::report::headline::Headline;

/// Labelled lines of escaped text.
pub type Fields = Vec<(&'static str, String)>;

/// A run's entries, in plan order.
pub type Entries<'a> = Box<dyn Iterator<Item = Result<Entry<'a>>> + 'a>;

/// A sealed folder, as its job reads it.
pub trait Results {
    /// The file or files that were judged, as escaped text.
    fn subject(&self) -> String;

    /// What was run, on which inputs.
    fn setting(&self) -> Setting;

    /// What the judged program gives for undamaged input, if cases are compared with that.
    fn clean_output(&self) -> Result<Option<CleanOutput>> {
        Ok(None)
    }

    /// Each observation, in plan order.
    fn entries(&self) -> Result<Entries<'_>>;

    /// Whether a stored verdict is UNKNOWN.
    fn is_inconclusive(&self) -> Result<bool>;

    /// Whether an older run's finding is fixed if this one lacks it. That takes findings which are known by their cause.
    fn rules_out_other_findings(&self) -> Result<bool> {
        Ok(false)
    }

    /// The one verdict to show first.
    fn headline(&self) -> Result<Headline>;

    /// The summary that its rows give.
    fn recount(&self) -> Result<serde_json::Value>;

    /// The job's part of a page.
    fn html(&self) -> Result<Markup>;
}

/// What can explain a difference between two runs.
pub struct Setting {
    /// The hash of each input, by its name in a report. No case that depends on a changed one can be matched.
    pub inputs: BTreeMap<String, Sha256>,
    /// The judged program as one would type it, as escaped text.
    pub program: String,
    /// Its executable, libraries and scripts. A server's are unknown.
    pub build: Option<Sha256>,
}

impl Setting {
    /// The setting of a run that judged a local program.
    pub fn of(inputs: BTreeMap<String, Sha256>, reader: &Reader) -> Self {
        let build = Some(identity(&(reader.executable, &reader.libraries, &reader.files)));
        Self { inputs, program: escape::line(reader.command_line()), build }
    }
}

/// What a program gives for undamaged input.
pub struct CleanOutput {
    /// That input's identity.
    pub of: Sha256,
    /// The output's length and hash.
    pub content: Fingerprint,
    /// The format version in whose way scathe wrote out a function's result, if it did.
    pub rendered_as: Option<u32>,
}

/// The hash of some stored values.
pub fn identity(values: &impl Serialize) -> Sha256 {
    #[expect(
        clippy::expect_used,
        reason = "they were read from JSON, and a shared hash would hide a finding"
    )]
    Sha256::of(&serde_json::to_vec(values).expect("stored values serialise"))
}

/// One observation. Its text is escaped.
pub struct Entry<'a> {
    /// Equal in two runs only if the judged program was given the same thing in the same way.
    pub identity: Sha256,
    /// The case's id.
    pub id: String,
    /// What the case is, such as its damage.
    pub what: String,
    /// The sort of case, of which a plan has few.
    pub class: String,
    /// The outcome's name.
    pub outcome: &'static str,
    /// What that means for a build.
    pub severity: Severity,
    /// What happened and how to see it again. That takes more reading, so it is left until asked for.
    pub explain: Box<dyn Fn() -> Result<Fields> + 'a>,
}

/// What an outcome means for a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// It fails the build.
    Finding,
    /// A finding that the user has chosen to live with.
    Allowed,
    /// It shows nothing either way.
    Unjudged,
    /// The program did right.
    Fine,
}
