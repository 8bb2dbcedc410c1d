//! Finds each acknowledgement of an item that the reader shows before it, and just the same ever after.
//!
//! No state can lack such an item. It may be an update that was never saved, or only stand in another row's value.

use scathe_evidence::Text;
use scathe_evidence::durability::Commit;

use super::removed::unexplained;
use super::{Names, count};

/// Returns such items, once for each acknowledgement. `outputs` has the reader's for each commit, or `None` where it failed.
pub fn items<'a>(
    names: &Names,
    commits: &'a [Commit],
    outputs: &[Option<Vec<u8>>],
    by_words: bool,
) -> Vec<&'a Text> {
    let [Some(old), .., Some(last)] = outputs else { return Vec::new() };
    let at_end = count(last, by_words);
    let keeps_all = count(old, by_words).iter().all(|(piece, times)| at_end.get(piece) >= Some(times));
    let has_same_others =
        unexplained(names, old, last).is_empty() && unexplained(names, last, old).is_empty();

    let unchanged = commits.iter().skip(1).zip(outputs.windows(2)).filter_map(|(commit, around)| {
        let item = commit.item.as_ref()?;
        let lines = names.lines_with(item.as_bytes(), old);
        let brings_nothing = around[0] == around[1];
        let is_unchanged = if by_words {
            // Its line changes with every other item.
            keeps_all && brings_nothing
        } else {
            // Its value may be on another line, which has then changed at this acknowledgement.
            (has_same_others || brings_nothing)
                && outputs.iter().flatten().all(|output| names.lines_with(item.as_bytes(), output) == lines)
        };
        (is_unchanged && !lines.is_empty()).then_some(item)
    });
    unchanged.collect()
}
