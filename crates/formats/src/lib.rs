//! File formats: writing them at an exact size, and mapping them into regions.

pub mod map;
#[cfg(feature = "write")]
pub mod write;
