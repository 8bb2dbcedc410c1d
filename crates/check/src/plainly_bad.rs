//! The control that shows what a refusal looks like.

use scathe_engine::returned::{Returned, affirms, gist};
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
    /// Those that lack one of these words, which it has for every good file. It may refuse in more ways than one.
    Lacking(Vec<String>),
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
        if was_stored || was_passed_on {
            return Self::Never;
        } else if bad.reply != Reply::Accepted {
            return Self::of_good_replies(spec, good);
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

    fn of_good_replies(spec: &Spec, good: &[&Content]) -> Self {
        // A command answers by its exit code, and may print anything.
        let is_read =
            |good: &&&Content| good.returned.is_some() || matches!(spec.validator, Validator::Endpoint(_));
        let Some(first) = good.first().filter(is_read).filter(|_| !has_patterns(spec)) else {
            return Self::Never;
        };
        let mut common = first.gist.clone();
        common.retain(|word| good.iter().all(|other| other.gist.contains(word)));
        let has_nothing_steady = common.is_empty() && good.iter().any(|good| !good.gist.is_empty());
        // With one good file, a function's many words may be that file's content.
        let may_be_content = first.returned.is_some() && good.len() == 1 && common.len() > 4;
        if has_nothing_steady || may_be_content {
            return Self::Never;
        }
        // A reply may name the file's type, which is another for another file.
        for good in &spec.controls {
            let of_type = gist(&format!("{} {}", good.format, good.file.mime), &[]);
            common.retain(|word| !of_type.contains(word));
        }
        Self::Lacking(common)
    }

    /// Whether the answer to the plainly bad file is among those.
    pub fn covers_plainly_bad(&self) -> bool {
        matches!(self, Self::Always | Self::Like(_))
    }

    pub fn covers(&self, answer: &Answer, content: &Content) -> bool {
        let was_stored = answer.stored.as_ref().is_some_and(|stored| stored.failure.is_none());
        match self {
            Self::Never => false,
            Self::Lacking(_) if was_stored || content.returned.as_ref().is_some_and(affirms) => false,
            // An empty text is the content of an empty file.
            Self::Lacking(_) if content.returned == Some(Returned::Text(String::new())) => false,
            // With no word to go by, any word of refusal will do.
            Self::Lacking(common) if common.is_empty() => content
                .gist
                .iter()
                .any(|word| ["error", "failed", "invalid", "rejected"].contains(&word.as_str())),
            Self::Lacking(common) => {
                // The gist leaves out the words of the file's name.
                let words = gist(&content.words, &[]);
                common.iter().any(|word| !content.gist.contains(word) && !words.contains(word))
            }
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
