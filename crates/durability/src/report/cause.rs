//! Groups bad states by the step that the writer left out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use scathe_evidence::durability::{Call, Case, Fault, Node, Op, Outcome, Record};
use scathe_evidence::{Ending, Entry, Result, Text};

use super::calls::{Fate, Step, call_words, exposure, name, steps};
use super::{Durability, Row};

const MOST_STEPS: usize = 9;

/// Bad states that one missing step explains.
pub struct Cause {
    /// What the writer should do, as escaped text.
    pub remedy: String,
    pub outcomes: BTreeMap<Outcome, u64>,
    pub exposures: BTreeSet<&'static str>,
    /// The calls between which a fault does harm. It ends past the last if the exit does not end it.
    pub unsafe_calls: Range<u32>,
    /// The gravest and simplest of them.
    pub shown: Row,
    /// The call at which that one's trouble begins.
    culprit: u32,
}

impl Cause {
    pub fn count(&self) -> u64 {
        self.outcomes.values().sum()
    }

    pub fn gravest(&self) -> Outcome {
        self.shown.seen.outcome
    }
}

/// What other rows show of the calls, which tells which of several lost calls did the harm.
#[derive(Default)]
pub struct Blame {
    /// Calls whose loss does harm by itself, each with that harm.
    culprits: BTreeSet<(u32, Outcome)>,
    /// By their number of calls, whether the states with nothing lost are bad.
    prefixes: BTreeMap<u32, bool>,
}

/// How the writer changes a file. Only one that it writes whole can be replaced by a rename at no cost.
enum Change {
    Rewritten,
    /// In parts, as a database is.
    Updated,
    Appended,
}

fn is_bad(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Wrong | Outcome::Unreadable | Outcome::Lost)
}

fn is_prefix(case: &Case) -> bool {
    case.failing.is_none() && case.dropped.is_empty() && case.torn.is_none()
}

impl Durability<'_> {
    pub(super) fn blame(&self) -> Result<Blame> {
        let mut blame = Blame::default();
        for row in self.rows()? {
            let Row { case, seen } = row?;
            blame
                .culprits
                .extend(case.culprit.filter(|_| is_bad(seen.outcome)).map(|call| (call, seen.outcome)));
            blame.prefixes.extend(is_prefix(&case).then_some((case.at, is_bad(seen.outcome))));
        }
        Ok(blame)
    }

    /// The findings first, then the gravest, then the largest. A `lost` state that is no finding is among them.
    pub(super) fn causes(&self) -> Result<Vec<Cause>> {
        let blame = self.blame()?;
        let mut causes = BTreeMap::<_, Cause>::new();
        for row in self.rows()? {
            let row = row?;
            if !is_bad(row.seen.outcome) && !self.is_finding(&row) {
                continue;
            }
            let (culprit, remedy) = self.diagnose(&row, &blame);
            let end = row.case.at + u32::from(row.case.exited || row.case.failing.is_some());
            let key = (self.is_finding(&row), without_names(&remedy));
            let cause = causes.entry(key).or_insert_with(|| Cause {
                remedy: remedy.clone(),
                outcomes: BTreeMap::new(),
                exposures: BTreeSet::new(),
                unsafe_calls: culprit..end,
                shown: row.clone(),
                culprit,
            });
            *cause.outcomes.entry(row.seen.outcome).or_default() += 1;
            cause.exposures.insert(exposure(&row.case));
            cause.unsafe_calls = cause.unsafe_calls.start.min(culprit)..cause.unsafe_calls.end.max(end);
            let rank = |Row { case, seen }: &Row| {
                (seen.outcome, case.model, case.fault, case.culprit.is_none(), case.torn.is_some())
            };
            if rank(&row) < rank(&cause.shown) {
                cause.remedy = remedy;
                cause.shown = row;
                cause.culprit = culprit;
            }
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.sort_by_key(|cause| {
            (!self.is_finding(&cause.shown), cause.gravest(), std::cmp::Reverse(cause.count()))
        });
        Ok(causes)
    }

    /// The missing step of a bad state, and the same without names.
    pub(super) fn remedy(&self, row: &Row, blame: &Blame) -> Option<(String, String)> {
        let (_, remedy) = is_bad(row.seen.outcome).then(|| self.diagnose(row, blame))?;
        let kind = without_names(&remedy);
        Some((remedy, kind))
    }

    /// The call at which the trouble begins, and the missing step.
    fn diagnose(&self, Row { case, seen }: &Row, blame: &Blame) -> (u32, String) {
        let calls = &self.record.calls;
        if seen.outcome == Outcome::Crash {
            return (case.at, "mend the crash, which `scathe replay` brings about again".into());
        }
        if let Some(failed) = calls
            .get(case.at as usize)
            .filter(|_| seen.writer.is_some_and(|writer| writer.ending == Ending::exited(0)))
        {
            let verb = call_words(calls, case.at).unwrap_or_default();
            let verb = verb.split(' ').next().unwrap_or_default();
            return (
                case.at,
                format!(
                    "check the result of the {verb} of {}, and do not report success",
                    name(&failed.path)
                ),
            );
        }
        let is_bad_anyway = blame.prefixes.range(..=case.at).next_back().is_some_and(|(_, &is_bad)| is_bad);
        if case.fault != Fault::Power || is_prefix(case) || (is_bad_anyway && seen.outcome != Outcome::Lost) {
            return self.not_atomic(case.at + u32::from(case.fault == Fault::Io), seen.file.as_ref());
        }
        let lost = || case.dropped.iter().flat_map(Range::clone).take_while(|&call| call < case.at);
        let does_harm = |call: &u32| blame.culprits.contains(&(*call, seen.outcome));
        let culprit =
            case.culprit.filter(|&call| call < case.at).or(lost().find(does_harm)).or(lost().next());
        let Some(culprit) = culprit else { return self.not_atomic(case.at, None) };
        (
            culprit,
            self.missing_sync(case, culprit, seen.outcome)
                .unwrap_or_else(|| self.not_atomic(culprit + 1, None).1),
        )
    }

    /// For a state with nothing lost, that lies between two steps of one change.
    fn not_atomic(&self, at: u32, file: Option<&Text>) -> (u32, String) {
        let calls = &self.record.calls[..self.record.calls.len().min(at as usize)];
        let is_about_the_file = |call: &Call| file.is_none_or(|file| *file == call.path);
        let destroys = |call: &Call| match call.op {
            Op::Remove { .. } | Op::Rename { .. } => true,
            ref op => op.changed_file().is_some_and(|node| node < self.record.first_new_node()),
        };
        let last = calls.iter().rposition(|call| destroys(call) && is_about_the_file(call));
        let last = last.or_else(|| {
            calls.iter().rposition(|call| call.op.changes_names() || call.op.changed_file().is_some())
        });
        let Some(last) = last else { return (0, "make the change in one step".into()) };
        let path = name(&calls[last].path);
        let file = match calls[last].op {
            Op::Make { node, .. } => Some(node),
            ref op => op.changed_file(),
        };
        let first = calls.iter().position(|call| file.is_some() && is_of(&call.op, file)).unwrap_or(last);
        let remedy = match file {
            Some(file) => match self.change_to(file) {
                Change::Rewritten => {
                    format!(
                        "do not write {path} in place: write a new file, sync it, and rename that to {path}"
                    )
                }
                Change::Updated => format!(
                    "journal the updates to {path}: turn on its rollback journal or write-ahead log, or log each \
                     update and sync that before making it"
                ),
                Change::Appended => format!(
                    "give each record appended to {path} a length or a checksum, and have the reader drop a last one \
                     that is not whole"
                ),
            },
            None => format!(
                "do not take {path} away before all that replaces it is in place: switch by one rename"
            ),
        };
        (first as u32, remedy)
    }

    fn change_to(&self, file: Node) -> Change {
        let starting = file
            .checked_sub(Record::TOP + 1)
            .and_then(|index| self.record.tree.entries().get(index as usize));
        let Some(old_len) = starting.map(Entry::bytes) else { return Change::Rewritten };
        let mut change = Change::Appended;
        for call in &self.record.calls {
            match call.op {
                Op::Truncate { node, len: 0 } if node == file => return Change::Rewritten,
                Op::Truncate { node, .. } if node == file => change = Change::Updated,
                Op::Write { node, offset, .. } if node == file && offset < old_len => {
                    change = Change::Updated
                }
                _ => {}
            }
        }
        change
    }

    /// None if nothing came after the lost call that a sync should have come before.
    fn missing_sync(&self, case: &Case, culprit: u32, outcome: Outcome) -> Option<String> {
        let calls = &self.record.calls;
        let lost = &calls[culprit as usize];
        let file = lost.op.changed_file();
        let what = match (&lost.op, file) {
            (_, Some(_)) => format!("sync {}", name(&lost.path)),
            (Op::Rename { path, .. }, _) => {
                format!("sync the folder {} after {},", folder_of(path), doing(lost, None))
            }
            _ => format!("sync the folder {} after {},", folder_of(&lost.path), doing(lost, None)),
        };
        let arrived =
            (culprit + 1..case.at).filter(|&call| !case.drops(call)).map(|call| &calls[call as usize]);
        let publishes = |call: &&Call| match call.op {
            Op::Rename { node, .. } | Op::Link { node, .. } => Some(node) == file,
            _ => false,
        };
        let relies = |call: &&Call| match call.op {
            Op::Remove { .. } | Op::Rename { .. } | Op::Link { .. } => true,
            ref op => op.changed_file().is_some_and(|other| Some(other) != file),
        };
        let next = arrived.clone().find(publishes).or(arrived.clone().find(relies));
        match next {
            _ if outcome == Outcome::Lost => Some(format!("{what} before reporting success")),
            Some(next) => Some(format!("{what} before {}", doing(next, file))),
            None => None,
        }
    }

    /// The few calls that matter to a cause, each with what became of it.
    pub(super) fn story(&self, cause: &Cause) -> Vec<(&'static str, Step)> {
        let calls = &self.record.calls;
        let case = &cause.shown.case;
        let file = calls.get(cause.culprit as usize).and_then(|call| call.op.changed_file());
        let changes_names = |index: u32| {
            matches!(calls[index as usize].op, Op::Remove { .. } | Op::Rename { .. } | Op::Print { .. })
        };
        let end = (case.at + u32::from(case.fault != Fault::Power)).min(calls.len() as u32);
        let matters = |&index: &u32| {
            let is_near = index == cause.culprit || index + 1 >= case.at;
            is_near
                || (file.is_some() && is_of(&calls[index as usize].op, file))
                || (index > cause.culprit && changes_names(index))
        };
        let mut story =
            steps(calls, (0..end).filter(matters), |one, next| Fate::of(case, one) == Fate::of(case, next));
        let own = story.iter().position(|step| step.calls.contains(&cause.culprit)).unwrap_or(0);
        story.drain(..own.saturating_sub(2));
        if story.len() > MOST_STEPS {
            story.drain(MOST_STEPS - 1..story.len() - 1);
        }
        let fate = |step: &Step| Fate::of(case, step.calls.start).words(&calls[step.calls.start as usize].op);
        story.into_iter().map(|step| (fate(&step), step)).collect()
    }
}

fn is_of(op: &Op, file: Option<Node>) -> bool {
    match *op {
        Op::Make { node, .. } | Op::Link { node, .. } | Op::Sync { node } | Op::Rename { node, .. } => {
            Some(node) == file
        }
        _ => op.changed_file() == file,
    }
}

/// Such as ``unlinking `f` ``. `it` is the file that the sentence is about.
fn doing(call: &Call, it: Option<Node>) -> String {
    let path = name(&call.path);
    match &call.op {
        Op::Rename { node, path: to, .. } if Some(*node) == it => format!("renaming it to {}", name(to)),
        Op::Rename { path: to, .. } => format!("renaming {path} to {}", name(to)),
        Op::Link { node, .. } if Some(*node) == it => format!("linking it as {path}"),
        Op::Link { .. } => format!("linking {path}"),
        Op::Remove { .. } => format!("unlinking {path}"),
        Op::Make { .. } => format!("creating {path}"),
        _ => format!("writing {path}"),
    }
}

fn folder_of(path: &Text) -> String {
    let parent = path.as_path().parent().filter(|parent| !parent.as_os_str().is_empty());
    name(&parent.unwrap_or(Path::new(".")).into())
}

/// A remedy with only the extensions of its files, so that one mistake on a hundred files is one group.
fn without_names(remedy: &str) -> String {
    let kind = |path: &str| {
        let extension = Path::new(path).extension().and_then(|extension| extension.to_str());
        extension
            .filter(|extension| extension.len() < 5 && extension.chars().all(char::is_lowercase))
            .unwrap_or_default()
            .to_owned()
    };
    remedy
        .split('`')
        .enumerate()
        .map(|(index, piece)| if index % 2 == 1 { kind(piece) } else { piece.into() })
        .collect()
}
