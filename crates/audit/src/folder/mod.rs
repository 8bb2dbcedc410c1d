//! What an audit needs to know of a folder: which files hold data, which are alike, and each one's map.

mod companions;
mod groups;
mod restic;

use std::io;

use glob::Pattern;
use scathe_damage::{Slice, Source};
use scathe_engine::bookkeeping::is_borg_segment_without_chunks;
use scathe_engine::{JobError, Result};
use scathe_evidence::{Entry, Tree};
use scathe_maps::{Map, Region, Role};
use scathe_text::{Flag, message};

pub use self::companions::companions;
pub use scathe_engine::bookkeeping::{holds_no_data, lists_checksums};

/// Past this many regions in a folder, each further file is one region.
const MOST_REGIONS: usize = 3 << 20;

/// Gives each file its format and its group, and hands `add` its regions, with their places in `content`.
pub fn survey(
    tree: &Tree,
    content: &dyn Source,
    mut add: impl FnMut(Region) -> io::Result<()>,
) -> io::Result<Tree> {
    let mut entries = tree.entries().to_vec();
    let mut regions = 0;
    for entry in entries.iter_mut().filter(|entry| entry.is_file()) {
        if holds_no_data(tree, entry.path.as_path())
            || lists_checksums(tree, entry, content)?
            || is_borg_segment_without_chunks(entry, content)?
        {
            entry.format = Entry::BOOKKEEPING.into();
        }
        let mut map = map_of(entry, content)?;
        regions += map.regions.len();
        if regions > MOST_REGIONS {
            map = one_region(map.format, "merged", Role::Payload, entry);
        }
        entry.format = map.format.into();
        for region in map.regions {
            add(Region {
                start: entry.span.start + region.start,
                end: entry.span.start + region.end,
                ..region
            })?;
        }
    }
    groups::assign(&mut entries);
    let mut surveyed = Tree::new(entries).map_err(io::Error::other)?;
    surveyed.top_mode = tree.top_mode;
    Ok(surveyed)
}

/// A file's own map.
pub fn map_of(entry: &Entry, content: &dyn Source) -> io::Result<Map> {
    if entry.format == Entry::BOOKKEEPING {
        return Ok(one_region(Entry::BOOKKEEPING, Entry::BOOKKEEPING, Role::Header, entry));
    }
    let file = Slice { source: content, range: entry.span.clone() };
    let mut map = scathe_maps::map(&file)?;
    restic::mark_list_of_blobs(entry.path.as_path(), &file, &mut map)?;
    Ok(map)
}

fn one_region(format: &'static str, name: &'static str, role: Role, entry: &Entry) -> Map {
    let whole = Region { start: 0, end: entry.bytes(), name, role };
    Map { format, regions: Vec::from_iter((whole.end > 0).then_some(whole)), ..Map::default() }
}

/// Returns the indices of the entries that a pattern matches, itself or by a folder. No patterns match all.
pub fn matching(tree: &Tree, patterns: &[String]) -> Result<Vec<usize>> {
    let mut is_matched = vec![patterns.is_empty(); tree.entries().len()];
    for typed in patterns {
        let usage = |why: String| JobError::Usage(message! { (Flag::Files.quoted(typed)) " {why}" });
        let pattern = Pattern::new(typed.trim_start_matches("./").trim_end_matches('/'));
        let pattern = pattern.map_err(|error| usage(format!("is no pattern: {}", error.msg)))?;
        let mut matches_a_file = false;
        for (entry, is_matched) in tree.entries().iter().zip(&mut is_matched) {
            let mut paths = entry.path.as_path().ancestors().filter(|path| !path.as_os_str().is_empty());
            let matches = paths.any(|path| pattern.matches(&path.to_string_lossy()));
            *is_matched |= matches;
            matches_a_file |= matches && entry.is_file();
        }
        if !matches_a_file {
            let example = tree.files().last().map(|entry| entry.path.quoted()).unwrap_or_default();
            return Err(usage(format!(
                "matches no file; it is matched against paths inside the folder, such as {example}"
            )));
        }
    }
    Ok((0..is_matched.len()).filter(|&index| is_matched[index]).collect())
}
