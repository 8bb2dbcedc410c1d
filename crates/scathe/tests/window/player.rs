//! Browsers that the tests take turns with. Each ends when this process does, since its stdin closes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::harness::repository;

static IDLE: Mutex<Vec<Player>> = Mutex::new(Vec::new());

struct Player {
    requests: ChildStdin,
    endings: BufReader<ChildStdout>,
}

impl Player {
    #[expect(clippy::zombie_processes, reason = "it outlives every test")]
    fn start() -> Self {
        let tests = repository().join("crates/scathe/tests");
        let mut python = Command::new(repository().join(".venv/bin/python3"));
        python.arg("-B").arg(tests.join("window/player.py"));
        python.env("PYTHONPATH", tests.join("harness")).env("SCATHE", env!("CARGO_BIN_EXE_scathe"));
        let mut process = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self {
            requests: process.stdin.take().unwrap(),
            endings: BufReader::new(process.stdout.take().unwrap()),
        }
    }
}

/// Plays a function such as `results.advice`, and gives what it returned.
#[track_caller]
pub fn play(scenario: &str, address: &str, folder: &Path) -> Value {
    let idle = IDLE.lock().unwrap().pop();
    let mut player = idle.unwrap_or_else(Player::start);
    writeln!(player.requests, "{}", json!({"scenario": scenario, "address": address, "folder": folder}))
        .unwrap();
    let mut line = String::new();
    player.endings.read_line(&mut line).unwrap();
    let mut ending: Value = serde_json::from_str(&line).expect("the browser has ended");
    IDLE.lock().unwrap().push(player);
    assert!(ending["error"].is_null(), "{}", ending["error"].as_str().unwrap());
    ending["returned"].take()
}
