//! Shows that the reader could see a loss, by giving it states that cannot hold the new content.

use std::fs::File;
use std::path::Path;

use scathe_engine::Result;
use scathe_engine::bookkeeping::holds_no_data;
use scathe_evidence::Fingerprint;
use scathe_evidence::audit::Run;
use scathe_evidence::durability::Control;

use crate::content::Pieces;
use crate::listing::hash;
use crate::outcome::succeeded;
use crate::runner::Runner;
use crate::start::Store;
use crate::state::{Kind, State};

/// Adds those runs to a control that has its commits.
pub fn probe(control: &mut Control, runner: &mut Runner, new: &State, store: Store) -> Result<()> {
    let old = &store.start.state;
    let is_changed =
        |path: &Path| old.0.get(path).map(|item| &item.kind) != new.0.get(path).map(|item| &item.kind);
    let changed: Vec<_> =
        new.files().filter(|(path, _)| is_changed(path) && !holds_no_data(&store.start.tree, path)).collect();

    // A reader may notice an empty folder, and yet look only at files that the writer leaves alone.
    let mut untouched = new.clone();
    untouched.0.retain(|path, item| item.kind == Kind::Folder || !is_changed(path));
    // A reader that runs the writer again makes what is missing. It may still be blind to what is wrong.
    let mut spoiled = new.clone();
    for (path, content) in &changed {
        spoiled
            .0
            .entry((*path).clone())
            .and_modify(|item| item.kind = Kind::File(Pieces::zeros(content.len)));
    }

    // A writer may empty the folder itself.
    let has_emptied = new.files().next().is_none() && old.files().next().is_some();
    let emptied = if has_emptied { old.clone() } else { State::default() };

    for (state, is_needed) in [(emptied, true), (untouched, true), (spoiled, false)] {
        if state.identity() == new.identity() || (!is_needed && control.remade.is_empty()) {
            continue;
        }
        let Some(reading) = runner.read(&state, store)? else { continue };
        if gives_new(control, &reading.run)
            && let Some(copy) = runner.copy_of_reader()
            && !changed.is_empty()
            && changed.iter().all(|(path, content)| is_same(&copy.join(path), content, store))
        {
            control.remade.push(control.emptied.len());
        }
        control.emptied.push(reading.run);
    }
    Ok(())
}

/// Whether a reader gives the new content for a folder that cannot hold it, and that it did not mend.
pub fn is_blind(control: &Control) -> bool {
    control
        .emptied
        .iter()
        .enumerate()
        .any(|(index, run)| gives_new(control, run) && !control.remade.contains(&index))
}

fn gives_new(control: &Control, run: &Run) -> bool {
    succeeded(run) && control.commits.last().is_some_and(|new| run.output.sha256 == new.output.sha256)
}

fn is_same(real: &Path, content: &Pieces, store: Store) -> bool {
    let found = if real.is_file() { File::open(real).and_then(Fingerprint::of_reader).ok() } else { None };
    found.is_some_and(|found| hash(content, store).is_ok_and(|expected| expected == found.sha256))
}
