//! `scathe check` against real programs, and a server on loopback.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod answers;
mod evidence;
mod flows;
mod holes;
mod programs;
mod server;
mod servers;

use harness::{Ran, Sandbox};
use serde_json::Value;

/// A whole PNG, and a zeroed and a cut one.
const RECIPE: &str = "targets:
  - {id: zeroed, format: png, size: 4kb, damage: zero-head}
  - {id: whole, format: png, size: 4kb, expected: accept}
  - {id: cut, format: png, size: 4kb, damage: truncate}";

fn fixtures(recipe: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("recipe.yaml", recipe);
    sandbox.scathe("generate recipe.yaml --out files").exits(0);
    sandbox
}

impl Sandbox {
    fn check(&self, out: &str, arguments: &str) -> Ran {
        self.scathe(&format!("check files/manifest.json --out {out} {arguments}"))
    }

    fn verify(&self, out: &str) -> Ran {
        let plan = self.json_file(&format!("{out}/summary.json"))["plan_sha256"].clone();
        self.scathe(&format!("verify {out} --plan-sha256 {plan}"))
    }

    /// The targets of the rows with one outcome, parted by spaces.
    fn targets_with(&self, out: &str, outcome: &str) -> String {
        let rows = self.rows(out).into_iter().filter(|row| row["outcome"] == outcome);
        rows.map(|row| row["target"].as_str().unwrap().to_owned()).collect::<Vec<_>>().join(" ")
    }

    fn rows(&self, out: &str) -> Vec<Value> {
        self.scathe(&format!("report {out} --format jsonl")).exits(0).json_lines()
    }

    /// The outcomes in plan order, parted by spaces.
    fn outcomes(&self, out: &str) -> String {
        self.rows(out).iter().map(|row| row["outcome"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    fn json_file(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }
}
