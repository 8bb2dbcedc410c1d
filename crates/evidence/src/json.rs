//! Strict JSON, and the format stamp that every file carries.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::VERSION;
use crate::error::{EvidenceError, Result};

/// What a file is. It opens every JSON document, and is the first line of every JSON Lines file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// The kind of file, such as `scathe-plan`.
    pub format: String,
    /// The version of the stored format.
    pub version: u32,
}

impl Stamp {
    /// The stamp of a file written now. `kind` is `plan`, `summary` and so on.
    pub fn new(kind: &str) -> Self {
        Self { format: format!("scathe-{kind}"), version: VERSION }
    }

    /// Refuses a file of another kind or of a newer version. Call it before the rest is parsed, so that a newer
    /// file is called newer and not malformed.
    pub(crate) fn check(bytes: &[u8], kind: &str, path: &Path) -> Result<()> {
        let Self { format, version } = parse(bytes).map_err(|error| EvidenceError::invalid(path, error))?;
        if format.strip_prefix("scathe-") != Some(kind) || version == 0 {
            return Err(EvidenceError::invalid(
                path,
                format!("is {format} version {version}, not scathe-{kind}"),
            ));
        }
        if version > VERSION {
            return Err(EvidenceError::Newer { path: path.into(), version });
        }
        Ok(())
    }
}

/// Parses JSON that has no duplicate key at any depth. serde_json limits nesting to 128.
pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice::<UniqueKeys>(bytes)?;
    serde_json::from_slice(bytes)
}

/// The bytes of a stored document.
pub(crate) fn document(value: &impl Serialize) -> std::io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Any JSON value without duplicate keys. Parsing as this type checks that, and keeps nothing.
struct UniqueKeys;

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($value:ty)),*) => {
        $(fn $method<E>(self, _: $value) -> std::result::Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    accept!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> std::result::Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> std::result::Result<Self, A::Error> {
        let mut keys = Vec::with_capacity(16);
        while let Some((key, Self)) = entries.next_entry::<Key, Self>()? {
            keys.push(key);
        }
        keys.sort_unstable();
        match keys.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(de::Error::custom(format_args!("duplicate key `{}`", pair[0].0))),
            None => Ok(self),
        }
    }
}
