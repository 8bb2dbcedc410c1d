//! Sentences.

use super::random::Random;

const WORDS: &[&str] = &["harbour", "ledger", "orchard", "signal", "the", "of", "a", "carries"];

pub(super) fn line(random: &mut Random) -> String {
    (0..10).map(|_| *random.pick(WORDS)).collect::<Vec<_>>().join(" ") + ".\n"
}
