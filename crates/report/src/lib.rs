//! Renders evidence for people and programs. It runs nothing.

pub mod audit;
pub mod check;
mod commands;
pub mod diff;
mod error;
mod evidence;
pub mod export;
mod html;
pub mod inert;
mod job;
mod junit;
mod layout;
pub mod mutate;
mod words;

pub use error::ReportError;
pub use evidence::Evidence;
pub use html::html;
pub use junit::junit;
