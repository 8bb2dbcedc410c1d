//! Options that several commands share.

mod baseline;
mod damage;
mod job;
mod native;
mod out;
pub mod quantity;
mod reader;
mod run;

pub use baseline::{BaselineOptions, Known};
pub use damage::DamageOptions;
pub use job::JobOptions;
pub use native::{LibraryOptions, NativeOptions};
pub use out::{Fresh, OutOptions};
pub use reader::ReaderOptions;
pub use run::RunOptions;
