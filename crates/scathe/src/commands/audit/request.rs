//! Turns an audit's arguments into its reader, its options and its choice of cases.

use std::path::Path;

use scathe_audit::{Judged, Options, Sampling, usual_transfer_cases};
use scathe_damage::{CALL_FAULTS, Damage, INPUT_FAULTS, USUAL_HTTP_FAULTS};
use scathe_evidence::audit::{Every, Gate, Guard, Judging, Keep, Outcome};
use scathe_evidence::{ReaderKind, Reading, Text};
use scathe_genome::axis5;
use scathe_text::{Flag, Message, Part, message};

use super::args::{Args, CaseArgs, EveryArg, GuardArg, KeepArg};
use crate::failure::Failure;

const DEFAULT_CASES: u64 = 1000;
/// Many failing calls are alike, since a reader moves kilobytes with each.
const DEFAULT_IO_CASES: u64 = 300;
const PANIC: &str = "panic";

impl Args {
    /// The reader, unless it is a native library.
    pub fn program(&self) -> Result<Option<Judged<'static>>, Failure> {
        let program = match self.native.reader {
            Some(_) => None,
            None => Some(self.reader.required_program("audit FILE", "gzip -dc {}")?),
        };
        if self.cases.protocol.is_some() {
            self.refuse_changes_to_the_protocol(
                program.as_ref().map_or(ReaderKind::Native, |(kind, _)| *kind),
            )?;
        }
        Ok(program.map(|(kind, words)| Judged::Program(kind, words)))
    }

    pub fn options(&self) -> Result<Options, Failure> {
        let Self { cases, answer, .. } = self;
        let follows_protocol = cases.protocol.is_some();
        let usual_guard = if follows_protocol { GuardArg::Both } else { GuardArg::Off };
        let fail_on = self.fail_on();
        let mut tuning = self.reader.tuning();
        if follows_protocol {
            tuning.timeout_ms = None;
        }
        Ok(Options {
            file: self.file.clone(),
            aim: cases.aim.clone(),
            sidecars: cases.sidecar.clone(),
            donor: cases.chosen.donor.clone(),
            older: cases.chosen.older.clone(),
            truth: answer.truth.clone(),
            map: cases.map.clone(),
            home: self.reader.home.clone(),
            files: cases.files.clone(),
            server: self.server.options()?,
            decoder: answer
                .decoder
                .as_deref()
                .map(|command| split_command(Flag::Decoder, command))
                .transpose()?,
            against: answer
                .against
                .iter()
                .map(|command| split_command(Flag::Against, command))
                .collect::<Result<_, _>>()?,
            regions: cases.regions.iter().map(|word| word.trim().to_ascii_lowercase()).collect(),
            reseal: cases.reseal,
            http: cases.http,
            guards: match answer.guard.unwrap_or(usual_guard) {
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
            judging: Judging {
                partial_output: answer.partial_output,
                output_files: answer.output_file.iter().map(Text::from).collect(),
            },
            tuning,
            keep: if follows_protocol || self.keep == Some(KeepArg::All) {
                Keep::All
            } else {
                Keep::Findings
            },
            fail_on: outcomes(&fail_on)?,
            gate: Gate {
                panics: fail_on.iter().any(|name| name == PANIC),
                shell_signals: fail_on.iter().any(|name| name == PANIC || name == "crash"),
                allows_format_limits: self.allow_format_limits,
            },
            baseline: self.job.baseline.baseline.clone(),
            takes_baseline_cases: !cases.chooses_any(),
            stop: crate::interrupt::watch()?,
        })
    }

    /// The names in `--fail-on`, as JSON spells them.
    fn fail_on(&self) -> Vec<String> {
        if !self.fail_on.is_empty() {
            self.fail_on.iter().map(|name| name.trim().to_ascii_lowercase().replace('-', "_")).collect()
        } else if self.cases.protocol.is_some() {
            // The protocol passes every run that has no silent error.
            vec!["silent_error".into()]
        } else {
            ["silent_error", "crash", "hang", PANIC].map(String::from).into()
        }
    }

    fn refuse_changes_to_the_protocol(&self, reader: ReaderKind) -> Result<(), Failure> {
        let Self { cases, answer, .. } = self;
        let tuning = self.reader.tuning();
        let changes = [
            (Flag::Cases, cases.cases.is_some()),
            (Flag::Kinds, !cases.kinds.is_empty()),
            (Flag::Every, cases.every.is_some()),
            (Flag::Damage, !cases.chosen.damage.is_empty()),
            (Flag::Seed, cases.chosen.seed.is_some_and(|seed| seed != axis5::SEED)),
            (Flag::Regions, !cases.regions.is_empty()),
            (Flag::Io, cases.io),
            (Flag::Older, cases.chosen.older.is_some()),
            (Flag::Map, cases.map.is_some()),
            (Flag::Home, self.reader.home.is_some()),
            (Flag::Against, !answer.against.is_empty()),
            (Flag::Reseal, cases.reseal),
            (Flag::Aim, cases.aim.is_some()),
            (Flag::Decoder, answer.decoder.is_some()),
            (Flag::PartialOutput, answer.partial_output),
            (Flag::OutputFile, !answer.output_file.is_empty()),
            (Flag::OkExit, answer.ok_exit.iter().any(|&code| code != 0)),
            (Flag::RefuseIfStdout, !answer.refuse_if_stdout.is_empty()),
            (Flag::RefuseIfStderr, !answer.refuse_if_stderr.is_empty()),
            (Flag::Ignore, !answer.ignore.is_empty()),
            (Flag::Guard, answer.guard.is_some_and(|guard| guard != GuardArg::Both)),
            (Flag::Keep, self.keep == Some(KeepArg::Findings)),
            (Flag::Timeout, tuning.timeout_ms.is_some_and(|timeout| timeout != axis5::TIMEOUT_MS)),
            (Flag::Memory, tuning.memory_bytes.is_some()),
            (Flag::OutputLimit, tuning.file_bytes.is_some()),
            (Flag::Python, reader == ReaderKind::Python),
        ];
        let mut given: Vec<Message> =
            changes.into_iter().filter_map(|(flag, given)| given.then_some(flag.into())).collect();
        if reader == ReaderKind::Worker {
            given.push(message! { (Flag::Node) " or " (Flag::Worker) });
        }
        if given.is_empty() {
            return Ok(());
        }
        Err(Failure::usage(message! {
            (Message::join(given, ", ")) " would change the frozen axis5 protocol; leave that out, or leave "
            "out " (Flag::Protocol)
        }))
    }
}

impl CaseArgs {
    /// Returns how the cases are chosen, or `None` if the protocol fixes them.
    pub fn sampling(&self, file: &Path, has_server: bool) -> Result<Option<Sampling>, Failure> {
        let seed = self.chosen.seed.unwrap_or(0);
        if self.protocol.is_some() {
            return Ok(None);
        } else if !self.chosen.damage.is_empty() {
            return Ok(Some(Sampling::Chosen { seed, chain: self.chosen.chain()? }));
        }
        Ok(Some(match self.every {
            Some(EveryArg::Bit) => Sampling::Every(Every::Bit),
            Some(EveryArg::Byte) => Sampling::Every(Every::Byte),
            Some(EveryArg::Cut) => Sampling::Every(Every::Cut),
            None => {
                let usual = if self.http {
                    usual_transfer_cases(file)
                } else if self.io {
                    DEFAULT_IO_CASES
                } else {
                    DEFAULT_CASES
                };
                let cases = self.cases.unwrap_or(usual);
                Sampling::Drawn { seed, cases, kinds: self.kinds(has_server)? }
            }
        }))
    }

    /// `--io` adds every failing call, unless `--kinds` names some. `--http` changes what is drawn without `--kinds`.
    fn kinds(&self, has_server: bool) -> Result<Vec<&'static Damage>, Failure> {
        let named = self.kinds.iter().map(|name| Damage::any_named(name));
        let mut named = named.collect::<Result<Vec<_>, _>>().map_err(Failure::misuse)?;
        if self.io && !named.iter().any(|damage| damage.is_in(CALL_FAULTS)) {
            named.extend(if has_server { INPUT_FAULTS } else { CALL_FAULTS });
        } else if self.http && named.is_empty() {
            named.extend(USUAL_HTTP_FAULTS);
        }
        Ok(Damage::all().filter(|damage| damage.is_in(&named)).collect())
    }

    fn chooses_any(&self) -> bool {
        let numbers = self.cases.is_some() || self.chosen.seed.is_some();
        let lists = [&self.kinds, &self.chosen.damage, &self.regions, &self.files]
            .iter()
            .any(|list| !list.is_empty());
        numbers || lists || self.io || self.reseal || self.every.is_some() || self.protocol.is_some()
    }
}

/// Splits the command that was given as the value of `flag`.
pub fn split_command(flag: Flag, command: &str) -> Result<Vec<Text>, Failure> {
    let words = shlex::split(command).filter(|words| !words.is_empty());
    let words = words.ok_or_else(|| {
        let example = Part::Example { typed: "'brotli -dc {}'".into(), value: "brotli -dc {}".into() };
        Failure::usage(message! { (flag) " is empty or has an unclosed quote; write it as " (example) })
    })?;
    // An operator counts only if it was typed bare: in `tr '|' ,` it is an ordinary argument.
    let is_operator = |word: &str| ["|", ">", "<", "&&", ";"].contains(&word);
    if words.iter().any(|word| is_operator(word) && command.split_whitespace().any(|typed| typed == word)) {
        let example = Part::Example { typed: "\"sh -c '...'\"".into(), value: "sh -c '...'".into() };
        return Err(Failure::usage(message! {
            (flag) " is not run by a shell; for a pipe or a redirection write " (example)
        }));
    }
    Ok(words.iter().map(Text::from).collect())
}

fn outcomes(names: &[String]) -> Result<Vec<Outcome>, Failure> {
    let known = Outcome::ALL.map(Outcome::name);
    if let Some(unknown) =
        names.iter().find(|&name| name != "none" && name != PANIC && !known.contains(&name.as_str()))
    {
        return Err(Failure::usage(message! {
            (Flag::FailOn) " has no outcome " ["{unknown}"] "; choose from " (known.join(", "))
            ", {PANIC}, or none"
        }));
    }
    Ok(Outcome::ALL.into_iter().filter(|outcome| names.iter().any(|name| name == outcome.name())).collect())
}
