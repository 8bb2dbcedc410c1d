//! Settles a damage's parameters for one file: chosen, by default, or from the seed.

use std::fmt::Display;

use crate::error::DamageError;
use crate::parameter::{Fallback, Parameter};
use crate::rng::Rng;
use crate::source::Source;

/// What a damage sees while it makes its edits.
pub(crate) struct Draw<'a> {
    pub file: &'a dyn Source,
    pub donor: Option<&'a dyn Source>,
    /// The damage as it was written, for messages.
    spec: &'a dyn Display,
    parameters: &'static [Parameter],
    /// The value that the user chose for each parameter, if any.
    chosen: &'a [Option<u64>],
    rng: &'a mut Rng,
    /// The chosen values and all others that were used. Together they give the same edits under any seed.
    pub settled: Vec<Option<u64>>,
    /// Whether another draw could come out differently.
    pub used_seed: bool,
}

impl<'a> Draw<'a> {
    pub fn new(
        spec: &'a dyn Display,
        parameters: &'static [Parameter],
        chosen: &'a [Option<u64>],
        file: &'a dyn Source,
        donor: Option<&'a dyn Source>,
        rng: &'a mut Rng,
    ) -> Self {
        Self { file, donor, spec, parameters, chosen, rng, settled: chosen.to_vec(), used_seed: false }
    }

    /// The length of the file.
    pub fn len(&self) -> u64 {
        self.file.len()
    }

    /// Whether the user chose this parameter's value.
    pub fn is_chosen(&self, key: &str) -> bool {
        self.index_of(key).is_some_and(|index| self.chosen[index].is_some())
    }

    /// Settles a value that the file does not limit.
    pub fn value(&mut self, key: &str) -> Result<u64, DamageError> {
        self.at_most(key, u64::MAX)
    }

    /// Settles a value that the file limits to `most`. A default shrinks to fit; a larger chosen value is refused.
    pub fn at_most(&mut self, key: &str, most: u64) -> Result<u64, DamageError> {
        self.aligned(key, most, 1)
    }

    /// Settles the size of a block to move or drop. The default leaves at least half the file alone.
    pub fn block_size(&mut self, key: &str) -> Result<u64, DamageError> {
        let most = if self.is_chosen(key) { self.len() } else { (self.len() / 2).max(1) };
        self.at_most(key, most)
    }

    /// Settles an offset up to `most`. A drawn one is a multiple of `alignment`, as storage blocks are.
    pub fn aligned(&mut self, key: &str, most: u64, alignment: u64) -> Result<u64, DamageError> {
        let index = self.index_of(key).ok_or_else(|| self.unfit(format!("it has no parameter `{key}`")))?;
        let parameter = &self.parameters[index];
        let (min, max) = parameter.bounds();
        let max = max.min(most);
        if min > max {
            return Err(self.unfit("the file is too small; use a larger one"));
        }

        let value = match (self.chosen[index], parameter.fallback) {
            (Some(value), _) if value <= max => value,
            (Some(_), _) => return Err(self.unfit(format!("`{key}` can be at most {max}"))),
            (None, Fallback::Default(value)) => value.min(max),
            (None, Fallback::Drawn | Fallback::Unset) => {
                self.used_seed = true;
                min + self.rng.within(0..=(max - min) / alignment) * alignment
            }
        };
        self.settled[index] = Some(value);
        Ok(value)
    }

    /// The error for a damage that does not fit this file.
    pub fn unfit(&self, why: impl Into<String>) -> DamageError {
        DamageError::Unfit { spec: self.spec.to_string(), len: self.len(), why: why.into() }
    }

    fn index_of(&self, key: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == key)
    }
}
