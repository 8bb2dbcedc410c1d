//! Shows names and bytes safely, and reads text as people save it.

#[cfg(feature = "decode")]
mod decode;
mod escape;
pub mod secrets;
mod spaces;

#[cfg(feature = "decode")]
pub use decode::{DecodeError, Utf8Reader, decode};
pub use escape::{Escaped, escape};
pub use spaces::MisplacedSpace;
