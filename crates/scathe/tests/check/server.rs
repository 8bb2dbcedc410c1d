//! Starts the servers that are written in Python beside this file.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::fixtures;
use crate::harness::{Sandbox, repository};

pub struct Server {
    process: Child,
    pub port: u16,
}

impl Server {
    pub fn start(sandbox: &Sandbox, certificate: &[&str]) -> Self {
        Self::of_script(sandbox, "server.py", certificate)
    }

    pub fn of_script(sandbox: &Sandbox, script: &str, arguments: &[&str]) -> Self {
        let mut command = sandbox.command("python3");
        command.arg("-B").arg(repository().join("crates/scathe/tests/check").join(script)).args(arguments);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut port = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut port).unwrap();
        Self { port: port.trim().parse().unwrap(), process }
    }

    /// The `--url` option.
    pub fn at(&self, path: &str) -> String {
        format!("--url 'http://127.0.0.1:{}/{path}'", self.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn served(recipe: &str) -> (Sandbox, Server) {
    let sandbox = fixtures(recipe);
    let server = Server::start(&sandbox, &[]);
    (sandbox, server)
}

pub fn served_preset(arguments: &str) -> (Sandbox, Server) {
    served(&Sandbox::new().scathe(&format!("preset {arguments} --recipe")).exits(0).stdout)
}

pub fn requests(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.sh("cat requests.jsonl").json_lines()
}

/// A port of the test's own, on which nothing may arrive.
pub fn trap() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}
