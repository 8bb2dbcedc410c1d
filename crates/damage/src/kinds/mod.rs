//! The registry of damages. A new damage is one declaration and one line in [`DAMAGES`].

mod blocks;
mod ends;
mod flips;
mod overwrites;
mod transfer;

use crate::draw::Draw;
use crate::edit::Edit;
use crate::error::DamageError;
use crate::parameter::Parameter;
use crate::planning::Planning;

/// Every damage. The first five are the archive-corruption protocol's kinds.
pub static DAMAGES: &[&Damage] = &[
    &flips::BIT,
    &flips::BYTE,
    &ends::TRUNCATE,
    &blocks::SWAP,
    &blocks::SUBSTITUTE,
    &overwrites::ZERO_HEAD,
    &ends::APPEND_JUNK,
    &overwrites::ZERO_SECTOR,
    &overwrites::ZERO_TAIL,
    &overwrites::FILL,
    &blocks::DROP,
    &blocks::REPEAT,
    &blocks::INSERT,
    &transfer::LINE_ENDS,
];

type Edits = Result<Vec<Edit>, DamageError>;

/// A named, parameterised way to make edits.
#[derive(Debug)]
pub struct Damage {
    /// What it is called in a spec.
    pub name: &'static str,
    /// What it does, and what does that to real files.
    pub summary: &'static str,
    /// Its parameters.
    pub parameters: &'static [Parameter],
    /// How a plan aims it.
    pub planning: Planning,
    /// Two parameters that exclude each other.
    pub(crate) either: Option<[&'static str; 2]>,
    pub(crate) fits_empty_file: bool,
    pub(crate) edits: fn(&mut Draw) -> Edits,
}

impl Damage {
    const fn new(
        name: &'static str,
        summary: &'static str,
        planning: Planning,
        parameters: &'static [Parameter],
        edits: fn(&mut Draw) -> Edits,
    ) -> Self {
        Self { name, summary, parameters, planning, either: None, fits_empty_file: false, edits }
    }

    /// Finds a damage by name, in any letter case, with `-` or `_`.
    pub fn named(name: &str) -> Result<&'static Self, DamageError> {
        let names: Vec<_> = DAMAGES.iter().map(|damage| damage.name).collect();
        let index = find(name, &names).map_err(|hint| {
            DamageError::Spec(format!("there is no damage `{name}`; {hint} (`scathe damage` lists them)"))
        })?;
        Ok(DAMAGES[index])
    }

    pub(crate) fn index_of(&self, key: &str) -> Result<usize, DamageError> {
        if let Some(index) = self.parameters.iter().position(|parameter| parameter.name == key) {
            return Ok(index);
        }
        let keys: Vec<_> = self.parameters.iter().map(|parameter| parameter.name).collect();
        find(key, &keys)
            .map_err(|hint| DamageError::Spec(format!("`{}` has no parameter `{key}`; {hint}", self.name)))
    }
}

/// The index of a word as people type it, or a hint at what they may have meant.
fn find(word: &str, known: &[&str]) -> Result<usize, String> {
    let word = word.trim().to_ascii_lowercase().replace('_', "-");
    known.iter().position(|&name| name == word).ok_or_else(|| {
        match crate::nearest(&word, known.iter().copied()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("choose from {}", known.join(", ")),
        }
    })
}
