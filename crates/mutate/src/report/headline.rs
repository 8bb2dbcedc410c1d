//! A mutation audit's headline: what the validator let through.

use std::collections::BTreeMap;

use scathe_engine::report::Headline;
use scathe_engine::report::escape::{line, short};
use scathe_engine::report::results::Results;
use scathe_engine::report::words::{commonest, counted, listed, number};
use scathe_evidence::mutate::{JOB, Lane, Outcome, Summary};
use scathe_evidence::{Importer, ReaderKind, Verdict};
use scathe_text::{Flag, Message, ask, message};

use super::MutateReport;
use super::digest::Digest;
use crate::gaps::Gap;

impl MutateReport<'_> {
    pub(super) fn headline_of(&self, digest: &Digest) -> Headline {
        let summary = &digest.summary;
        let subject = format!("{}, judged by {}", self.subject(), self.judge());
        let mut headline = Headline::new(JOB, subject, summary.verdict, what_happened(digest));
        headline.excuse_if_no_finding(summary.findings);
        headline.cause = cause(digest).map(Message::from);
        if summary.baselines.accepted > 0 {
            // A FAIL names the gaps too, since they would remain once the survivors are mended.
            for gap in &digest.gaps {
                let (what, remedy) = explain(gap, digest);
                // The sentence of an UNKNOWN has named the gap already.
                let is_told = summary.verdict == Verdict::Unknown;
                headline.advise([if is_told {
                    remedy
                } else {
                    message! { "{what} " (remedy) }
                }]);
            }
        }
        headline.advise(digest.envelope.as_deref().map(envelope));
        headline.advise(digest.unclear.as_deref().map(unclear));
        headline.advise(defaults(digest));
        headline.advise(digest.doubts());
        headline.advise(self.notes(digest));
        headline
    }

    /// The validator, as one would type it.
    pub(super) fn judge(&self) -> String {
        self.spec
            .reader
            .as_ref()
            .map_or("the profile's rules".into(), |validator| line(validator.command_line()))
    }

    fn notes(&self, digest: &Digest) -> Vec<Message> {
        let summary = &digest.summary;
        let untested =
            if summary.baselines.accepted > 0 { digest.untested_constraints.len() as u64 } else { 0 };
        let is_function = self.spec.reader.as_ref().is_some_and(|reader| reader.importer().is_some());
        let (how, gives) =
            if is_function { ("named no rule", "returns") } else { ("came by exit code alone", "prints") };
        let notes = [
            (digest.failed_baselines.len() as u64, "baseline", self.failed_baselines(digest)),
            (
                summary.tracebacks,
                "run",
                "ended in a traceback. Where one is meant as a rejection, catch the exception.".into(),
            ),
            (
                summary.unexplained,
                "rejection",
                message! {
                    "{how}: unattributed. That counts challenges too. A validator is credited with a detection when it {gives} "
                    ["{{\"rule\": ..., \"code\": ..., \"scope\": ...}}"] "."
                },
            ),
            (
                digest.depends_on_state,
                "case",
                "showed that the validator keeps state between responses, so every case ran in a fresh worker.".into(),
            ),
            (untested, "constraint", message! {
                "of the schema could be tested by no case. " ["scathe report"] " says which."
            }),
            (summary.missing, "planned attempt", "never reached the captures.".into()),
            (digest.fields_left_out, "field", "got no faults, being past the limit for one response.".into()),
            (
                total(summary, Outcome::Accepted),
                "challenge",
                message! {
                    "got through, at " (challenged_paths(digest)) ". No schema, state or rule says that they are "
                    "wrong, so they are outside the verdict."
                },
            ),
        ];
        let notes = notes.into_iter().filter(|(count, ..)| *count > 0);
        notes.map(|(count, noun, note)| message! { (counted(count, noun)) " " (note) }).collect()
    }

    /// What follows the number of failed baselines. If all failed, it guesses why.
    fn failed_baselines(&self, digest: &Digest) -> Message {
        let reader = match &self.spec.reader {
            Some(reader) if digest.summary.baselines.accepted == 0 => reader,
            _ => return "failed. The verdict covers only the others.".into(),
        };
        match reader.kind {
_ if !digest.was_asked => "could not be used, so the validator was never asked.".into(),
            _ if digest.has_wrapped_json => {
                "failed. Some have their JSON in a fence or among prose, and the validator is given the whole text: \
                 test it together with the code that takes the JSON out.".into()
            }
            _ if digest.envelope.is_some() || reader.importer() == Some(Importer::Pydantic) => {
                "failed.".into()
            }
            ReaderKind::Command => message! {
                "failed. Check that the command takes the response's file at " ["{{}}"] ", or without "
                ["{{}}"] " on stdin."
            },
            _ if reader.takes().is_some() => message! { "failed. Check that " (Flag::Takes) " says what the validator is to be given." },
_ => message! {
                "failed. Check that the validator reads the file: it is given a path, not the text. For a function that "
                "wants the text, " (ask("pass", Flag::Takes.value("text"))) "."
            },
        }
    }
}

fn what_happened(digest: &Digest) -> Message {
    let summary = &digest.summary;
    let count = |outcome| total(summary, outcome);
    let faults = counted(scored(summary, &[Lane::Exact, Lane::Heuristic, Lane::Schema]), "bad output");
    let of_faults = summary.lanes.iter().filter(|(lane, _)| **lane != Lane::Challenge);
    let repaired = of_faults
        .filter_map(|(_, counts)| counts.get(&Outcome::Repaired))
        .fold(0, |sum: u64, count| sum.saturating_add(*count));
    let words = match summary.verdict {
        Verdict::Fail
            if count(Outcome::Survived) + count(Outcome::Regressed) + count(Outcome::Crash) == 0 =>
        {
            return message! {
                "No fault survived, but " (counted(summary.findings, "case")) " had an outcome in "
                (Flag::FailOn) "."
            };
        }
        Verdict::Fail => {
            let controls = counted(scored(summary, &[Lane::Control]), "good output");
            let failures = [
                ("accepted", count(Outcome::Survived), faults),
                ("refused", count(Outcome::Regressed), controls),
            ];
            let failures = failures.into_iter().filter(|(_, count, _)| *count > 0);
            let mut failures: Vec<_> =
                failures.map(|(verb, count, all)| format!("{verb} {} of {all}", number(count))).collect();
            if count(Outcome::Crash) > 0 {
                failures.push(format!("crashed or hung on {}", counted(count(Outcome::Crash), "output")));
            }
            format!("The validator {}.", listed(failures))
        }
        Verdict::Pass if repaired > 0 => {
            format!(
                "Of {faults}, {} gave the right value after all, and the rest were rejected.",
                number(repaired)
            )
        }
        Verdict::Pass => {
            let why = match (count(Outcome::Detected), count(Outcome::UnattributedRejection)) {
                (_, 0) => " for the expected reason",
                (0, _) => ", for reasons unknown",
                _ => ", some for reasons unknown",
            };
            format!("Of {faults}, every one was rejected{why}.")
        }
        Verdict::Unknown if summary.baselines.accepted == 0 => {
            "No untouched response was accepted, so nothing was scored.".into()
        }
        Verdict::Unknown if digest.unclear.is_some() => {
            "The validator reports success for bad outputs too, in words that may mean a rejection.".into()
        }
        Verdict::Unknown if !digest.gaps.is_empty() => {
            digest.gaps.iter().map(|gap| explain(gap, digest).0).collect::<Vec<_>>().join(" ")
        }
        Verdict::Unknown => "No fault survived, but not all are known to have been caught.".into(),
    };
    words.into()
}

/// The cases with one outcome, in all lanes.
fn total(summary: &Summary, outcome: Outcome) -> u64 {
    let counts = summary.lanes.values().filter_map(|lane| lane.get(&outcome));
    counts.fold(0, |sum, count| count.saturating_add(sum))
}

/// The cases in some lanes that are in a denominator.
fn scored(summary: &Summary, lanes: &[Lane]) -> u64 {
    let counts = lanes.iter().filter_map(|lane| summary.lanes.get(lane)).flatten();
    let counts =
        counts.filter(|(outcome, _)| !matches!(outcome, Outcome::Excluded | Outcome::BaselineFailed));
    counts.fold(0, |sum, (_, count)| count.saturating_add(sum))
}

/// The changes that the validator got wrong most often, or the first response that it would not take.
fn cause(digest: &Digest) -> Option<String> {
    if digest.summary.baselines.accepted == 0
        && let Some(first) = digest.failed_baselines.first()
    {
        return Some(format!("The first came out as {} ({}).", first.status, short(&first.reason, 200)));
    }
    let causes = [
        (Outcome::Survived, "What got through"),
        (Outcome::Regressed, "What it refused"),
        (Outcome::Crash, "What it died on"),
        (Outcome::Error, "What it failed on"),
        (Outcome::Undetermined, "What it could not decide"),
        (Outcome::UnattributedRejection, "What it rejected for another reason than expected"),
    ];
    causes.into_iter().find_map(|(outcome, words)| Some(format!("{words}: {}.", operators(digest, outcome)?)))
}

/// The operators of the cases with one outcome, if there are any.
fn operators(digest: &Digest, outcome: Outcome) -> Option<String> {
    let mut counts = BTreeMap::<_, u64>::new();
    for group in digest.survivors.iter().filter(|group| group.outcome == outcome) {
        *counts.entry(short(&group.operator, 40).replace('_', " ")).or_default() += group.count;
    }
    (!counts.is_empty()).then(|| commonest(counts))
}

/// What a run has not shown, and what to do about it.
fn explain(gap: &Gap, digest: &Digest) -> (String, Message) {
    match gap {
        Gap::OnlySyntax if digest.has_schema => (
            "The schema allows every change that was made within a response, so the validator had nothing to catch but \
             broken JSON and a wrong type at the root."
                .into(),
            message! {
                "Give " (Flag::Schema) " one that says what a response holds, with " ["properties"] " and "
                ["required"] ", or " ["items"] "."
            },
        ),
        Gap::OnlySyntax => (
            "Only syntax was scored, and the validator accepted every change of shape.".into(),
            message! {
                "Say what a response must be with " (Flag::Schema.placeholder("FILE")) ", "
                (Flag::Pydantic.placeholder("MODULE:MODEL")) " or a " (Flag::Profile) "."
            },
        ),
        Gap::ShapeAccepted { cases } => (
            format!("The validator accepted {} of shape, and no schema says whether that is right.", counted(*cases, "change")),
            message! {
                "Say what a response must be with " (Flag::Schema.placeholder("FILE")) ", "
                (Flag::Pydantic.placeholder("MODULE:MODEL")) " or a " (Flag::Profile) "."
            },
        ),
        Gap::NotTakenApart { responses } => (
            format!("Only JSON and YAML can be taken apart, so no field was changed in {}.", counted(*responses, "response")),
            message! { "Capture the parsed values as JSON, or write the faults as operators of a " (Flag::Profile) "." },
        ),
        Gap::IdleOperator { operator, reason } => (
            format!("The operator {} changed no response ({}).", line(operator), line(reason)),
            message! { "Correct its path, or " (ask("pass", Flag::Without.value(line(operator)))) "." },
        ),
        Gap::BaselinesLost { lost, of } => (
            format!("{lost} of {of} untouched responses were not accepted, which is over a quarter."),
            "If they are sound, mend the validator or the schema, and if not, take them out of the captures.".into(),
        ),
    }
}

/// How many paths a note names.
const MOST_PATHS: usize = 5;
/// How many defaults a note names. The full report has all.
const MOST_DEFAULTS: usize = 12;

/// Names the first few of some things, and counts the rest.
fn first_few(mut names: Vec<String>, most: usize) -> String {
    if names.len() > most + 1 {
        let more = names.split_off(most).len();
        names.push(format!("{} more", number(more as u64)));
    }
    listed(names)
}

/// The paths of the accepted challenges, each with what was changed there.
fn challenged_paths(digest: &Digest) -> String {
    let mut paths = BTreeMap::<_, Vec<_>>::new();
    for group in digest.survivors.iter().filter(|group| group.outcome == Outcome::Accepted) {
        paths.entry(&group.path).or_default().push(short(&group.operator, 30).replace('_', " "));
    }
    // Any number may be off by one, so the paths that let more through come first.
    let mut paths = Vec::from_iter(paths);
    paths.sort_by_key(|(_, operators)| std::cmp::Reverse(operators.len()));
    let named = paths
        .into_iter()
        .map(|(path, operators)| format!("{} ({})", short(path, 40), first_few(operators, 2)));
    first_few(named.collect(), MOST_PATHS)
}

/// Names the fields that a default filled. A model that leaves one out is taken to have said that.
fn defaults(digest: &Digest) -> Option<Message> {
    let fields = digest
        .defaults
        .iter()
        .map(|(path, default)| format!("{} becomes {}", short(path, 60), line(default)));
    let fields = first_few(fields.collect(), MOST_DEFAULTS);
    (!digest.defaults.is_empty()).then(|| message! { "A default fills what the model leaves out: {fields}." })
}

/// What to do about an answer that may be misread. `replies` shows it, and that for the untouched response.
fn unclear(replies: &str) -> Message {
    message! {
        "For a bad output it gave " (line(replies)) ". Say how a rejection reads with " (Flag::RefuseIfStdout) "."
    }
}

/// What to do about records that look like envelopes with the output at `path`.
fn envelope(path: &str) -> Message {
    message! {
        "The records look like envelopes around the model's output, and were mutated whole. If so, set "
        "records.output in a " (Flag::Profile) ": "
        ["{{version: 1, records: {{output: '" (line(path)) "'}}}}"] "."
    }
}
