//! Rules over model outputs, and the operators that mutate those outputs.
//!
//! [`Captures`] reads what a model wrote. A [`Profile`] says how to break it and what should notice:
//! [`Mutator`] makes the variants, and [`Pipeline`] is the built-in validator. Nothing here runs a process
//! or counts an outcome.

mod adapter;
mod capture;
mod json;
mod mutator;
mod operators;
mod path;
mod pipeline;
mod profile;
mod rules;
mod text;

pub use capture::{Attempt, Capture, CaptureError, Captures, RecordLayout, Response};
pub use json::{Form, value_in};
pub use mutator::{Baseline, Mutation, Mutator};
pub use operators::{Edit, Lane, Target, Variant};
pub use pipeline::Pipeline;
pub use profile::{Profile, ProfileError};
pub use rules::{Report, Violation};
