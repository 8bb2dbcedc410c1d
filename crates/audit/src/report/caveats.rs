//! What an audit tried, and what limits its verdict.

use scathe_engine::report::escape;
use scathe_engine::report::words::{commonest, counted, listed, number};
use scathe_evidence::Verdict;
use scathe_evidence::audit::{Every, Guard, Selection, input};
use scathe_text::{Flag, Message, ask, message};

use super::analysis::Analysis;
use super::protocol;

/// An output under this share of the file cannot reflect most of it.
const TINY_OUTPUT_DIVISOR: u64 = 20;

impl Analysis<'_> {
    pub fn unseen_words(&self) -> Option<String> {
        self.files.unseen().or_else(|| self.unseen.words())
    }

    /// Such as `Tried 700 cases: bit (476) and truncate (224).`
    pub fn tried(&self) -> String {
        let damages = self.main().into_iter().flat_map(|(_, tally)| &tally.by_damage);
        let damages =
            damages.map(|(name, counts)| (escape::short(name, 40), counts.total() + counts.not_fired));
        format!("Tried {}{}: {}.", counted(self.summary.cases, "case"), self.within(), commonest(damages))
    }

    /// How the cases were chosen and judged, as far as the caveats do not say.
    pub fn method(&self) -> Vec<Message> {
        let is_pass = self.summary.integrity.values().next_back() == Some(&Verdict::Pass);
        // The headline of a FAIL has the rate already.
        let is_fail = self.summary.integrity.get(&Guard::Off) == Some(&Verdict::Fail);
        let is_unconfined = !self.audit.spec.tuning.confine;
        let sentences = [
            (!is_pass).then(|| self.selection()),
            if is_fail { None } else { self.random_flips().map(Message::from) },
            Some(self.truth().into()),
            if is_pass { None } else { self.partial_output() },
            is_unconfined.then(|| "The reader was not confined to its scratch folder.".into()),
        ];
        sentences.into_iter().flatten().collect()
    }

    /// What limits this verdict. Nothing is said that would be true of any audit.
    pub fn caveats(&self, verdict: Verdict) -> Vec<Message> {
        let spec = &self.audit.spec;
        let unconfined =
            "The reader was not confined to its scratch folder, since this kernel cannot enforce that.";
        let sentences = [
            self.rolled_back(),
            self.left_behind(),
            self.never_fired().map(Message::from),
            self.unseen_beside_the_verdict(),
            self.files_beside_the_input(),
            self.hang_limit(),
            self.resealed().map(Message::from),
            self.guarded().map(Message::from),
            // A FAIL stands whatever else was tried, and whatever the output leaves out.
            (verdict == Verdict::Pass).then(|| self.selection()),
            if verdict == Verdict::Pass { self.coverage().map(Message::from) } else { None },
            if verdict == Verdict::Pass { self.lone_part().map(Message::from) } else { None },
            if verdict == Verdict::Pass { self.partial_output() } else { None },
            (self.summary.conforming == Some(false)).then(protocol::nonconforming),
            (spec.tuning.confine && !self.confined).then(|| unconfined.into()),
        ];
        sentences.into_iter().flatten().collect()
    }

    fn guarded(&self) -> Option<String> {
        if !self.summary.counts.contains_key(&Guard::Off) {
            return None;
        }
        let counts = self.summary.counts.get(&Guard::On)?;
        Some(format!(
            "The SHA-256 guard stopped {} of {}, so behind it the verdict is {}.",
            number(counts.detected),
            self.cases(counts.total()),
            self.summary.integrity.get(&Guard::On)?.name()
        ))
    }

    fn partial_output(&self) -> Option<Message> {
        if self.audit.spec.judging.partial_output {
            return Some(message! {
                "With " (Flag::PartialOutput) ", harmless means only that this output was unchanged."
            });
        }
        // Version 1 and the protocol do not ask whether the output shows the data.
        let is_unproven = self.audit.folder.is_version_1() || protocol::fixes_settings(&self.audit.spec);
        let harmless = is_unproven && self.tallies.values().any(|tally| tally.all.harmless > 0);
        let output = self.audit.baseline.content.len;
        let file = self.audit.regions.bytes();
        (harmless && output < file / TINY_OUTPUT_DIVISOR).then(|| {
            message! {
                "The output is only " (counted(output, "byte")) " for a file of " (number(file))
                ", so harmless means only that this output was unchanged, not that the file is intact."
            }
        })
    }

    /// The part of the file that the plan was narrowed to.
    pub fn within(&self) -> String {
        match listed(
            self.audit.spec.files.iter().chain(&self.audit.spec.regions).map(|name| escape::short(name, 40)),
        ) {
            whole if whole.is_empty() => whole,
            regions => format!(" within {regions}"),
        }
    }

    fn selection(&self) -> Message {
        let within = self.within();
        let rule = |every| match every {
            Every::Bit => "every single-bit flip",
            Every::Byte => "every byte inverted",
            Every::Cut => "every shorter length",
        };
        match self.audit.spec.selection {
            Selection::Drawn { seed, .. } if self.audit.spec.traced => message! {
                "This is a sample{within} (seed {seed}) of the calls that could fail."
            },
            Selection::Drawn { seed, .. } if self.audit.spec.http => message! {
                "This is a sample{within} (seed {seed}) of the ways in which a transfer could fail. Only "
                (Flag::Kinds) " adds " ["cut-head"] ", " ["stall"] " and " ["redirect"] "."
            },
            Selection::Drawn { seed, .. } => message! {
                "This is a sample{within} (seed {seed}), weighted toward the file's structure. "
                (Flag::Every.value("bit")) " tries every flip."
            },
            Selection::Chosen { .. } => "Only the one damage that was asked for was tried.".into(),
            Selection::Protocol { .. } => {
                "This is a sample: the protocol's frozen mutations, and no others.".into()
            }
            Selection::Every(every) => message! {
                "This is exhaustive for " (rule(every)) "{within}. No other damage was tried."
            },
            Selection::EveryResealed(every) => message! {
                "This is exhaustive for " (rule(every)) "{within} after which the checksums could be "
                "repaired. No other damage was tried."
            },
        }
    }

    fn rolled_back(&self) -> Option<Message> {
        (self.rolled_back > 0).then(|| {
            message! {
                "In " (counted(self.rolled_back, "silent error")) " the reader rolled back: it gave what it "
                "gives for " (Flag::Older) ", and invented nothing."
            }
        })
    }

    fn left_behind(&self) -> Option<Message> {
        let names = listed(self.audit.spec.left_behind.iter().map(|name| escape::short(name.as_bytes(), 60)));
        (!names.is_empty()).then(|| {
            message! {
                "The reader never saw {names}, left behind beside the file. Audit the folder that holds them "
                "all, or " (ask("pass", Flag::Sidecar.placeholder("FILE"))) "."
            }
        })
    }

    fn never_fired(&self) -> Option<String> {
        let (_, tally) = self.main()?;
        let idle = tally.by_damage.iter().filter(|(_, counts)| counts.total() == 0);
        let idle = listed(idle.map(|(name, _)| escape::short(name, 40)));
        let why = if idle.contains("rerun") {
            ", which needs a second clean run in the same folder to succeed with the same output"
        } else {
            ""
        };
        let untested = if idle.is_empty() { idle } else { format!(" So nothing is known of {idle}{why}.") };
        let missed = if self.audit.spec.http { "met the fault" } else { "made the call that was to fail" };
        (tally.all.not_fired > 0).then(|| {
            format!(
                "In {} the reader never {missed}, which counts toward nothing.{untested}",
                counted(tally.all.not_fired, "more case")
            )
        })
    }

    fn truth(&self) -> &'static str {
        let given = self.audit.folder.plan().inputs.contains_key(input::TRUTH);
        match (given, &self.audit.spec.decoder) {
            (true, _) => "Outputs were compared with the truth that was given.",
            (false, Some(_)) => "The truth is the decoder's own output for the undamaged file.",
            (false, None) => "The truth is the reader's own output for the undamaged file.",
        }
    }

    /// Names the bytes that never reached the output, unless the verdict is UNKNOWN and names them itself.
    fn unseen_beside_the_verdict(&self) -> Option<Message> {
        if self.summary.integrity.get(&Guard::Off) == Some(&Verdict::Unknown) {
            return None;
        }
        let counted_as = protocol::explain_unseen(&self.audit.spec);
        let bytes = self.unseen_words()?;
        let named = self.files.ranked().into_iter().filter(|kind| kind.counts.silent_error == 0);
        let cases = number(self.unseen.cases + named.filter_map(|kind| kind.counts.accepted).sum::<u64>());
        let damage = if self.unseen.is_of_small_damage() { "Damage" } else { "Some damage" };
        Some(message! {
            "{damage} to {bytes} never reached the output. Such cases ({cases}) " (counted_as) "."
        })
    }

    fn files_beside_the_input(&self) -> Option<Message> {
        let control = self.control.as_ref()?;
        let chosen = &self.audit.spec.judging.output_files;
        let files = if chosen.is_empty() { &control.left_files } else { chosen };
        let names = listed(files.iter().take(5).map(|name| escape::short(name.as_bytes(), 60)));
        if control.compares_files && *files == [".".into()] {
            return Some("The output is all that was written to the working folder.".into());
        } else if control.compares_files {
            return Some(message! { "The output is what was written beside the input: {names}." });
        }
        let is_unknown = self.summary.integrity.values().any(|&verdict| verdict == Verdict::Unknown);
        (is_unknown && !files.is_empty()).then(|| {
            message! {
                "It wrote {names} beside its input. If that is its output, "
                (ask("pass", Flag::OutputFile.placeholder("NAME"))) "."
            }
        })
    }

    fn resealed(&self) -> Option<String> {
        let counts = self.summary.resealed.values().next_back()?;
        Some(format!(
            "In {} the checksums were repaired after the damage, which gave {} and {}. Such a file is valid again, so \
             it never counts toward the verdict.",
            counted(counts.total(), "resealed case"),
            counted(counts.crash, "crash"),
            counted(counts.hang, "hang"),
        ))
    }

    fn hang_limit(&self) -> Option<Message> {
        let seconds = self.timeout_ms as f64 / 1000.0;
        let hung = self.tallies.values().any(|tally| tally.all.hang > 0);
        let mut words = message! { "A hang is a run of more than {seconds} s." };
        if !protocol::fixes_settings(&self.audit.spec) {
            words += message! { " " (Flag::Timeout) " sets that." };
        }
        hung.then_some(words)
    }
}
