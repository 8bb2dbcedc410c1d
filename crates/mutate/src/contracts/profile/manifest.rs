//! Translates a manifest's `rule_configuration` into a profile's rules.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::contracts::rules::Rule;

/// How a manifest's rule is written in a profile.
struct Translation {
    /// The manifest's name for the rule.
    class: &'static str,
    /// The profile's name for it.
    kind: &'static str,
    /// The parameters whose names differ: the manifest's name, then the profile's.
    renamed: &'static [(&'static str, &'static str)],
}

const TRANSLATIONS: [Translation; 4] = [
    Translation {
        class: "DeclaredClaimsConsistent",
        kind: "claims_match_state",
        renamed: &[("surface_ids", "scopes")],
    },
    Translation {
        class: "MinimumTokens",
        kind: "minimum_content",
        renamed: &[("surface_ids", "scopes"), ("minimum", "tokens"), ("minimum_unique", "distinct")],
    },
    Translation {
        class: "ForbiddenPattern",
        kind: "forbidden_pattern",
        renamed: &[("surface_ids", "scopes")],
    },
    Translation {
        class: "LexicalRestatement",
        kind: "no_restatement",
        renamed: &[
            ("target", "scope"),
            ("overlap_threshold", "overlap"),
            ("minimum_novel_tokens", "new_tokens"),
        ],
    },
];

pub(super) fn rules(configuration: &[Value]) -> Result<IndexMap<String, Rule>, String> {
    let mut rules = IndexMap::new();
    for (index, entry) in configuration.iter().enumerate() {
        let located = |problem| format!("the manifest's rule_configuration[{index}]: {problem}");
        let (name, rule) = translate(entry).map_err(located)?;
        if rules.insert(name.to_owned(), rule).is_some() {
            return Err(located(format!("the rule_id {name:?} is used twice")));
        }
    }
    Ok(rules)
}

fn translate(entry: &Value) -> Result<(&str, Rule), String> {
    let class = entry["type"].as_str().and_then(|name| name.rsplit('.').next()).unwrap_or_default();
    let Translation { kind, renamed, .. } =
        TRANSLATIONS.iter().find(|known| known.class == class).ok_or_else(|| {
            format!("the type {} is not built in; declare the rules in a profile", entry["type"])
        })?;
    if entry.get("version").is_some_and(|version| version != "1") {
        return Err(format!("version {} of {class} is not built in", entry["version"]));
    }
    let name = entry["parameters"]["rule_id"].as_str().ok_or("it has no parameters.rule_id")?;
    let ours = |key: &str| {
        renamed.iter().find(|(theirs, _)| *theirs == key).map_or(key, |(_, ours)| ours).to_owned()
    };
    let parameters: Map<_, _> = (entry["parameters"].as_object().into_iter().flatten())
        .filter(|(key, _)| *key != "rule_id")
        .map(|(key, value)| (ours(key), value.clone()))
        .collect();
    Ok((name, serde_json::from_value(json!({ *kind: parameters })).map_err(|error| error.to_string())?))
}
