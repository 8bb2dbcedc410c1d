//! Region maps, and the repair of a format's own checksums.

mod agreement;
mod limits;
mod meters;
mod properties;
mod reseal;
mod samples;
