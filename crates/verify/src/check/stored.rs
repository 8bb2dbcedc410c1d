//! Judges again what a server gave back of an accepted file.

use scathe_evidence::check::{Answer, Case, Expected, NameTrait, Outcome, Spec};

/// For a file to accept or to sanitize. `plain` is its outcome if nothing was fetched.
pub fn outcome(spec: &Spec, case: &Case, answer: &Answer, plain: Outcome) -> Outcome {
    let Some(stored) = &answer.stored else { return plain };
    let sent = answer.sent_as.as_deref().unwrap_or(&case.file.name);
    // Where evidence does not hold the name, it holds what the run found true of it.
    let lacks = |wanted| stored.name_traits.as_ref().map(|traits| !traits.contains(&wanted));
    let is_sound = if case.expected == Expected::Accept {
        let must_be_same = spec.flow.as_ref().is_some_and(|flow| flow.keeps_bytes);
        let has_its_bytes = !must_be_same || stored.same_bytes != Some(false);
        let is_legible =
            stored.name.as_ref().map(|name| !was_misread(sent, name)).or(lacks(NameTrait::Garbled));
        Some(has_its_bytes && is_legible != Some(false))
    } else if let Some(&(rule, fault)) = NAME_RULES.iter().find(|(rule, _)| *rule == case.reason) {
        stored.name.as_ref().map(|name| is_clean(rule, sent, name)).or(lacks(fault))
    } else {
        stored.runs_script.or(stored.same_bytes).map(|is_untouched| !is_untouched)
    };
    match (is_sound, &stored.failure) {
        (Some(false), _) => Outcome::WronglyStored,
        (Some(true), None) => Outcome::Match,
        _ => Outcome::Unjudged,
    }
}

const NAME_RULES: [(&str, NameTrait); 4] = [
    ("extension_rule", NameTrait::SameExtension),
    ("filename_invalid", NameTrait::Unsafe),
    ("filename_too_long", NameTrait::TooLong),
    ("filename_traversal", NameTrait::Escapes),
];

fn base_name(path: &str) -> &str {
    &path[path.rfind('/').map_or(0, |slash| slash + 1)..]
}

fn is_clean(rule: &str, sent: &str, stored: &str) -> bool {
    let base = base_name(stored);
    match rule {
        "filename_traversal" => {
            let climbs = format!("/{}/", stored.replace('\\', "/")).contains("/../");
            !climbs && (stored != sent || !sent.replace('\\', "/").contains('/'))
        }
        "filename_too_long" => base.len() < 256,
        "filename_invalid" => {
            let is_hazard = |c: char| {
                matches!(u32::from(c), 0..=0x1f | 0x7f..=0x9f | 0x200b | 0x202a..=0x202e | 0x2066..=0x2069)
                    || matches!(c, '"' | '*' | ':' | '<' | '>' | '?' | '|')
            };
            !base.contains(is_hazard) && base.trim_start_matches(' ').trim_end_matches([' ', '.']) == base
        }
        _ => suffix(base) != suffix(base_name(sent)),
    }
}

fn suffix(name: &str) -> Option<&str> {
    name.rfind('.').map(|dot| &name[dot..])
}

fn was_misread(sent: &str, stored: &str) -> bool {
    let first_bytes = sent.bytes().filter(|byte| *byte >= 0xc2).map(char::from);
    let mut traces = first_bytes.chain(['?', '\u{fffd}']);
    !sent.is_ascii() && traces.any(|trace| stored.contains(trace) && !sent.contains(trace))
}
