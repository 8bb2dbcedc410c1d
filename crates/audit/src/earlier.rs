//! Takes over the cases of a baseline, so that a newer scathe, which draws other ones, finds nothing new by that.

use std::io;

use scathe_engine::Result;
use scathe_evidence::audit::{JOB, Selection, Spec, input};
use scathe_evidence::{At, Draft, Fingerprint, Folder, Tree};

use crate::options::Options;
use crate::plan::Strategy;

/// An earlier audit of the same subject.
pub struct Earlier {
    folder: Folder,
    pub spec: Spec,
}

/// The content that a new plan has frozen.
pub struct Contents<'a> {
    pub target: Fingerprint,
    pub donor: Option<Fingerprint>,
    pub tree: Option<&'a Tree>,
}

impl Earlier {
    /// Opens the baseline that the options name, if its cases fit this subject and what was asked for.
    pub fn find(options: &Options, strategy: &dyn Strategy, contents: &Contents) -> Result<Option<Self>> {
        let folder = options.baseline.as_ref().and_then(|path| Folder::open(path).ok());
        let Some(folder) = folder.filter(|folder| folder.plan().job == JOB) else { return Ok(None) };
        let spec: Spec = folder.spec()?;
        let inputs = &folder.plan().inputs;
        let tree =
            inputs.contains_key(input::FILES).then(|| Tree::read(&folder, input::FILES, input::TARGET));
        let layout = |tree: &Tree| -> Vec<_> {
            tree.entries()
                .iter()
                .map(|entry| (entry.path.clone(), entry.kind.clone(), entry.span.clone()))
                .collect()
        };
        let is_same_subject = inputs.get(input::TARGET) == Some(&contents.target)
            && inputs.get(input::DONOR) == contents.donor.as_ref()
            && spec.has_older == options.older.is_some()
            && spec.http == options.http
            && tree.transpose()?.as_ref().map(layout) == contents.tree.map(layout);
        let is_same_choice = strategy.is_met_by(&spec.selection)
            && spec.traced == strategy.fails_calls()
            && spec.regions == options.regions
            && spec.files == options.files;
        let is_wanted = options.map.is_none() && (options.takes_baseline_cases || is_same_choice);
        let is_frozen_elsewhere = matches!(spec.selection, Selection::Protocol { .. });
        Ok((is_same_subject && is_wanted && !is_frozen_elsewhere).then_some(Self { folder, spec }))
    }

    /// Copies the cases, with the map that they were drawn from, and returns their number.
    pub fn copy_cases(&self, draft: &mut Draft) -> Result<u64> {
        let listed = (!matches!(self.spec.selection, Selection::Every(_))).then_some(input::CASES);
        let files = self.folder.plan().inputs.contains_key(input::FILES).then_some(input::FILES);
        for name in [input::REGIONS].into_iter().chain(listed).chain(files) {
            let mut file = self.folder.input(name)?;
            draft.add_input(name, |out, path| io::copy(&mut file, out).at(path))?;
        }
        Ok(self.folder.plan().cases)
    }
}
