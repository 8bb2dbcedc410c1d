//! The verdict of finished evidence, as data.

use std::path::Path;

use scathe_engine::report::{self, Evidence};
use scathe_text::{Message, Part};
use serde::Serialize;

use crate::{Error, JOBS, Tone};

/// What a run comes to, in the words of the command line.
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
    /// The sentence with its cause.
    pub fn statement(&self) -> String {
        match &self.cause {
            Some(cause) => format!("{} {cause}", self.sentence),
            None => self.sentence.clone(),
        }
    }
}

/// Reads the headline of finished evidence: its verdict, the cause, and advice.
///
/// Without the feature `cli`, only the evidence of audits can be read.
pub fn headline(evidence: impl AsRef<Path>) -> Result<Headline, Error> {
    let evidence = Evidence::open(evidence.as_ref(), JOBS).map_err(Error::new)?;
    let report::Headline { job, subject, verdict, tone, sentence, cause, advice } =
        scathe_audit::compare::readers::headline(&evidence).map_err(Error::new)?;
    let advice = advice.iter().map(plain_advice).collect();
    Ok(Headline {
        job,
        subject,
        verdict,
        tone,
        sentence: text(&sentence),
        cause: cause.as_ref().map(text),
        advice,
    })
}

fn text(message: &Message) -> String {
    message.for_report().to_string()
}

fn plain_advice(advice: &report::Advice) -> Advice {
    let mut flags = Vec::new();
    for part in advice.message.parts() {
        if let Part::Flag(mention) = part
            && mention.command.is_none()
            && !flags.contains(&mention.name)
        {
            flags.push(mention.name.clone());
        }
    }
    Advice { text: text(&advice.message), flags, is_remedy: advice.is_remedy }
}
