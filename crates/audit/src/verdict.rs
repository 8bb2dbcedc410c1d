//! Gives an audit its summary, and seals the folder.

use scathe_engine::Result;
use scathe_evidence::audit::{Control, Probe, Regions, Spec, Summary, baseline_name};
use scathe_evidence::{At, Extent, Folder};

use crate::blind::CleanOutput;
use crate::damaged::Damaged;
use crate::data::Data;
use crate::outcome::succeeded;

/// Writes the summary and the seal of a folder whose shards are all done.
pub fn seal(folder: &Folder) -> Result<()> {
    let spec: Spec = folder.spec()?;
    let noise = first_noise_control(folder)?;
    let baseline = Extent::of(folder.file(baseline_name(folder))?).at(folder.path())?;
    let regions = Regions::read(folder)?;
    let files = Damaged::open(folder)?;
    let clean = CleanOutput {
        folder,
        spec: &spec,
        data: Data::new(&regions, &*files.target, &spec.format),
        content: &baseline,
        measured: baseline.fingerprint().at(folder.path())?,
    };
    let blind = clean.is_blind(noise.as_ref())?;
    let accepts_noise = noise.is_some_and(|noise| succeeded(&noise.reader, &spec.reading.ok_exits));
    Ok(folder.seal(&Summary::of_rows(folder, blind, accepts_noise)?)?)
}

fn first_noise_control(folder: &Folder) -> Result<Option<Control>> {
    let Some(&first) = folder.shards()?.first() else { return Ok(None) };
    let mut controls = folder.shard_controls::<Control>(first)?;
    Ok(controls
        .find(|control| !matches!(control, Ok(Control { probe: Probe::Undamaged, .. })))
        .transpose()?)
}
