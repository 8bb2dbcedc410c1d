//! A file before and after its damage, made as `generate` makes it.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use scathe_damage::Spec;
use tempfile::NamedTempFile;

use super::known::refusal_is_witnessed;
use crate::Error;
use crate::blueprint::Blueprint;
use crate::content::{FileSpec, SizeGoal};
use crate::formats::{Format, Settings};
use crate::spool::Scratch;

/// Two temporary files, which go when this is dropped.
#[derive(Debug)]
pub(crate) struct Twins {
    /// The name to show them under.
    pub name: String,
    /// The file as its generator wrote it.
    pub whole: NamedTempFile,
    /// The file after the damage.
    pub damaged: NamedTempFile,
    /// The larger one's size.
    pub bytes: u64,
    /// The steps with every value settled.
    pub damage: Vec<Spec>,
    /// Whether a manifest would promise `reject` with confidence.
    pub promised: bool,
}

impl Twins {
    /// Writes both, the damaged one at exactly `size` bytes. Raising `stop` interrupts it.
    pub fn write(
        format: &'static Format,
        settings: &Settings,
        chain: &[Spec],
        size: u64,
        seed: u64,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self, Error> {
        let blueprint =
            Blueprint { settings: settings.clone(), chain: chain.into(), ..Blueprint::plain(format, true) };
        let name = format!("witness.{}", format.extension);
        let scratch = Scratch { stop: stop.clone(), ..Scratch::default() };
        let content = FileSpec { blueprint: &blueprint, name: &name, seed, index: 1, scratch: &scratch }
            .prepare(SizeGoal::Exactly(size))?;
        let applied = content.damage(format);
        let is_in_padding = applied.iter().any(|step| step.is_in_padding);
        let damage: Vec<_> = applied.into_iter().map(|step| step.spec).collect();
        Ok(Self {
            name,
            whole: store(&scratch, |out| content.plan.write_to(out))?,
            damaged: store(&scratch, |out| content.write_to(out))?,
            bytes: size.max(content.plan.size()),
            promised: !is_in_padding && refusal_is_witnessed(format, content.plan.settings(), size, &damage),
            damage,
        })
    }
}

fn store(
    scratch: &Scratch,
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<NamedTempFile, Error> {
    let mut file = NamedTempFile::new_in(&*scratch.folder).map_err(Error::writing(&scratch.folder))?;
    write(&mut scratch.watched(&mut file, &drop)).map_err(Error::writing(&scratch.folder))?;
    Ok(file)
}
