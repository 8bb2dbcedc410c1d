//! Renders evidence for people and programs. It runs nothing.

mod error;
pub mod inert;

pub use error::ReportError;
