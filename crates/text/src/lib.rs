//! Shows names and bytes safely, and reads text as people save it.

mod escape;

pub use escape::{Escaped, escape};
