//! File names: filling in a template, and telling which names can stand in a folder.

use crate::formats;
use crate::unknown::unknown;

/// The longest name that common file systems store, in bytes.
const LONGEST_ON_DISK: usize = 255;
/// The longest name in a manifest. It exceeds the disk's limit, since overlong names are test cases.
const LONGEST: usize = 4096;

/// Fills `{index}`, `{index:04}`, `{id}` and `{ext}`. Doubled braces stand for themselves.
pub(crate) fn fill(template: &str, id: &str, extension: &str, index: u64) -> Result<String, String> {
    let mut name = String::new();
    let mut rest = template;
    while name.len() <= LONGEST
        && let Some(at) = rest.find(['{', '}'])
    {
        name += &rest[..at];
        rest = &rest[at..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            name += &rest[..1];
            rest = &rest[2..];
            continue;
        }
        let Some((field, after)) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) else {
            return Err(format!("the name {template:?} has a lone brace; double it to keep it in the name"));
        };
        let width =
            field.strip_prefix("index:").and_then(|width| width.trim_end_matches('d').parse::<u8>().ok());
        name += &match (field, width) {
            ("id", _) => id.to_owned(),
            ("ext", _) => extension.to_owned(),
            ("index", _) => index.to_string(),
            (_, Some(width)) => format!("{index:0width$}", width = width.into()),
            _ => return Err(unknown("field in a name", field, &["index", "index:04", "id", "ext"])),
        };
        rest = after;
    }
    name += rest;
    if name.len() > LONGEST { Err(format!("a name may have at most {LONGEST} bytes")) } else { Ok(name) }
}

/// A template that gives exactly this name.
pub(crate) fn literal(name: &str) -> String {
    name.replace('{', "{{").replace('}', "}}")
}

/// Why this cannot be the name of a file in a folder, or `None` if it can.
pub fn unfit_for_disk(name: &str) -> Option<&'static str> {
    if matches!(name, "" | "." | "..") {
        Some("it names a folder")
    } else if name.contains(['/', '\\']) {
        // A backslash is legal here, but not on Windows, where the folder may be copied.
        Some("it holds a path separator")
    } else if name.contains('\0') {
        Some("it holds a NUL")
    } else if name.len() > LONGEST_ON_DISK {
        Some("it is longer than 255 bytes")
    } else {
        None
    }
}

/// What follows a name's last dot, in lower case, or `tar.gz`.
pub(crate) fn extension(name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let last = lower.rsplit_once('.').map(|(_, last)| last);
    if lower.ends_with(".tar.gz") { Some("tar.gz".into()) } else { last.map(Into::into) }
}

/// The name with a number before its extension: `a-2.png`.
pub(crate) fn numbered(name: &str, number: u64) -> String {
    let dot = if name.to_lowercase().ends_with(".tar.gz") {
        name.len().checked_sub(".tar.gz".len())
    } else {
        name.rfind('.')
    };
    let (stem, extension) = dot.and_then(|dot| name.split_at_checked(dot)).unwrap_or((name, ""));
    format!("{stem}-{number}{extension}")
}

/// The media type that a browser declares. It takes that from the name, and so believes every disguise.
pub fn media_type(name: &str) -> &'static str {
    let format = extension(name).and_then(|extension| formats::find(&extension).ok());
    format.unwrap_or(&formats::FOREIGN).mime
}

/// Why this cannot be sent as a `Content-Type`, or `None` if it can.
pub(crate) fn unfit_media_type(text: &str) -> Option<String> {
    let is_fit = (1..=255).contains(&text.len()) && text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    (!is_fit).then(|| format!("{text:?} is no content type; write one such as image/png"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_are_filled() {
        assert_eq!(fill("{id}-{index:04}-{index}.{ext}", "a", "png", 12).unwrap(), "a-0012-12.png");
        assert_eq!(fill(&literal("{{7*7}}}{"), "", "", 1).unwrap(), "{{7*7}}}{");
        assert!(fill("{indx}", "", "", 1).unwrap_err().contains("\"index\""));
        assert!(fill("a{", "", "", 1).unwrap_err().contains("lone brace"));
        assert!(fill(&"{index:255}".repeat(99), "", "", 1).unwrap_err().contains("at most"));
    }

    #[test]
    fn only_plain_names_go_to_disk() {
        for name in ["", ".", "..", "../a", "/a", "a/b", "..\\a", "a\0b", &"é".repeat(128)] {
            assert!(unfit_for_disk(name).is_some(), "{name:?}");
        }
        for name in ["a", "...", "-rf", "a\nb", &"a".repeat(255)] {
            assert_eq!(unfit_for_disk(name), None, "{name:?}");
        }
    }
}
