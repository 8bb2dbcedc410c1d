//! What the anchor fixes: the settings, the inputs and the cases.

use std::ops::Range;

use scathe_evidence::audit::{
    Case, Edit, Every, Guard, Insert, Lane, Narrowing, Regions, Selection, Spec,
    Step, baseline_name, input,
};
use scathe_evidence::{Fingerprint, Folder, Text};

use super::content::Content;
use crate::Mismatch;
use crate::mismatch::{Result, shown};

pub(super) type Planned<'a> = Box<dyn Iterator<Item = scathe_evidence::Result<Case>> + Send + 'a>;

pub(crate) struct Frozen<'a> {
    pub folder: &'a Folder,
    pub spec: Spec,
    pub target: Content,
    pub donor: Option<Content>,
    /// The truth if the plan has one. Otherwise it is the reader's own output, which only the controls vouch for.
    pub baseline: Content,
    pub baseline_print: Fingerprint,
    pub regions: Regions,
}

impl<'a> Frozen<'a> {
    pub fn read(folder: &'a Folder) -> Result<Self> {
        let plan = folder.plan();
        let spec: Spec = folder.spec()?;
        folder.origin()?;
        let guards = &spec.guards;
        ensure!(
            matches!(guards[..], [_] | [Guard::On, Guard::Off]),
            "the plan's guards cannot be {}",
            shown(guards)
        );
        for name in
            [&spec.target, &spec.opens].into_iter().chain(spec.sidecars.iter().map(|sidecar| &sidecar.name))
        {
            ensure!(name.is_file_name(), "the plan names {}, which is not a plain file name", name.quoted());
        }
        // A file that the plan does not list is neither anchored nor sealed.
        let listed = (!matches!(spec.selection, Selection::Every(_))).then_some(input::CASES);
        let sidecars = spec.sidecars.iter().map(|sidecar| sidecar.input.as_str());
        for name in [input::TARGET, input::REGIONS].into_iter().chain(listed).chain(sidecars) {
            ensure!(plan.inputs.contains_key(name), "the plan lists no input `{name}`");
        }
        let open = |name: &str| Content::open(folder, &format!("inputs/{name}"));
        Ok(Self {
            folder,
            spec,
            target: open(input::TARGET)?,
            donor: plan.inputs.contains_key(input::DONOR).then(|| open(input::DONOR)).transpose()?,
            baseline: Content::open(folder, baseline_name(folder))?,
            baseline_print: folder.fingerprint(baseline_name(folder))?,
            regions: Regions::read(folder)?,
        })
    }

    pub fn has_truth(&self) -> bool {
        self.folder.plan().inputs.contains_key(input::TRUTH)
    }

    /// The cases in order, from the plan's list or its rule.
    pub(super) fn cases(&self) -> Result<Planned<'_>> {
        let Selection::Every(rule) = self.spec.selection else {
            return Ok(Box::new(self.folder.lines(&format!("inputs/{}", input::CASES), "cases")?));
        };
        let mut files = vec![(None, 0..self.target.len())];
        if let Some(tree) = self.regions.tree() {
            let matched = &self.spec.matched;
            let entries = tree.entries().iter().enumerate();
            let entries =
                entries.filter(|(index, _)| matched.is_empty() || matched.binary_search(index).is_ok());
            files = entries.map(|(_, entry)| (Some(&entry.path), entry.span.clone())).collect();
        }
        let words = &self.spec.regions;
        let ranges: Vec<_> = words.iter().filter_map(|word| Narrowing::range(word)).collect();
        let bits = if rule == Every::Bit { 0..8 } else { 0..1 };
        let cases = files.into_iter().flat_map(move |(path, file)| {
            let ranges = ranges.clone();
            let bits = bits.clone();
            let own = file.clone();
            let wanted = self.regions.overlapping(file.clone()).flat_map(move |(region, name, role)| {
                let is_named = words.is_empty() || words.iter().any(|word| word == name || word == role);
                let ranges = ranges.clone();
                let bytes = if is_named || !ranges.is_empty() {
                    region.start.max(own.start)..region.end.min(own.end)
                } else {
                    0..0
                };
                bytes.filter(move |byte| {
                    is_named || ranges.iter().any(|range| range.contains(&(byte - own.start)))
                })
            });
            let places = wanted.flat_map(move |byte| bits.clone().map(move |bit| (byte, bit)));
            places.map(move |(byte, bit)| {
                Ok(Case { file: path.cloned(), ..ruled_case(rule, byte, bit, &file) })
            })
        });
        Ok(Box::new(cases))
    }

    /// Where a file of the folder, or else the whole target, lies in the target.
    pub fn locate(&self, file: Option<&Text>) -> Result<Range<u64>> {
        let unknown = || {
            Mismatch::Found(format!("it is about the file {}, which the plan does not have", shown(&file)))
        };
        self.regions.span(file).ok_or_else(unknown)
    }
}

/// `byte` counts from the start of the target.
fn ruled_case(rule: Every, byte: u64, bit: u64, file: &Range<u64>) -> Case {
    let (id, remove, insert) = match rule {
        Every::Bit => (format!("bit-{}", 8 * byte + bit), 1, Some(Insert::Xor(1 << bit))),
        Every::Byte => (format!("byte-{byte}"), 1, Some(Insert::Xor(0xFF))),
        Every::Cut => (format!("truncate-{byte}"), file.end - byte, None),
    };
    // No row holds the damage's description, so none is made.
    let edits = vec![Edit { offset: byte - file.start, remove, insert }];
    Case::of_steps(id, Lane::Aimed, vec![Step { damage: String::new(), edits }])
}

pub(super) fn first_offset(case: &Case) -> u64 {
    case.steps.iter().find_map(|step| step.edits.first()).map_or(0, |edit| edit.offset)
}
