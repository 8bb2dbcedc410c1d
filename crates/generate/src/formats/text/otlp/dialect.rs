//! How OTLP's values and keys are spelt. The specification allows one way for most, and senders use others.

use base64::Engine;
use scathe_damage::Rng;

use crate::formats::text::json_style::{Style, with_snake_keys};
use crate::formats::text::records::push_number;
use crate::formats::{Request, Setting};

pub(super) const ID_ENCODING: Setting = Setting::choice(
    "id_encoding",
    &["hex", "upper-hex", "base64"],
    "of ids; the specification forbids base64",
);
pub(super) const ENUM_ENCODING: Setting = Setting::choice(
    "enum_encoding",
    &["number", "name"],
    "of kinds, statuses, severities and temporalities; the specification forbids names",
);
pub(super) const KEY_CASE: Setting = Setting::choice(
    "key_case",
    &["camel", "snake"],
    "traceId or trace_id; the specification forbids the latter",
);
pub(super) const LARGE_NUMBERS: Setting =
    Setting::choice("large_numbers", &["text", "number"], "how times and counts are written");

/// A kind of id. Its value is its size in bytes.
#[derive(Clone, Copy)]
pub(super) enum Id {
    Trace = 16,
    Span = 8,
}

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) style: Style,
    /// What stands around a number of 64 bits.
    pub(super) quote: &'static str,
    /// `None` for base64.
    hex_digits: Option<&'static [u8; 16]>,
    names_enums: bool,
    has_snake_keys: bool,
    seed: u64,
}

impl Dialect {
    pub(super) fn of(request: &Request) -> Self {
        let settings = &request.settings;
        Self {
            style: Style::of(request),
            quote: if settings.word(&LARGE_NUMBERS) == "text" { "\"" } else { "" },
            hex_digits: match settings.word(&ID_ENCODING) {
                "hex" => Some(b"0123456789abcdef"),
                "upper-hex" => Some(b"0123456789ABCDEF"),
                _ => None,
            },
            names_enums: settings.word(&ENUM_ENCODING) == "name",
            has_snake_keys: settings.word(&KEY_CASE) == "snake",
            seed: request.seed,
        }
    }

    /// Writes `"key":"id",` for the trace or span with this number.
    #[inline]
    pub(super) fn id(&self, key: &str, kind: Id, number: u64, out: &mut Vec<u8>) {
        let bytes = kind as usize;
        let mut random = Rng::new(self.seed ^ number ^ (bytes as u64) << 56);
        let id = (u128::from(random.next_u64()) << 64 | u128::from(random.next_u64())).to_be_bytes();
        push_key(key, out);
        out.push(b'"');
        if let Some(digits) = self.hex_digits {
            let pairs = id.map(|byte| [digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]);
            out.extend_from_slice(pairs[..bytes].as_flattened());
        } else {
            out.extend(base64::engine::general_purpose::STANDARD.encode(&id[..bytes]).bytes());
        }
        out.extend_from_slice(b"\",");
    }

    /// Writes `"key":number,` for a number of 64 bits.
    #[inline]
    pub(super) fn large(&self, key: &str, number: u64, out: &mut Vec<u8>) {
        push_key(key, out);
        self.listed(number, out);
    }

    /// Writes `number,`.
    #[inline]
    pub(super) fn listed(&self, number: u64, out: &mut Vec<u8>) {
        let is_quoted = !self.quote.is_empty();
        if is_quoted {
            out.push(b'"');
        }
        push_number(number, out);
        if is_quoted {
            out.push(b'"');
        }
        out.push(b',');
    }

    /// Writes an enum's value, by its name or its number.
    pub(super) fn constant(&self, name: &str, number: usize) -> String {
        if self.names_enums { format!("\"{name}\"") } else { number.to_string() }
    }

    /// Whether [`Dialect::finish`] has more to do than to drop line breaks.
    pub(super) fn rewrites(&self) -> bool {
        self.has_snake_keys || self.style == Style::Indented
    }

    /// Gives a piece that begins inside `depth` brackets its keys' case and its layout.
    pub(super) fn finish(&self, piece: &str, depth: usize) -> String {
        let piece = self.style.lay_out(piece, depth);
        if self.has_snake_keys { with_snake_keys(&piece) } else { piece }
    }
}

#[inline]
fn push_key(key: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(key.as_bytes());
    out.extend_from_slice(b"\":");
}
