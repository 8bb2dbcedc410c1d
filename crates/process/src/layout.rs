//! The names in a scratch folder, which an executor and its supervisor both use.

/// The folder that the program runs in. The files below lie beside it.
pub const WORK: &str = "work";

/// The program's home, if it is given one.
pub const HOME: &str = "home";

/// The files that catch the program's streams.
pub const STDOUT: &str = "stdout";
pub const STDERR: &str = "stderr";

/// The record of a writer: its calls, the bytes of its writes, and what it printed.
pub const EVENTS: &str = "events";
pub const WRITTEN: &str = "written";
pub const PRINTED: &str = "printed";

/// A server's stdout and stderr, and what a reader got from it after the writer had exited.
pub const LOG: &str = "log";
pub const LIVE: &str = "live";

/// A writer's `TMPDIR` inside the working folder, where it stands for one on another file system.
pub const TMP: &str = "scathe-tmp";

/// What `{out}` becomes, inside the working folder. It is relative, so that a reader that prints it prints the same
/// in every job.
pub const OUT: &str = "scathe-output";
