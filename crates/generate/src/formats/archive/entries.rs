//! Decides an archive's members: the caller's own, or those that the settings describe.

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::RangeInclusive;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use scathe_damage::Rng;

use crate::formats::{Error, Format, Kind, Member, Plan, Request, Setting, Value, filler, find};

pub(super) const ENTRIES: Setting =
    Setting::number("entries", 0, 10_000, "number of members; one if left out");
pub(super) const ENTRY_FORMAT: Setting = Setting {
    name: "entry_format",
    kind: Kind::Format,
    default: None,
    help: "the members' format; txt if left out",
};
pub(super) const ENTRY_SIZE: Setting = Setting {
    name: "entry_size",
    kind: Kind::Size,
    default: None,
    help: "each member's size; left out, they share the archive's",
};
pub(super) const ENTRY_FILL: Setting =
    Setting::choice("entry_fill", &["content", "zeros"], "zeros compress a thousandfold").optional();
pub(super) const COMPRESSION: Setting =
    Setting::choice("compression", &["none", "fast", "default", "best"], "none if left out").optional();
pub(super) const DEPTH: Setting = Setting::number("depth", 0, 50, "folders around the members");
pub(super) const DIRECTORY_ENTRIES: Setting = Setting::switch("directory_entries", "list those folders too");

/// Both formats could hold longer names, but no file system could.
const LONGEST_NAME: usize = 4096;

/// An archive's members, by name and size.
pub(super) type Listing = [(String, u64)];

/// What an archive is to hold, before the sizes of its members are settled.
pub(super) struct Entries {
    files: Files,
    /// The folder that holds them, with its last slash.
    prefix: String,
    lists_folders: bool,
    pub(super) compression: Option<Compression>,
}

enum Files {
    Given(Vec<Member>),
    Described { count: u64, format: &'static Format, sizes: RangeInclusive<u64>, are_zeros: bool },
}

impl Files {
    fn of(archive: &Format, request: &Request) -> Result<Self, Error> {
        if !request.members.is_empty() {
            check_members(archive, request)?;
            return Ok(Self::Given(request.members.clone()));
        }
        let settings = &request.settings;
        let format = find(settings.word_or(&ENTRY_FORMAT, "txt"))?;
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
        let are_zeros = settings.word(&ENTRY_FILL) == "zeros";
        Ok(Self::Described { count: settings.given(&ENTRIES).unwrap_or(1), format, sizes, are_zeros })
    }
}

impl Entries {
    pub(super) fn of(archive: &Format, request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        Ok(Self {
            files: Files::of(archive, request)?,
            prefix: (1..=settings.number(&DEPTH)).map(|level| format!("d{level:02}/")).collect(),
            lists_folders: settings.flag(&DIRECTORY_ENTRIES),
            compression: match settings.word(&COMPRESSION) {
                "fast" => Some(Compression::fast()),
                "default" => Some(Compression::default()),
                "best" => Some(Compression::best()),
                _ => None,
            },
        })
    }

    /// The folders that get entries of their own, outermost first.
    fn folders(&self) -> impl Iterator<Item = &str> {
        let listed = if self.lists_folders { self.prefix.as_str() } else { "" };
        listed.match_indices('/').map(|(slash, _)| &listed[..=slash])
    }

    /// Lists the folders and then the files, each at its smallest size.
    pub(super) fn smallest(&self) -> Vec<(String, u64)> {
        let mut listing: Vec<_> = self.folders().map(|name| (name.to_owned(), 0)).collect();
        let prefix = &self.prefix;
        match &self.files {
            Files::Given(members) => {
                listing
                    .extend(members.iter().map(|member| (format!("{prefix}{}", member.name), member.size)));
            }
            Files::Described { count, format, sizes, .. } => {
                let name = |number| format!("{prefix}entry_{number:04}.{}", format.extension);
                listing.extend((1..=*count).map(|number| (name(number), *sizes.start())));
            }
        }
        listing
    }

    /// Returns the smallest members if the archive's smallest size can be found by compressing them, which takes bytes
    /// that do not depend on the seed.
    pub(super) fn measurable(&self, request: &Request) -> Option<Vec<Member>> {
        let is_fixed = matches!(self.files, Files::Given(_) | Files::Described { are_zeros: true, .. });
        if is_fixed && self.compression.is_some() {
            Some(self.members(self.smallest(), request))
        } else {
            None
        }
    }

    /// Returns the largest members whose uncompressed listing `fits`. If not even the smallest do, it returns those if
    /// they are to be compressed, and otherwise `None`.
    pub(super) fn largest(&self, request: &Request, fits: impl Fn(&Listing) -> bool) -> Option<Vec<Member>> {
        let mut listing = self.smallest();
        if !fits(&listing) {
            return if self.compression.is_some() { Some(self.members(listing, request)) } else { None };
        }
        let Files::Described { sizes, .. } = &self.files else { return Some(self.members(listing, request)) };

        let first = self.folders().count();
        // Find the largest size that all members can share, then give the remainder to the first.
        for growing in [listing.len(), listing.len().min(first + 1)] {
            let mut low = listing.get(first).map_or(0, |(_, size)| *size);
            let mut high = request.size.min(*sizes.end());
            while low < high {
                let middle = low.midpoint(high) + 1;
                set_sizes(&mut listing[first..growing], middle);
                if fits(&listing) {
                    low = middle;
                } else {
                    high = middle - 1;
                }
            }
            set_sizes(&mut listing[first..growing], low);
        }
        Some(self.members(listing, request))
    }

    fn members(&self, mut listing: Vec<(String, u64)>, request: &Request) -> Vec<Member> {
        let files = listing.split_off(self.folders().count());
        let mut members: Vec<_> =
            listing.into_iter().map(|(name, _)| Member::new(name, 0, |_| Ok(()))).collect();
        let mut seeds = Rng::new(request.seed);
        members.extend(files.into_iter().enumerate().map(|(index, (name, size))| match &self.files {
            Files::Given(given) => given[index].renamed(name),
            Files::Described { are_zeros: true, .. } => {
                Member::new(name, size, move |out| filler::write_repeated(&[0; 8192], size, out))
            }
            &Files::Described { format, .. } => format.member(name, size, seeds.next_u64(), request),
        }));
        members
    }

    /// Notes the settings in effect. The first member may be a little larger than the size that the others share.
    pub(super) fn record_in(&self, plan: Plan, shared_size: Option<u64>) -> Plan {
        let Files::Described { count, format, .. } = &self.files else { return plan };
        let plan = plan.picked(&ENTRIES, *count).with(&ENTRY_FORMAT, Value::Word(format.name));
        plan.picked(&ENTRY_SIZE, shared_size.unwrap_or(0))
    }
}

fn set_sizes(listing: &mut Listing, size: u64) {
    for (_, listed) in listing {
        *listed = size;
    }
}

/// Sends what `content` writes through deflate.
pub(super) fn deflate(
    level: Compression,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut encoder = DeflateEncoder::new(out, level);
    content(&mut encoder)?;
    encoder.finish().map(drop)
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
