//! Spells a case's damage as shell commands, which make `bad/` from `good/`.

use std::path::Path;

use scathe_damage::Source;
use scathe_engine::Result;
use scathe_engine::report::export::Export;
use scathe_evidence::audit::{Case, Edit, Fault, Insert};
use scathe_evidence::{At, Text};

use crate::damaged::Damaged;
use crate::report::contrast::holds_foreign_bytes;

/// More new bytes, or more edits, than these would not be read by anyone. The exported file is then used.
const MOST_BYTES: u64 = 64;
const MOST_EDITS: usize = 4;

/// Returns the commands. `target` is the name of the file or folder, which both `good/` and `bad/` hold undamaged.
pub fn commands(files: &Damaged, case: &Case, target: &Text) -> Result<Vec<String>> {
    let path = |top: &str, file: Option<&Text>| {
        let whole = Path::new(top).join(target.as_path());
        Text::from(&file.map_or(whole.clone(), |file| whole.join(file.as_path()))).quoted()
    };
    let good = path("good", case.file.as_ref());
    let bad = path("bad", case.file.as_ref());
    match &case.fault {
        Fault::FailingCall { .. } | Fault::Transfer { .. } => return Ok(Vec::new()),
        Fault::RemovedFile { .. } => return Ok(vec![format!("rm {bad}")]),
        Fault::SwappedFiles { with, .. } => {
            return Ok(vec![
                format!("cp {good} {}", path("bad", Some(with))),
                format!("cp {} {bad}", path("good", Some(with))),
            ]);
        }
        Fault::Edits(steps) => {
            if let [step] = &steps[..]
                && step.edits.len() <= MOST_EDITS
                && !holds_foreign_bytes(case)
                && let Some(pieces) = pieces(files, case, &step.edits)?
            {
                return Ok(vec![format!("f={good}"), format!("{{ {}; }} > {bad}", pieces.join("; "))]);
            }
        }
    }
    let exported = Text::from(&Export::cell(&[&Text::from("cases"), &Text::from(&case.id), target])).quoted();
    let whole = path("bad", None);
    Ok(vec![format!(r#"rm -rf {whole}; cp -a "$here"/{exported} {whole}"#)])
}

/// The commands that print the damaged file from `$f`, piece by piece, if they are short.
fn pieces(files: &Damaged, case: &Case, edits: &[Edit]) -> Result<Option<Vec<String>>> {
    let base = files.base(case)?;
    let damaged = files.view(case, &base)?;
    let mut pieces = Vec::new();
    // How far the original is used up, and how much of the damaged file is printed.
    let mut taken = 0;
    let mut printed = 0;
    for edit in edits {
        if edit.offset > taken {
            pieces.push(stretch(taken, edit.offset - taken));
            printed += edit.offset - taken;
        }
        let len = edit.inserted_len();
        match edit.insert {
            None => {}
            Some(Insert::LineEnds(_)) => return Ok(None),
            Some(Insert::Copy { from, .. }) => pieces.push(stretch(from, len)),
            Some(Insert::Fill { byte: 0, .. }) => pieces.push(format!("head -c {len} /dev/zero")),
            Some(Insert::Fill { byte, .. }) => {
                pieces.push(format!(r"head -c {len} /dev/zero | tr '\0' '\{byte:03o}'"))
            }
            Some(_) if len > MOST_BYTES => return Ok(None),
            Some(_) => {
                let mut bytes = vec![0; len as usize];
                damaged.read_at(printed, &mut bytes).at(&files.plan)?;
                pieces.push(format!(
                    "printf '{}'",
                    bytes.iter().map(|byte| format!(r"\x{byte:02x}")).collect::<String>()
                ));
            }
        }
        printed += len;
        taken = edit.offset + edit.remove;
    }
    if printed < damaged.len() || pieces.is_empty() {
        pieces.push(format!(r#"tail -c +{} "$f""#, taken + 1));
    }
    Ok(Some(pieces))
}

fn stretch(from: u64, len: u64) -> String {
    match from {
        0 => format!(r#"head -c {len} "$f""#),
        _ => format!(r#"tail -c +{} "$f" | head -c {len}"#, from + 1),
    }
}
