//! The points at which a special kind of audit may differ from the usual one.

use scathe_engine::rules::Rules;
use scathe_engine::{JobError, Result};
use scathe_evidence::{Extent, Folder, Limits};
use scathe_process::Answer;
use scathe_text::Message;

/// How an audit is run. Whoever builds on audit changes what it needs to, and audit never asks who that is.
pub struct Method {
    /// The rules that cases are judged by.
    pub rules: Rules,
    /// Told before the first run.
    pub notes: Vec<String>,
    /// Whether a control runs on random bytes.
    pub runs_noise: bool,
    /// Whether a clock could show in the output, so that a control must run in a later second.
    pub may_print_time: bool,
    /// Whether the output holds all of the data by construction, so that no probe need show it.
    pub output_is_the_data: bool,
    /// Limits that follow from the length of the right output, where that is known, and not from the control.
    pub fixed_limits: Option<fn(Option<u64>) -> Limits>,
    /// What to do when those limits may have failed the control.
    pub limits_remedy: Option<Message>,
    /// Refuses a clean output of this length.
    pub check_output: fn(u64) -> Result<()>,
    /// The control's error for a reader that exited with failure.
    pub explain_refusal: Option<fn(&Answer) -> JobError>,
    /// Compares two clean outputs, and explains a difference in the terms of the data.
    pub require_same: Option<RequireSame>,
}

/// Fails the control, in the data's own terms, unless the second output equals the first.
type RequireSame = fn(&Folder, &Extent, &Extent) -> Result<()>;

impl Method {
    /// The method of a plain `scathe audit`.
    pub fn usual() -> Self {
        Self {
            rules: Rules::Current,
            notes: Vec::new(),
            runs_noise: true,
            may_print_time: true,
            output_is_the_data: false,
            fixed_limits: None,
            limits_remedy: None,
            check_output: |_| Ok(()),
            explain_refusal: None,
            require_same: None,
        }
    }
}
