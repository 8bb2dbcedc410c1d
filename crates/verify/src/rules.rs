//! The rules that differ between format versions. All others hold for every version.

use crate::{audit, check, mutate};

/// One format version's rules. Those of `durability` have never changed.
pub(crate) struct Rules {
    pub audit: audit::Rules,
    pub check: check::Rules,
    pub mutate: mutate::Rules,
}

pub(crate) const TODAY: Rules = Rules { audit: audit::TODAY, check: check::TODAY, mutate: mutate::TODAY };
