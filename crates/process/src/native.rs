//! What scathe and the processes in which it runs a native library agree on.

use std::process::Command;

/// The hidden command by which scathe runs a native reader.
pub const NATIVE_COMMAND: &str = "__read";
/// The exit code of that command when it could not load its library or its requests.
pub const NATIVE_NOT_STARTED: i32 = 125;

/// Prefixes of the variables that change a built-in library's work, and that no plan records. Those of ragc change
/// the archive that it writes. A backtrace changes stderr, and takes several times as long as the case.
const SWITCHES: [&str; 3] = ["RAGC_", "RUST_BACKTRACE", "RUST_LIB_BACKTRACE"];

/// Keeps the user's debugging switches from a process that runs a native library.
pub fn remove_native_switches(command: &mut Command) {
    for (name, _) in std::env::vars_os() {
        if SWITCHES.iter().any(|switch| name.as_encoded_bytes().starts_with(switch.as_bytes())) {
            command.env_remove(name);
        }
    }
}
