//! Shows names and bytes safely, and reads text as people save it.

mod decode;
mod escape;
pub mod secrets;
mod spaces;

pub use decode::{DecodeError, Utf8Reader, decode};
pub use escape::{Escaped, escape};
pub use spaces::MisplacedSpace;
