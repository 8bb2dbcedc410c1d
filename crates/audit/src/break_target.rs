//! Writes a damaged copy of a folder, or of a file with a fault that only an audit knows.

use std::io::{self, BufWriter};
use std::path::Path;

use scathe_damage::{CALL_FAULTS, FileSource, HTTP_FAULTS, Source};
use scathe_engine::{JobError, Result};
use scathe_evidence::audit::{Case, Narrowing};
use scathe_evidence::{At, Fingerprint};
use scathe_process::scratch_parent;
use scathe_text::message;

use crate::damaged::Damaged;
use crate::plan::{Chain, Layout, Older, PlanInput, chosen_case, lacking};
use crate::target::{Structure, UserTarget};

/// What a chain may take bytes from.
#[derive(Clone, Copy, Debug)]
pub enum Giver<'a> {
    /// Any file.
    Donor(&'a Path),
    /// The file or folder as it was earlier.
    Older(&'a Path),
}

/// Writes the copy to `out`, which must not exist. Returns the case, and the fingerprint of its damaged file.
pub fn break_target(
    path: &Path,
    chain: &Chain,
    seed: u64,
    giver: Option<Giver>,
    out: &Path,
) -> Result<(Case, Fingerprint)> {
    let target = UserTarget::open(path, "the file")?;
    target.keep_out(out)?;
    let has_older = matches!(giver, Some(Giver::Older(_)));
    for damage in chain.specs.iter().map(|spec| spec.damage()) {
        let need = if damage.is_in(CALL_FAULTS) || damage.is_in(HTTP_FAULTS) {
            Some(message! { "a running reader, and changes no file; use " ["scathe audit"] })
        } else {
            lacking(damage, target.tree().is_some(), has_older)
        };
        if let Some(need) = need {
            return Err(JobError::Usage(message! { [(damage.name)] " needs " (need) }));
        }
    }

    let mut sources = vec![path.to_owned()];
    sources.extend(giver.map(|(Giver::Donor(path) | Giver::Older(path))| path.to_owned()));
    let giver = match giver {
        Some(Giver::Donor(path)) => Some(UserTarget::open(path, "the donor")?),
        Some(Giver::Older(path)) => Some(target.open_older(path)?),
        None => None,
    };
    let content = packed(&target)?;
    let given = giver.as_ref().map(packed).transpose()?;
    let (structure, _) = target.survey(&*content, None, &mut io::sink(), path)?;

    let input = PlanInput {
        target: &*content,
        donor: if has_older { None } else { given.as_deref() },
        donor_equals_target: false,
        layout: match &structure {
            Structure::File(map) => Layout::File(map),
            Structure::Folder(tree) => Layout::Folder(tree, tree.entries().iter().collect()),
        },
        older: match (&giver, given.as_deref()) {
            (Some(older), Some(content)) if has_older => Some(Older { content, tree: older.tree() }),
            _ => None,
        },
        wanted: Narrowing::default(),
        trial: None,
        resealing: false,
    };
    let case = chosen_case(&input, chain, seed)?;
    let tree = target.tree().cloned();
    let damaged = Damaged { plan: path.into(), sources, target: content, donor: given, tree };
    let file = damaged.save_case(&case, out)?;
    Ok((case, file))
}

fn packed(target: &UserTarget) -> Result<Box<dyn Source>> {
    let scratch = scratch_parent()?;
    let mut file = BufWriter::new(tempfile::tempfile_in(&scratch).at(&scratch)?);
    target.pack(&mut file, &scratch)?;
    let file = file.into_inner().map_err(io::Error::from).and_then(FileSource::new);
    Ok(Box::new(file.at(&scratch)?))
}
