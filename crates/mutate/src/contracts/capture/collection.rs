//! A collection: records of requests and responses, and the manifest that each request must agree with.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use ring::digest::{Context, SHA256, digest};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Attempt, Capture, Response, provider};
use crate::contracts::json::{self, Layout, Node, brief};

const MANIFEST_VERSION: u64 = 1;

#[derive(Deserialize)]
struct Manifest<'a> {
    models: IndexMap<String, Value>,
    #[serde(borrow)]
    scenarios: Vec<&'a RawValue>,
    scenario_digest: String,
    system: Value,
    options: Value,
    format: Value,
    #[serde(default)]
    rule_configuration: Vec<Value>,
}

impl Manifest<'_> {
    /// Returns every field but the prompt of a request to one model, as the protocol lays them down.
    fn request(&self, name: &str, model: &Value) -> Value {
        let mut request = json!({
            "model": name, "system": self.system, "options": self.options, "format": self.format,
            "stream": false, "keep_alive": "5m",
        });
        let capabilities =
            model["show"]["capabilities"].as_array().or(model["tag"]["capabilities"].as_array());
        if capabilities.is_some_and(|capabilities| capabilities.contains(&"thinking".into())) {
            request["think"] = false.into();
        }
        request
    }
}

pub(super) struct Collection {
    /// For each model, every field of its requests but the prompt.
    requests: IndexMap<String, Value>,
    /// Each scenario by its id, as canonical text, which is a tenth the size of a parsed value.
    scenarios: IndexMap<String, String>,
    pub rule_configuration: Vec<Value>,
    /// The instruction of each language.
    instructions: HashMap<String, Instruction>,
    /// The attempts read so far, as indexes into `requests` and `scenarios`.
    seen: HashSet<(usize, usize)>,
}

/// The first line of a prompt.
struct Instruction {
    text: String,
    /// The line of the file that first had it.
    line: u64,
}

impl Collection {
    pub fn new(manifest: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            schema_version: u64,
        }
        let Versioned { schema_version } =
            serde_json::from_str(manifest).map_err(|error| error.to_string())?;
        if schema_version != MANIFEST_VERSION {
            return Err(format!(
                "schema_version is {schema_version}, and this scathe reads {MANIFEST_VERSION}"
            ));
        }
        let manifest: Manifest = serde_json::from_str(manifest).map_err(|error| error.to_string())?;
        let scenarios = scenarios(&manifest)?;
        let requests =
            manifest.models.iter().map(|(name, model)| (name.clone(), manifest.request(name, model)));
        Ok(Self {
            requests: requests.collect(),
            scenarios,
            rule_configuration: manifest.rule_configuration,
            instructions: HashMap::new(),
            seen: HashSet::new(),
        })
    }

    /// Holds a record to the manifest, and returns its capture.
    pub fn read(&mut self, record: &Value, source: &str, line: u64) -> Result<Capture, String> {
        let field =
            |name: &str| record[name].as_str().ok_or_else(|| format!("the record has no text in `{name}`"));
        let model = field("model")?;
        let scenario_id = field("scenario_id")?;
        let unknown = |what: &str, name: &str| format!("the manifest has no {what} {name:?}");
        let (model_index, _, expected) =
            self.requests.get_full(model).ok_or_else(|| unknown("model", model))?;
        let (index, _, scenario) =
            self.scenarios.get_full(scenario_id).ok_or_else(|| unknown("scenario", scenario_id))?;
        let state = json::parse(scenario).map_err(|error| error.to_string())?;
        let id = format!("{model}/{scenario_id}");
        agree("id", record.get("id"), Some(&id.as_str().into()))?;
        agree("group", record.get("group"), state.get("group"))?;
        if !self.seen.insert((model_index, index)) {
            return Err(format!("{id} has a record already"));
        }

        let request = record["request"].as_object().ok_or("the record has no `request`")?;
        let names = expected.as_object().into_iter().flat_map(|fields| fields.keys()).chain(request.keys());
        for name in names.filter(|name| *name != "prompt") {
            agree(&format!("request.{name}"), request.get(name), expected.get(name))?;
        }
        self.check_prompt(&record["request"]["prompt"], &state, line)?;
        check_digest(record, source)?;

        let response = response_of(record, source, model)?;
        let text = |name: &str| state[name].as_str().map(String::from);
        let group = text("group");
        let language = text("language");
        Ok(Capture { id, model: Some(model.into()), group, language, state, response })
    }

    fn check_prompt(&mut self, prompt: &Value, scenario: &Value, line: u64) -> Result<(), String> {
        let (instruction, rest) = (prompt.as_str().and_then(|prompt| prompt.split_once('\n')))
            .ok_or("request.prompt is not a line of instruction followed by the scenario")?;
        if json::parse(rest).ok().as_ref() != Some(scenario) {
            return Err("request.prompt does not end with the manifest's scenario".into());
        }
        match self.instructions.entry(scenario["language"].to_string()) {
            Entry::Vacant(entry) => _ = entry.insert(Instruction { text: instruction.into(), line }),
            Entry::Occupied(entry) if entry.get().text == instruction => {}
            Entry::Occupied(entry) => {
                let first = entry.get().line;
                return Err(format!(
                    "request.prompt has another instruction than line {first}, in the same language"
                ));
            }
        }
        Ok(())
    }

    pub fn missing(&self) -> impl Iterator<Item = Attempt> {
        self.requests.keys().enumerate().flat_map(move |(model_index, model)| {
            let scenarios = self.scenarios.keys().enumerate();
            scenarios
                .filter(move |(index, _)| !self.seen.contains(&(model_index, *index)))
                .map(|(_, scenario)| Attempt { model: model.clone(), scenario: scenario.clone() })
        })
    }
}

fn check_digest(record: &Value, source: &str) -> Result<(), String> {
    let canonical =
        Node::of(source).member("request").map(|found| found.value.write(source, Layout::Canonical));
    let computed = hex::encode(digest(&SHA256, canonical.unwrap_or_default().as_bytes()));
    if record["request_digest"] != *computed {
        let recorded = &record["request_digest"];
        return Err(format!("request_digest is {recorded}, but the request's SHA-256 is {computed}"));
    }
    Ok(())
}

fn response_of(record: &Value, source: &str, model: &str) -> Result<Response, String> {
    let reply = provider::unwrap(record, source);
    if let Some(answered) = reply.as_ref().and_then(|reply| reply.model.as_deref()) {
        agree("response.model", Some(&answered.into()), Some(&model.into()))?;
    }
    Ok(match (record["collection_status"].as_str(), reply) {
        // The protocol has one response for each attempt.
        (Some("returned") | None, Some(mut reply)) => reply.responses.swap_remove(0),
        (Some("returned") | None, None) => Response::Excluded("the record holds no finished response".into()),
        (Some(status), _) => Response::Excluded(format!("collection_status is {status:?}")),
    })
}

/// Returns each scenario as canonical text, by its id, and checks the digest of them all.
fn scenarios(manifest: &Manifest) -> Result<IndexMap<String, String>, String> {
    let mut scenarios = IndexMap::new();
    let mut hash = Context::new(&SHA256);
    hash.update(b"[");
    for (index, raw) in manifest.scenarios.iter().enumerate() {
        let scenario = json::parse(raw.get()).map_err(|error| format!("scenario {index}: {error}"))?;
        let id = scenario["id"].as_str().ok_or_else(|| format!("scenario {index} has no id"))?;
        let canonical = Node::of(raw.get()).write(raw.get(), Layout::Canonical);
        hash.update(if index > 0 { b"," } else { b"" });
        hash.update(canonical.as_bytes());
        if scenarios.insert(id.to_owned(), canonical).is_some() {
            return Err(format!("two scenarios have the id {id:?}"));
        }
    }
    hash.update(b"]");
    let recorded = &manifest.scenario_digest;
    let computed = hex::encode(hash.finish());
    if *recorded != computed {
        return Err(format!("scenario_digest is {recorded}, but the scenarios' SHA-256 is {computed}"));
    }
    Ok(scenarios)
}

/// Refuses a field of a record that is not what the manifest calls for, and names the innermost key that differs.
fn agree(name: &str, found: Option<&Value>, expected: Option<&Value>) -> Result<(), String> {
    if let (Some(Value::Object(found)), Some(Value::Object(expected))) = (found, expected) {
        let mut keys = expected.keys().chain(found.keys());
        return keys.try_for_each(|key| agree(&format!("{name}.{key}"), found.get(key), expected.get(key)));
    }
    if found == expected {
        return Ok(());
    }
    let show = |value: Option<&Value>| value.map_or("absent".into(), brief);
    Err(format!("{name} is {}, but by the manifest it must be {}", show(found), show(expected)))
}
