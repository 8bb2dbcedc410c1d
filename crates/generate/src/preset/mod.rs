//! Ready-made recipes. Each answers one question about an upload path.

mod active;
mod edges;
mod names;
mod pictures;
mod tables;
mod uploads;

use std::collections::{BTreeMap, HashSet};

use scathe_text::{Flag, Message, message};
use serde::Serialize;
use serde_json::{Value, json};

use crate::formats::{self, Format, Request, Settings};
use crate::recipe::Expected;
use crate::unknown::unknown;
use crate::{Confidence, Outcome, Problem, Reason, Recipe, Size, Target, name};

/// Every preset.
pub static PRESETS: &[&Preset] = &[
    &edges::SIZE_BOUNDARIES,
    &uploads::UPLOAD_VALIDATION,
    &names::FILENAME_HANDLING,
    &tables::TABULAR_IMPORT,
    &tables::TEXT_ENCODING,
    &edges::EMPTY_AND_MINIMAL,
    &pictures::PICTURE_SIZES,
    &active::ACTIVE_CONTENT,
];

const LIMIT: PresetParameter =
    PresetParameter { name: "limit", default: "10mb", help: "the largest upload allowed" };

/// Other names of the parameter `format`.
const FORMAT_ALIASES: [&str; 2] = ["allow", "formats"];

/// The size of the files that test something other than size.
const ORDINARY: u64 = 20 << 10;

/// A recipe with a few parameters.
#[derive(Debug, Serialize)]
pub struct Preset {
    /// What it is called.
    pub name: &'static str,
    /// The question that it answers.
    pub question: &'static str,
    /// What can be chosen.
    pub parameters: &'static [PresetParameter],
    #[serde(skip)]
    targets: fn(&Chosen) -> Result<Recipe, Message>,
}

/// One parameter of a preset.
#[derive(Debug, Serialize)]
pub struct PresetParameter {
    /// Its name, which is also its flag.
    pub name: &'static str,
    /// Its value when left out.
    pub default: &'static str,
    /// What it means.
    pub help: &'static str,
}

impl Preset {
    /// Finds a preset by name, in any letter case.
    pub fn named(name: &str) -> Result<&'static Self, Problem> {
        let typed = name.trim().to_lowercase().replace('_', "-");
        let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
        let found = PRESETS.iter().copied().find(|preset| preset.name == typed);
        found.ok_or_else(|| Problem::at("preset", unknown("preset", name, &names)))
    }

    /// The recipe for these parameter values. Those left out take their defaults.
    pub fn recipe(&self, values: &BTreeMap<String, String>) -> Result<Recipe, Problem> {
        let given = values.len();
        let values = &without_aliases(values);
        if values.len() < given {
            return Err(Problem::at(
                "format",
                message! { (Flag::Format) ", --formats and " (Flag::Allow) " are one parameter; keep one" },
            ));
        } else if let Some(key) =
            values.keys().find(|key| self.parameters.iter().all(|known| known.name != *key))
        {
            let why = message! {
                "the preset " (self.name) " has no --{key}; " ["scathe preset " (self.name)]
                " shows what it takes"
            };
            return Err(Problem::at(key, why));
        }
        (self.targets)(&Chosen { preset: self, values }).map_err(|why| Problem::at("preset", why))
    }

    /// What a manifest records of it.
    pub fn describe(&self, values: &BTreeMap<String, String>) -> Value {
        let values = &without_aliases(values);
        let chosen = Chosen { preset: self, values };
        let parameters =
            self.parameters.iter().map(|parameter| (parameter.name, chosen.text(parameter.name)));
        let parameters: BTreeMap<_, _> = parameters.collect();
        let defaulted: Vec<_> = parameters.keys().filter(|name| !values.contains_key(**name)).collect();
        json!({"id": self.name, "question": self.question, "parameters": parameters, "defaulted": defaulted})
    }
}

fn without_aliases(values: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let name =
        |key: &String| if FORMAT_ALIASES.contains(&key.as_str()) { "format".to_owned() } else { key.clone() };
    values.iter().map(|(key, value)| (name(key), value.clone())).collect()
}

/// The values that the user gave a preset's parameters.
struct Chosen<'a> {
    preset: &'a Preset,
    values: &'a BTreeMap<String, String>,
}

impl Chosen<'_> {
    fn text(&self, name: &str) -> &str {
        if let Some(value) = self.values.get(name) {
            return value;
        }
        let parameter = self.preset.parameters.iter().find(|parameter| parameter.name == name);
        parameter.map_or("", |parameter| parameter.default)
    }

    /// A comma-separated list with at least one item.
    fn list<T, E: ToString>(&self, name: &str, parse: fn(&str) -> Result<T, E>) -> Result<Vec<T>, String> {
        self.text(name).split(',').map(|item| parse(item).map_err(|error| error.to_string())).collect()
    }

    fn limit(&self) -> Result<u64, String> {
        self.size("limit")
    }

    fn size(&self, name: &str) -> Result<u64, String> {
        self.text(name).parse().map(|Size(bytes)| bytes).map_err(|error| error.to_string())
    }

    fn format(&self) -> Result<&'static Format, String> {
        format(self.text("format"))
    }

    fn formats(&self) -> Result<Vec<&'static Format>, String> {
        if self.text("format").eq_ignore_ascii_case("all") {
            return Ok(formats::FORMATS.to_vec());
        }
        let mut formats = self.list("format", formats::find)?;
        let mut seen = HashSet::new();
        formats.retain(|format| seen.insert(format.name));
        Ok(formats)
    }
}

fn format(name: &str) -> Result<&'static Format, String> {
    formats::find(name).map_err(|error| error.to_string())
}

/// The smallest file of a format with these settings.
fn smallest(format: &Format, properties: &[(&str, &str)]) -> Result<u64, String> {
    let mut settings = Settings::default();
    let set = properties.iter().try_for_each(|(key, value)| format.set(&mut settings, key, value));
    let sizes = set.and_then(|()| format.sizes(&Request { settings, ..Request::default() }));
    sizes.map(|sizes| *sizes.start()).map_err(|error| error.to_string())
}

/// One file, named after its id.
fn file(group: &str, id: &str, format: &Format, size: u64) -> Target {
    Target {
        id: id.to_owned(),
        format: format.name.to_owned(),
        size: Some(Size(size).to_string()),
        name: Some(format!("{id}.{}", format.extension)),
        group: Some(group.to_owned()),
        ..Target::default()
    }
}

/// One file with these settings, of an ordinary size if they allow it.
fn file_with(group: &str, id: &str, format: &Format, properties: &[(&str, &str)]) -> Result<Target, String> {
    let size = (2 * smallest(format, properties)?).next_multiple_of(1024).max(ORDINARY);
    let properties = properties.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
    Ok(Target { properties, ..file(group, id, format, size) })
}

impl Target {
    fn called(self, name: &str) -> Self {
        Self { name: Some(name::literal(name)), ..self }
    }

    fn damaged(self, spec: &str) -> Self {
        Self { damage: Some(vec![spec.to_owned()]), ..self }
    }

    fn expecting(self, outcome: Outcome, reason: Reason, detail: &str) -> Self {
        let reason = Some(reason).filter(|&reason| reason != Reason::None);
        let expected =
            Expected { outcome: Some(outcome), reason, detail: Some(detail.to_owned()), confidence: None };
        Self { expected, ..self }
    }

    fn accepted(self, detail: &str) -> Self {
        self.expecting(Outcome::Accept, Reason::None, detail)
    }

    /// Marks an expectation that most systems share, though a sound one might not.
    fn by_convention(mut self) -> Self {
        self.expected.confidence = Some(Confidence::PolicyDependent);
        self
    }
}
