//! What the anchor fixes: the settings, the inputs and the cases.

use scathe_evidence::v2::audit::{
    Case, Edit, Every, Guard, Insert, JOB, Judging, Lane, Outcome, Regions, Selection, Spec, Step,
    baseline_name, input,
};
use scathe_evidence::{Fingerprint, Folder};

use super::content::Content;
use super::{Result, shown};

pub(super) type Planned<'a> = Box<dyn Iterator<Item = scathe_evidence::Result<Case>> + Send + 'a>;

pub(super) struct Frozen<'a> {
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
        ensure!(plan.job == JOB, "the plan is for the job `{}`, not for an audit", plan.job);
        let spec: Spec = folder.spec()?;
        folder.origin()?;
        let is_of_version_1 =
            spec.judging == Judging::default() && !spec.fail_on.contains(&Outcome::NoAnswer);
        ensure!(is_of_version_1 || !folder.is_version_1(), "the plan has settings of a later version");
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
    pub fn cases(&self) -> Result<Planned<'_>> {
        let Selection::Every(rule) = self.spec.selection else {
            return Ok(Box::new(self.folder.lines(&format!("inputs/{}", input::CASES), "cases")?));
        };
        let wanted = &self.spec.regions;
        let len = self.target.len();
        let within = self.regions.iter().filter(move |&(_, name, role)| {
            wanted.is_empty() || wanted.iter().any(|word| word == name || word == role)
        });
        let bits = if rule == Every::Bit { 0..8 } else { 0..1 };
        let places =
            within.flat_map(|(range, ..)| range).flat_map(move |at| bits.clone().map(move |bit| (at, bit)));
        Ok(Box::new(places.map(move |(at, bit)| Ok(ruled_case(rule, at, bit, len)))))
    }
}

fn ruled_case(rule: Every, offset: u64, bit: u64, len: u64) -> Case {
    let (id, remove, insert) = match rule {
        Every::Bit => (format!("bit-{}", 8 * offset + bit), 1, Some(Insert::Xor(1 << bit))),
        Every::Byte => (format!("byte-{offset}"), 1, Some(Insert::Xor(0xFF))),
        Every::Cut => (format!("truncate-{offset}"), len - offset, None),
    };
    // No row holds the damage's description, so none is made.
    Case {
        id,
        lane: Lane::Aimed,
        steps: vec![Step { damage: String::new(), edits: vec![Edit { offset, remove, insert }] }],
    }
}

pub(super) fn first_offset(case: &Case) -> u64 {
    case.steps.iter().find_map(|step| step.edits.first()).map_or(0, |edit| edit.offset)
}
