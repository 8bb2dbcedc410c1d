//! Finds the acknowledgements again.

use regex::bytes::Regex;
use scathe_evidence::durability::{Call, Op, Spec, input};
use scathe_evidence::{At, Extent, Folder};

use crate::mismatch::{Mismatch, Result};

/// Refuses commits that are not exactly the lines which the plan's pattern matches.
pub(super) fn check_commits(folder: &Folder, spec: &Spec, calls: &[Call]) -> Result {
    let mut expected = Vec::new();
    if let Some(pattern) = &spec.ack {
        let pattern =
            Regex::new(pattern).map_err(|_| Mismatch::Found("the plan's `ack` is no pattern".into()))?;
        let printed = Extent::of(folder.input(input::PRINTED)?)
            .and_then(|all| all.read(0, all.len))
            .at(folder.path())?;
        let lines =
            printed.split_inclusive(|&byte| byte == b'\n').filter_map(|line| line.strip_suffix(b"\n"));
        for (number, line) in (1..).zip(lines) {
            let Some(found) = pattern.captures(line.strip_suffix(b"\r").unwrap_or(line)) else { continue };
            let mut groups =
                (1..found.len()).filter_map(|group| Some(found.get(group)?.as_bytes().trim_ascii().to_vec()));
            let at =
                calls.iter().position(|call| matches!(call.op, Op::Print { lines, .. } if lines >= number));
            expected.extend(at.map(|at| (at as u32, number, groups.find(|item| !item.is_empty()))));
        }
    }
    let between = spec.commits[1..spec.commits.len() - 1].iter();
    let stored = between
        .map(|commit| (commit.at, commit.lines, commit.item.as_ref().map(|item| item.as_bytes().to_vec())));
    ensure!(stored.eq(expected), "the plan's commits are not the lines that acknowledge something");
    Ok(())
}
