//! The rules that differ between format versions. All others hold for every version.

use crate::{audit, check, durability, mutate};

/// One format version's rules.
pub(crate) struct Rules {
    pub audit: audit::Rules,
    pub check: check::Rules,
    pub durability: durability::Rules,
    pub mutate: mutate::Rules,
}

pub(crate) const TODAY: Rules =
    Rules { audit: audit::TODAY, check: check::TODAY, durability: durability::TODAY, mutate: mutate::TODAY };
