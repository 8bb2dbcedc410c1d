//! The adapter: turns a response into a value of the declared structure, or says why it is not one.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::contracts::json::{self, Form, brief};
use crate::contracts::path::{Path, Place, Step};

/// What a response must look like. Anything else is `invalid_structure`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Structure {
    /// The response is JSON and nothing else. Default: the JSON may be in a fence, among prose or in a string.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bare: bool,
    /// Exactly these keys and types.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<Shape>,
    /// A JSON Schema, or the name of a file that holds one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    /// Values of the output that must be those of the state, in the same order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub same_as_state: Vec<Mirror>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mirror {
    output: Path,
    state: Path,
}

/// A type's name, a list of one shape, or an object of shapes. A key that ends in `?` is optional.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a shape is string, integer, number, boolean, any, [SHAPE] or {KEY: SHAPE}")]
pub(crate) enum Shape {
    Scalar(Scalar),
    List(Box<[Shape; 1]>),
    Object(IndexMap<String, Shape>),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scalar {
    String,
    Integer,
    Number,
    Boolean,
    Any,
}

impl Shape {
    fn check(&self, value: &Value, place: &mut Place) -> Result<(), String> {
        let expected = match (self, value) {
            (Self::List(shape), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    shape[0].check_at(Step::Index(index), item, place)?;
                }
                return Ok(());
            }
            (Self::Object(shapes), Value::Object(members)) => return check_members(shapes, members, place),
            (Self::List(_), _) => "a list",
            (Self::Object(_), _) => "an object",
            (Self::Scalar(Scalar::String), _) if !value.is_string() => "a string",
            (Self::Scalar(Scalar::Integer), _) if !value.is_i64() && !value.is_u64() => "an integer",
            (Self::Scalar(Scalar::Number), _) if !value.is_number() => "a number",
            (Self::Scalar(Scalar::Boolean), _) if !value.is_boolean() => "true or false",
            (Self::Scalar(_), _) => return Ok(()),
        };
        Err(format!("{place} is {}, not {expected}", brief(value)))
    }

    /// Checks the value that lies one step inside `place`.
    fn check_at(&self, step: Step, value: &Value, place: &mut Place) -> Result<(), String> {
        place.0.push(step);
        self.check(value, place)?;
        place.0.pop();
        Ok(())
    }
}

fn check_members(
    shapes: &IndexMap<String, Shape>,
    members: &Map<String, Value>,
    place: &mut Place,
) -> Result<(), String> {
    if let Some(key) = shapes.keys().find(|key| !key.ends_with('?') && !members.contains_key(*key)) {
        return Err(format!("{place} lacks the key {key:?}"));
    }
    for (key, member) in members {
        let Some(shape) = shapes.get(key).or_else(|| shapes.get(&format!("{key}?"))) else {
            return Err(format!("{place} has the extra key {key:?}"));
        };
        shape.check_at(Step::Key(key.clone()), member, place)?;
    }
    Ok(())
}

/// How every JSON Schema is compiled. `formats` says whether `format` is a constraint.
pub(crate) fn schema_options(formats: bool) -> jsonschema::ValidationOptions<'static> {
    // `jsonschema` checks international names only with large tables, which we leave out. What these two
    // formats refuse here is wrong by any reading.
    let is_host =
        |text: &str| text.chars().all(|it| !it.is_ascii() || it.is_alphanumeric() || ".-".contains(it));
    jsonschema::options()
        .should_validate_formats(formats)
        .with_format("idn-email", |text: &str| text.contains('@'))
        .with_format("idn-hostname", is_host)
        // Draft 7 leaves it open whether these are checked, and validators do not.
        .without_content_encoding_support("base64")
        .without_content_media_type_support("application/json")
}

pub(crate) struct Adapter {
    pub structure: Structure,
    schema: Option<jsonschema::Validator>,
}

impl Adapter {
    pub fn new(structure: Structure, formats: bool) -> Result<Self, String> {
        let compile = |schema| {
            schema_options(formats).build(schema).map_err(|error| {
                let place = error.instance_path();
                format!("the JSON Schema cannot be used at #{place}: {error}; it must be valid, and refer to no other file")
            })
        };
        Ok(Self { schema: structure.schema.as_ref().map(compile).transpose()?, structure })
    }

    /// Finds how an untouched response holds its JSON.
    pub fn form(&self, text: &str, state: &Value) -> Result<Form, String> {
        let fits = |json: &str| self.read(json, state).is_ok();
        let is_declared = self.structure.shape.is_some() || self.schema.is_some();
        // A structure may ask for a string that happens to hold JSON.
        if self.structure.bare || (is_declared && text.trim_start().starts_with('"') && fits(text)) {
            return Ok(Form::default());
        }
        // A label such as `42` is JSON by chance.
        let is_scalar = json::parse(text).is_ok_and(|value| !value.is_object() && !value.is_array());
        if is_declared
            && is_scalar
            && !text.trim_start().starts_with('"')
            && !fits(text)
            && fits(&json::quote(text))
        {
            return Ok(Form { is_prose: true, ..Form::default() });
        }
        match Form::find(text, &fits) {
            Ok(form) if !form.is_prose => Ok(form),
            _ if is_declared && let Some(form) = Form::in_yaml(text, true, &fits) => Ok(form),
            _ if is_declared && fits(&json::quote(text)) => Ok(Form { is_prose: true, ..Form::default() }),
            Ok(_) if is_declared && !text.is_empty() => {
                Err(format!("no JSON of the declared structure is in {}", brief(&text.into())))
            }
            other => other,
        }
    }

    /// Parses JSON, and holds it to the structure and to the state.
    pub fn read(&self, text: &str, state: &Value) -> Result<Value, String> {
        let value = json::parse(text).map_err(|error| error.to_string())?;
        if let Some(shape) = &self.structure.shape {
            shape.check(&value, &mut Place::default())?;
        }
        if let Some(Err(error)) = self.schema.as_ref().map(|schema| schema.validate(&value)) {
            return Err(format!("against the schema at ${}: {}", error.instance_path(), error.masked()));
        }
        for mirror in &self.structure.same_as_state {
            if mirror.output.all(&value) != mirror.state.all(state) {
                return Err(format!("{} differs from the state's {}", mirror.output, mirror.state));
            }
        }
        Ok(value)
    }
}
