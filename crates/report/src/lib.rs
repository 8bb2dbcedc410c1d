//! Renders evidence for people and programs. It runs nothing.

pub mod audit;
mod error;
pub mod inert;
mod layout;
pub mod mutate;
mod words;

pub use error::ReportError;
