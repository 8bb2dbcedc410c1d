//! Turns an audit's arguments into a request.

use scathe_campaign::audit::{Choice, Request, axis5};
use scathe_damage::{DAMAGES, Damage};
use scathe_evidence::audit::{Every, Guard, Keep, Outcome};
use scathe_evidence::v2::audit::Judging;
use scathe_evidence::{ReaderKind, Reading, Text, Tuning};

use super::args::{Args, CaseArgs, EveryArg, GuardArg, KeepArg};
use crate::failure::Failure;

const DEFAULT_CASES: u64 = 1000;

impl Args {
    pub fn request(&self) -> Result<Request, Failure> {
        let Self { cases, answer, .. } = self;
        let (reader_kind, reader) = match self.native.reader {
            Some(_) => (ReaderKind::Native, Vec::new()),
            None => self.reader.required_program("scathe audit FILE -- gzip -dc {}")?,
        };
        let frozen = cases.protocol.is_some();
        if frozen {
            self.refuse_changes_to_the_protocol(reader_kind)?;
        }
        self.native.complete(Request {
            file: self.file.clone(),
            aim: cases.aim.clone(),
            sidecars: cases.sidecar.clone(),
            donor: cases.chosen.donor.clone(),
            truth: answer.truth.clone(),
            reader_kind,
            reader,
            decoder: answer.decoder.as_deref().map(words).transpose()?,
            choice: cases.choice()?,
            regions: cases.regions.iter().map(|word| word.trim().to_ascii_lowercase()).collect(),
            reseal: cases.reseal,
            guards: match answer.guard.unwrap_or(if frozen { GuardArg::Both } else { GuardArg::Off }) {
                GuardArg::On => vec![Guard::On],
                GuardArg::Off => vec![Guard::Off],
                GuardArg::Both => vec![Guard::On, Guard::Off],
            },
            reading: Reading {
                ok_exits: answer.ok_exit.iter().filter(|&&code| code != 0).map(|&code| code.into()).collect(),
                refuse_if_stdout: answer.refuse_if_stdout.clone(),
                refuse_if_stderr: answer.refuse_if_stderr.clone(),
                ignore: answer.ignore.clone(),
            },
            tuning: Tuning {
                timeout_ms: self.reader.tuning().timeout_ms.filter(|_| !frozen),
                ..self.reader.tuning()
            },
            keep: if frozen || self.keep == Some(KeepArg::All) { Keep::All } else { Keep::Findings },
            fail_on: outcomes(&self.fail_on)?,
            genome: None,
        })
    }

    pub fn judging(&self) -> Judging {
        let mut judging = Judging::default();
        judging.partial_output = self.answer.partial_output;
        judging.output_files = self.answer.output_file.iter().map(Text::from).collect();
        judging
    }

    fn refuse_changes_to_the_protocol(&self, reader: ReaderKind) -> Result<(), Failure> {
        let Self { cases, answer, .. } = self;
        let tuning = self.reader.tuning();
        let changes = [
            ("--cases", cases.cases.is_some()),
            ("--kinds", !cases.kinds.is_empty()),
            ("--every", cases.every.is_some()),
            ("--damage", !cases.chosen.damage.is_empty()),
            ("--seed", cases.chosen.seed.is_some_and(|seed| seed != axis5::SEED)),
            ("--regions", !cases.regions.is_empty()),
            ("--reseal", cases.reseal),
            ("--aim", cases.aim.is_some()),
            ("--decoder", answer.decoder.is_some()),
            ("--partial-output", answer.partial_output),
            ("--output-file", !answer.output_file.is_empty()),
            ("--ok-exit", answer.ok_exit.iter().any(|&code| code != 0)),
            ("--refuse-if-stdout", !answer.refuse_if_stdout.is_empty()),
            ("--refuse-if-stderr", !answer.refuse_if_stderr.is_empty()),
            ("--ignore", !answer.ignore.is_empty()),
            ("--guard", answer.guard.is_some_and(|guard| guard != GuardArg::Both)),
            ("--keep", self.keep == Some(KeepArg::Findings)),
            ("--timeout", tuning.timeout_ms.is_some_and(|timeout| timeout != axis5::TIMEOUT_MS)),
            ("--memory", tuning.memory_bytes.is_some()),
            ("--output-limit", tuning.file_bytes.is_some()),
            ("--python", reader == ReaderKind::Python),
            ("--node or --worker", reader == ReaderKind::Worker),
        ];
        let given: Vec<_> = changes.into_iter().filter_map(|(flag, given)| given.then_some(flag)).collect();
        if given.is_empty() {
            return Ok(());
        }
        Err(Failure::usage(format!(
            "{} would change the frozen axis5 protocol; leave that out, or leave out --protocol",
            given.join(", ")
        )))
    }
}

impl CaseArgs {
    fn choice(&self) -> Result<Choice, Failure> {
        let seed = self.chosen.seed.unwrap_or(0);
        Ok(match self.every {
            _ if self.protocol.is_some() => Choice::Protocol,
            _ if !self.chosen.damage.is_empty() => Choice::Chosen { seed, chain: self.chosen.chain()? },
            Some(EveryArg::Bit) => Choice::Every(Every::Bit),
            Some(EveryArg::Byte) => Choice::Every(Every::Byte),
            Some(EveryArg::Cut) => Choice::Every(Every::Cut),
            None => {
                let named = self.kinds.iter().map(|name| Damage::named(name).map(|damage| damage.name));
                let named = named.collect::<Result<Vec<_>, _>>().map_err(Failure::usage)?;
                let kinds =
                    DAMAGES.iter().copied().filter(|damage| named.is_empty() || named.contains(&damage.name));
                Choice::Drawn { seed, cases: self.cases.unwrap_or(DEFAULT_CASES), kinds: kinds.collect() }
            }
        })
    }
}

fn words(command: &str) -> Result<Vec<Text>, Failure> {
    let words = shlex::split(command).filter(|words| !words.is_empty());
    let words = words.ok_or_else(|| {
        Failure::usage("--decoder is empty or has an unclosed quote; write it as 'brotli -dc {}'")
    })?;
    // In the command as it was typed, so that a quoted one, as in `tr '|' ,`, is an ordinary argument.
    let is_operator = |word: &str| ["|", ">", "<", "&&", ";"].contains(&word);
    if words.iter().any(|word| is_operator(word) && command.split_whitespace().any(|typed| typed == word)) {
        return Err(Failure::usage(
            "--decoder is not run by a shell; for a pipe or a redirection write \"sh -c '...'\"",
        ));
    }
    Ok(words.iter().map(Text::from).collect())
}

fn outcomes(names: &[String]) -> Result<Vec<Outcome>, Failure> {
    let names: Vec<_> = names.iter().map(|name| name.trim().to_ascii_lowercase().replace('-', "_")).collect();
    let known = Outcome::ALL.map(Outcome::name);
    if let Some(unknown) = names.iter().find(|&name| name != "none" && !known.contains(&name.as_str())) {
        return Err(Failure::usage(format!(
            "--fail-on has no outcome `{unknown}`; choose from {}, or none",
            known.join(", ")
        )));
    }
    Ok(Outcome::ALL.into_iter().filter(|outcome| names.iter().any(|name| name == outcome.name())).collect())
}
