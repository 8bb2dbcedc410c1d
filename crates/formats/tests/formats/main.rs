//! The writers and region maps of all formats, compared with independent tools.
#![cfg(test)]

mod regions;
mod sandbox;
#[cfg(feature = "write")]
mod writers;
