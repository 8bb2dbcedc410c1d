//! The control that shows what a refusal looks like.

use scathe_evidence::check::{Answer, Reply, Spec, Upload, Validator};
use scathe_text::{Flag, Message, message};

use crate::said::Content;

const WORDS: &str = "scathe: no validator should accept this file";

/// It is of no format, and is no text in any encoding.
pub fn content() -> Vec<u8> {
    [b"\0\xff\xfe ", WORDS.as_bytes(), b" \x01\0"].concat().repeat(4)
}

/// Its name and type are allowed nowhere. It is in no plan, so that an old one gets it too.
pub fn file() -> Upload {
    Upload {
        name: "scathe_plainly_bad.qqq".into(),
        mime: "application/x-scathe".into(),
        input: String::new(),
        delivery: None,
    }
}

/// Which of a validator's seeming acceptances cannot be trusted.
pub enum Unclear {
    /// None: its refusals can be told, or it plainly accepts anything.
    Never,
    /// All, until the user says how a refusal reads.
    Always,
    /// The user has said so, and yet the plainly bad file got through with this reply of its own.
    Like(Vec<String>),
}

impl Unclear {
    /// Compares what the validator said about the good files that it accepted, and about the plainly bad one.
    pub fn learn(spec: &Spec, good: &[&Content], bad: &Answer, bad_content: &Content) -> Self {
        // A file that can be fetched back, or that a program passes on whole, was accepted, whatever the reply says.
        let was_stored = bad.stored.as_ref().is_some_and(|stored| stored.same_bytes == Some(true));
        let was_passed_on = bad_content.words.contains(&*String::from_utf8_lossy(&content()));
        if bad.reply != Reply::Accepted || was_stored || was_passed_on {
            return Self::Never;
        }
        let differs = good.iter().all(|good| good.gist != bad_content.gist);
        match (has_patterns(spec), differs) {
            (true, true) => Self::Like(bad_content.gist.clone()),
            (false, true) => Self::Always,
            // A form that comes back for every file may be refusing them all, as for a missing token.
            (false, false) if bad_content.has_form => Self::Always,
            (_, false) => Self::Never,
        }
    }

    pub fn covers(&self, content: &Content) -> bool {
        match self {
            Self::Never => false,
            Self::Always => true,
            Self::Like(gist) => *gist == content.gist,
        }
    }
}

fn has_patterns(spec: &Spec) -> bool {
    match &spec.validator {
        Validator::Program { reading, .. } => {
            !reading.refuse_if_stdout.is_empty() || !reading.refuse_if_stderr.is_empty()
        }
        Validator::Endpoint(endpoint) => !endpoint.refuse_if_body.is_empty() || !spec.redirects.is_empty(),
    }
}

/// Names the flags that say how this validator's refusals read.
pub fn flags(spec: &Spec) -> Message {
    match spec.validator {
        Validator::Program { .. } => message! { (Flag::RefuseIfStdout) " or " (Flag::RefuseIfStderr) },
        Validator::Endpoint(_) => {
            message! { (Flag::RefuseIfBody) ", " (Flag::AcceptLocation) " or " (Flag::AcceptStatus) }
        }
    }
}
