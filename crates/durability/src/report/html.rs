//! A run as part of a page, with the writer's calls as a timeline.

use maud::{Markup, html};
use scathe_engine::report::commands;
use scathe_engine::report::html::parts::{self, Fill, Share};
use scathe_engine::report::html::replay;
use scathe_engine::report::results::Results;
use scathe_engine::report::words::{counted, number, sentence};
use scathe_evidence::Result;
use scathe_evidence::durability::{Call, Op, Outcome};

use super::Durability;
use super::calls::{Step, all_exposures, moment, steps};
use super::cause::Cause;
use super::text::{columns, last_of_log};

const MOST_STEPS: usize = 300;
/// The causes whose stretches are drawn.
const MOST_LANES: usize = 4;

fn fill(outcome: Outcome) -> Fill {
    match outcome {
        Outcome::Wrong => Fill::Wrong,
        Outcome::Unreadable | Outcome::Crash => Fill::Crash,
        Outcome::Lost => Fill::Hang,
        Outcome::NoAnswer => Fill::Unsure,
        Outcome::Old => Fill::Caught,
        Outcome::New => Fill::Guarded,
        Outcome::NotFired => Fill::Unmet,
    }
}

fn share(outcome: Outcome, count: u64) -> Share {
    Share { outcome: outcome.name(), fill: fill(outcome), count }
}

impl Durability<'_> {
    pub(super) fn section(&self) -> Result<Markup> {
        let summary = self.summary()?;
        let causes = self.causes()?;
        let (writer, reader) = self.programs();
        let columns = columns(&summary);
        let by_fault = summary.faults.iter().map(|(fault, counts)| {
            (
                fault.name().into(),
                vec![],
                columns.iter().map(|&outcome| share(outcome, counts.get(outcome))).collect(),
            )
        });
        Ok(html! {
            h1 { (self.subject()) }
            (parts::verdict(&self.headline_of(&summary, &causes)?))
            p.aside { "Written by " code { (writer) } @if let Some(server) = self.server() { " through " code { (server) } } @if let Some(reader) = reader { " and read by " code { (reader) } } }
            (parts::groups("Missing steps", causes.iter().map(|cause| (cause.count(), || Ok(self.finding(cause)))))?)
            h2 { "The writer's calls" }
            (self.timeline(&causes[..causes.len().min(MOST_LANES)]))
            h2 { "By fault" }
            (parts::outcome_table(&["fault"], &by_fault.collect::<Vec<_>>()))
            (parts::provenance(self.folder))
        })
    }

    fn finding(&self, cause: &Cause) -> Markup {
        let row = &cause.shown;
        let story = self
            .story(cause)
            .into_iter()
            .map(|(fate, step)| vec![format!("{}. {}", step.calls.start + 1, step.words), fate.into()]);
        let outcomes: Vec<_> =
            cause.outcomes.iter().map(|(&outcome, &count)| share(outcome, count)).collect();
        let fields = html! {
            dt { "Outcomes" } dd { (parts::in_words(&outcomes)) }
            dt { "From" } dd { (all_exposures(&cause.exposures)) }
            dt { "Say" } dd { p { (sentence(&moment(&self.record, row))) } (parts::table(&["call", ""], story)) }
            dt { "Then" } dd { (self.holding(row)) }
            @if !row.seen.server_log.is_empty() { dt { "Log" } dd { pre { (last_of_log(&row.seen.server_log).join("\n")) } } }
            dt { "Replay" } dd { (replay(self.folder, &row.case.id, &format!("{} --out state", commands::replay(self.folder, &row.case.id)))) }
        };
        parts::finding(
            share(cause.gravest(), cause.count()),
            &format!("— {}", self.title(cause).replace('`', "")),
            fields,
        )
    }

    /// What a cause is known by: its remedy, or else when it shows.
    fn title(&self, cause: &Cause) -> String {
        cause.remedy.clone().unwrap_or_else(|| format!("if {}", moment(&self.record, &cause.shown)))
    }

    /// One row for each step, and beside them a bar along each cause's unsafe stretch.
    fn timeline(&self, causes: &[Cause]) -> Markup {
        let calls = &self.record.calls;
        let end = calls.len() as u32;
        let is_edge = |call| {
            causes.iter().any(|cause| cause.unsafe_calls.start == call || cause.unsafe_calls.end == call)
        };
        let mut steps = steps(calls, 0..end, |_, next| !is_edge(next));
        if let more @ 1.. = steps.len().saturating_sub(MOST_STEPS) {
            let hidden: Vec<_> = steps.drain(MOST_STEPS / 2..MOST_STEPS / 2 + more).collect();
            let calls = hidden[0].calls.start..hidden[more - 1].calls.end;
            steps.insert(
                MOST_STEPS / 2,
                Step { words: format!("… {} …", counted(calls.len() as u64, "more call")), calls },
            );
        }
        let has_exited = calls.iter().any(|call| call.op == Op::Exit);
        steps.push(Step { calls: end..end + 1, words: if has_exited { "end" } else { "exit" }.into() });
        html! {
            @if causes.is_empty() { p.aside { "No stretch of them is unsafe." } }
            @else { p.aside { "A fault just after a marked call can leave a bad state." } }
            ol.lanes { @for cause in causes { li { (parts::swatch(fill(cause.gravest()))) (parts::prose(&self.title(cause))) } } }
            div.timeline { @for step in &steps {
                div.sync[is_sync(calls, step)].risky[causes.iter().any(|cause| is_unsafe(cause, step))] {
                    @for (lane, cause) in causes.iter().enumerate() {
                        @if is_unsafe(cause, step) { i.(fill(cause.gravest()).class()) title={ "unsafe: " (lane + 1) } {} } @else { i {} }
                    }
                    small { @if step.calls.start < end { (number(u64::from(step.calls.start) + 1)) } }
                    span { (step.words) }
                }
            } }
        }
    }
}

fn is_unsafe(cause: &Cause, step: &Step) -> bool {
    step.calls.start < cause.unsafe_calls.end && cause.unsafe_calls.start < step.calls.end
}

fn is_sync(calls: &[Call], step: &Step) -> bool {
    calls.get(step.calls.start as usize).is_some_and(|call| matches!(call.op, Op::Sync { .. } | Op::SyncAll))
}
