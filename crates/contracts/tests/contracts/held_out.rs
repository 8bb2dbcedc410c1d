//! The prose rules on three domains whose sentences were written after the rules were fixed.
//!
//! The sentences are model-written and model-labelled. They measure only as long as no rule is changed for their
//! sake: whoever does that must write new ones.

use scathe_contracts::Pipeline;
use serde_json::{Value, json};

use crate::profile;

#[test]
fn the_figures_in_the_docs_are_those_of_the_held_out_sentences() {
    let domains: Value = serde_json::from_str(include_str!("sentences/held-out/domains.json")).unwrap();
    let mut flagged = Vec::new();
    for line in include_str!("sentences/held-out/sentences.tsv").lines() {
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
        flagged.extend((!report.violations.is_empty()).then_some(label));
    }
    let count = |label| flagged.iter().filter(|&&other| other == label).count();
    assert_eq!([count("wrong"), count("right")], [0, 0], "caught and false alarms, of 60 each");
}
