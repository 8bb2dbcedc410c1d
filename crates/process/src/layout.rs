//! The names in a scratch folder, which an executor and its supervisor both use.

/// The folder that the program runs in. The four files below lie beside it.
pub const WORK: &str = "work";

/// The files that catch the program's streams.
pub const STDOUT: &str = "stdout";
pub const STDERR: &str = "stderr";

/// The record of a writer: its calls, and the bytes of its writes.
pub const EVENTS: &str = "events";
pub const WRITTEN: &str = "written";

/// What `{out}` becomes, inside the working folder. It is relative, so that a reader that prints it prints the same
/// in every job.
pub const OUT: &str = "scathe-output";
