//! Runs the audits that `genome` and `compare --run` put side by side.

use std::fs;
use std::path::Path;

use scathe_evidence::{At, EvidenceError, Folder, Set, Text};
use scathe_genome::AUDIT;
use scathe_text::message;

use crate::failure::{Exit, Failure, Outcome};
use crate::options::RunOptions;
use crate::{evidence, terminal};

/// Finishes each member that has no result yet, and gives the exit code: a verdict is a result here.
///
/// A member that fails with one of `tolerated` is listed as not measured, and does not cost the others their run.
/// `frozen` are the members that this process prepared, which still know their programs' secrets.
pub fn run(
    top: &Path,
    mut set: Set,
    mut frozen: Vec<Folder>,
    options: &RunOptions,
    tolerated: &[Exit],
) -> Outcome {
    let resume = Text::from(top).quoted();
    for index in 0..set.members.len() {
        let member = &mut set.members[index];
        if member.not_measured.is_some() {
            continue;
        }
        let path = top.join(&member.name);
        if !path.join("plan.json").exists() {
            return Err(EvidenceError::MissingMember { set: top.into(), name: member.name.clone() }.into());
        }
        let folder = match frozen.iter().position(|folder| folder.path() == path) {
            Some(index) => frozen.swap_remove(index),
            None => Folder::open(&path)?,
        };
        match super::run(&AUDIT, &folder, None, options, &resume) {
            Ok(()) => evidence::conclude(&AUDIT, &folder)?,
            Err(Failure { exit, message }) if tolerated.contains(&exit) => {
                member.fail(&message.to_string());
                terminal::error(message! { (member.name.as_str()) ": " (message) });
                // The folder goes first: until the list says why, the set is unfinished.
                fs::remove_dir_all(&path).at(&path)?;
                set.write(top)?;
            }
            Err(failure) => return Err(failure),
        }
    }
    let has_failed_control = set.members.iter().any(|member| member.control_failed);
    Ok(if has_failed_control { Exit::ControlFailed } else { Exit::Done })
}
