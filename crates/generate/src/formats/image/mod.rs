//! Images. All show the same seeded landscape, with the label on a plate in front of it.
//!
//! Padding goes before the pixels wherever the format allows, so that a file which is cut short
//! always loses some of its picture. But pixels come before padding: a picture is stored plainly, or given
//! grain, to fill its size.

pub(super) mod canvas;
mod caption;
mod codec;
pub(super) mod picture;
mod placeholder;
mod probes;

pub(super) mod avif;
pub(super) mod bmp;
pub(super) mod gif;
pub(super) mod ico;
pub(super) mod jpg;
pub(super) mod jxl;
pub(super) mod png;
pub(super) mod svg;
pub(super) mod tiff;
pub(super) mod webp;
