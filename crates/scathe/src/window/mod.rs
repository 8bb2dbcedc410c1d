//! A local page over the command line.
//!
//! The page knows no format, damage or flag: it draws its forms from [`catalogue`]. What a form holds becomes
//! the words of a command, which [`command`] parses with the command line's own definitions, and which [`run`]
//! hands to this same executable. So the command that a screen shows is the one that runs. The command
//! sends [`news`](crate::news) of where it wrote, and the result is read from that [`evidence`], never from what was printed.

mod anchors;
mod assets;
pub mod browser;
mod catalogue;
mod command;
mod evidence;
mod gate;
mod home;
mod listing;
mod misuse;
mod parsed;
mod plan;
mod recipes;
mod reply;
mod routes;
mod rules;
mod run;
mod secrets;
mod server;
mod slots;
mod tilde;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use scathe_text::{Flag, message};

use crate::failure::{Exit, Failure};
use gate::Gate;
use home::Home;
use slots::Slots;

/// A window that has its port, and does not answer yet.
pub struct Window {
    listener: TcpListener,
    shared: Arc<Shared>,
}

/// What every request sees.
struct Shared {
    /// The command line's commands and flags.
    definition: clap::Command,
    gate: Gate,
    home: Home,
    slots: Slots,
    /// For previews and reports, which write nothing. Each tab has its own, so they must not crowd out runs.
    glances: Slots,
}

impl Window {
    /// Takes a port of the loopback address, for the current folder. Port 0 is any free one.
    pub fn open(port: u16, definition: clap::Command) -> Result<Self, Failure> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            let remedy = message! {
                "pick another with " (Flag::Port) ", or leave that out for any free one"
            };
            Failure::new(Exit::Io, message! { "cannot listen on port {port}: {error}; " (remedy) })
        })?;
        let port = listener.local_addr().map_err(broken)?.port();
        let executable = std::env::current_exe().map_err(broken)?;
        let shared = Shared {
            definition,
            gate: Gate::new(port).map_err(broken)?,
            home: Home::current().map_err(broken)?,
            slots: Slots::new(executable.clone()),
            glances: Slots::new(executable),
        };
        Ok(Self { listener, shared: Arc::new(shared) })
    }

    pub fn address(&self) -> String {
        self.shared.gate.address()
    }

    /// An address that works once, for a command line that the machine's other users can read.
    pub fn one_time_address(&self) -> String {
        self.shared.gate.one_time_address()
    }

    pub fn folder(&self) -> &Path {
        self.shared.home.path()
    }

    /// Answers until `stop` is raised, and then ends all that it started.
    pub fn serve(self, stop: &AtomicBool) -> Result<(), Failure> {
        let served = server::serve(self.listener, &self.shared, stop);
        self.shared.slots.close();
        self.shared.glances.close();
        served.map_err(broken)
    }
}

fn broken(error: io::Error) -> Failure {
    Failure::new(Exit::of_io(&error), format!("cannot serve the window: {error}"))
}
