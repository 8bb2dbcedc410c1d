//! A program that is given a URL in place of a path.

use std::ffi::OsString;
use std::process::Command;

use crate::program::Program;

/// What a program is given in place of a path.
#[derive(Clone, Copy)]
pub struct Url<'a> {
    /// The URL itself.
    pub address: &'a str,
    /// Has its server start afresh, for a second run that must meet what the first one did.
    pub rewind: &'a dyn Fn(),
}

/// The variables of this process that name a proxy, such as `http_proxy`, `ALL_PROXY` and `PIP_PROXY`. They are
/// removed, since not every client heeds `no_proxy`.
pub(crate) fn proxy_variables() -> Vec<OsString> {
    let names = std::env::vars_os().map(|(name, _)| name);
    names.filter(|name| name.as_encoded_bytes().to_ascii_lowercase().ends_with(b"_proxy")).collect()
}

impl Program {
    /// Keeps proxies from coming between the program and a server on loopback.
    pub fn avoid_proxies(&mut self) {
        self.clean_environment = remove_proxies;
    }
}

fn remove_proxies(command: &mut Command) {
    for name in proxy_variables() {
        command.env_remove(name);
    }
    // For a proxy that is named in a file of settings.
    command.envs(["no_proxy", "NO_PROXY"].map(|name| (name, "127.0.0.1,localhost")));
}
