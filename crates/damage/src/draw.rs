//! Settles a spec's parameters for one file: chosen, by default, or from the seed.

use std::ops::RangeInclusive;

use crate::error::DamageError;
use crate::parameter::Fallback;
use crate::rng::Rng;
use crate::source::Source;
use crate::spec::Spec;

/// What a damage sees while it makes its edits.
pub(crate) struct Draw<'a> {
    pub file: &'a dyn Source,
    pub donor: Option<&'a dyn Source>,
    chosen: &'a Spec,
    rng: &'a mut Rng,
    /// The spec with every value that was used, so that it gives the same edits under any seed.
    pub settled: Spec,
    /// Whether another draw could come out differently.
    pub used_seed: bool,
}

impl<'a> Draw<'a> {
    pub fn new(
        chosen: &'a Spec,
        file: &'a dyn Source,
        donor: Option<&'a dyn Source>,
        rng: &'a mut Rng,
    ) -> Self {
        Self { file, donor, chosen, rng, settled: chosen.clone(), used_seed: false }
    }

    pub fn len(&self) -> u64 {
        self.file.len()
    }

    pub fn chosen(&self, key: &str) -> Option<u64> {
        self.chosen.value(key)
    }

    /// A value that the file does not limit.
    pub fn value(&mut self, key: &str) -> Result<u64, DamageError> {
        self.at_most(key, u64::MAX)
    }

    /// A value that the file limits to `most`. A default shrinks to fit; a chosen value is refused.
    pub fn at_most(&mut self, key: &str, most: u64) -> Result<u64, DamageError> {
        self.settle(key, most, 1)
    }

    /// The size of a block to move or drop. The default leaves at least half the file alone.
    pub fn block_size(&mut self, key: &str) -> Result<u64, DamageError> {
        let most = if self.chosen(key).is_some() { self.len() } else { (self.len() / 2).max(1) };
        self.at_most(key, most)
    }

    /// An offset up to `last`. A drawn one is a multiple of `alignment`, as storage blocks are.
    pub fn aligned(&mut self, key: &str, last: u64, alignment: u64) -> Result<u64, DamageError> {
        self.settle(key, last, alignment)
    }

    pub fn unfit(&self, why: impl Into<String>) -> DamageError {
        DamageError::Unfit { spec: self.chosen.to_string(), len: self.len(), why: why.into() }
    }

    fn settle(&mut self, key: &str, most: u64, alignment: u64) -> Result<u64, DamageError> {
        let damage = self.chosen.damage();
        let parameter = &damage.parameters[damage.index_of(key)?];
        let (min, max) = parameter.bounds();
        let fitting: RangeInclusive<u64> = min..=max.min(most);
        let value = match (self.chosen(key), parameter.fallback) {
            _ if fitting.is_empty() => return Err(self.unfit("the file is too small; use a larger one")),
            (Some(value), _) if fitting.contains(&value) => value,
            (Some(_), _) => return Err(self.unfit(format!("`{key}` can be at most {}", fitting.end()))),
            (None, Fallback::Default(value)) => value.min(*fitting.end()),
            (None, Fallback::Drawn | Fallback::Unset) => {
                self.used_seed = true;
                min + self.rng.within(0..=(fitting.end() - min) / alignment) * alignment
            }
        };
        self.settled.set(key, value)?;
        Ok(value)
    }
}
