//! The verdict of finished evidence, as data.

use std::path::Path;

use scathe_engine::report::Evidence;

use crate::{Error, Headline, JOBS};

/// Reads the headline of finished evidence: its verdict, the cause, and advice.
///
/// Without the feature `cli`, only the evidence of audits can be read.
pub fn headline(evidence: impl AsRef<Path>) -> Result<Headline, Error> {
    let evidence = Evidence::open(evidence.as_ref(), JOBS).map_err(Error::new)?;
    scathe_audit::compare::readers::headline(&evidence).map_err(Error::new)
}
