//! JUnit XML, which CI systems show as a list of tests.

use std::collections::BTreeMap;
use std::io::Write;

use maud::{Markup, PreEscaped, html};
use scathe_evidence::{Folder, Result};
use scathe_text::Message;

use crate::report::diff::{self, Before, Matcher};
use crate::report::results::{self, Entry, Severity};
use crate::report::words::counted;
use crate::report::{Evidence, ReportError, escape};

/// CI systems choke on more. A larger run gets one test for each sort of case and outcome.
const MOST_TESTS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TestStatus {
    Failed,
    Known,
    Allowed,
    Unjudged,
    Passed,
}

struct Test<'a> {
    status: TestStatus,
    /// The number of observations that it stands for.
    count: u64,
    first: Entry<'a>,
}

struct Suite {
    xml: Markup,
    tests: usize,
    failures: usize,
    errors: usize,
}

/// Writes a test for each observation. A finding fails, unless `baseline` knows it; then it is skipped.
pub fn junit(
    evidence: &Evidence,
    baseline: Option<&Evidence>,
    out: &mut dyn Write,
) -> std::result::Result<(), ReportError> {
    if let Some(baseline) = baseline {
        diff::check_job(baseline, evidence.command())?;
    }
    let suites = evidence.parts().map(|(part, folder)| {
        suite(evidence, part, folder, baseline.and_then(|baseline| diff::counterpart(baseline, part)))
    });
    let mut suites = suites.collect::<Result<Vec<_>>>()?;
    suites.extend(evidence.unmeasured().map(|(name, why)| unmeasured_suite(name, why)));

    let tests: usize = suites.iter().map(|suite| suite.tests).sum();
    let failures: usize = suites.iter().map(|suite| suite.failures).sum();
    let errors: usize = suites.iter().map(|suite| suite.errors).sum();
    let document = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites name={ "scathe " (evidence.command()) } tests=(tests) failures=(failures) errors=(errors) {
            "\n" @for suite in &suites { (suite.xml) "\n" }
        }
    };
    Ok(writeln!(out, "{}", document.0)?)
}

/// A set with a member that gave no result must not look green.
fn unmeasured_suite(name: &str, why: &str) -> Suite {
    let xml = html! {
        testsuite name=(name) tests="1" failures="0" errors="1" skipped="0" {
            testcase classname=(name) name="verdict" { error type="UNKNOWN" message=(escape::line(why)) {} }
        }
    };
    Suite { xml, tests: 1, failures: 0, errors: 1 }
}

fn suite(evidence: &Evidence, part: &str, folder: &Folder, baseline: Option<&Folder>) -> Result<Suite> {
    let job = evidence.results(folder)?;
    let old = baseline.map(|folder| evidence.results(folder)).transpose()?;
    let tests = tests(&*job, old.as_deref().map(Matcher::new).transpose()?)?;
    let name = if part.is_empty() { job.subject() } else { part.into() };
    let headline = job.headline()?;
    let advice = headline.advice.iter().map(|advice| advice.message.clone());
    let why = Message::join([headline.statement()].into_iter().chain(advice), " ").for_report().to_string();
    // A run that proved nothing must not look green.
    let unknown = job.is_inconclusive()?;
    let changed = old.as_deref().map(|old| diff::changed_output(old, &*job)).transpose()?.flatten();
    let changed = changed.filter(|changed| changed.fails);

    let with = |status| tests.iter().filter(|test| test.status == status).count();
    let errors = usize::from(unknown);
    let skipped = with(TestStatus::Known) + with(TestStatus::Allowed) + with(TestStatus::Unjudged);
    let count = tests.len() + errors + usize::from(changed.is_some());
    let failures = with(TestStatus::Failed) + usize::from(changed.is_some());
    let xml = html! {
        testsuite name=(name) tests=(count) failures=(failures) errors=(errors) skipped=(skipped) {
            "\n"
            properties {
                property name="plan_sha256" value=(folder.plan_sha256()) {}
                property name="program" value=(job.setting().program) {}
            }
            "\n"
            @if unknown {
                testcase classname=(name) name="verdict" { error type="UNKNOWN" message=(why) {} } "\n"
            }
            @if let Some(changed) = &changed {
                testcase classname=(name) name="clean output" { failure type="changed" message=(changed.words) {} } "\n"
            }
            @for test in &tests { (testcase(&name, test)?) "\n" }
            system-out { (headline.verdict) ": " (why) "\n" }
            "\n"
        }
    };
    Ok(Suite { xml, tests: count, failures, errors })
}

fn tests<'a>(job: &'a dyn results::Results, mut baseline: Option<Matcher>) -> Result<Vec<Test<'a>>> {
    let mut tests = job.entries()?.map(|entry| {
        let entry = entry?;
        let before = baseline.as_mut().map(|baseline| baseline.find(&entry)).transpose()?.flatten();
        let status = match entry.severity {
            Severity::Finding if Before::knows(before, &entry) => TestStatus::Known,
            Severity::Finding => TestStatus::Failed,
            Severity::Allowed => TestStatus::Allowed,
            Severity::Unjudged => TestStatus::Unjudged,
            Severity::Fine => TestStatus::Passed,
        };
        Ok(Test { status, count: 1, first: entry })
    });
    let first = tests.by_ref().take(MOST_TESTS + 1).collect::<Result<Vec<_>>>()?;
    if first.len() <= MOST_TESTS {
        return Ok(first);
    }
    let mut groups = BTreeMap::<_, Test>::new();
    for test in first.into_iter().map(Ok).chain(tests) {
        let test = test?;
        let key = (test.first.class.clone(), test.status, test.first.outcome);
        groups.entry(key).and_modify(|group| group.count += 1).or_insert(test);
    }
    Ok(groups.into_values().collect())
}

fn testcase(suite: &str, test: &Test) -> Result<Markup> {
    let Entry { id, what, class, outcome, explain, .. } = &test.first;
    let name = match test.count {
        1 => format!("{id} ({what})"),
        count => format!("{}: {outcome}, the first being {id} ({what})", counted(count, "case")),
    };
    Ok(html! {
        testcase classname={ (suite) "." (class) } name=(name) {
            @match test.status {
                TestStatus::Failed => failure type=(outcome) message={ (outcome) ": " (what) } {
                    @for (label, text) in explain()? { (format!("{label:8}  {text}\n")) }
                },
                TestStatus::Known => skipped message={ (outcome) ", known from the baseline" } {},
                TestStatus::Allowed => skipped message={ (outcome) ", which is the format's fault" } {},
                TestStatus::Unjudged => skipped message={ (outcome) ", which shows nothing either way" } {},
                TestStatus::Passed => {}
            }
        }
    })
}
