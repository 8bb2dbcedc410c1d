//! The built-in validator: the adapter, then each rule of a profile.

mod lexical;
mod state;
mod sum;
mod surface;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contracts::adapter::Adapter;
use crate::contracts::json::Form;
use crate::contracts::profile::{Profile, ProfileError, unknown};
use crate::contracts::prose;

pub(crate) use self::surface::{Context, Scope, Surface};

/// One rule: its kind, and that kind's settings.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rule {
    ClaimsMatchState(state::ClaimsMatchState),
    RequiredFact(state::RequiredFact),
    StateChanged(state::StateChanged),
    CompareFields(state::CompareFields),
    SumEquals(sum::SumEquals),
    AllowedTransition(state::AllowedTransition),
    MinimumContent(lexical::MinimumContent),
    ForbiddenPattern(lexical::ForbiddenPattern),
    NoRestatement(lexical::NoRestatement),
    NoRepeatedText(lexical::NoRepeatedText),
    ProseQuantities(prose::Quantities),
    ProseStatus(prose::Status),
}

pub(crate) trait Check {
    /// The code of this rule's violations.
    fn code(&self) -> &'static str;

    /// The prose that it reads, if it reads prose.
    fn scopes(&self) -> Option<Vec<&Scope>> {
        None
    }

    /// Says what is wrong with the settings.
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }

    fn check(&self, context: &Context, findings: &mut Findings);
}

impl Rule {
    fn as_check(&self) -> &dyn Check {
        match self {
            Self::ClaimsMatchState(rule) => rule,
            Self::RequiredFact(rule) => rule,
            Self::StateChanged(rule) => rule,
            Self::CompareFields(rule) => rule,
            Self::SumEquals(rule) => rule,
            Self::AllowedTransition(rule) => rule,
            Self::MinimumContent(rule) => rule,
            Self::ForbiddenPattern(rule) => rule,
            Self::NoRestatement(rule) => rule,
            Self::NoRepeatedText(rule) => rule,
            Self::ProseQuantities(rule) => rule,
            Self::ProseStatus(rule) => rule,
        }
    }
}

/// What a rule found, or could not decide.
#[derive(Debug, PartialEq)]
pub struct Violation {
    /// The rule's name in the profile.
    pub rule: String,
    /// The kind of violation.
    pub code: &'static str,
    /// A surface's name, or a JSON path.
    pub scope: String,
    /// For people.
    pub message: String,
}

/// What the pipeline says of one response. It is accepted when all of this is empty.
#[derive(Debug, Default, PartialEq)]
pub struct Report {
    /// Why the adapter refused the response. No rule ran then.
    pub invalid_structure: Option<String>,
    /// In the order of the rules.
    pub violations: Vec<Violation>,
    /// Checks that lacked what they need.
    pub undetermined: Vec<Violation>,
}

impl Report {
    fn invalid(problem: String) -> Self {
        Self { invalid_structure: Some(problem), ..Self::default() }
    }
}

/// Where one rule puts what it finds.
pub(crate) struct Findings<'a> {
    rule: &'a str,
    code: &'static str,
    report: &'a mut Report,
}

impl Findings<'_> {
    pub fn violated(&mut self, scope: &str, message: String) {
        let violation = Violation { rule: self.rule.into(), code: self.code, scope: scope.into(), message };
        self.report.violations.push(violation);
    }

    pub fn undetermined(&mut self, scope: &str, message: String) {
        let violation =
            Violation { rule: self.rule.into(), code: "UNDETERMINED", scope: scope.into(), message };
        self.report.undetermined.push(violation);
    }
}

/// A profile's adapter and rules, ready to judge.
pub struct Pipeline {
    adapter: Adapter,
    surfaces: IndexMap<String, Surface>,
    rules: IndexMap<String, Rule>,
}

impl Pipeline {
    /// Refuses rules that could not work as written.
    pub fn new(profile: &Profile) -> Result<Self, ProfileError> {
        for (name, rule) in &profile.rules {
            let invalid = |problem| profile.invalid(format!("rule {name}: {problem}"));
            if name.contains('/') {
                return Err(invalid("a rule's name cannot hold `/`".into()));
            }
            rule.as_check().validate().map_err(invalid)?;
            let scopes = rule.as_check().scopes();
            if scopes.as_ref().is_some_and(Vec::is_empty) {
                return Err(invalid("it has no scopes, so it would check nothing".into()));
            }
            for scope in scopes.into_iter().flatten() {
                if let Scope::Surface(surface) = scope
                    && !profile.surfaces.contains_key(surface)
                {
                    return Err(invalid(unknown("surface", surface, profile.surfaces.keys())));
                }
            }
        }
        let formats = !profile.without.iter().any(|name| name == "bad_format");
        let adapter = Adapter::new(profile.structure.clone().unwrap_or_default(), formats);
        Ok(Self {
            adapter: adapter.map_err(|problem| profile.invalid(problem))?,
            surfaces: profile.surfaces.clone(),
            rules: profile.rules.clone(),
        })
    }

    /// How an untouched response holds its JSON.
    pub fn form(&self, text: &str, state: &Value) -> Form {
        self.adapter.form(text, state).unwrap_or_default()
    }

    /// Judges a response that must have the text around its JSON that `form` has.
    pub fn judge_as(&self, form: &Form, text: &str, state: &Value) -> Report {
        match form.json(text) {
            Some(json) if form.is_prose && text.trim().is_empty() => {
                Report::invalid(format!("it is only {json}"))
            }
            Some(json) => self.judge(&json, state),
            None => Report::invalid("the text around its JSON is not that of the untouched response".into()),
        }
    }

    /// Judges a response that is JSON and nothing else against the authoritative state.
    pub fn judge(&self, text: &str, state: &Value) -> Report {
        let mut report = Report::default();
        match self.adapter.read(text, state) {
            Err(problem) => report.invalid_structure = Some(problem),
            Ok(output) => {
                let context = Context { output: &output, state, surfaces: &self.surfaces };
                for (name, rule) in &self.rules {
                    let check = rule.as_check();
                    check.check(
                        &context,
                        &mut Findings { rule: name, code: check.code(), report: &mut report },
                    );
                }
            }
        }
        report
    }
}
