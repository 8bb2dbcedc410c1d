//! A damage with some of its parameters chosen, written `name` or `name:key=value,key=value`.

use std::fmt;
use std::str::FromStr;

use crate::error::DamageError;
use crate::kinds::Damage;
use crate::parameter::{Fallback, Parameter};

/// A damage and the values chosen for it. Values are within their declared bounds.
#[derive(Clone, Debug)]
pub struct Spec {
    damage: &'static Damage,
    /// The value chosen for each of the damage's parameters, if any.
    pub(crate) values: Vec<Option<u64>>,
}

impl Spec {
    /// The damage with every parameter left out.
    pub fn new(damage: &'static Damage) -> Self {
        Self { damage, values: vec![None; damage.parameters.len()] }
    }

    /// The damage with these parameters chosen.
    pub fn with<'a>(
        damage: &'static Damage,
        values: impl IntoIterator<Item = (&'a str, u64)>,
    ) -> Result<Self, DamageError> {
        let mut spec = Self::new(damage);
        for (key, value) in values {
            spec.set(key, value)?;
        }
        Ok(spec)
    }

    /// The damage that this is a spec of.
    pub fn damage(&self) -> &'static Damage {
        self.damage
    }

    /// The value chosen for a parameter, if any.
    pub fn value(&self, key: &str) -> Option<u64> {
        self.settings().find(|(parameter, _)| parameter.name == key).map(|(_, value)| value)
    }

    /// The chosen values, in the order of declaration.
    pub fn settings(&self) -> impl Iterator<Item = (&'static Parameter, u64)> {
        self.damage.parameters.iter().zip(&self.values).filter_map(|(key, value)| Some((key, (*value)?)))
    }

    /// Chooses a value.
    pub fn set(&mut self, key: &str, value: u64) -> Result<(), DamageError> {
        let index = self.damage.index_of(key)?;
        let (min, max) = self.damage.parameters[index].bounds();
        if !(min..=max).contains(&value) {
            return Err(self.out_of_bounds(index, value));
        }
        self.values[index] = Some(value);
        Ok(())
    }

    /// Chooses a value as a user wrote it. A key may be given only once, and not with one that excludes it.
    fn set_text(&mut self, key: &str, text: &str) -> Result<(), DamageError> {
        let index = self.damage.index_of(key)?;
        if self.values[index].is_some() {
            return Err(DamageError::Spec(format!("`{}` has `{key}` twice; keep one", self.damage.name)));
        }
        let value = self.damage.parameters[index].parse(text);
        self.set(key, value.ok_or_else(|| self.out_of_bounds(index, text))?)?;
        let mut given = self.damage.either.iter().filter(|key| self.value(key).is_some());
        match (given.next(), given.next()) {
            (Some(one), Some(other)) => Err(DamageError::Spec(format!(
                "`{}` takes `{one}` or `{other}`, not both; keep one",
                self.damage.name
            ))),
            _ => Ok(()),
        }
    }

    /// The value chosen for a parameter, or else its default.
    pub fn value_or_default(&self, key: &str) -> Option<u64> {
        let parameter = self.damage.parameters.iter().find(|parameter| parameter.name == key)?;
        self.value(key).or(match parameter.fallback {
            Fallback::Default(value) => Some(value),
            _ => None,
        })
    }

    /// Parses a spec of any damage. [`FromStr`] takes only those that edit the bytes of one file.
    pub fn parse_any(text: &str) -> Result<Self, DamageError> {
        Self::parse(text, Damage::any_named)
    }

    fn parse(
        text: &str,
        find: fn(&str) -> Result<&'static Damage, DamageError>,
    ) -> Result<Self, DamageError> {
        let (name, settings) = text.split_once(':').unwrap_or((text, ""));
        let mut spec = Self::new(find(name)?);
        for setting in settings.split(',').filter(|setting| !setting.trim().is_empty()) {
            let (key, value) = setting.split_once('=').ok_or_else(|| {
                DamageError::Spec(format!(
                    "`{setting}` in `{text}` has no value; write name:key=value,key=value"
                ))
            })?;
            spec.set_text(key, value)?;
        }
        Ok(spec)
    }

    fn out_of_bounds(&self, index: usize, value: impl fmt::Display) -> DamageError {
        let Parameter { name: key, values, .. } = &self.damage.parameters[index];
        let name = self.damage.name;
        DamageError::Spec(format!(
            "`{key}` of `{name}` must be {values}, not `{value}`; see `scathe damage {name}`"
        ))
    }
}

impl FromStr for Spec {
    type Err = DamageError;

    fn from_str(text: &str) -> Result<Self, DamageError> {
        Self::parse(text, Damage::named)
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.damage.name)?;
        for (index, (parameter, value)) in self.settings().enumerate() {
            let separator = if index == 0 { ':' } else { ',' };
            write!(out, "{separator}{}={}", parameter.name, parameter.show(value))?;
        }
        Ok(())
    }
}
