//! Reads what a validator returned or raised. `check` and `mutate` both go by this one reading.
//!
//! Validators have conventions of their own, so the reading is learnt from two controls: what the validator returned
//! for a good input, and for a plainly bad one.

mod convention;
mod gist;
mod raised;
mod statement;
mod value;

pub use self::convention::{Convention, affirms};
pub use self::gist::gist;
pub use self::raised::{Raised, raised};
pub use self::statement::{Stated, Statement};
pub use self::value::Returned;
