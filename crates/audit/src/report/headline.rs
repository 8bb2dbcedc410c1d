//! An audit's headline: what the reader did, and why.

use std::cmp::Reverse;

use scathe_engine::report::words::{counted, listed, number, percent, sentence, share};
use scathe_engine::report::{Headline, Tone, escape};
use scathe_evidence::Entry;
use scathe_evidence::Verdict;
use scathe_evidence::audit::{Blame, Counts, Every, Guard, JOB, Outcome, Selection, Uniform};
use scathe_text::{Flag, Message, ask, message};

use super::analysis::Analysis;
use super::cause::{Findings, symptom_words};
use super::protocol;
use super::tally::sum;
use crate::group::{Place, Symptom};
use crate::verdict;

/// What the reader did, in a finding that is no silent error.
fn failure(cause: &Findings) -> Message {
    match (cause.group.outcome, cause.group.symptom) {
        (Outcome::Crash, _) => "crashed on".into(),
        (Outcome::Hang, _) => "hung on".into(),
        (_, Symptom::Panic) => "panicked or tripped a sanitizer on".into(),
        (_, Symptom::SignalThroughShell) => "crashed behind a shell on".into(),
        _ => message! { "gave an outcome in " (Flag::FailOn) " for" },
    }
}

impl Analysis<'_> {
    /// The headline speaks of the reader without the guard, if that ran, since the guard stops every damaged file.
    pub fn headline(&self) -> Headline {
        let guard = self.main().map_or(Guard::Off, |(part, _)| part.guard);
        let integrity = self.summary.integrity.get(&guard).copied().unwrap_or(Verdict::Unknown);
        let counts = self.summary.counts.get(&guard).copied().unwrap_or_default();
        let verdict = verdict::verdict(&self.summary);
        let mut headline = Headline::new(JOB, self.audit.title(), verdict, Message::default());
        match (integrity, verdict) {
            (Verdict::Fail, _) => self.fail(&counts, &mut headline),
            (_, Verdict::Fail) => self.other_findings(integrity, &counts, &mut headline),
            (_, Verdict::Unknown) => self.unknown(&counts, &mut headline),
            (_, Verdict::Pass) => self.pass(&counts, &mut headline),
        }
        if self.summary.findings > self.summary.allowed {
            headline.tone = Tone::Bad;
        }
        headline.excuse_if_no_finding(self.summary.findings);
        headline.advise(self.hints.iter().cloned());
        headline.advise(self.caveats(integrity));
        headline
    }

    /// Such as `1,000 damaged files`.
    pub fn cases(&self, count: u64) -> String {
        let spec = &self.audit.spec;
        let noun = match spec.format.as_str() {
            _ if spec.traced || spec.http => "fault",
            "folder" => "damaged folder",
            _ => "damaged file",
        };
        counted(count, noun)
    }

    fn pass(&self, counts: &Counts, headline: &mut Headline) {
        let all = self.cases(counts.total());
        if counts.detected == counts.total() {
            headline.sentence = message! {
                "The SHA-256 guard stopped " (number(counts.detected)) " of {all}, so the reader saw none."
            };
            return;
        }
        let failures = crashes(counts).map(|crashes| format!("But it {crashes}."));
        let lax = self
            .laxness(counts)
            .map(|lax| format!("It {lax}, so this does not show that it notices damage."));
        if failures.is_some() || lax.is_some() {
            headline.tone = Tone::Unsure;
        }
        let passed = format!("The reader never reported success with wrong data, in {all}.");
        headline.sentence = joined([Some(passed), failures, lax]).into();
    }

    /// No wrong data was seen, and the reader has something to mend all the same.
    fn other_findings(&self, integrity: Verdict, counts: &Counts, headline: &mut Headline) {
        let mut failures: Vec<(Message, u64)> = Vec::new();
        for cause in &self.causes {
            let verb = failure(cause);
            match failures.iter_mut().find(|(known, _)| *known == verb) {
                Some((_, count)) => *count += cause.count,
                None => failures.push((verb, cause.count)),
            }
        }
        let last = failures.len().saturating_sub(1);
        headline.sentence = "The reader".into();
        for (index, (verb, count)) in failures.into_iter().enumerate() {
            let before = if index == 0 {
                " "
            } else if index == last {
                " and "
            } else {
                ", "
            };
            headline.sentence += message! { "{before}" (verb) " " (number(count)) };
        }
        headline.sentence += format!(" of {}.", self.cases(self.summary.cases));
        headline.cause = commonest_fault(self.causes.iter()).map(Message::from);
        if integrity == Verdict::Pass {
            return headline.advise(["It never reported success with wrong data.".into()]);
        }
        // Mending the findings would only lead to UNKNOWN, so its cause is told now.
        let mut rest = Headline::new(JOB, String::new(), integrity, Message::default());
        self.unjudged(counts, &mut rest);
        headline.advise([rest.statement()]);
        headline.advice.extend(rest.advice);
    }

    fn fail(&self, counts: &Counts, headline: &mut Headline) {
        let spec = &self.audit.spec;
        let silent = number(counts.silent_error);
        let mut all = self.cases(counts.total());
        // A sample is aimed at the file's structure, so its own share would say more about the aim than the file.
        if matches!(spec.selection, Selection::Every(Every::Byte | Every::Cut)) {
            all += &format!(" ({})", percent(counts.silent_error, counts.total()));
        }
        let failed = match spec.decoder {
            Some(_) => {
                format!("The reader accepted {silent} of {all} that the decoder shows are not intact.")
            }
            None => format!("The reader returned wrong data and reported success for {silent} of {all}."),
        };
        headline.sentence = joined([Some(failed), self.random_flips(), self.also(counts)]).into();

        let blamed = self.blamed();
        let is_all_the_readers =
            !blamed.is_empty() && blamed.iter().all(|share| share.blame == Some(Blame::Reader));
        let which =
            if is_all_the_readers { "It happened in these files" } else { "These files are unprotected" };
        let unprotected = self.files.unprotected().map(|files| format!("{which}: {files}."));
        let why = if blamed.iter().any(|share| share.blame.is_some()) {
            Some(whose_fault(&blamed))
        } else {
            commonest_fault(self.silent_causes())
        };
        headline.cause = Some(Message::from(joined([why, unprotected]))).filter(|cause| !cause.is_empty());
        let remedies = blamed.iter().filter_map(|share| share.commonest?.remedy());
        headline.prescribe(remedies.map(|remedy| sentence(&remedy)));

        let is_unsettled = self.summary.blame.is_some_and(|blamed| blamed.unknown > 0);
        if is_unsettled && spec.against.is_empty() && !protocol::fixes_settings(spec) {
            headline.advise([message! {
                "Where the blame is unknown, " (ask("pass", Flag::Against.placeholder("'CMD {}'")))
                " with a stricter reader."
            }]);
        }
        let format_limits = self.summary.blame.map_or(0, |blamed| blamed.format);
        if self.summary.allowed > 0 {
            headline.tone = Tone::Unsure;
            headline.advise([message! {
                (Flag::AllowFormatLimits) " lets through what is the format's fault."
            }]);
        } else if format_limits > 0
            && format_limits == self.summary.findings
            && !protocol::fixes_settings(spec)
        {
            headline.advise([message! {
                "To pass with only such findings, " (ask("add", Flag::AllowFormatLimits)) "."
            }]);
        }
    }

    fn unknown(&self, counts: &Counts, headline: &mut Headline) {
        self.unjudged(counts, headline);
        let more = match counts.total() {
            0 => {
                crashes(&sum(self.summary.resealed.values())).map(|crashes| format!("The reader {crashes}."))
            }
            _ => self.also(counts),
        };
        if let Some(more) = more {
            headline.sentence += format!(" {more}");
        }
    }

    /// Says why wrong data cannot be ruled out.
    fn unjudged(&self, counts: &Counts, headline: &mut Headline) {
        let spec = &self.audit.spec;
        if counts.total() == 0 && spec.http {
            headline.sentence = "The reader met none of the faults, so nothing was tested.".into();
            return headline.advise([message! {
                "Check that it fetches this very URL, or choose other faults with " (Flag::Kinds) ". "
                ["rerun"] " counts only if two clean runs in one folder give the clean output."
            }]);
        } else if counts.total() == 0 && counts.not_fired > 0 {
            headline.sentence =
                "The reader made none of the calls that were to fail, so nothing was tested.".into();
            return headline
                .advise(["Check that it reads this very file, and that it is a 64-bit program.".into()]);
        } else if counts.total() == 0 {
            headline.sentence = "No case bears on integrity, since a resealed file is valid again.".into();
            return;
        }
        let all = self.cases(counts.total());
        let mut sentences = Vec::new();
        if let accepted @ 1.. = counts.get(Outcome::Accepted) {
            sentences.push(Some(format!("The reader accepted {} of {all}.", number(accepted))));
            let whose = if spec.decoder.is_some() { "The decoder's" } else { "Its" };
            let blind = self.summary.blind.then(|| {
                format!("{whose} output says nothing about the content, so scathe cannot tell whether what it accepted is intact.")
            });
            let unseen = self
                .unseen_words()
                .map(|bytes| format!("Their damage, to {bytes}, never reached the output."));
            headline.cause = Some(Message::from(joined([blind, unseen]))).filter(|cause| !cause.is_empty());
            headline.advise([self.way_to_see()]);
        }
        if let lost @ 1.. = counts.no_answer + self.summary.stopped_by_limits {
            let start = if sentences.is_empty() { "The reader" } else { "It also" };
            sentences.push(Some(format!(
                "{start} gave no answer of its own for {} of {all}, so wrong data cannot be ruled out there.",
                number(lost)
            )));
        }
        headline.sentence = joined(sentences).into();
    }

    /// How to get a verdict on a reader whose output does not show the data.
    fn way_to_see(&self) -> Message {
        let spec = &self.audit.spec;
        let remedy = match spec.decoder {
            Some(_) => message! { "Give " (Flag::Decoder) " a command that prints all of the content" },
            None if self.summary.blind
                && spec.server.as_ref().is_some_and(|server| server.ready.is_none()) =>
            {
                message! {
                    "If the server answers before it has loaded its data, " (ask("pass", Flag::Ready.placeholder("'CMD'")))
                    ". Otherwise use a command that prints the content"
                }
            }
            None if spec.traced || spec.http => "Use a command that prints the content".into(),
            None if spec.format == "folder" && !self.summary.blind => message! {
                (if self.audit.folder.origin().is_ok_and(|origin| origin.home.is_some()) { "If the home holds a cache of those files, remove it. " } else { "" })
                "If those files hold no data, leave them out with " (Flag::Files.placeholder("GLOB"))
                ". Otherwise " (ask("pass", Flag::Decoder.placeholder("'CMD {}'"))) " with a command that "
                "prints the content"
            },
            None => message! {
                (ask("Pass", Flag::Decoder.placeholder("'CMD {}'"))) " with a command that prints the content"
            },
        };
        // With nothing printed, there is no part to judge.
        let is_blank = crate::blind::is_blank(&self.audit.baseline.content).unwrap_or(false);
        if spec.reader.importer().is_some()
            && !spec.http
            && spec.reader.takes().is_none()
            && self.summary.blind
            && self.summary.accepts_noise
        {
            message! { "If the function wants the content and not a path, " (ask("pass", Flag::Takes.placeholder("FORM"))) ". " (remedy) "." }
        } else if spec.judging.partial_output || is_blank {
            message! { (remedy) "." }
        } else {
            message! { (remedy) ", or " (Flag::PartialOutput) " to judge only what is printed." }
        }
    }

    /// The one rate that can be compared between files.
    pub fn random_flips(&self) -> Option<String> {
        let Uniform { flips, unnoticed, interval, .. } = self.uniform()?;
        let [low, high] = interval.map(|end| share(end.into()));
        let counts = format!("{} of {}", number(unnoticed), number(flips));
        let basis = if interval[0] == interval[1] {
            format!("exactly {counts}")
        } else {
            format!("{counts}; 95% interval {low} to {high}")
        };
        Some(format!(
            "{} of random bit flips{} go unnoticed ({basis}).",
            percent(unnoticed, flips),
            self.within()
        ))
    }

    /// What else is wrong with a reader that did not pass.
    fn also(&self, counts: &Counts) -> Option<String> {
        let crashes = crashes(counts).map(|crashes| format!("It also {crashes}."));
        let died = self
            .causes
            .iter()
            .filter(|cause| matches!(cause.group.symptom, Symptom::Panic | Symptom::SignalThroughShell));
        let died = match died.map(|cause| cause.count).sum() {
            0 => None,
            count => Some(format!(
                "It panicked, tripped a sanitizer or crashed behind a shell on {}.",
                number(count)
            )),
        };
        let lax = self.laxness(counts).map(|lax| format!("It {lax}."));
        Some(joined([crashes, died, lax])).filter(|also| !also.is_empty())
    }

    fn laxness(&self, counts: &Counts) -> Option<String> {
        // A sound downloader takes any bytes, and one that tries again need refuse nothing.
        if self.audit.spec.http {
            return None;
        }
        let refused_nothing = (counts.refusal == 0).then_some("refused nothing");
        let noise = self.summary.accepts_noise.then_some("accepts even random bytes");
        Some(listed(refused_nothing.into_iter().chain(noise))).filter(|lax| !lax.is_empty())
    }

    fn silent_causes(&self) -> impl Iterator<Item = &Findings<'_>> + Clone {
        self.causes.iter().filter(|cause| cause.group.outcome == Outcome::SilentError)
    }

    /// The silent errors by whose fault they are, the most first, and last those of unknown blame.
    fn blamed(&self) -> Vec<Blamed<'_>> {
        let stored = self.summary.blame.unwrap_or_default();
        let counts = [
            (Some(Blame::Reader), stored.reader),
            (Some(Blame::Format), stored.format),
            (None, stored.unknown),
        ];
        let mut shares = Vec::new();
        for (blame, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
            let causes = self.silent_causes().filter(|cause| cause.smallest.seen.blame() == blame);
            let commonest = causes.clone().min_by_key(|cause| Reverse(cause.count));
            let is_alone = causes
                .into_iter()
                .all(|cause| Some(&cause.group.place) == commonest.map(|it| &it.group.place));
            shares.push(Blamed { blame, count, commonest, is_alone });
        }
        shares.sort_by_key(|share| (share.blame.is_none(), Reverse(share.count)));
        shares
    }
}

/// The silent errors with one blame.
struct Blamed<'a> {
    blame: Option<Blame>,
    count: u64,
    /// None if `--fail-on` leaves silent errors out.
    commonest: Option<&'a Findings<'a>>,
    /// Whether that is the cause of them all.
    is_alone: bool,
}

impl Blamed<'_> {
    /// Such as `the format's fault (unprotected file data)`.
    fn words(&self) -> String {
        let Some(blame) = self.blame else { return "of unknown blame".into() };
        let whose = format!("the {}'s fault", blame.name());
        match self.commonest.map(|cause| &cause.group.place) {
            Some(Place::Cause(cause)) => {
                let chiefly = if self.is_alone { "" } else { "chiefly " };
                format!("{whose} ({chiefly}{})", escape::short(&cause.name, 80))
            }
            _ => whose,
        }
    }
}

fn whose_fault(shares: &[Blamed]) -> String {
    match shares {
        [only] if only.blame == Some(Blame::Format) => {
            format!("That is {}: no reader could have noticed.", only.words())
        }
        [only] => format!("That is {}.", only.words()),
        _ => {
            let clause = |share: &Blamed| {
                format!(
                    "{} {} {}",
                    number(share.count),
                    if share.count == 1 { "is" } else { "are" },
                    share.words()
                )
            };
            format!("Of these silent errors, {}.", listed(shares.iter().map(clause)))
        }
    }
}

/// For findings whose cause is not known: the fault behind most of them.
fn commonest_fault<'a>(causes: impl Iterator<Item = &'a Findings<'a>> + Clone) -> Option<String> {
    let is_alone = causes.clone().count() == 1;
    let Findings { group, .. } = causes.min_by_key(|cause| Reverse(cause.count))?;
    let what = match group.symptom {
        Symptom::Signal(_) => format!("It was {}", symptom_words(group.symptom, group.outcome)),
        _ => "That happened".into(),
    };
    let when = match &group.place {
        Place::Cause(cause) => format!("from this cause: {}", escape::short(&cause.name, 80)),
        Place::Region(Entry::BOOKKEEPING) => "after damage in the content".into(),
        Place::Region(name) => format!("after damage in {}", escape::short(name, 40)),
        Place::PastTheEnd => "when bytes were added at the end".into(),
        Place::Cut => "when the file was cut short".into(),
        Place::Moved => "when a part was moved".into(),
        Place::Dropped => "when a part was dropped".into(),
        Place::Repeated => "when a part was repeated".into(),
        Place::Damage(name) => format!("after {}", escape::short(name, 40)),
    };
    let file = match (&group.place, group.files) {
        (Place::Region(_), Some(files)) => format!(" of {}", escape::short(files, 80)),
        _ => String::new(),
    };
    Some(format!("{what}{} {when}{file}.", if is_alone { "" } else { " most often" }))
}

/// Such as `crashed on 3 and hung on 1`.
fn crashes(counts: &Counts) -> Option<String> {
    let failures = [(counts.crash, "crashed"), (counts.hang, "hung")];
    let failures = failures.into_iter().filter(|(count, _)| *count > 0);
    Some(listed(failures.map(|(count, verb)| format!("{verb} on {}", number(count)))))
        .filter(|words| !words.is_empty())
}

fn joined(sentences: impl IntoIterator<Item = Option<String>>) -> String {
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
