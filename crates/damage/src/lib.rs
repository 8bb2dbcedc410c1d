//! Damages as declared parameters that become byte edits.
//!
//! A [`Damage`] is declared once, in [`DAMAGES`]. A [`Spec`] is a damage with some parameters chosen.
//! [`Edited`] turns specs into [`Edit`]s and shows the result as a view over the untouched [`Source`], so
//! that a file of any size is damaged without being held in memory.

mod chain;
mod draw;
mod edit;
mod edited;
mod error;
mod kinds;
mod line_ends;
mod parameter;
mod planning;
mod rng;
mod source;
mod spec;
mod spelling;

pub use chain::Step;
pub use edit::{Edit, Insert, LineEnd};
pub use edited::Edited;
pub use error::DamageError;
pub use kinds::{
    CALL_FAULTS, DAMAGES, Damage, Effect, FILE_FAULTS, HTTP_FAULTS, INPUT_FAULTS, USUAL_HTTP_FAULTS,
};
pub use parameter::{Fallback, Parameter, Values};
pub use planning::{Planning, Role};
pub use rng::Rng;
pub use source::{FileSource, Noise, Slice, Source, copy_range};
pub use spec::Spec;
pub use spelling::nearest;
