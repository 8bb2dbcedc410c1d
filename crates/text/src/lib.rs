//! Shows names, bytes and messages safely, and reads text as people save it.

mod decode;
mod escape;
mod flag;
mod message;
pub mod secrets;
mod spaces;

pub use decode::{DecodeError, Utf8Reader, decode};
pub use escape::{Escaped, escape};
pub use flag::{Flag, Mention, ask};
pub use message::{Message, Part};
pub use spaces::MisplacedSpace;
