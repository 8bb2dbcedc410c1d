//! What a program or a server said about a file, in one shape for both.

use scathe_engine::returned::Returned;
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
    pub content: Content,
}

/// What an answer holds beside its status. It is compared with that of the controls, and never stored.
#[derive(Clone, Default)]
pub struct Content {
    /// The words that a user would see: a page's text, or a program's output.
    pub words: String,
    /// The same without names, ids and sizes.
    pub gist: Vec<String>,
    /// Whether it is a page with a form.
    pub has_form: bool,
    /// What a function returned, unless it raised.
    pub returned: Option<Returned>,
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
            content: Content::default(),
        }
    }
}
