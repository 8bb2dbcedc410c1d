//! The prose rules on domains that the built-in profiles know nothing of.
//!
//! The sentences are model-written and model-labelled. Those in `held-out.tsv` were written after the rules were
//! fixed. Whoever changes a rule for their sake moves them to `tuned.tsv`, and writes new ones.

use scathe_mutate::contracts::Pipeline;
use serde_json::{Value, json};

use crate::profile;

/// How many of the wrong sentences are flagged, and how many of the right ones.
fn flagged(sentences: &str) -> [usize; 2] {
    let domains: Value = serde_json::from_str(include_str!("sentences/domains.json")).unwrap();
    let mut counts = [0, 0];
    for line in sentences.lines() {
        let [domain, label, text] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let state = &domains[domain];
        let rules = json!({
            "amounts": {"prose_quantities": {"scopes": ["text"], "names": state["names"]}},
            "status": {"prose_status": {
                "scopes": ["text"], "field": "status", "branches": "$.possible[*]", "glossary": state["glossary"],
            }},
        });
        let yaml =
            format!("surfaces: {{text: {{text: $, before: $.before, after: $.after}}}}\nrules: {rules}");
        let report = Pipeline::new(&profile(&yaml).unwrap()).unwrap().judge(&json!(text).to_string(), state);
        assert!(report.undetermined.is_empty() && report.invalid_structure.is_none(), "{report:?}");
        if report.violations.is_empty() == (label == "wrong") {
            println!("misjudged: {line}");
        }
        counts[usize::from(label == "right")] += usize::from(!report.violations.is_empty());
    }
    counts
}

#[test]
fn the_figures_in_the_docs_are_those_of_the_held_out_sentences() {
    assert_eq!(flagged(include_str!("sentences/held-out.tsv")), [55, 9]);
}

#[test]
fn the_sentences_that_the_rules_were_tuned_on_stay_as_they_are_judged() {
    assert_eq!(flagged(include_str!("sentences/tuned.tsv")), [111, 1]);
}
