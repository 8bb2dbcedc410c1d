//! Damages a file in many ways, and proves whether the code that reads it notices.
//!
//! Fuzzers look for crashes. This looks for the worse failure: wrong data, reported as success.
//!
//! ```
//! use std::io::Read;
//!
//! fn decode(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
//!     let mut decoded = Vec::new();
//!     flate2::read::GzDecoder::new(bytes).read_to_end(&mut decoded)?;
//!     Ok(decoded)
//! }
//!
//! scathe::Audit::new("tests/sample.gz").cases(1000).run_fn(decode)?.assert_passed();
//! # Ok::<(), scathe::Error>(())
//! ```
//!
//! An [`Audit`] says what to damage, and runs a function or a command on each damaged file. Its [`Report`] holds
//! the verdict, and the same evidence that `scathe audit` leaves. No `scathe` binary is needed. It runs on Linux.
//!
//! The default feature, `cli`, is only the command line. Leave it out of a test's dependency:
//!
//! ```toml
//! [dev-dependencies]
//! scathe = { git = "URL of the repository", default-features = false }
//! ```

mod library {
    pub mod audit;
    pub mod error;
    pub mod headline;
    pub mod jobs;
    pub mod report;
    pub mod words;
}

pub use library::audit::Audit;
pub use library::error::Error;
pub use library::headline::{Advice, Headline, headline};
pub use scathe_engine::report::Tone;
// For the binary, and no part of the interface.
#[doc(hidden)]
pub use library::jobs::JOBS;
pub use library::report::{Finding, Report};
pub use scathe_evidence::Verdict;
pub use scathe_evidence::audit::{Blame, Every, Outcome};
