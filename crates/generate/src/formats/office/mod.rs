//! Office Open XML. The parts are written here, since libraries add styles and properties that
//! alone exceed the smallest sizes.

pub(super) mod docx;
mod package;
pub(super) mod pptx;
pub(super) mod xlsx;
