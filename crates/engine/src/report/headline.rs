//! The one verdict that a person should see first. The terminal, the page and the window all lead with it.

use scathe_evidence::Verdict;
use serde::Serialize;

/// What a run comes to.
///
/// Its text is plain: it has no styles, and is not escaped for HTML. Control characters from files and programs are
/// spelt out, as in `\x1b`, and code stands between backticks.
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
    pub sentence: String,
    /// Why it happened, if that is known.
    pub cause: Option<String>,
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
    /// Plain text, like that of the [`Headline`].
    pub text: String,
    /// The flags of the job's command that it names, such as `--decoder`, without their values.
    pub flags: Vec<String>,
    /// Whether it says how to mend the judged program or its files. Other advice is about the run.
    pub is_remedy: bool,
}

impl Headline {
    /// A headline with no cause or advice yet.
    pub fn new(job: &str, subject: String, verdict: Verdict, sentence: String) -> Self {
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
    pub fn advise(&mut self, texts: impl IntoIterator<Item = String>) {
        self.advice.extend(texts.into_iter().map(|text| Advice {
            flags: flags(&text),
            text,
            is_remedy: false,
        }));
    }

    /// Says why a FAIL does not fail the build, where the user's `--fail-on` leaves out all of its cases.
    pub fn excuse_if_no_finding(&mut self, findings: u64) {
        if self.verdict == Verdict::Fail.name() && findings == 0 {
            self.advise(["`--fail-on` leaves these out, so the exit code is 0.".into()]);
        }
    }

    /// Adds ways to mend the judged program, each once. A flag in one would be that program's, so none is listed.
    pub fn prescribe(&mut self, texts: impl IntoIterator<Item = String>) {
        for text in texts {
            let remedy = Advice { text, flags: Vec::new(), is_remedy: true };
            if !self.advice.contains(&remedy) {
                self.advice.push(remedy);
            }
        }
    }

    /// The sentence with its cause.
    pub fn statement(&self) -> String {
        match &self.cause {
            Some(cause) => format!("{} {cause}", self.sentence),
            None => self.sentence.clone(),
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

/// Only a flag that begins a piece of code counts. One further in belongs to another command.
fn flags(text: &str) -> Vec<String> {
    let mut flags = Vec::new();
    for code in text.split('`').skip(1).step_by(2).filter(|code| code.starts_with("--")) {
        let flag = code.split([' ', '=']).next().unwrap_or(code).to_owned();
        if !flags.contains(&flag) {
            flags.push(flag);
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_lists_each_of_its_flags_once_and_none_of_another_command() {
        let text = "Pass `--decoder 'xz --keep {}'` or `--partial-output`, not --this, `zstd --long` or `--decoder`.";
        assert_eq!(flags(text), ["--decoder", "--partial-output"]);
    }

    #[test]
    fn a_remedy_that_two_causes_share_is_given_once() {
        let mut headline = Headline::new("durability", String::new(), Verdict::Fail, String::new());
        headline.prescribe(["Sync it.", "Journal it.", "Sync it."].map(String::from));
        assert_eq!(
            Vec::from_iter(headline.advice.iter().map(|advice| &advice.text)),
            ["Sync it.", "Journal it."]
        );
    }
}
