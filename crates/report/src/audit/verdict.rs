//! The verdict in words, with what was and was not tried. `Code` stands between backticks.

use scathe_evidence::Verdict;
use scathe_evidence::v2::audit::{
    Blamed, Counts, Every, Guard, Outcome, Selection, Spec, Summary, Uniform, input,
};

use super::analysis::{Analysis, Part};
use super::protocol;
use crate::escape;
use crate::words::{counted, listed, number, percent, share};

/// An output under this share of the file cannot reflect most of it.
const TINY_OUTPUT_DIVISOR: u64 = 20;

/// Each guard's verdict, with a sentence that says what it rests on. `unseen` names bytes that miss the output.
pub fn verdicts(spec: &Spec, summary: &Summary, unseen: Option<&str>) -> Vec<(Verdict, String)> {
    let sentence = |guard: Guard, verdict| {
        let counts = summary.counts.get(&guard).copied().unwrap_or_default();
        let subject = match guard {
            Guard::On => "Behind the SHA-256 guard, the reader",
            Guard::Off if summary.integrity.len() > 1 => "On its own, the reader",
            Guard::Off => "The reader",
        };
        headline(spec, summary, subject, verdict, &counts, unseen)
    };
    summary.integrity.iter().map(|(&guard, &verdict)| (verdict, sentence(guard, verdict))).collect()
}

fn headline(
    spec: &Spec,
    summary: &Summary,
    subject: &str,
    verdict: Verdict,
    counts: &Counts,
    unseen: Option<&str>,
) -> String {
    let all = counted(counts.total(), noun(spec));
    let silent = counts.silent_error;
    let mut text = match verdict {
        _ if counts.total() == 0 && counts.not_fired > 0 => {
            "The reader made none of the calls that were to fail, so nothing was tested. Check that it reads this very \
             file, and that it is a 64-bit program."
                .into()
        }
        _ if counts.total() == 0 => {
            "No case bears on integrity, since a resealed file is valid again.".into()
        }
        Verdict::Pass if counts.detected == counts.total() => {
            format!("The SHA-256 guard stopped {} of {all}, so the reader saw none.", number(counts.detected))
        }
        Verdict::Fail if spec.decoder.is_some() => format!(
            "{subject} accepted {} of {all} ({}) that the decoder shows are not intact.",
            number(silent),
            percent(silent, counts.total())
        ),
        Verdict::Fail => format!(
            "{subject} returned wrong data and reported success for {} of {all} ({}).",
            number(silent),
            percent(silent, counts.total())
        ),
        Verdict::Unknown => unknown(spec, summary, subject, counts, unseen),
        Verdict::Pass => format!("{subject} never reported success with wrong data, in {all}."),
    };
    if verdict == Verdict::Fail {
        text += &blame(spec, summary);
    }
    let failures = [(counts.crash, "crashed"), (counts.hang, "hung")];
    let failures = failures.iter().filter(|(count, _)| *count > 0);
    let failures = listed(failures.map(|(count, verb)| format!("{verb} on {}", number(*count))));
    if !failures.is_empty() {
        text += &format!(" {} {failures}.", if verdict == Verdict::Pass { "But it" } else { "It also" });
    }
    if counts.total() > counts.detected {
        let refused_nothing = (counts.refusal == 0).then_some("refused nothing");
        let noise = summary.accepts_noise.then_some("accepts even random bytes");
        let lax = listed(refused_nothing.into_iter().chain(noise));
        match verdict {
            _ if lax.is_empty() => {}
            Verdict::Pass => text += &format!(" It {lax}, so this does not show that it notices damage."),
            _ => text += &format!(" It {lax}."),
        }
    }
    text
}

/// What a case is.
fn noun(spec: &Spec) -> &'static str {
    match spec.format.as_str() {
        _ if spec.traced => "fault",
        "folder" => "damaged folder",
        _ => "damaged file",
    }
}

/// Whose fault the silent errors are, after a space.
fn blame(spec: &Spec, summary: &Summary) -> String {
    let Some(Blamed { reader, format, unknown }) =
        summary.blame.filter(|blame| blame.reader + blame.format > 0)
    else {
        return String::new();
    };
    let allowed = match (spec.gate.allows_format_limits, summary.findings == format) {
        (true, _) => " `--allow-format-limits` lets the format's through.",
        (false, true) if !protocol::fixes_settings(spec) => {
            " To pass with only such findings, add `--allow-format-limits`."
        }
        _ => "",
    };
    let shares =
        [(reader, "the reader's fault"), (format, "the format's fault"), (unknown, "of unknown blame")];
    match shares.into_iter().filter(|(count, _)| *count > 0).collect::<Vec<_>>()[..] {
        [(_, whose)] if format > 0 => format!(" That is {whose}: no reader could have noticed.{allowed}"),
        [(_, whose)] => format!(" That is {whose}."),
        ref shares => {
            let share = |&(count, whose)| {
                format!("{} {} {whose}", number(count), if count == 1 { "is" } else { "are" })
            };
            format!(
                " Of those, {}.{}",
                listed(shares.iter().map(share)),
                if format > 0 { allowed } else { "" }
            )
        }
    }
}

/// Why a verdict is UNKNOWN, and what helps.
fn unknown(spec: &Spec, summary: &Summary, subject: &str, counts: &Counts, unseen: Option<&str>) -> String {
    let all = counted(counts.total(), noun(spec));
    let accepted = counts.get(Outcome::Accepted);
    let remedy = match spec.decoder {
        Some(_) => "Give `--decoder` a command that prints all of the content",
        None if spec.traced => "Use a command that prints the content",
        None if spec.format == "folder" && !summary.blind => {
            "If those files hold no data, leave them out with `--files GLOB`. Otherwise pass `--decoder 'CMD {}'` with \
             a command that prints the content"
        }
        None => "Pass `--decoder 'CMD {}'` with a command that prints the content",
    };
    let whose = if spec.decoder.is_some() { "The decoder's" } else { "Its" };
    let mut sentences = Vec::new();
    if accepted > 0 {
        sentences.push(format!("{subject} accepted {} of {all}.", number(accepted)));
        if summary.blind {
            sentences.push(format!(
                "{whose} output says nothing about the content, so scathe cannot tell whether what it accepted is intact."
            ));
        }
        sentences.extend(unseen.map(|bytes| format!("Damage to {bytes} never reached the output.")));
        sentences.push(match spec.judging.partial_output {
            true => format!("{remedy}."),
            false => format!("{remedy}, or `--partial-output` to judge only what is printed."),
        });
    }
    if let lost @ 1.. = counts.no_answer + summary.stopped_by_limits {
        let start = if accepted > 0 { "It also" } else { subject };
        sentences.push(format!(
            "{start} gave no answer of its own for {} of {all}, so wrong data cannot be ruled out there. The notes say why.",
            number(lost)
        ));
    }
    sentences.join(" ")
}

impl Analysis<'_> {
    /// Each guard's verdict, with a sentence that says what it rests on.
    pub fn verdicts(&self) -> Vec<(Verdict, String)> {
        verdicts(&self.audit.spec, &self.summary, self.unseen_words().as_deref())
    }

    pub fn unseen_words(&self) -> Option<String> {
        self.files.unseen().or_else(|| self.unseen.words())
    }

    /// What limits the verdict, a sentence or two each.
    pub fn scope(&self) -> Vec<String> {
        let spec = &self.audit.spec;
        let unconfined = match spec.tuning.confine {
            true => {
                "The reader was not confined to its scratch folder, since this kernel cannot enforce that."
            }
            false => "The reader was not confined to its scratch folder.",
        };
        let sentences = [
            self.files.unprotected().map(|files| format!("These files are unprotected: {files}.")),
            self.rolled_back(),
            self.left_behind(),
            Some(self.tried()),
            self.never_fired(),
            self.random_flip(),
            Some(self.truth()),
            self.unseen_beside_the_verdict(),
            self.files_beside_the_input(),
            self.resealed(),
            self.hang_limit(),
            (self.summary.conforming == Some(false)).then(|| protocol::NONCONFORMING.into()),
            (!self.confined).then(|| unconfined.into()),
        ];
        sentences.into_iter().flatten().collect()
    }

    /// What limits this verdict. Nothing is said that would be true of any audit.
    pub fn caveats(&self, verdict: Verdict) -> Vec<String> {
        let spec = &self.audit.spec;
        let unconfined =
            "The reader was not confined to its scratch folder, since this kernel cannot enforce that.";
        let sentences = [
            self.rolled_back(),
            self.left_behind(),
            self.never_fired(),
            self.unseen_beside_the_verdict(),
            self.files_beside_the_input(),
            self.hang_limit(),
            self.resealed(),
            self.guarded(),
            // A FAIL stands whatever else was tried, and whatever the output leaves out.
            (verdict == Verdict::Pass).then(|| self.tried()),
            self.partial_output().filter(|_| verdict == Verdict::Pass),
            (self.summary.conforming == Some(false)).then(|| protocol::NONCONFORMING.into()),
            (spec.tuning.confine && !self.confined).then(|| unconfined.into()),
        ];
        sentences.into_iter().flatten().collect()
    }

    /// What became of the uniformly random flips, if the plan has such.
    pub fn uniform(&self) -> Option<Uniform> {
        let tally = self.tallies.get(&Part { resealed: false, guard: Guard::Off })?;
        let is_exact = self.audit.spec.selection == Selection::Every(Every::Bit);
        Uniform::of(if is_exact { &tally.all } else { &tally.uniform }, is_exact)
    }

    fn guarded(&self) -> Option<String> {
        let counts = self.summary.counts.get(&Guard::On).filter(|_| self.summary.counts.len() > 1)?;
        Some(format!(
            "The SHA-256 guard stopped {} of {}, so behind it the verdict is {}.",
            number(counts.detected),
            self.cases(counts.total()),
            self.summary.integrity.get(&Guard::On)?.name()
        ))
    }

    fn partial_output(&self) -> Option<String> {
        if self.audit.spec.judging.partial_output {
            return Some(
                "With `--partial-output`, harmless means only that this output was unchanged.".into(),
            );
        }
        // Version 1 and the protocol do not ask whether the output shows the data.
        let is_unproven = self.audit.folder.is_version_1() || protocol::fixes_settings(&self.audit.spec);
        let harmless = is_unproven && self.tallies.values().any(|tally| tally.all.harmless > 0);
        let output = self.audit.baseline.content.len;
        let file = self.audit.regions.bytes();
        (harmless && output < file / TINY_OUTPUT_DIVISOR).then(|| {
            format!(
                "The output is only {} for a file of {}, so harmless means only that this output was unchanged, not \
                 that the file is intact.",
                counted(output, "byte"),
                number(file)
            )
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

    fn tried(&self) -> String {
        let within = self.within();
        let rule = |every| match every {
            Every::Bit => "every single-bit flip",
            Every::Byte => "every byte inverted",
            Every::Cut => "every shorter length",
        };
        match self.audit.spec.selection {
            Selection::Drawn { seed, .. } if self.audit.spec.traced => {
                format!("This is a sample{within} (seed {seed}) of the calls that could fail.")
            }
            Selection::Drawn { seed, .. } => format!(
                "This is a sample{within} (seed {seed}), weighted toward the file's structure, so its rates are not \
                 those of random damage. `--every bit` tries every flip."
            ),
            Selection::Chosen { .. } => "Only the one damage that was asked for was tried.".into(),
            Selection::Protocol { .. } => {
                "This is a sample: the protocol's frozen mutations, and no others.".into()
            }
            Selection::Every(every) => {
                format!("This is exhaustive for {}{within}. No other damage was tried.", rule(every))
            }
            Selection::EveryResealed(every) => format!(
                "This is exhaustive for {}{within} after which the checksums could be repaired. No other damage was \
                 tried.",
                rule(every)
            ),
        }
    }

    fn random_flip(&self) -> Option<String> {
        let tally = self.tallies.get(&Part { resealed: false, guard: Guard::Off })?;
        let exact = self.audit.spec.selection == Selection::Every(Every::Bit);
        let flips = if exact { tally.all } else { tally.uniform };
        let (what, hits) = match self.summary.blind || flips.get(Outcome::Accepted) > 0 {
            true => ("goes unnoticed", flips.silent_error + flips.get(Outcome::Accepted)),
            false => ("goes unnoticed and gives wrong data", flips.silent_error),
        };
        let tried = flips.total();
        let [low, high] = Uniform::of(&flips, exact)?.interval.map(f64::from);
        let basis = match exact {
            true => format!("exactly {} of {}", number(hits), number(tried)),
            false => format!(
                "{} of {} tried; 95% interval {} to {}",
                number(hits),
                number(tried),
                share(low),
                share(high)
            ),
        };
        Some(format!(
            "A uniformly random bit flip{} {what}: {} ({basis}).",
            self.within(),
            percent(hits, tried)
        ))
    }

    fn rolled_back(&self) -> Option<String> {
        (self.rolled_back > 0).then(|| {
            format!(
                "In {} the reader rolled back: it gave what it gives for `--older`, and invented nothing.",
                counted(self.rolled_back, "silent error")
            )
        })
    }

    fn left_behind(&self) -> Option<String> {
        let names = listed(self.audit.spec.left_behind.iter().map(|name| escape::short(name.as_bytes(), 60)));
        (!names.is_empty()).then(|| {
            format!(
                "The reader never saw {names}, left behind beside the file. Audit the folder that holds them all, or \
                 pass `--sidecar FILE`."
            )
        })
    }

    fn never_fired(&self) -> Option<String> {
        let (_, tally) = self.main()?;
        let idle = tally.by_damage.iter().filter(|(_, counts)| counts.total() == 0);
        let idle = listed(idle.map(|(name, _)| escape::short(name, 40)));
        let untested = if idle.is_empty() { idle } else { format!(" So nothing is known of {idle}.") };
        (tally.all.not_fired > 0).then(|| {
            format!(
                "In {} the reader never made the call that was to fail, which counts toward nothing.{untested}",
                counted(tally.all.not_fired, "more case")
            )
        })
    }

    fn truth(&self) -> String {
        let given = self.audit.folder.plan().inputs.contains_key(input::TRUTH);
        let mut text = String::from(match (given, &self.audit.spec.decoder) {
            (true, _) => "Outputs were compared with the truth that was given.",
            (false, Some(_)) => "The truth is the decoder's own output for the undamaged file.",
            (false, None) => "The truth is the reader's own output for the undamaged file.",
        });
        if self.audit.spec.judging.partial_output {
            return text + " With `--partial-output`, harmless means only that this output was unchanged.";
        }
        // Version 1 and the protocol do not ask whether the output shows the data.
        let is_unproven = self.audit.folder.is_version_1() || protocol::fixes_settings(&self.audit.spec);
        let harmless = is_unproven && self.tallies.values().any(|tally| tally.all.harmless > 0);
        if harmless && self.audit.baseline.content.len < self.audit.regions.bytes() / TINY_OUTPUT_DIVISOR {
            text += &format!(
                " That is only {} for a file of {}, so harmless means only that this output was unchanged, not that \
                 the file is intact.",
                counted(self.audit.baseline.content.len, "byte"),
                number(self.audit.regions.bytes())
            );
        }
        text
    }

    /// An UNKNOWN names these bytes itself.
    fn unseen_beside_the_verdict(&self) -> Option<String> {
        if self.summary.integrity.get(&Guard::Off) == Some(&Verdict::Unknown) {
            return None;
        }
        let counted_as = protocol::explain_unseen(&self.audit.spec);
        let bytes = self.unseen_words()?;
        let cases = number(
            self.unseen.cases
                + self.files.ranked().iter().filter_map(|kind| kind.counts.accepted).sum::<u64>(),
        );
        Some(format!("Damage to {bytes} never reached the output. Such cases ({cases}) {counted_as}."))
    }

    fn files_beside_the_input(&self) -> Option<String> {
        let control = self.control.as_ref()?;
        let chosen = &self.audit.spec.judging.output_files;
        let files = if chosen.is_empty() { &control.left_files } else { chosen };
        let names = listed(files.iter().take(5).map(|name| escape::short(name.as_bytes(), 60)));
        if control.compares_files {
            return Some(format!("The output is what was written beside the input: {names}."));
        }
        let is_unknown = self.summary.integrity.values().any(|&verdict| verdict == Verdict::Unknown);
        (is_unknown && !files.is_empty()).then(|| {
            format!("It wrote {names} beside its input. If that is its output, pass `--output-file NAME`.")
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

    fn hang_limit(&self) -> Option<String> {
        let seconds = self.timeout_ms as f64 / 1000.0;
        let hung = self.tallies.values().any(|tally| tally.all.hang > 0);
        let remedy = if protocol::fixes_settings(&self.audit.spec) { "" } else { " `--timeout` sets that." };
        hung.then(|| format!("A hang is a run of more than {seconds} s.{remedy}"))
    }
}
