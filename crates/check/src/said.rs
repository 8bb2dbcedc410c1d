//! What a program or a server said about a file, in one shape for both.

use scathe_evidence::Note;
use scathe_evidence::check::{Facts, Sign, Stored};

/// How much of what the validator says is kept, in characters.
pub const LONGEST_MESSAGE: usize = 400;

/// What a validator did with a file, before that is judged.
pub struct Said {
    pub facts: Facts,
    /// Whether its words match a pattern of refusal.
    pub matches_refusal: bool,
    /// The pattern that decided what a server's response means.
    pub matched: Option<String>,
    pub sign: Option<Sign>,
    pub text: String,
    pub notes: Vec<Note>,
    pub stored: Option<Stored>,
}

impl Said {
    pub fn new(facts: Facts, text: String) -> Self {
        Self {
            facts,
            matches_refusal: false,
            matched: None,
            sign: None,
            text,
            notes: Vec::new(),
            stored: None,
        }
    }
}
