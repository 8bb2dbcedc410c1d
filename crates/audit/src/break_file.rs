//! Writes a damaged copy of one file.

use std::fs::File;
use std::path::Path;

use scathe_damage::{Edited, FileSource, Rng, Source, Spec, Step};
use scathe_engine::save::save;
use scathe_engine::{Result, user_file};
use scathe_evidence::{At, Fingerprint};

/// Applies a chain to `file` and writes the result to `out`, which must not exist.
pub fn break_file(
    file: &Path,
    chain: &[Spec],
    seed: u64,
    donor: Option<&Path>,
    out: &Path,
) -> Result<(Vec<Step>, Fingerprint)> {
    let open = |path: &Path, role| -> Result<FileSource> {
        user_file::measure_filled(path, role)?;
        Ok(File::open(path).and_then(FileSource::new).at(path)?)
    };
    let sources: Vec<_> = donor.into_iter().chain([file]).map(Path::to_owned).collect();
    let original = open(file, "the file")?;
    let donor = donor.map(|donor| open(donor, "the donor")).transpose()?;
    let mut damaged = Edited::new(&original, donor.as_ref().map(|donor| donor as &dyn Source));
    let steps = damaged.damage(chain, &mut Rng::new(seed))?;
    Ok((steps, save(&damaged, &sources, out)?))
}
