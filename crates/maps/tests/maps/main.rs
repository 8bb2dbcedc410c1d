//! Region maps, and the repair of a format's own checksums.
#![cfg(test)]

mod agreement;
mod blame;
mod data_formats;
mod limits;
mod meters;
mod properties;
mod reseal;
mod samples;
mod sandbox;
mod streams;
mod texture;
