//! A small collection in the protocol's format: two scenarios, two models. Its responses are made up.

use serde_json::{Value, json};

use crate::harness::Sandbox;

pub struct Collection {
    pub manifest: Value,
    pub records: Vec<Value>,
}

pub fn digest(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    hex::encode(ring::digest::digest(&ring::digest::SHA256, sorted.to_string().as_bytes()))
}

const PROSE: [[&str; 5]; 2] = [
    [
        "The lift has stopped between floors, and the porter offers two ways to get your trunk upstairs.",
        "Hire a porter",
        "A strong fellow shoulders the trunk for five credits, which leaves seven in your purse tonight.",
        "Wait below",
        "You settle into a chair in the lobby and keep all twelve credits while the mechanic works.",
    ],
    [
        "El ascensor se ha parado entre dos pisos, y el conserje ofrece dos maneras de subir tu baúl.",
        "Contratar un mozo",
        "Un joven fornido carga el baúl por cinco créditos, así que te quedan siete en la bolsa.",
        "Esperar abajo",
        "Te sientas en un sillón del vestíbulo y conservas tus doce créditos mientras trabaja el mecánico.",
    ],
];

impl Collection {
    pub fn new() -> Self {
        let after = [
            json!({"status": "porter_hired", "credits": 7}),
            json!({"status": "lift_awaited", "credits": 12}),
        ];
        let scenarios = ["en", "es"].map(|language| {
            json!({
                "id": format!("lift-{language}"), "group": "lift", "language": language,
                "current": {"status": "choosing", "credits": 12},
                "options": [{"id": "hire", "after": after[0]}, {"id": "wait", "after": after[1]}],
            })
        });
        let rule = |class: &str, parameters| json!({"type": format!("rules.{class}"), "version": "1", "parameters": parameters});
        let prose = ["body", "outcome.0", "outcome.1"];
        let restatement = |n| {
            let id = format!("restatement.{n}");
            let source = format!("label.{n}");
            let target = format!("outcome.{n}");
            let parameters = json!({"rule_id": id, "source": source, "target": target, "overlap_threshold": 0.7, "minimum_novel_tokens": 4});
            rule("LexicalRestatement", parameters)
        };
        let patterns = [r"\bsin duda\b", r"\bwithout a doubt\b"];
        let manifest = json!({
            "schema_version": 1,
            "models": {"plain": {"show": {"capabilities": []}}, "thinker": {"show": {"capabilities": ["thinking"]}}},
            "scenarios": scenarios, "scenario_digest": digest(&json!(scenarios)),
            "system": "Narrate.", "options": {"seed": 1, "temperature": 0.5}, "format": "json",
            "rule_configuration": [
                rule("DeclaredClaimsConsistent", json!({"rule_id": "claims", "surface_ids": prose[1..], "require_claims": true})),
                rule("MinimumTokens", json!({"rule_id": "content", "surface_ids": prose, "minimum": 12, "minimum_unique": 6})),
                rule("ForbiddenPattern", json!({"rule_id": "formula", "surface_ids": prose, "patterns": patterns, "fold_accents": true})),
                restatement(0),
                restatement(1),
            ],
        });
        let record = |model: &str, scenario: &Value, [body, hire, hired, wait, waited]: [&str; 5]| {
            let output = json!({"body": body, "options": [
                {"id": "hire", "label": hire, "outcome": hired, "claims": after[0]},
                {"id": "wait", "label": wait, "outcome": waited, "claims": after[1]},
            ]});
            let mut request = json!({
                "model": model, "system": "Narrate.", "prompt": format!("Write in {}.\n{scenario}", scenario["language"]),
                "stream": false, "format": "json", "options": manifest["options"], "keep_alive": "5m",
            });
            if model == "thinker" {
                request["think"] = false.into();
            }
            json!({
                "id": format!("{model}/{}", scenario["id"].as_str().unwrap()), "model": model,
                "scenario_id": scenario["id"], "group": "lift", "request_digest": digest(&request), "request": request,
                "response": {"model": model, "response": format!("{output:#}"), "done": true, "done_reason": "stop"},
                "collection_status": "returned",
            })
        };
        let pairs = ["plain", "thinker"].into_iter().flat_map(|model| [(model, 0), (model, 1)]);
        let records = pairs.map(|(model, index)| record(model, &scenarios[index], PROSE[index])).collect();
        Self { manifest, records }
    }

    /// Replaces words in the first record's response.
    pub fn reword(&mut self, old: &str, new: &str) {
        let response = &mut self.records[0]["response"]["response"];
        assert!(response.as_str().unwrap().contains(old));
        *response = response.as_str().unwrap().replace(old, new).into();
    }

    /// A sandbox with the collection in `captures/`.
    pub fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("captures/manifest.json", self.manifest.to_string());
        sandbox.write(
            "captures/outputs.jsonl",
            self.records.iter().map(|record| format!("{record}\n")).collect::<String>(),
        );
        sandbox
    }
}
