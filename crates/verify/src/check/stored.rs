//! Judges again what a server gave back of an accepted file.

use scathe_evidence::check::{Answer, Case, Expected, NameTrait, Outcome, Spec, Stored};

const LONGEST_NAME: usize = 255;

/// Returns the outcome of a file to accept or to sanitize. `plain` is its outcome if nothing was fetched.
pub fn outcome(spec: &Spec, case: &Case, answer: &Answer, plain: Outcome) -> Outcome {
    let Some(stored) = &answer.stored else { return plain };
    let sent = answer.sent_as.as_deref().unwrap_or(&case.file.name);

    // `None` means that the flow did not fetch what the rule needs.
    let is_wrong = if case.expected == Expected::Accept {
        let must_be_same = spec.flow.as_ref().is_some_and(|flow| flow.keeps_bytes);
        let has_other_bytes = must_be_same && stored.same_bytes == Some(false);
        Some(has_other_bytes || name_has(NameTrait::Garbled, sent, stored) == Some(true))
    } else if let Some(&(_, fault)) = NAME_RULES.iter().find(|(rule, _)| *rule == case.reason) {
        name_has(fault, sent, stored)
    } else {
        stored.runs_script.or(stored.same_bytes)
    };
    match (is_wrong, &stored.failure) {
        (Some(true), _) => Outcome::WronglyStored,
        (Some(false), None) => Outcome::Match,
        _ => Outcome::Unjudged,
    }
}

/// Each reason of a manifest that is about names, with what a sanitized name may not have.
const NAME_RULES: [(&str, NameTrait); 4] = [
    ("extension_rule", NameTrait::SameExtension),
    ("filename_invalid", NameTrait::Unsafe),
    ("filename_too_long", NameTrait::TooLong),
    ("filename_traversal", NameTrait::Escapes),
];

fn base_name(path: &str) -> &str {
    &path[path.rfind('/').map_or(0, |slash| slash + 1)..]
}

/// Whether the stored name has a trait, if that is known.
fn name_has(wanted: NameTrait, sent: &str, stored: &Stored) -> Option<bool> {
    let Some(name) = &stored.name else {
        // Where evidence does not hold the name, it holds what the run found true of it.
        return Some(stored.name_traits.as_ref()?.contains(&wanted));
    };
    let base = base_name(name);
    Some(match wanted {
        NameTrait::Garbled => was_misread(sent, name),
        NameTrait::Escapes => {
            let climbs = format!("/{}/", name.replace('\\', "/")).contains("/../");
            climbs || (name == sent && sent.contains(['/', '\\']))
        }
        NameTrait::TooLong => base.len() > LONGEST_NAME,
        NameTrait::Unsafe => base.contains(is_hazard) || base.starts_with(' ') || base.ends_with([' ', '.']),
        NameTrait::SameExtension => suffix(base) == suffix(base_name(sent)),
    })
}

/// Whether a character is a control, is invisible, turns the direction of text, or is forbidden on Windows.
fn is_hazard(character: char) -> bool {
    matches!(u32::from(character), 0..=0x1f | 0x7f..=0x9f | 0x200b | 0x202a..=0x202e | 0x2066..=0x2069)
        || matches!(character, '"' | '*' | ':' | '<' | '>' | '?' | '|')
}

fn suffix(name: &str) -> Option<&str> {
    name.rfind('.').map(|dot| &name[dot..])
}

fn was_misread(sent: &str, stored: &str) -> bool {
    // Read as Latin-1, the first byte of a UTF-8 sequence becomes a letter of its own.
    let first_bytes = sent.bytes().filter(|byte| *byte >= 0xc2).map(char::from);
    let mut traces = first_bytes.chain(['?', '\u{fffd}']);
    !sent.is_ascii() && traces.any(|trace| stored.contains(trace) && !sent.contains(trace))
}
