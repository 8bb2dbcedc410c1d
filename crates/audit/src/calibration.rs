//! What the controls established, and every case is measured against.

use scathe_evidence::Sha256;
use scathe_evidence::audit::Control;

use crate::complaints::Remarks;
use crate::lineup::Settings;
use crate::reference::Reference;

pub struct Calibration {
    pub settings: Settings,
    /// The output for the undamaged file.
    pub baseline: Reference,
    /// Whether that output says nothing about the file's content.
    pub blind: bool,
    /// What the reader writes to stderr for the undamaged file.
    pub remarks: Remarks,
    /// A control on the undamaged file, in fresh processes.
    pub control: Control,
    /// The hash of the output for the older subject, if there is one and the reader accepts it.
    pub older: Option<Sha256>,
}
