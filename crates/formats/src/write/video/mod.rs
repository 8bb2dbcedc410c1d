//! Films of the landscape that the images show. Padding goes before the frames.

mod film;
mod h264;
pub(super) mod mp4;
pub(super) mod webm;
