//! Reads a profile and folds in what it refers to, so that the result stands alone and can be frozen.

use std::path::Path;

use scathe_text::{Escaped, MisplacedSpace};
use serde::Deserialize;
use serde_json::Value;

use super::{Profile, ProfileError, VERSION, manifest, unknown};
use crate::contracts::capture::{Captures, read_text};
use crate::contracts::json;

const BUILT_IN: [(&str, &str); 2] = [
    ("captured", include_str!("../../../profiles/captured.yaml")),
    ("grounded", include_str!("../../../profiles/grounded.yaml")),
];
const MAX_FILE: u64 = 1 << 20;
const MAX_ANCESTORS: usize = 8;

/// Where the tools and response formats of providers keep their schema.
const WRAPPERS: [&str; 5] =
    ["/json_schema/schema", "/function/parameters", "/schema", "/input_schema", "/parameters"];
/// A file with none of these is not taken for a schema.
const SCHEMA_KEYWORDS: [&str; 13] = [
    "type",
    "properties",
    "required",
    "items",
    "$ref",
    "allOf",
    "anyOf",
    "oneOf",
    "enum",
    "const",
    "if",
    "not",
    "$schema",
];

impl Profile {
    /// Loads a built-in profile or a file. With no name, a collection gets `captured`, and other captures get
    /// the faults that their shape suggests. A `schema` file replaces the profile's, and turns those faults on.
    pub fn load(
        name: Option<&str>,
        schema: Option<&Path>,
        captures: &Captures,
    ) -> Result<Self, ProfileError> {
        let mut profile = match name.or(captures.rule_configuration().map(|_| "captured")) {
            Some(name) => resolve(name, Path::new(""), captures, 0)?,
            None => Self { version: VERSION, name: "derived".into(), ..Self::default() },
        };
        if let Some(path) = schema {
            profile.set_schema(read_schema(path)?);
        }
        Ok(profile)
    }
}

/// Reads a profile, and folds in its schema file, the manifest's rules and the profile that it extends. `depth`
/// counts the profiles that extend it.
fn resolve(name: &str, folder: &Path, captures: &Captures, depth: usize) -> Result<Profile, ProfileError> {
    let path = folder.join(name);
    let mut own = match BUILT_IN.iter().find(|(built_in, _)| built_in.eq_ignore_ascii_case(name)) {
        Some((_, text)) => parse(text, name)?,
        None if !path.exists() => return Err(ProfileError::Unknown(path.escaped())),
        None => parse(&read(&path)?, &path.escaped())?,
    };
    let folder = path.parent().unwrap_or(folder);
    if own.name.is_empty() {
        own.name = path.file_stem().unwrap_or_default().to_string_lossy().into();
    }

    if let Some(schema) = own.structure.as_mut().and_then(|structure| structure.schema.as_mut())
        && let Some(file) = schema.as_str()
    {
        *schema = read_schema(&folder.join(file))?;
    }

    if std::mem::take(&mut own.rules_from_manifest) {
        let configuration = captures.rule_configuration().ok_or_else(|| {
            own.invalid("its rules come from a manifest; give a folder with manifest.json and outputs.jsonl")
        })?;
        let mut rules = manifest::rules(configuration).map_err(|problem| own.invalid(problem))?;
        rules.extend(std::mem::take(&mut own.rules));
        own.rules = rules;
    }

    if let Some(parent) = own.extends.take() {
        if depth == MAX_ANCESTORS {
            return Err(
                own.invalid(format!("`extends` goes round in a circle, or past {MAX_ANCESTORS} profiles"))
            );
        }
        own = inherit(own, resolve(&parent, folder, captures, depth + 1)?);
    }

    for name in std::mem::take(&mut own.without) {
        own.switch_off(&name)?;
    }
    for (name, target) in std::mem::take(&mut own.targets) {
        match own.operators.get_mut(&name) {
            Some(operator) => operator.target = Some(target),
            None => return Err(own.invalid(unknown("operator", &name, own.operators.keys()))),
        }
    }
    Ok(own)
}

fn inherit(own: Profile, parent: Profile) -> Profile {
    let base = Profile { parent: None, ..parent };
    Profile {
        parent: Some(Box::new(base.clone())),
        records: own.records.or(base.records),
        structure: own.structure.or(base.structure),
        surfaces: base.surfaces.into_iter().chain(own.surfaces).collect(),
        rules: base.rules.into_iter().chain(own.rules).collect(),
        operators: base.operators.into_iter().chain(own.operators).collect(),
        derive: own.derive.or(base.derive),
        without: [base.without, own.without].concat(),
        ..own
    }
}

fn parse(text: &str, origin: &str) -> Result<Profile, ProfileError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<Value>,
    }
    let invalid = |problem: String| ProfileError::Invalid { origin: origin.into(), problem };
    let yaml_error = |error: serde_saphyr::Error| invalid(error.without_snippet().to_string());
    if let Some(space) =
        MisplacedSpace::find(text, |text| Some(serde_saphyr::from_str::<Value>(text).ok()?.to_string()))
    {
        return Err(invalid(space.to_string()));
    }
    // The version is read first, since a newer profile may hold keys that would be a confusing error.
    let version = serde_saphyr::from_str::<Versioned>(text).map_err(yaml_error)?.version;
    match version.and_then(|version| u32::try_from(version.as_u64()?).ok()) {
        Some(VERSION) => {}
        Some(other) => {
            return Err(invalid(format!(
                "version {other} is not one that this scathe reads; upgrade scathe, or write version {VERSION}"
            )));
        }
        None => return Err(invalid(format!("a profile starts with `version: {VERSION}`"))),
    }
    // Otherwise `no` and `on` among a rule's values would turn into booleans.
    serde_saphyr::from_str_with_options(text, serde_saphyr::options! { strict_booleans: true })
        .map_err(yaml_error)
}

fn read(path: &Path) -> Result<String, ProfileError> {
    read_text(path, MAX_FILE).map_err(|source| ProfileError::Io { path: path.into(), source })
}

fn read_schema(path: &Path) -> Result<Value, ProfileError> {
    let invalid = |problem: String| ProfileError::Invalid { origin: path.escaped(), problem };
    let text = read(path)?;
    if let Some(space) = MisplacedSpace::find(&text, |text| Some(json::parse(text).ok()?.to_string())) {
        return Err(invalid(space.to_string()));
    }
    let schema = json::parse(&text).map_err(|error| invalid(error.to_string()))?;
    // A tool or response format that wraps the schema would itself be a valid schema that allows everything.
    let wrapped =
        WRAPPERS.iter().find_map(|pointer| schema.pointer(pointer).filter(|inner| inner.is_object()));
    let schema = match wrapped {
        Some(inner) if schema.get("properties").is_none() => inner,
        _ => &schema,
    };
    if !SCHEMA_KEYWORDS.iter().any(|keyword| schema.get(keyword).is_some()) {
        return Err(invalid(format!(
            "this is not a JSON Schema: it has none of {}",
            SCHEMA_KEYWORDS.join(", ")
        )));
    }
    Ok(schema.clone())
}
