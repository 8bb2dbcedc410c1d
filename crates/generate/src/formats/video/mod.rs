//! Films of the landscape that the images show. Padding goes before the frames.

mod film;
mod h264;
pub(super) mod mp4;
mod vp8;
pub(super) mod webm;
