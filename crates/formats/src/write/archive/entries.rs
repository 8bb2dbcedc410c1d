//! Decides an archive's members: the caller's own, or those that the settings describe.

use std::collections::HashSet;
use std::io;
use std::ops::RangeInclusive;

use scathe_damage::Rng;

use crate::write::{Error, Format, Kind, Member, Plan, Request, Setting, Value, find};

const ENTRIES: Setting = Setting::number("entries", 0, 10_000, "number of members; one if left out");
const ENTRY_FORMAT: Setting = Setting {
    name: "entry_format",
    kind: Kind::Format,
    default: None,
    help: "the members' format; txt if left out",
};
const ENTRY_SIZE: Setting = Setting {
    name: "entry_size",
    kind: Kind::Size,
    default: None,
    help: "each member's size; left out, they share the archive's",
};
pub(super) const SETTINGS: &[Setting] = &[ENTRIES, ENTRY_FORMAT, ENTRY_SIZE];

/// Both formats could hold longer names, but no file system could.
const LONGEST_NAME: usize = 4096;

/// An archive's members, by name and size.
pub(super) type Listing = [(String, u64)];

pub(super) enum Entries {
    Given(Vec<Member>),
    Described { count: u64, format: &'static Format, sizes: RangeInclusive<u64> },
}

impl Entries {
    pub(super) fn of(archive: &Format, request: &Request) -> Result<Self, Error> {
        if !request.members.is_empty() {
            return check_members(archive, request).map(|()| Self::Given(request.members.clone()));
        }
        let settings = &request.settings;
        let format =
            find(Some(settings.word(&ENTRY_FORMAT)).filter(|name| !name.is_empty()).unwrap_or("txt"))?;
        let mut sizes = format.sizes(&Request::default())?;
        if let Some(size) = settings.given(&ENTRY_SIZE) {
            if !sizes.contains(&size) {
                let nearest = size.clamp(*sizes.start(), *sizes.end());
                return Err(archive.impossible(format!(
                    "a {} member cannot be {size} bytes; the nearest entry_size is {nearest}",
                    format.name
                )));
            }
            sizes = size..=size;
        }
        Ok(Self::Described { count: settings.given(&ENTRIES).unwrap_or(1), format, sizes })
    }

    pub(super) fn smallest(&self) -> Vec<(String, u64)> {
        match self {
            Self::Given(members) => members.iter().map(|member| (member.name.clone(), member.size)).collect(),
            Self::Described { count, format, sizes } => (1..=*count)
                .map(|number| (format!("entry_{number:04}.{}", format.extension), *sizes.start()))
                .collect(),
        }
    }

    /// The largest members for which `fits` holds; `None` if it does not even for the smallest.
    pub(super) fn largest(&self, request: &Request, fits: impl Fn(&Listing) -> bool) -> Option<Vec<Member>> {
        let mut listing = Some(self.smallest()).filter(|listing| fits(listing))?;
        let (format, sizes) = match self {
            Self::Given(members) => return Some(members.clone()),
            Self::Described { format, sizes, .. } => (*format, sizes),
        };
        // Find the largest size that all members can share, then give the remainder to the first.
        for growing in [listing.len(), listing.len().min(1)] {
            let mut low = listing.first().map_or(0, |(_, size)| *size);
            let mut high = request.size.min(*sizes.end());
            let resize = |listing: &mut Listing, size| {
                listing[..growing].iter_mut().for_each(|(_, listed)| *listed = size)
            };
            while low < high {
                let middle = low.midpoint(high) + 1;
                resize(&mut listing, middle);
                if fits(&listing) {
                    low = middle;
                } else {
                    high = middle - 1;
                }
            }
            resize(&mut listing, low);
        }
        let mut seeds = Rng::new(request.seed);
        let member = |(name, size): (String, u64)| {
            let label = request.label.as_ref().map(|_| format!("{name} {size} B"));
            let request = Request { size, seed: seeds.next_u64(), label, ..Request::default() };
            // Planned only when its turn comes, so that memory does not grow with the number of members.
            Member::new(name, size, move |out| format.plan(&request).map_err(io::Error::other)?.write_to(out))
        };
        Some(listing.into_iter().map(member).collect())
    }

    /// Notes the settings in effect. The first member may be a little larger than the size that the others share.
    pub(super) fn record_in(&self, plan: Plan, shared_size: Option<u64>) -> Plan {
        let Self::Described { count, format, .. } = self else { return plan };
        let plan = plan.picked(&ENTRIES, *count).with(&ENTRY_FORMAT, Value::Word(format.name));
        plan.picked(&ENTRY_SIZE, shared_size.unwrap_or(0))
    }
}

fn check_members(archive: &Format, request: &Request) -> Result<(), Error> {
    let mut seen = HashSet::new();
    for Member { name, size, .. } in &request.members {
        let fault = if name.is_empty() || name.len() > LONGEST_NAME || name.contains('\0') {
            format!("needs a name of 1 to {LONGEST_NAME} bytes, none of them zero")
        } else if *size > archive.largest {
            format!("is larger than the {} bytes that the archive can be", archive.largest)
        } else if !seen.insert(name) {
            "is listed twice; give each a name of its own".into()
        } else {
            continue;
        };
        return Err(archive.impossible(format!("the member {name:?} {fault}")));
    }
    Ok(())
}

/// A name for the member that takes up slack, which no other member has.
pub(super) fn padding_name(members: &[Member]) -> String {
    let mut name = String::from("padding.dat");
    while members.iter().any(|member| member.name == name) {
        name.insert(0, '_');
    }
    name
}
