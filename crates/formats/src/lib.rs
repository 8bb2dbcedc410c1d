//! File formats: writing them at an exact size, and mapping them into regions.

pub mod map;
pub mod write;
