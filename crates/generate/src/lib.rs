//! Recipes, manifests and the writer of exact-size fixtures.
//!
//! A [`Recipe`] comes from a file, a [`Preset`] or flags. [`Batch::plan`] turns it into a list of files
//! or refuses it, and [`Batch::write`] writes them and their [`Manifest`]. Each file takes one path:
//!
//! ```text
//! generator -> damage chain -> byte counter -> file and SHA-256
//! ```

mod aim;
mod batch;
mod blueprint;
mod cleanup;
mod compare;
mod content;
mod describe;
mod draft;
mod dry_run;
mod error;
mod expectation;
pub mod formats;
mod generate;
mod hashing;
mod instructions;
mod lengths;
mod limited_read;
pub mod manifest;
mod manifest_file;
mod name;
mod planned;
mod preset;
mod problem;
mod read_recipe;
pub mod recipe;
mod remake;
mod seed;
mod source;
mod spool;
mod unknown;
pub mod witness;
mod yaml;

pub use batch::Batch;
pub use cleanup::{Cleaned, Cleanup, Kept};
pub use compare::Comparison;
pub use describe::Origin;
pub use error::Error;
pub use expectation::{Confidence, Outcome, Reason};
pub use formats::{Size, SizeError};
pub use generate::Generation;
pub use manifest::{Entry, Manifest, Original};
pub use name::{media_type, unfit_for_disk};
pub use planned::Planned;
pub use preset::{PRESETS, Preset, PresetParameter};
pub use problem::{Problem, Problems};
pub use recipe::{Recipe, Target};
