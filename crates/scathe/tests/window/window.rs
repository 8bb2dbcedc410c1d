//! A running window, in the folder `home` of a sandbox. The rest of the sandbox is outside its reach.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox};
use crate::player;

pub struct Window {
    pub sandbox: Sandbox,
    pub process: Child,
    pub address: String,
    pub port: u16,
    pub token: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Window {
    pub fn open() -> Self {
        Self::open_with(Sandbox::new(), |command| command.arg("--no-open"))
    }

    /// A window whose folder is also the home folder.
    pub fn open_at_home() -> Self {
        let sandbox = Sandbox::new();
        let home = sandbox.path("").canonicalize().unwrap().join("home");
        Self::open_with(sandbox, |command| command.env("HOME", home).arg("--no-open"))
    }

    pub fn open_with(sandbox: Sandbox, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        fs::create_dir_all(sandbox.path("home")).unwrap();
        let mut command = sandbox.scathe_command();
        command.arg("window").current_dir(sandbox.path("home")).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = adjust(&mut command).spawn().unwrap();
        let address = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (port, token) =
            address.strip_prefix("http://127.0.0.1:").unwrap().split_once("/?token=").unwrap();
        Self { port: port.parse().unwrap(), token: token.into(), sandbox, process, address }
    }

    /// Runs the command line in the window's folder.
    pub fn scathe(&self, arguments: &str) -> Ran {
        let mut command = self.sandbox.scathe_command();
        command.current_dir(self.sandbox.path("home")).args(shlex::split(arguments).unwrap());
        command.output().unwrap().into()
    }

    /// Sends a request line and headers exactly as given.
    pub fn send(&self, head: &str, body: &str) -> Response {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        // The window may answer, and close, before a request that it refuses is all sent.
        let _ = stream.write_all(format!("{head}\r\nConnection: close\r\n\r\n{body}").as_bytes());
        let mut response = Vec::new();
        let _ = stream.read_to_end(&mut response);
        let response = String::from_utf8(response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        Response { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    /// A request line and the right Host.
    pub fn head(&self, method: &str, target: &str) -> String {
        format!("{method} {target} HTTP/1.1\r\nHost: 127.0.0.1:{}", self.port)
    }

    pub fn ask(&self, method: &str, route: &str, body: &Value) -> Response {
        let head = self.head(method, &format!("/{}/{route}", self.token));
        let body = body.to_string();
        self.send(&format!("{head}\r\nContent-Length: {}", body.len()), &body)
    }

    pub fn start(&self, arguments: &str) -> Response {
        self.ask("POST", "runs/test", &json!({"words": shlex::split(arguments).unwrap()}))
    }

    pub fn state(&self) -> Value {
        self.ask("GET", "runs/test", &Value::Null).json()
    }

    /// Runs a command to its end, which must be the exit code given.
    #[track_caller]
    pub fn run(&self, arguments: &str, exit: i32) -> Value {
        self.start(arguments).json();
        let ended = eventually(|| Some(self.state()).filter(|run| !run["exit"].is_null()));
        assert_eq!(ended["exit"], exit, "{ended:#}");
        ended
    }

    #[track_caller]
    pub fn play(&self, scenario: &str) -> Value {
        player::play(scenario, &self.address, &self.sandbox.path("home"))
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Response {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, status: u16, words: &str) {
        assert!(self.status == status && self.body.contains(words), "not {status} with {words:?}: {self:#?}");
    }
}

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}
