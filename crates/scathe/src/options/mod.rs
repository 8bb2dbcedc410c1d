//! Options that several commands share.

mod baseline;
mod damage;
mod out;
mod quantity;
mod reader;
mod run;

pub use baseline::BaselineOptions;
pub use damage::DamageOptions;
pub use out::{Fresh, OutOptions};
pub use reader::ReaderOptions;
pub use run::RunOptions;
