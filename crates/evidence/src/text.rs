//! Bytes in JSON: names and arguments that need not be UTF-8, and short binary values.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Bytes, written as hex digits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Hex(pub Vec<u8>);

impl TryFrom<String> for Hex {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hex::decode(text).map(Self)
    }
}

impl From<Hex> for String {
    fn from(bytes: Hex) -> Self {
        hex::encode(bytes.0)
    }
}

/// A file name or an argument: a JSON string, or `{"hex": "..."}` where it is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "StoredText", into = "StoredText")]
pub struct Text(pub OsString);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum StoredText {
    Plain(String),
    Raw { hex: Hex },
}

impl Text {
    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// The text as a path.
    pub fn as_path(&self) -> &Path {
        self.0.as_ref()
    }

    /// Whether this names a file inside a folder, and no other place.
    pub fn is_file_name(&self) -> bool {
        self.as_path().file_name() == Some(&self.0) && !self.as_bytes().contains(&0)
    }

    /// The text as one word of a shell command, safe to show on a terminal and to paste.
    pub fn quoted(&self) -> String {
        let bare = |character: char| character.is_alphanumeric() || "_-+=/.,:@%".contains(character);
        match self.0.to_str() {
            Some(text) if text == "{}" || text == "{out}" || (!text.is_empty() && text.chars().all(bare)) => {
                text.into()
            }
            Some(text) if scathe_text::escape(text) == text => format!("'{}'", text.replace('\'', r"'\''")),
            _ => format!("$'{}'", self.as_bytes().escape_ascii()),
        }
    }
}

impl<T: AsRef<OsStr> + ?Sized> From<&T> for Text {
    fn from(text: &T) -> Self {
        Self(text.as_ref().into())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.to_string_lossy().fmt(out)
    }
}

impl From<StoredText> for Text {
    fn from(stored: StoredText) -> Self {
        Self(match stored {
            StoredText::Plain(text) => text.into(),
            StoredText::Raw { hex } => OsString::from_vec(hex.0),
        })
    }
}

impl From<Text> for StoredText {
    fn from(text: Text) -> Self {
        text.0.into_string().map_or_else(|raw| Self::Raw { hex: Hex(raw.into_vec()) }, Self::Plain)
    }
}
