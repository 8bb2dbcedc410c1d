//! What a planner needs to know about a damage, so that it never goes by the damage's name.

/// How a damage is aimed and how often it is drawn.
#[derive(Clone, Copy, Debug)]
pub struct Planning {
    /// How often it is drawn, relative to the other damages.
    pub weight: usize,
    /// The parameter that says where it begins.
    pub position: Option<&'static str>,
    /// The parameter that says how many bytes it takes.
    pub size: Option<&'static str>,
    /// What else it is good for.
    pub role: Option<Role>,
}

/// A use of a damage besides being drawn at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// At uniformly random positions, it estimates what a fault in the field does.
    Sample,
    /// It ends the file at its position, and so is tried around each boundary.
    Cut,
    /// It is tried on a whole frame or member.
    OnUnit,
    /// It is tried on two whole frames or members.
    OnTwoUnits {
        /// The parameter that says where the other begins.
        position: &'static str,
        /// The parameter that says how long the other is.
        size: &'static str,
    },
    /// It fills a whole field with one byte, and so gives the field its extreme values.
    FillField {
        /// The parameter that holds the byte.
        value: &'static str,
    },
}

impl Planning {
    /// For a damage with no position or size to choose.
    pub(crate) const FIXED: Self = Self { weight: 1, position: None, size: None, role: None };
    /// For a damage whose size is `bytes`, and whose position is fixed.
    pub(crate) const SIZED: Self = Self { size: Some("bytes"), ..Self::FIXED };
    /// For a damage whose size is `bytes`, and whose position is `at`.
    pub(crate) const BLOCK: Self = Self { position: Some("at"), ..Self::SIZED };

    /// For a damage to the one byte at `at`. Flips are the commonest fault, and each tests only one byte, so they have
    /// a higher weight.
    pub(crate) const fn flip(weight: usize) -> Self {
        Self { weight, position: Some("at"), ..Self::FIXED }
    }

    pub(crate) const fn with_role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DAMAGES;

    #[test]
    fn each_declaration_names_parameters_that_its_damage_has() {
        for damage in DAMAGES {
            let Planning { position, size, role, .. } = damage.planning;
            let needed = match role {
                None => [position, size].into_iter().filter(Option::is_some).collect(),
                Some(Role::Sample | Role::Cut) => vec![position],
                Some(Role::OnUnit) => vec![position, size],
                Some(Role::OnTwoUnits { position: with, size: len }) => {
                    vec![position, size, Some(with), Some(len)]
                }
                Some(Role::FillField { value }) => vec![position, size, Some(value)],
            };
            for name in needed {
                assert!(
                    damage.parameters.iter().any(|key| Some(key.name) == name),
                    "{}: {name:?}",
                    damage.name
                );
            }
        }
    }
}
