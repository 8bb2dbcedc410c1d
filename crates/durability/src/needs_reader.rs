//! Asks for `--read` where comparing each file with its old and its new bytes could give a wrong verdict.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use scathe_engine::bookkeeping::holds_no_data;
use scathe_engine::{JobError, Result};
use scathe_evidence::Text;
use scathe_evidence::durability::{Call, Node, Op};
use scathe_text::{Escaped, Flag, ask, message};

use crate::model::is_inside;
use crate::start::Start;
use crate::state::{Kind, State};

/// Refuses a writer whose files make sense only together. Returns the new files that hold no data.
pub fn check(start: &Start, calls: &[Call], new: &State) -> Result<Vec<Text>> {
    let old = &start.state;
    let is_data = |path: &Path| !holds_no_data(&start.tree, path);
    let (made, unjudged): (Vec<_>, Vec<_>) = only_in(new, old).partition(|path| is_data(path));
    let changed = old.0.iter().find(|(path, before)| {
        before.kind != Kind::Folder && new.0.get(*path).is_some_and(|now| now.kind != before.kind)
    });

    let why = if let Some(removed) = only_in(old, new).find(|path| is_data(path)) {
        format!(
            "removes {}, so its content must be somewhere else, and scathe cannot know where",
            removed.escaped()
        )
    } else if let Some((file, how)) = protected_update(start, calls, new) {
        format!(
            "changes {} in place {how}, so its bytes alone do not tell what can be recovered",
            file.0.escaped()
        )
    } else if let (Some(made), Some((changed, _))) = (made.first(), changed) {
        format!(
            "makes {} and changes {}, and scathe cannot know whether one needs the other",
            made.escaped(),
            changed.escaped()
        )
    } else {
        return Ok(unjudged.into_iter().map(Text::from).collect());
    };
    Err(JobError::Usage(message! {
        "the writer {why}; " (ask("pass", Flag::Read.placeholder("'CMD {}'")))
        " with a command that prints the content both before and after"
    }))
}

/// The paths at which only `one` has a file or a link.
fn only_in<'a>(one: &'a State, other: &'a State) -> impl Iterator<Item = &'a PathBuf> {
    let has_it = |state: &State, path: &Path| state.0.get(path).is_some_and(|item| item.kind != Kind::Folder);
    one.0.keys().filter(move |path| has_it(one, path) && !has_it(other, path))
}

/// Finds a starting file that is changed in place behind some guard, and says what that is.
fn protected_update<'a>(start: &Start, calls: &'a [Call], new: &State) -> Option<(&'a Text, String)> {
    let lasting: HashSet<_> = new.0.values().map(|item| item.node).collect();
    // The files that it has written and will remove again, as it would a journal.
    let mut journals = HashMap::<Node, &Text>::new();
    let mut emptied = HashSet::new();
    let mut has_written = false;
    let mut has_synced = false;
    for Call { path, op } in calls.iter().filter(|call| is_inside(&call.path)) {
        let destroys_from = match *op {
            Op::Write { offset, .. } | Op::Zero { offset, .. } => offset,
            Op::Truncate { len, .. } => len,
            _ => u64::MAX,
        };
        if let Some(node) =
            op.changed_file().filter(|node| lasting.contains(node) && destroys_from < start.disk.len(*node))
        {
            if let Some(journal) = journals.values().min_by_key(|path| path.as_bytes()) {
                return Some((path, format!("beside {}", journal.0.escaped())));
            } else if matches!(op, Op::Truncate { len: 0, .. }) {
                emptied.insert(node);
            } else if has_synced && !emptied.contains(&node) {
                return Some((path, "after syncing other data, as a database does".into()));
            }
        }

        match *op {
            Op::Write { node, flush, .. } if !holds_no_data(&start.tree, path.as_path()) => {
                has_written = true;
                has_synced |= flush.is_some();
                if !lasting.contains(&node) {
                    journals.insert(node, path);
                }
            }
            Op::Remove { node, .. } => _ = journals.remove(&node),
            Op::Sync { .. } | Op::SyncAll => has_synced |= has_written,
            _ => {}
        }
    }
    None
}
