//! The ways to choose an audit's cases.

mod aim;
pub mod axis5;
mod choice;
mod drawn;
mod list;
mod resealed;
mod seen;

pub use choice::{Choice, check_count, choose};
pub use list::Terrain;
