//! Which damage is sure to have a witness, without running one.
//!
//! Each rule rests on the format's structure, and a test compares it with what the real judges do.

use scathe_damage::Spec;

use crate::formats::{FOREIGN, Format, Settings, Value};

/// A reader that stops at the last pixel misses a cut that takes only what follows it. No image
/// here has this many bytes after its pixels.
const PAST_ANY_TRAILER: u64 = 64;

/// Readers also accept a cut in a zip's comment, which holds a label or a few bytes of padding.
const PAST_ZIP_COMMENT: u64 = 512;

/// Whether some judge is known to accept the whole file and refuse the one that `chain` leaves at
/// `size` bytes, whatever the seed. Unknown means no.
pub(crate) fn refusal_is_witnessed(format: &Format, settings: &Settings, size: u64, chain: &[Spec]) -> bool {
    // The judges of text read UTF-8, and would refuse even the whole file in another encoding.
    if settings.get("encoding").is_some_and(|encoding| encoding != Value::Word("utf-8"))
        || size == 0
        || format.name == FOREIGN.name
    {
        return false;
    }
    let is = |spec: &Spec, names: &[&str]| names.contains(&spec.damage().name);
    // A zeroed head stays zeroed, whatever is then cut or appended.
    if chain.iter().any(|spec| is(spec, &["zero-head"])) {
        return chain.iter().all(|spec| is(spec, &["zero-head", "truncate", "append-junk"]));
    }
    if format.name == "jpg" && plants_unknown_marker(chain) {
        return true;
    }
    let [spec] = chain else { return false };
    match spec.damage().name {
        "truncate" => cut_is_noticed(format, settings, size, spec),
        "append-junk" => {
            matches!(
                format.name,
                "png" | "svg" | "txt" | "md" | "csv" | "json" | "xml" | "html" | "log" | "targz"
            )
        }
        // Only in a PNG does a checksum or a fixed value cover every byte.
        "bit" | "byte" | "fill" | "zero-sector" | "zero-tail" => format.name == "png",
        _ => false,
    }
}

/// Whether a chain writes the bytes FF 02. That is no marker of JPEG, and libjpeg stops at it.
fn plants_unknown_marker(chain: &[Spec]) -> bool {
    let [first, second] = chain else { return false };
    let next = first.value("at").and_then(|at| at.checked_add(1));
    chain.iter().all(|spec| spec.damage().name == "fill")
        && first.value("value").is_none_or(|value| value == 255)
        && second.value("value") == Some(2)
        && next.is_some()
        && second.value("at") == next
}

fn cut_is_noticed(format: &Format, settings: &Settings, size: u64, spec: &Spec) -> bool {
    // `keep` does not say how much is removed, so assume the least: one byte.
    let lost = match (spec.value("keep"), spec.value("missing").unwrap_or(50)) {
        (Some(_), _) => 1,
        (None, missing) => (size.saturating_mul(missing) / 100).max(4),
    };
    let least_noticed = match format.name {
        "png" | "jpg" | "webp" | "avif" | "tiff" | "targz" => 1,
        // These end in a line break or in a row's alignment, which no reader needs.
        "json" | "xml" | "svg" | "bmp" | "geojson" => 4,
        "pdf" | "ico" | "jxl" => PAST_ANY_TRAILER,
        "docx" | "xlsx" | "pptx" => PAST_ZIP_COMMENT,
        // With no members, all of the padding is comment.
        "zip" if settings.get("entries") != Some(Value::Number(0)) => PAST_ZIP_COMMENT,
        // An animation that is cut between two frames is just a shorter one.
        "gif" if matches!(settings.get("frames"), None | Some(Value::Number(1))) => PAST_ANY_TRAILER,
        _ => return false,
    };
    lost >= least_noticed
}
