//! The flags that a [`Message`](crate::Message) can name.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! flags {
    ($($flag:ident)+) => {
        /// A flag of the command line: `OkExit` is `--ok-exit`. A test there checks that each one exists.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[expect(missing_docs, reason = "the command line describes them")]
        pub enum Flag { $($flag),+ }

        impl Flag {
            /// Every flag that a message can name.
            pub const ALL: &[Self] = &[$(Self::$flag),+];
        }
    };
}

flags! {
    AcceptLocation AcceptStatus Ack Against Aim Allow AllowFormatLimits Baseline Boundary Budget BuiltWith Bulk Cases
    Damage Decoder Donor Every Evidence Expanded Expected FailOn FarOver Fasta Faults Field Files Flow Force
    Form Format From Guard Header Home Htslib Http Ignore Io Jobs Keep Kinds Libagc Limit Map MaxRunning Memory Method
    Model NoConfine NoSnapshot Node NumberIfTaken OkExit Older OneEach Out OutputFile OutputLimit
    PartialOutput PlanSha256 Port Preset Profile Protocol Pydantic Python Raw Read Reader Ready RefuseIfBody
    RefuseIfLocation RefuseIfStderr RefuseIfStdout Regions Reseal Run SbatchArg Schema Seed Serve Set Shard
    Sidecar Size SizeRange Slurm Spread Takes Timeout Truth UpdateBaseline Url WithFormatLimits Without Worker Yes
}

impl fmt::Display for Flag {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("-")?;
        for letter in format!("{self:?}").chars() {
            let dash = if letter.is_ascii_uppercase() { "-" } else { "" };
            write!(out, "{dash}{}", letter.to_ascii_lowercase())?;
        }
        Ok(())
    }
}

impl Flag {
    /// With a word that only shows where the user's own goes, such as `REGEX`.
    pub fn placeholder(self, word: impl Into<String>) -> Mention {
        Mention { argument: Some(word.into()), ..self.into() }
    }

    /// With the very value to give it.
    pub fn value(self, value: impl fmt::Display) -> Mention {
        Mention { value: Some(value.to_string()), ..self.placeholder(value.to_string()) }
    }

    /// With a value that a shell needs in quotes.
    pub fn quoted(self, value: impl fmt::Display) -> Mention {
        Mention { value: Some(value.to_string()), ..self.placeholder(format!("'{value}'")) }
    }

    /// As a flag of another command than the one that runs.
    pub fn of(self, command: &str) -> Mention {
        Mention { command: Some(command.into()), ..self.into() }
    }
}

/// A flag as a sentence names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    /// Such as `--decoder`.
    pub name: String,
    /// What follows the name in a terminal.
    pub argument: Option<String>,
    /// What a form's field should hold. A placeholder is no value.
    pub value: Option<String>,
    /// The word with which a terminal asks for the flag, if the sentence does.
    pub verb: Option<String>,
    /// The command that has the flag, if that is not the one that runs.
    pub command: Option<String>,
}

/// Asks the user for a flag. `verb` is a terminal's word, such as "pass" or "Add". A form has its own.
pub fn ask(verb: &str, flag: impl Into<Mention>) -> Mention {
    Mention { verb: Some(verb.into()), ..flag.into() }
}

impl Mention {
    /// The flag as one would type it.
    pub fn typed(&self) -> String {
        let command = self.command.iter().map(|command| format!("scathe {command}"));
        Vec::from_iter(command.chain([self.name.clone()]).chain(self.argument.clone())).join(" ")
    }

    /// The verb and a space, or nothing.
    pub fn opening(&self) -> String {
        self.verb.iter().map(|verb| format!("{verb} ")).collect()
    }
}

impl From<Flag> for Mention {
    fn from(flag: Flag) -> Self {
        Self { name: flag.to_string(), ..Self::default() }
    }
}
