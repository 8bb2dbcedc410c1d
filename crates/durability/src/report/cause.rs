//! Groups bad states by the step that the writer left out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use scathe_evidence::durability::{Call, Case, Fault, Node, Op, Outcome, Record};
use scathe_evidence::{Ending, Entry, Result, Text};

use super::calls::{Fate, Step, call_words, exposure, name, steps};
use super::{Durability, StateRow};
use crate::model::changes_disk;

const MOST_STEPS: usize = 9;

/// Bad states that one missing step explains.
pub struct Cause {
    /// What the writer should do, as escaped text.
    pub remedy: String,
    pub outcomes: BTreeMap<Outcome, u64>,
    pub exposures: BTreeSet<&'static str>,
    /// The calls between which a fault does harm. It ends past the last if the exit does not end it.
    pub unsafe_calls: Range<u32>,
    /// The gravest and simplest of these states, which reports show.
    pub shown: StateRow,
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
    /// For each state that lost nothing: its number of calls, and whether it is bad.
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

/// Whether a case holds all calls up to some point, and no others.
fn is_prefix(case: &Case) -> bool {
    case.failing.is_none() && case.dropped.is_empty() && case.torn.is_none()
}

/// Orders the states of one cause, with the gravest and simplest first.
fn rank(StateRow { case, seen }: &StateRow) -> impl Ord + use<> {
    (seen.outcome, case.model, case.fault, case.culprit.is_none(), case.torn.is_some())
}

impl Durability<'_> {
    pub(super) fn blame(&self) -> Result<Blame> {
        let mut blame = Blame::default();
        for row in self.rows()? {
            let StateRow { case, seen } = row?;
            if is_bad(seen.outcome)
                && let Some(call) = case.culprit
            {
                blame.culprits.insert((call, seen.outcome));
            }
            if is_prefix(&case) {
                blame.prefixes.insert(case.at, is_bad(seen.outcome));
            }
        }
        Ok(blame)
    }

    /// Groups the bad states. The findings come first, then the gravest, then the largest. A `lost` state that is no finding is among them.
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

    /// Returns the step that a bad state lacks, and those words without the names of files.
    pub(super) fn remedy(&self, row: &StateRow, blame: &Blame) -> Option<(String, String)> {
        if !is_bad(row.seen.outcome) {
            return None;
        }
        let (_, remedy) = self.diagnose(row, blame);
        let kind = without_names(&remedy);
        Some((remedy, kind))
    }

    /// The call at which the trouble begins, and the missing step.
    fn diagnose(&self, StateRow { case, seen }: &StateRow, blame: &Blame) -> (u32, String) {
        let calls = &self.record.calls;
        if seen.outcome == Outcome::Crash {
            return (case.at, "mend the crash, which `scathe replay` brings about again".into());
        }
        let hid_the_failure = seen.writer.is_some_and(|writer| writer.ending == Ending::exited(0));
        if hid_the_failure && let Some(failed) = calls.get(case.at as usize) {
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

        // No sync helps if the state would be bad with nothing lost.
        let is_bad_anyway = blame.prefixes.range(..=case.at).next_back().is_some_and(|(_, &is_bad)| is_bad);
        if case.fault != Fault::Power || is_prefix(case) || (is_bad_anyway && seen.outcome != Outcome::Lost) {
            return self.not_atomic(case.at + u32::from(case.fault == Fault::Io), seen.file.as_ref());
        }

        let lost: Vec<u32> =
            case.dropped.iter().flat_map(Range::clone).take_while(|&call| call < case.at).collect();
        let harmful_alone = lost.iter().find(|&&call| blame.culprits.contains(&(call, seen.outcome)));
        let culprit = case.culprit.filter(|&call| call < case.at).or(harmful_alone.or(lost.first()).copied());
        let Some(culprit) = culprit else { return self.not_atomic(case.at, None) };
        match self.missing_sync(case, culprit, seen.outcome) {
            Some(remedy) => (culprit, remedy),
            None => (culprit, self.not_atomic(culprit + 1, None).1),
        }
    }

    /// Diagnoses a state that lost nothing, and lies between two steps of one change.
    fn not_atomic(&self, at: u32, file: Option<&Text>) -> (u32, String) {
        let calls = &self.record.calls[..self.record.calls.len().min(at as usize)];
        let last = calls.iter().rposition(|call| {
            self.destroys_old_content(&call.op) && file.is_none_or(|file| *file == call.path)
        });
        let last = last.or_else(|| calls.iter().rposition(|call| changes_disk(&call.op)));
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

    fn destroys_old_content(&self, op: &Op) -> bool {
        let changes_starting_file = op.changed_file().is_some_and(|node| node < self.record.first_new_node());
        changes_starting_file || matches!(op, Op::Remove { .. } | Op::Rename { .. })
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

    /// Says which sync would have saved the lost call, or `None` if no later step relied on it.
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
        let next = arrived
            .clone()
            .find(|call| gives_name_to(&call.op, file))
            .or(arrived.clone().find(|call| moves_on_from(&call.op, file)));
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
        // A kill or a failure shows the call that it strikes too.
        let end = (case.at + u32::from(case.fault != Fault::Power)).min(calls.len() as u32);
        let telling = (0..end).filter(|&index| {
            let op = &calls[index as usize].op;
            let is_near = index == cause.culprit || index + 1 >= case.at;
            let commits = matches!(op, Op::Remove { .. } | Op::Rename { .. } | Op::Print { .. });
            is_near || (file.is_some() && is_of(op, file)) || (index > cause.culprit && commits)
        });
        let mut story = steps(calls, telling, |one, next| Fate::of(case, one) == Fate::of(case, next));

        // It starts two steps before the culprit, and keeps its last step.
        let own = story.iter().position(|step| step.calls.contains(&cause.culprit)).unwrap_or(0);
        story.drain(..own.saturating_sub(2));
        if story.len() > MOST_STEPS {
            story.drain(MOST_STEPS - 1..story.len() - 1);
        }
        let fate = |step: &Step| Fate::of(case, step.calls.start).words(&calls[step.calls.start as usize].op);
        story.into_iter().map(|step| (fate(&step), step)).collect()
    }
}

fn gives_name_to(op: &Op, file: Option<Node>) -> bool {
    matches!(*op, Op::Rename { node, .. } | Op::Link { node, .. } if Some(node) == file)
}

/// Whether a call changes a name or another file, and so may count on `file` being safe.
fn moves_on_from(op: &Op, file: Option<Node>) -> bool {
    matches!(op, Op::Remove { .. } | Op::Rename { .. } | Op::Link { .. })
        || op.changed_file().is_some_and(|other| Some(other) != file)
}

/// Whether a call makes, names, writes or syncs `file`.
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
    let pieces = remedy.split('`').enumerate();
    pieces.map(|(index, piece)| if index % 2 == 1 { plain_extension(piece) } else { piece }).collect()
}

/// A path's extension, or nothing if that looks like the random part of a temporary name.
fn plain_extension(path: &str) -> &str {
    let extension = Path::new(path).extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    if extension.len() < 5 && extension.chars().all(char::is_lowercase) { extension } else { "" }
}
