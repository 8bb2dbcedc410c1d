//! What the anchor fixes: the settings, the inputs and the cases.

use std::ops::Range;

use scathe_evidence::audit::{
    Case, Edit, Every, Guard, Insert, Lane, Narrowing, Regions, Selection, Spec, Step, baseline_name, input,
};
use scathe_evidence::{Fingerprint, Folder, Text};

use super::content::Content;
use crate::Mismatch;
use crate::mismatch::{Result, shown};

pub(super) type PlannedCases<'a> = Box<dyn Iterator<Item = scathe_evidence::Result<Case>> + Send + 'a>;

/// An audit's plan, with its inputs opened.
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
        let spec: Spec = folder.spec()?;
        // Nothing here needs origin.json, but a malformed one is refused.
        folder.origin()?;
        check_spec(folder, &spec)?;

        let open = |name: &str| Content::open(folder, &format!("inputs/{name}"));
        let has_donor = folder.plan().inputs.contains_key(input::DONOR);
        Ok(Self {
            folder,
            spec,
            target: open(input::TARGET)?,
            donor: if has_donor { Some(open(input::DONOR)?) } else { None },
            baseline: Content::open(folder, baseline_name(folder))?,
            baseline_print: folder.fingerprint(baseline_name(folder))?,
            regions: Regions::read(folder)?,
        })
    }

    pub fn has_truth(&self) -> bool {
        self.folder.plan().inputs.contains_key(input::TRUTH)
    }

    /// The cases in order, from the plan's list or its rule.
    pub(super) fn cases(&self) -> Result<PlannedCases<'_>> {
        let Selection::Every(rule) = self.spec.selection else {
            return Ok(Box::new(self.folder.lines(&format!("inputs/{}", input::CASES), "cases")?));
        };
        let bits = if rule == Every::Bit { 8 } else { 1 };
        let cases = self.ruled_files().into_iter().flat_map(move |(path, file)| {
            let bytes = self.wanted_bytes(file.clone());
            let places = bytes.flat_map(move |byte| (0..bits).map(move |bit| (byte, bit)));
            places.map(move |(byte, bit)| {
                Ok(Case { file: path.cloned(), ..ruled_case(rule, byte, bit, &file) })
            })
        });
        Ok(Box::new(cases))
    }

    /// Returns each file that a rule covers, with its place in the target. A target that is one file has no path.
    fn ruled_files(&self) -> Vec<(Option<&Text>, Range<u64>)> {
        let Some(tree) = self.regions.tree() else { return vec![(None, 0..self.target.len())] };
        let matched = &self.spec.matched;
        let entries = tree.entries().iter().enumerate();
        let entries = entries.filter(|(index, _)| matched.is_empty() || matched.binary_search(index).is_ok());
        entries.map(|(_, entry)| (Some(&entry.path), entry.span.clone())).collect()
    }

    /// Returns the offsets in the target of those bytes of a file that the plan's `regions` allow to be damaged.
    fn wanted_bytes(&self, file: Range<u64>) -> impl Iterator<Item = u64> + Send {
        let words = &self.spec.regions;
        // These count from the start of the file.
        let ranges: Vec<_> = words.iter().filter_map(|word| Narrowing::range(word)).collect();
        let Range { start, end } = file;
        self.regions.overlapping(file).flat_map(move |(region, name, role)| {
            let is_named = words.is_empty() || words.iter().any(|word| word == name || word == role);
            let may_have_any = is_named || !ranges.is_empty();
            let bytes = if may_have_any { region.start.max(start)..region.end.min(end) } else { 0..0 };
            let ranges = ranges.clone();
            bytes.filter(move |byte| is_named || ranges.iter().any(|range| range.contains(&(byte - start))))
        })
    }

    /// Where a file of the folder, or else the whole target, lies in the target.
    pub fn locate(&self, file: Option<&Text>) -> Result<Range<u64>> {
        self.regions.span(file).ok_or_else(|| {
            Mismatch::Found(format!("it is about the file {}, which the plan does not have", shown(&file)))
        })
    }
}

fn check_spec(folder: &Folder, spec: &Spec) -> Result {
    let guards = &spec.guards;
    ensure!(
        matches!(guards[..], [_] | [Guard::On, Guard::Off]),
        "the plan's guards cannot be {}",
        shown(guards)
    );

    let sidecar_names = spec.sidecars.iter().map(|sidecar| &sidecar.name);
    for name in [&spec.target, &spec.opens].into_iter().chain(sidecar_names) {
        ensure!(name.is_file_name(), "the plan names {}, which is not a plain file name", name.quoted());
    }

    // A file that the plan does not list is neither anchored nor sealed.
    let mut needed = vec![input::TARGET, input::REGIONS];
    if !matches!(spec.selection, Selection::Every(_)) {
        needed.push(input::CASES);
    }
    needed.extend(spec.sidecars.iter().map(|sidecar| sidecar.input.as_str()));
    for name in needed {
        ensure!(folder.plan().inputs.contains_key(name), "the plan lists no input `{name}`");
    }
    Ok(())
}

/// Returns the case that a rule gives for one bit of a file. `byte` counts from the start of the target.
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
    case.fault.steps().iter().find_map(|step| step.edits.first()).map_or(0, |edit| edit.offset)
}
