//! The second opinion on sealed evidence.
//!
//! This crate has its own protocol mutations, edit application, FASTA scan and classification, written from
//! the protocols' text, and may import only the stored format. That duplication is the point: a bug shared by
//! both sides would verify itself. It runs nothing, so it says what it checked and what it took on trust.

mod anchor;
mod audit;
mod check;
mod durability;
mod fasta;
mod mutate;

pub use anchor::{Mismatch, Verified};
pub use audit::{Mutation, audit, protocol_mutation};
pub use check::check;
pub use durability::durability;
pub use mutate::mutate;
