//! Chooses the controls: the whole files that make refusals mean something.
//!
//! A refused damaged file shows nothing if the validator also refuses its format, or anything that large.
//! So each format gets a control that is whole and no smaller than its damaged files.

use scathe_generate::{Entry, Original, Outcome};

/// Returns the size of a control that need not match any file. It is smaller than `file`, which may be in the
/// manifest for being too large.
pub fn modest_size(file: &Entry) -> u64 {
    (file.bytes / 2).clamp(1, 20 << 10)
}

/// Where a control comes from.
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

/// Returns at most one control for each kind, and at least one if there is a file.
pub fn choose<'a>(files: &[&'a Entry]) -> Vec<Choice<'a>> {
    let mut kinds = Vec::new();
    let mut chosen = Vec::new();
    for file in files {
        if !kinds.contains(&kind(file)) {
            kinds.push(kind(file));
            let alike: Vec<_> = files.iter().copied().filter(|other| kind(other) == kind(file)).collect();
            chosen.extend(choose_for_kind(&alike));
        }
    }
    if chosen.is_empty()
        && let Some(first) = files.first()
    {
        chosen.push(
            ordinary(files.iter().copied()).map_or(Choice::Twin(first, modest_size(first)), Choice::Own),
        );
    }
    chosen
}

fn choose_for_kind<'a>(files: &[&'a Entry]) -> Option<Choice<'a>> {
    let files = files.iter().copied();
    for file in files.clone() {
        if let Some(original) = &file.original {
            return Some(Choice::Original(file, original));
        }
    }
    let damaged = files.clone().filter(|file| is_damaged(file) && file.expected.outcome == Outcome::Reject);
    let Some(largest) = damaged.max_by_key(|file| file.bytes) else {
        return ordinary(files).filter(|file| file.expected.outcome == Outcome::Accept).map(Choice::Own);
    };
    let own = ordinary(files.filter(|file| file.bytes >= largest.bytes));
    Some(own.map_or(Choice::Twin(largest, largest.bytes), Choice::Own))
}

pub fn is_damaged(file: &Entry) -> bool {
    file.damage.as_ref().is_some_and(|steps| !steps.is_empty())
}

/// Returns the first whole file that must be accepted, or else the first that probes no rule. Empty files come last.
fn ordinary<'a>(files: impl Iterator<Item = &'a Entry>) -> Option<&'a Entry> {
    let rank = |file: &Entry| match (file.expected.outcome, file.expected.reason.as_str()) {
        _ if is_damaged(file) => None,
        (Outcome::Accept, _) => Some((0, file.bytes == 0)),
        (Outcome::Unspecified, "" | "none") => Some((1, file.bytes == 0)),
        _ => None,
    };
    files.filter(|file| rank(file).is_some()).min_by_key(|file| rank(file))
}
