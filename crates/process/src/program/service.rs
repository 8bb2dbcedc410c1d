//! A server, and the programs that are its clients.

use std::sync::Arc;
use std::time::Duration;

use scathe_evidence::Text;

use super::{Program, template};
use crate::wire::{Command, Serving};

/// A server that is started afresh for each run of a client.
#[derive(Debug)]
pub struct Service {
    /// The server.
    pub server: Program,
    /// What succeeds once it may be asked.
    pub ready: Option<Program>,
    /// How long it is given to load its data, once it listens.
    pub loading: Duration,
}

impl Service {
    /// Whether the server is told its port, so that several can run at once.
    pub fn takes_port(&self) -> bool {
        self.server.arguments.iter().any(template::names_port)
    }
}

impl Program {
    /// Returns it as a client of a server. It then needs no `{}`, and gets nothing on stdin.
    pub fn served_by(mut self, service: Arc<Service>) -> Self {
        for other in [&service.server].into_iter().chain(&service.ready) {
            self.take_files_of(other);
        }
        Self { service: Some(service), ..self.without_stdin() }
    }

    /// Returns it as a program that is given no file, even though it has no `{}`.
    pub fn without_stdin(mut self) -> Self {
        self.capabilities.reads_stdin = false;
        self
    }

    /// Returns it with a reader that asks its server, once it has succeeded and before that server is killed.
    pub fn followed_by(mut self, reader: &Self) -> Self {
        self.take_files_of(reader);
        Self { last_reader: Some(Arc::new(reader.clone())), ..self }
    }

    /// Its server, if it has one.
    pub fn service(&self) -> Option<&Service> {
        self.service.as_deref()
    }

    /// Whether its arguments hold `{}`.
    pub fn names_file(&self) -> bool {
        self.names_file
    }

    /// Returns how to run its server for one case.
    pub(crate) fn serving(&self, service: &Service, folder: &Text, ports: [u16; 2]) -> Serving {
        let command = |program: &Self| Command {
            executable: Text::from(&program.executable),
            arguments: program.arguments_for(folder, Some(ports)),
        };
        Serving {
            server: command(&service.server),
            port: service.takes_port().then_some(ports[0]),
            ready: service.ready.as_ref().map(command),
            loading: service.loading,
            last: self.last_reader.as_deref().map(command),
        }
    }

    /// Programs that run in one scratch folder need each other's files there.
    fn take_files_of(&mut self, other: &Self) {
        self.links.extend_from_slice(&other.links);
        self.links.sort();
        self.links.dedup();
        self.locked.extend_from_slice(&other.locked);
    }
}
