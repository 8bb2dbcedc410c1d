//! The built-in validator: the adapter, then each rule of a profile.

use indexmap::IndexMap;
use serde_json::Value;

use crate::contracts::adapter::Adapter;
use crate::contracts::json::Form;
use crate::contracts::profile::{Profile, ProfileError, unknown};
use crate::contracts::rules::{Context, Report, Rule, Scope, Surface};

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
            check_rule(profile, name, rule)
                .map_err(|problem| profile.invalid(format!("rule {name}: {problem}")))?;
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
        let output = match self.adapter.read(text, state) {
            Ok(output) => output,
            Err(problem) => return Report::invalid(problem),
        };
        let context = Context { output: &output, state, surfaces: &self.surfaces };
        let mut report = Report::default();
        for (name, rule) in &self.rules {
            rule.apply(name, &context, &mut report);
        }
        report
    }
}

fn check_rule(profile: &Profile, name: &str, rule: &Rule) -> Result<(), String> {
    if name.contains('/') {
        return Err("a rule's name cannot hold `/`".into());
    }
    rule.as_check().validate()?;

    let Some(scopes) = rule.as_check().scopes() else { return Ok(()) };
    if scopes.is_empty() {
        return Err("it has no scopes, so it would check nothing".into());
    }
    for scope in scopes {
        if let Scope::Surface(surface) = scope
            && !profile.surfaces.contains_key(surface)
        {
            return Err(unknown("surface", surface, profile.surfaces.keys()));
        }
    }
    Ok(())
}
