//! Region maps, and the repair of a format's own checksums.

mod agreement;
mod blame;
mod data_formats;
mod limits;
mod meters;
mod properties;
mod reseal;
mod samples;
mod texture;
