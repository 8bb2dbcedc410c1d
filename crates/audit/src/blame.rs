//! Says whose fault a silent error is: from the checks of its format, what the reader said, and what other readers do.

use scathe_damage::{Slice, Source};
use scathe_engine::Result;
use scathe_evidence::audit::{Blame, Case, Cause, Observation, Run};
use scathe_evidence::{At, Entry, FailingCall, Note, OutputCall, Tree};

use crate::edits::load;
use crate::folder::lists_checksums;
use crate::frozen::Audit;
use crate::outcome::succeeded;

/// Returns the cause of a silent error, if that can be told. `row` is complete but for its cause.
pub fn cause(audit: &Audit, case: &Case, damaged: &dyn Source, row: &Observation) -> Result<Option<Cause>> {
    if let Some(call) = case.call() {
        return Ok(Some(cause_of_call(call)));
    }
    let mapped = mapped_cause(audit, case, damaged, row)?;
    if mapped.as_ref().is_some_and(|cause| cause.blame == Some(Blame::Reader)) {
        return Ok(mapped);
    }
    let others =
        row.against.iter().zip(&audit.spec.against).chain(row.decoder.iter().zip(&audit.spec.decoder));
    let refusing = others.into_iter().find(|(run, _)| refuses(run)).map(|(_, other)| Cause {
        blame: Some(Blame::Reader),
        name: "refused by another reader".into(),
        remedy: format!(
            "`{}` refuses these files, so the damage can be seen: check what it checks",
            other.command_line()
        ),
    });
    let complained = row.notes.contains(&Note::Warned).then(|| Cause {
        blame: Some(Blame::Reader),
        name: "warned and reported success".into(),
        remedy: "the reader saw the damage, so have it fail where it only warns".into(),
    });
    Ok(complained.or(refusing).or(mapped))
}

fn mapped_cause(
    audit: &Audit,
    case: &Case,
    damaged: &dyn Source,
    row: &Observation,
) -> Result<Option<Cause>> {
    let ([step], Some(file)) = (case.fault.steps(), audit.regions.span(case.file.as_ref())) else {
        return Ok(None);
    };
    // An older file is a valid one, and an older block may bring its own checksum.
    if audit.spec.has_older && step.damage.starts_with("stale-") {
        return Ok(None);
    }
    let survey = audit.survey(file.clone())?;
    let edits: Vec<_> = step.edits.iter().map(load).collect();
    let original = Slice { source: &*audit.files.target, range: file };
    let Some(found) = survey.cause(&original, damaged, &edits).at(audit.folder.path())? else {
        return Ok(None);
    };

    let others_accept = !row.against.is_empty() && row.against.iter().all(|run| succeeded(run, &[]));
    let blame = match found.blame {
        scathe_maps::Blame::Reader => Some(Blame::Reader),
        scathe_maps::Blame::Format if !has_strangers(audit) => Some(Blame::Format),
        scathe_maps::Blame::FormatIfDecodable if others_accept && !has_strangers(audit) => {
            Some(Blame::Format)
        }
        _ => None,
    };
    Ok(Some(Cause { blame, name: found.name.into(), remedy: found.remedy.into() }))
}

/// A map knows one file. A sidecar, a database, a packed list of hashes or a file of a kind that no map explains
/// may vouch for that file.
fn has_strangers(audit: &Audit) -> bool {
    let is_stranger = |tree: &Tree, entry: &Entry| match &*entry.format {
        Entry::BOOKKEEPING => lists_checksums(tree, entry, &*audit.files.target).unwrap_or(true),
        format => {
            (matches!(format, "unknown" | "jsonl" | "sqlite") || is_named_for_hashes(entry))
                && entry.bytes() > 0
        }
    };
    *audit.has_strangers.get_or_init(|| {
        !audit.spec.sidecars.is_empty()
            || audit.regions.tree().is_some_and(|tree| tree.files().any(|entry| is_stranger(tree, entry)))
    })
}

fn is_named_for_hashes(entry: &Entry) -> bool {
    let name = entry.path.as_path().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ["sums", "checksum", "sha1", "sha2", "sha5", "md5", "hash", "digest", "manifest", "index"]
        .iter()
        .any(|word| name.contains(word))
}

/// A crash or a hang does not show that the damage could be seen.
fn refuses(run: &Run) -> bool {
    run.doubt.is_none() && !run.ending.timed_out && run.ending.exit.is_some_and(|code| code != 0)
}

fn cause_of_call(call: FailingCall) -> Cause {
    let (name, remedy) = match call {
        FailingCall::Read { .. } => {
            ("read error ignored", "tell a failed read from the end of the file, and report it")
        }
        FailingCall::ShortRead { .. } => {
            ("short read mishandled", "read again until the buffer is full or a read gives 0")
        }
        FailingCall::InterruptedRead { .. } => {
            ("interrupted read mishandled", "read again after EINTR, or report it")
        }
        FailingCall::List { .. } => {
            ("listing error ignored", "tell a failed listing from the end of the folder, and report it")
        }
        FailingCall::Open { .. } => {
            ("open error ignored", "tell a file that cannot be opened from one that is absent")
        }
        FailingCall::Stat { .. } => (
            "stat error ignored",
            "take only ENOENT to mean that a file is absent; `[ -e ]` and `os.path.exists` say no after any error",
        ),
        _ => match call.output_call().map(|(call, ..)| call) {
            Some(OutputCall::Create) => ("open error ignored", "report an output that could not be made"),
            Some(OutputCall::Rename) => {
                ("rename error ignored", "report an output that could not be put in place")
            }
            Some(OutputCall::Length) => {
                ("resize error ignored", "check the result of `ftruncate` and `fallocate`")
            }
            Some(OutputCall::Folder | OutputCall::Symlink) => {
                ("create error ignored", "report a folder or a link that could not be made")
            }
            Some(OutputCall::Reread) => ("read error ignored", "report a failed read of a scratch file"),
            Some(OutputCall::Close) => {
                ("close error ignored", "close the output by a call whose result is checked")
            }
            Some(OutputCall::Sync) => (
                "sync error ignored",
                "report a failed sync: the data is gone, and a second sync will not say so",
            ),
            None => {
                ("write error ignored", "check the result and the count of each write, and of the last flush")
            }
        },
    };
    Cause { blame: Some(Blame::Reader), name: name.into(), remedy: remedy.into() }
}
