//! The one verdict that a person should see first. The terminal, the page and the window all lead with it.

use scathe_evidence::Verdict;
use scathe_text::{Flag, Message, message};
use serde::Serialize;

/// What a run comes to.
///
/// Its text has no styles, and is not escaped for HTML. Control characters from files and programs are spelt out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Headline {
    /// The command that made the evidence, such as `audit` or `genome`.
    pub job: String,
    /// What was judged, such as `ledger.tar, read by tar -xOf {}`.
    pub subject: String,
    /// `PASS`, `FAIL` or `UNKNOWN`.
    pub verdict: &'static str,
    /// How to take it.
    pub tone: Tone,
    /// What happened, in a sentence or a few.
    pub sentence: Message,
    /// Why it happened, if that is known.
    pub cause: Option<Message>,
    /// What to do, and what limits the verdict. The most pressing comes first.
    pub advice: Vec<Advice>,
}

/// How to take a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    /// The program has something to mend.
    Bad,
    /// The run proves too little, or shows a fault that the user has chosen to live with.
    Unsure,
    /// The program passed, with no reservation.
    Good,
}

/// A sentence or two on what to do, or on what limits a verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Advice {
    /// Its words.
    pub message: Message,
    /// Whether it says how to mend the judged program or its files. Other advice is about the run.
    pub is_remedy: bool,
}

impl Headline {
    /// A headline with no cause or advice yet.
    pub fn new(job: &str, subject: String, verdict: Verdict, sentence: Message) -> Self {
        Self {
            job: job.into(),
            subject,
            verdict: verdict.name(),
            tone: verdict.into(),
            sentence,
            cause: None,
            advice: Vec::new(),
        }
    }

    /// Adds advice about the run.
    pub fn advise(&mut self, messages: impl IntoIterator<Item = Message>) {
        self.advice.extend(messages.into_iter().map(|message| Advice { message, is_remedy: false }));
    }

    /// Says why a FAIL does not fail the build, where the user's `--fail-on` leaves out all of its cases.
    pub fn excuse_if_no_finding(&mut self, findings: u64) {
        if self.verdict == Verdict::Fail.name() && findings == 0 {
            self.advise([message! { (Flag::FailOn) " leaves these out, so the exit code is 0." }]);
        }
    }

    /// Adds ways to mend the judged program, each once. They are text, since evidence stores them.
    pub fn prescribe(&mut self, texts: impl IntoIterator<Item = String>) {
        for text in texts {
            let remedy = Advice { message: Message::from(text).with_marked_code(), is_remedy: true };
            if !self.advice.contains(&remedy) {
                self.advice.push(remedy);
            }
        }
    }

    /// The sentence with its cause.
    pub fn statement(&self) -> Message {
        Message::join([&self.sentence].into_iter().chain(&self.cause).cloned(), " ")
    }

    /// Replaces each of its messages by what `word` gives for it.
    pub fn reword(&mut self, word: impl Fn(&Message) -> Message) {
        let advice = self.advice.iter_mut().map(|advice| &mut advice.message);
        for message in [&mut self.sentence].into_iter().chain(&mut self.cause).chain(advice) {
            *message = word(message);
        }
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Good,
            Verdict::Fail => Self::Bad,
            Verdict::Unknown => Self::Unsure,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remedy_that_two_causes_share_is_given_once() {
        let mut headline = Headline::new("durability", String::new(), Verdict::Fail, Message::default());
        headline.prescribe(["Sync it.", "Journal it.", "Sync it."].map(String::from));
        assert_eq!(
            Vec::from_iter(headline.advice.iter().map(|advice| advice.message.to_string())),
            ["Sync it.", "Journal it."]
        );
    }
}
