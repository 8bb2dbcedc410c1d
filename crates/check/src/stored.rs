//! Judges what a server gave back of a file that it had accepted.

use scathe_evidence::check::{Answer, Case, Expected, NameTrait, Outcome, Stored};

const LONGEST_NAME: usize = 255;

/// Judges a file that was sent under the name `sent`. Returns `Unjudged` if the server gave back too little.
pub fn judge(case: &Case, sent: &str, stored: &Stored, keeps_bytes: bool) -> Outcome {
    let traits = stored.name.as_ref().map(|name| traits_of(sent, name));
    let has = |wanted| traits.as_ref().map(|traits| traits.contains(&wanted));
    let is_wrong = match (case.expected, case.reason.as_str()) {
        (Expected::Accept, _) => {
            let is_changed = keeps_bytes && stored.same_bytes == Some(false);
            Some(is_changed || has(NameTrait::Garbled) == Some(true))
        }
        (_, "filename_traversal") => has(NameTrait::Escapes),
        (_, "filename_too_long") => has(NameTrait::TooLong),
        (_, "filename_invalid") => has(NameTrait::Unsafe),
        (_, "extension_rule") => has(NameTrait::SameExtension),
        _ => stored.runs_script.or(stored.same_bytes),
    };
    match is_wrong {
        Some(true) => Outcome::WronglyStored,
        Some(false) if stored.failure.is_none() => Outcome::Match,
        _ => Outcome::Unjudged,
    }
}

/// Whether a name that points out of the store was kept so. That is wrong even where either answer is right.
pub fn has_escaped(case: &Case, answer: &Answer) -> bool {
    let sent = answer.sent_as.as_ref().unwrap_or(&case.file.name);
    let name = answer.stored.as_ref().and_then(|stored| stored.name.as_ref());
    case.reason == "filename_traversal" && name.is_some_and(|name| escapes(sent, name))
}

/// Returns what is true of the name that a file is stored under.
pub fn traits_of(sent: &str, name: &str) -> Vec<NameTrait> {
    let all = [
        (NameTrait::Garbled, is_garbled(sent, name)),
        (NameTrait::Escapes, escapes(sent, name)),
        (NameTrait::TooLong, last_part(name).len() > LONGEST_NAME),
        (NameTrait::Unsafe, is_unsafe(last_part(name))),
        (NameTrait::SameExtension, extension(name) == extension(sent)),
    ];
    all.into_iter().filter_map(|(found, is_true)| is_true.then_some(found)).collect()
}

/// A stored name may be a path within the store.
fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn extension(name: &str) -> Option<&str> {
    last_part(name).rsplit_once('.').map(|(_, extension)| extension)
}

fn escapes(sent: &str, name: &str) -> bool {
    name.split(['/', '\\']).any(|part| part == "..") || (name == sent && sent.contains(['/', '\\']))
}

fn is_unsafe(name: &str) -> bool {
    let is_invisible =
        |letter| matches!(letter, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    name.chars().any(|letter| letter.is_control() || is_invisible(letter) || "<>:\"|?*".contains(letter))
        || name.starts_with(' ')
        || name.ends_with([' ', '.'])
}

/// A server may drop letters or spell them otherwise. But a new `?`, or a letter whose number is the first
/// UTF-8 byte of one that was sent, shows that the name was read in the wrong encoding.
fn is_garbled(sent: &str, name: &str) -> bool {
    let is_trace = |letter: char| match u8::try_from(letter) {
        Ok(byte @ 0xc2..) => sent.as_bytes().contains(&byte),
        _ => letter == '?' || letter == char::REPLACEMENT_CHARACTER,
    };
    !sent.is_ascii() && name.chars().any(|letter| is_trace(letter) && !sent.contains(letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misread_name_is_told_from_a_simplified_one() {
        for name in ["rÃ©sumÃ©.txt", "rÃsumÃ.txt", "r?sum?.txt", "r\u{fffd}sum\u{fffd}.txt"] {
            assert!(is_garbled("résumé.txt", name), "{name}");
        }
        for name in
            ["résumé_x7.txt", "resume.txt", "re\u{301}sume\u{301}.txt", "r%C3%A9sum%C3%A9.txt", "7f3a"]
        {
            assert!(!is_garbled("résumé.txt", name), "{name}");
        }
    }

    #[test]
    fn only_a_path_that_leaves_the_store_escapes() {
        assert!(escapes("../a.txt", "uploads/../a.txt") && escapes("/a.txt", "/a.txt"));
        assert!(!escapes("/a.txt", "uploads/a.txt") && !escapes("../a.txt", ".._a.txt"));
    }
}
