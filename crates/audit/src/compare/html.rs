//! A comparison as a page.

use std::io::Write;

use maud::{Markup, html};
use scathe_engine::report::ReportError;
use scathe_engine::report::html::{page, parts};
use scathe_engine::report::words::{counted, listed, number};
use scathe_evidence::audit::{Guard, Uniform};

use super::joined::Joined;
use super::{APART, ComparedRun, Comparison, HEADINGS, RANKING};
use crate::report;

const MOST_WAYS: usize = 20;
/// With more runs, their own reports would make the page too long to open.
const MOST_IN_FULL: usize = 12;

impl Comparison<'_> {
    /// Writes a self-contained page.
    pub fn html(&self, out: &mut dyn Write) -> Result<(), ReportError> {
        page("compare", &counted(self.runs.len() as u64, "run"), &self.section()?, out)
    }

    /// The content of that page.
    pub fn section(&self) -> Result<Markup, ReportError> {
        let mut headline = self.headline();
        // They stand under the table that they qualify, where none is folded away.
        let caveats = std::mem::take(&mut headline.advice);
        let (ranked, apart) = self.ranked_and_apart();
        let in_full = self.runs.len() <= MOST_IN_FULL;
        let columns = report::columns(|outcome| self.runs.iter().any(|run| run.counts.get(outcome) > 0));
        let outcomes =
            self.runs.iter().map(|run| (run.name.clone(), vec![], report::shares(&run.counts, &columns)));
        Ok(html! {
            h1 { (headline.subject) }
            (parts::verdict(&headline))
            @if !ranked.is_empty() { p.aside { (RANKING) } (ranking(ranked, in_full.then_some(0))) }
            @if !apart.is_empty() {
                h2 { "Not ranked" }
                p.aside { (APART) }
                (ranking(apart, in_full.then_some(ranked.len())))
            }
            @if !caveats.is_empty() { ul.notes { @for caveat in &caveats { li { (parts::message(&caveat.message)) } } } }
            @for joined in &self.joined { (self.joined_html(joined)) }
            h2 {
                "Outcomes"
                @if self.runs.iter().any(|run| run.audit.spec.guards.contains(&Guard::On)) { " without the guard" }
            }
            (parts::outcome_table(&["run"], &outcomes.collect::<Vec<_>>()))
            @if in_full { @for (index, run) in self.runs.iter().enumerate() {
                article id={ "reader-" (index) } { p.brand { b { (run.name) } } (report::section(&run.audit)?) }
            } }
        })
    }

    fn joined_html(&self, joined: &Joined) -> Markup {
        let names = || joined.runs.iter().map(|&index| self.runs[index].name.as_str());
        let headings: Vec<_> = ["first case", "cases"].into_iter().chain(names()).collect();
        let rows = joined.ways.iter().take(MOST_WAYS).map(|way| {
            let outcomes = way.outcomes.iter().map(|outcome| outcome.name().into());
            [format!("{} ({})", way.id, way.damage), number(way.cases)].into_iter().chain(outcomes).collect()
        });
        html! {
            h2 { "The same cases: " (listed(names())) }
            p.aside { "They disagree on " (number(joined.disagreeing)) " of " (counted(joined.cases, "case")) "." }
            @if joined.disagreeing > 0 { (parts::table(&headings, rows)) }
        }
    }
}

/// A table of runs. Their names link to their reports, if the first of those has a number.
///
/// What a phone has room for comes first: the name, the rate and the verdict.
fn ranking(runs: &[ComparedRun], first_report: Option<usize>) -> Markup {
    let has_rates = runs.iter().any(|run| run.uniform.is_some());
    let is_guarded = runs.iter().any(|run| run.summary.integrity.contains_key(&Guard::On));
    let [name, bytes, rate, interval, others @ .., verdict] = HEADINGS;
    html! {
        div.scroll.ranking tabindex="0" { table {
            thead { tr {
                th scope="col" { (name) }
                @if has_rates { th.rate.wide scope="col" { (rate) } }
                th scope="col" { (verdict) }
                @if is_guarded { th.guard scope="col" { "behind the SHA-256 guard" } }
                @if has_rates { th scope="col" { (interval) } }
                @for heading in [bytes].iter().chain(&others) { th scope="col" { (heading) } }
            } }
            tbody { @for (index, run) in runs.iter().enumerate() { tr {
                @let [bytes, rate, interval, others @ ..] = run.figures();
                th scope="row" title=(run.headline.subject) {
                    @if let Some(first) = first_report { a href={ "#reader-" (first + index) } { (run.name) } } @else { (run.name) }
                }
                @if let Some(uniform) = run.uniform { td.rate { (rate) (gauge(uniform)) } }
                td { (parts::badge(&run.headline)) }
                @if is_guarded { td { (run.summary.integrity.get(&Guard::On).map_or("not run", |verdict| verdict.name())) } }
                @if has_rates { td { (interval) } }
                @for figure in [bytes].iter().chain(&others) { td { (figure) } }
            } } }
        } }
    }
}

/// A bar from none to all, with the interval drawn over it.
fn gauge(uniform: Uniform) -> Markup {
    let [rate, low, high] =
        [uniform.rate, uniform.interval[0], uniform.interval[1]].map(|share| 100.0 * f64::from(share));
    html! {
        span.gauge role="img" title=(format!("{} of {} flips", number(uniform.unnoticed), number(uniform.flips))) {
            i.wrong style=(format!("width:{rate:.1}%")) {}
            b style=(format!("left:{low:.1}%;width:{:.1}%", high - low)) {}
        }
    }
}
