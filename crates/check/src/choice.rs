//! Chooses the controls: the whole files that make refusals mean something.
//!
//! A refused damaged file shows nothing if the validator also refuses its format, or anything that large.
//! So each format gets a control that is whole and no smaller than its damaged files.

use scathe_generate::{Entry, Original, Outcome};

/// The size of a control that need not match any file.
pub const ORDINARY: u64 = 20 << 10;

/// A control.
#[derive(Clone, Copy)]
pub enum Choice<'a> {
    /// A file of the manifest.
    Own(&'a Entry),
    /// A whole file to make, like this one and of this size.
    Twin(&'a Entry, u64),
    /// The user's own file, from which this one was made.
    Original(&'a Entry, &'a Original),
}

impl<'a> Choice<'a> {
    pub fn entry(self) -> &'a Entry {
        let (Self::Own(entry) | Self::Twin(entry, _) | Self::Original(entry, _)) = self;
        entry
    }
}

/// Files of one kind share a control: those of one format, or those made from one file of the user's.
pub fn kind(file: &Entry) -> (&str, Option<&str>) {
    (&file.format, file.original.as_ref().map(|original| original.sha256.as_str()))
}

/// At most one control a kind, and at least one if there is a file.
pub fn choose<'a>(files: &[&'a Entry]) -> Vec<Choice<'a>> {
    let mut kinds = Vec::new();
    for file in files {
        kinds.extend((!kinds.contains(&kind(file))).then_some(kind(file)));
    }
    let of_kind = |wanted| {
        let kin = || files.iter().copied().filter(move |file| kind(file) == wanted);
        let damaged = kin().filter(|file| is_damaged(file) && file.expected.outcome == Outcome::Reject);
        match damaged.max_by_key(|file| file.bytes) {
            _ if let Some(own) =
                kin().find_map(|file| Some(Choice::Original(file, file.original.as_ref()?))) =>
            {
                Some(own)
            }
            Some(largest) => {
                let own = ordinary(kin().filter(|file| file.bytes >= largest.bytes));
                Some(own.map_or(Choice::Twin(largest, largest.bytes), Choice::Own))
            }
            None => ordinary(kin()).filter(|file| file.expected.outcome == Outcome::Accept).map(Choice::Own),
        }
    };
    let mut chosen: Vec<_> = kinds.into_iter().filter_map(of_kind).collect();
    if chosen.is_empty() {
        // The first file may be there for being too large.
        let small_twin = || files.first().map(|file| Choice::Twin(file, ORDINARY.min(file.bytes / 2).max(1)));
        chosen.extend(ordinary(files.iter().copied()).map(Choice::Own).or_else(small_twin));
    }
    chosen
}

pub fn is_damaged(file: &Entry) -> bool {
    file.damage.as_ref().is_some_and(|steps| !steps.is_empty())
}

/// The first whole file that must be accepted, or else the first against which nothing is said.
fn ordinary<'a>(files: impl Iterator<Item = &'a Entry>) -> Option<&'a Entry> {
    let rank = |file: &Entry| match (file.expected.outcome, file.expected.reason.as_str()) {
        _ if is_damaged(file) => None,
        (Outcome::Accept, _) => Some((0, file.bytes == 0)),
        (Outcome::Unspecified, "" | "none") => Some((1, file.bytes == 0)),
        _ => None,
    };
    files.filter(|file| rank(file).is_some()).min_by_key(|file| rank(file))
}
