//! Prepares an audit of any kind.

use std::path::Path;

use scathe_audit::{Judged, Options, Prepared, Sampling, Strategy};
use scathe_engine::Result;

use crate::native::Native;
use crate::protocol::Axis5;

/// Fills the new folder `out` with all that the audit needs. Without `sampling`, it follows the protocol.
pub fn prepare(
    options: &Options,
    judged: &Judged,
    sampling: Option<&Sampling>,
    out: &Path,
) -> Result<Prepared> {
    options.prepare(judged, sampling.map_or(&Axis5 as &dyn Strategy, |sampling| sampling), out)
}

impl Native {
    /// Like [`prepare`], with this as the reader, and the archive's indexes as sidecars.
    pub fn prepare(&self, mut options: Options, sampling: Option<&Sampling>, out: &Path) -> Result<Prepared> {
        self.add_indexes(&options.file, options.aim.as_deref(), &mut options.sidecars)?;
        let judged = Judged::Program(scathe_evidence::ReaderKind::Native, self.arguments());
        let mut prepared = prepare(&options, &judged, sampling, out)?;
        self.freeze(&options, &mut prepared)?;
        Ok(prepared)
    }
}
