//! Groups the places of a value by the field that they are, whatever item of a list they lie in.

use indexmap::IndexMap;
use serde_json::Value;

use crate::contracts::path::{Place, Step};

/// Every place in a value, grouped by its path with `[*]` for each list index.
pub(super) type Fields<'a> = IndexMap<String, Vec<(Place, &'a Value)>>;

/// Returns the fields of a value that lies at `place`, itself among them.
pub(super) fn fields_of(value: &Value, place: Place) -> Fields<'_> {
    let mut fields = Fields::new();
    collect(place, value, &mut fields);
    fields
}

fn collect<'a>(place: Place, value: &'a Value, fields: &mut Fields<'a>) {
    fields.entry(place.pattern()).or_default().push((place.clone(), value));
    for (key, member) in value.as_object().into_iter().flatten() {
        collect(place.join(Step::Key(key.clone())), member, fields);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        collect(place.join(Step::Index(index)), item, fields);
    }
}
