//! Suggests what a misspelt name was meant to be.

/// The known word that is closest to `typed`, if about a third of the letters or fewer differ.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let distances = known.into_iter().map(|word| (strsim::osa_distance(&typed, word), word));
    let (distance, word) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= word.len().max(typed.len()).div_ceil(3)).then_some(word)
}
