//! The rules that a profile can declare, and what they find.

mod lexical;
mod prose;
mod state;
mod sum;
mod surface;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

/// What every kind of rule can do.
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
    /// Adds what this rule finds in a response to a report, under the rule's `name`.
    pub fn apply(&self, name: &str, context: &Context, report: &mut Report) {
        let check = self.as_check();
        check.check(context, &mut Findings { rule: name, code: check.code(), report });
    }

    pub fn as_check(&self) -> &dyn Check {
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
    /// What was found, in words for people.
    pub message: String,
}

/// What the pipeline says of one response. It is accepted when all of this is empty.
#[derive(Debug, Default, PartialEq)]
pub struct Report {
    /// Why the adapter refused the response. No rule ran then.
    pub invalid_structure: Option<String>,
    /// The violations, in the order of the rules.
    pub violations: Vec<Violation>,
    /// Checks that lacked what they need.
    pub undetermined: Vec<Violation>,
}

impl Report {
    pub(crate) fn invalid(problem: String) -> Self {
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
