//! Unicode folding and tokens, the same for every rule.

use icu_casemap::CaseMapperBorrowed;
use icu_normalizer::properties::CanonicalCombiningClassMapBorrowed;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

/// NFKC, case folding, then NFC.
pub(crate) fn fold_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let compatible = ComposingNormalizerBorrowed::new_nfkc().normalize(text);
    let folded = CaseMapperBorrowed::new().fold_string(&compatible);
    ComposingNormalizerBorrowed::new_nfc().normalize(&folded).into_owned()
}

pub(crate) fn fold_accents(text: &str) -> String {
    if text.is_ascii() {
        return text.into();
    }
    let classes = CanonicalCombiningClassMapBorrowed::new();
    nfd(text).chars().filter(|&character| classes.get_u8(character) == 0).collect()
}

pub(crate) fn nfd(text: &str) -> String {
    DecomposingNormalizerBorrowed::new_nfd().normalize(text).into_owned()
}

/// The runs of word characters in folded text.
pub(crate) fn runs(folded: &str) -> impl Iterator<Item = &str> {
    folded
        .split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|run| !run.is_empty())
}

/// The runs that hold at least one letter.
pub(crate) fn tokens(folded: &str) -> impl Iterator<Item = &str> {
    runs(folded).filter(|run| run.chars().any(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_hold_a_letter_and_ignore_case_and_unicode_form() {
        let folded = fold_case("STRAßE, ﬁn 42 a_1 cre\u{301}dito —");
        assert_eq!(tokens(&folded).collect::<Vec<_>>(), ["strasse", "fin", "a_1", "crédito"]);
        assert_eq!(fold_accents("crédito ñ"), "credito n");
    }
}
