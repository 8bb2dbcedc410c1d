//! Makes bytes from a manifest's entry: a file that is not on disk, or a whole one like it.

use std::io::Write;
use std::path::Path;

use serde_json::Value;

use crate::blueprint::Blueprint;
use crate::content::{Content, FileSpec, SizeGoal};
use crate::spool::Scratch;
use crate::{Entry, Error, Problems, Target, seed};

impl Entry {
    /// Writes the entry's bytes again. From another tool's manifest, or another version's, they are
    /// different bytes of the same format, size and damage.
    pub fn remake(&self, out: &mut dyn Write) -> Result<(), Error> {
        let target = self.source.as_deref().cloned().unwrap_or_else(|| {
            let damage = Some(self.damage_specs()).filter(|steps| !steps.is_empty());
            Target { damage, ..self.whole_target() }
        });
        let size_goal =
            if target.contains.is_some() { SizeGoal::Natural } else { SizeGoal::Exactly(self.bytes) };
        write(&prepare(&target, &self.name, self.own_seed(), size_goal)?, &self.name, out)
    }

    /// Writes an undamaged file of the entry's format, as near to `size` and to its settings as can be.
    /// Each name gives other bytes.
    pub fn write_whole_twin(&self, name: &str, size: u64, out: &mut dyn Write) -> Result<(), Error> {
        let seed = seed::derive(self.own_seed(), name, 0);
        let plain = Target { properties: Default::default(), ..self.whole_target() };
        let size_goal = SizeGoal::Exactly(size);
        let content = prepare(&self.whole_target(), name, seed, size_goal)
            .or_else(|_| prepare(&plain, name, seed, SizeGoal::Near { size, low: 0, high: u64::MAX }))
            // The smallest that the format can be.
            .or_else(|_| prepare(&plain, name, seed, SizeGoal::Natural))?;
        write(&content, name, out)
    }

    fn own_seed(&self) -> u64 {
        u64::from_str_radix(&self.seed, 16).unwrap_or_else(|_| seed::derive(0, &self.id, 0))
    }

    fn whole_target(&self) -> Target {
        let settings = crate::formats::find(&self.format).map_or(&[][..], |format| format.settings);
        let properties = settings.iter().filter_map(|setting| {
            let text = match self.properties.get(setting.name)? {
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            Some((setting.name.to_owned(), text))
        });
        let format = self.format.clone();
        let label = Some(self.label_embedded);
        Target { format, label, properties: properties.collect(), ..Target::default() }
    }
}

fn prepare(target: &Target, name: &str, seed: u64, size_goal: SizeGoal) -> Result<Content, Error> {
    let mut problems = Vec::new();
    match Blueprint::check(target, "", true, &mut problems) {
        Some(blueprint) if problems.is_empty() => {
            FileSpec { blueprint: &blueprint, name, seed, index: 1, scratch: &Scratch::default() }
                .prepare(size_goal)
        }
        _ => Err(Error::Impossible { name: name.to_owned(), why: Problems(problems).to_string() }),
    }
}

fn write(content: &Content, name: &str, out: &mut dyn Write) -> Result<(), Error> {
    content.write_to(out).map_err(Error::writing(Path::new(name)))
}
