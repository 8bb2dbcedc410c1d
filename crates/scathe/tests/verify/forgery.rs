//! A forger who knows the format: edits a copy of real evidence, then makes every receipt and the seal match.

use std::fs;
use std::path::{Path, PathBuf};

use scathe_evidence::{Fingerprint, Folder, LinesWriter, Receipt, Seal, Sha256, Shard, Stamp};
use serde_json::{Value, json};

use crate::genuine::Genuine;
use crate::harness::{Ran, Sandbox};

pub const JOURNAL: &str = "shards/1-of-1/observations.jsonl.zst";
pub const PACK: &str = "shards/1-of-1/blobs.pack";
pub const CASES: &str = "inputs/cases.jsonl.zst";

/// One attempt at forgery: the words that the refusal must hold, and the edit.
pub type Attempt = (&'static str, fn(&mut Forgery));

pub struct Forgery {
    pub sandbox: Sandbox,
    pub anchor: Sha256,
    pub plan: Value,
    /// The plan's cases, or for `mutate` its records. Only [`Self::refreeze`] writes them.
    pub cases: Vec<Value>,
    pub rows: Vec<Value>,
    pub controls: Vec<Value>,
    pub summary: Value,
}

/// Each attempt on a copy of its own must be refused under the true anchor.
#[track_caller]
pub fn refused(genuine: &Genuine, attempts: &[Attempt]) {
    for &(cause, edit) in attempts {
        let mut forgery = Forgery::rewritten(genuine);
        edit(&mut forgery);
        forgery.write();
        forgery.verify().says(cause).exits(7);
    }
}

/// Each attempt on a plan must be refused even under the forged plan's own hash.
#[track_caller]
pub fn refused_under_own_anchor(genuine: &Genuine, attempts: &[Attempt]) {
    for &(cause, edit) in attempts {
        let mut forgery = Forgery::of(genuine);
        forgery.refreeze();
        forgery.verify().exits(0);
        edit(&mut forgery);
        forgery.refreeze();
        forgery.verify().says(cause).exits(7);
    }
}

pub fn hash(bytes: impl AsRef<[u8]>) -> Value {
    json!(Sha256::of(bytes.as_ref()))
}

pub fn add(number: &mut Value, more: i64) {
    *number = json!(number.as_i64().unwrap() + more);
}

pub fn remove(object: &mut Value, key: &str) {
    object.as_object_mut().unwrap().shift_remove(key).unwrap();
}

pub fn packed(kind: &str, records: &[Value]) -> Vec<u8> {
    let mut writer = LinesWriter::new(Vec::new(), kind).unwrap();
    for record in records {
        writer.push(record).unwrap();
    }
    writer.finish().unwrap()
}

/// The name and the kind of the file that lists a plan's cases.
fn list(plan: &Value) -> (&'static str, &'static str) {
    if plan["job"] == "mutate" { ("inputs/corpus.jsonl.zst", "corpus") } else { (CASES, "cases") }
}

impl Forgery {
    pub fn of(genuine: &Genuine) -> Self {
        let sandbox = Sandbox::new();
        for (name, bytes) in genuine {
            sandbox.write(Path::new("e").join(name), bytes);
        }
        let folder = Folder::open(&sandbox.path("e")).unwrap();
        let lines = |name, kind| folder.lines(name, kind).into_iter().flatten().map(Result::unwrap).collect();
        let plan = folder.document("plan.json", "plan").unwrap();
        let (name, kind) = list(&plan);
        Self {
            anchor: folder.plan_sha256(),
            plan,
            cases: lines(name, kind),
            rows: lines(JOURNAL, "observations"),
            controls: lines("controls.jsonl", "controls"),
            summary: folder.summary().unwrap(),
            sandbox,
        }
    }

    /// A copy that was written again unchanged, and verifies: the control for every forgery.
    pub fn rewritten(genuine: &Genuine) -> Self {
        let forgery = Self::of(genuine);
        forgery.write();
        forgery.verify().exits(0);
        forgery
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.sandbox.path("e").join(name)
    }

    pub fn folder(&self) -> Folder {
        Folder::open(&self.path("")).unwrap()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        self.sandbox.write(self.path(name), content);
    }

    pub fn flip(&self, name: &str, offset: usize) {
        let mut bytes = self.read(name);
        bytes[offset] ^= 1;
        self.put(name, bytes);
    }

    pub fn spec(&mut self) -> &mut Value {
        &mut self.plan["spec"]
    }

    /// The first row with an outcome.
    pub fn row(&mut self, outcome: &str) -> &mut Value {
        self.rows.iter_mut().find(|row| row["outcome"] == outcome).unwrap()
    }

    /// The controls on the `undamaged` file or on `noise`.
    pub fn probes(&mut self, probe: &str) -> Vec<&mut Value> {
        self.controls.iter_mut().filter(|control| control["probe"] == probe).collect()
    }

    /// Makes the summary agree with the rows.
    pub fn recount(&mut self) {
        let fail_on = self.plan["spec"]["fail_on"].as_array().unwrap();
        self.summary["findings"] =
            json!(self.rows.iter().filter(|row| fail_on.contains(&row["outcome"])).count());
        if let Some(blame) = self.summary.get_mut("blame") {
            let unexplained = |row: &&Value| row["outcome"] == "silent_error" && row["cause"].is_null();
            blame["unknown"] = json!(self.rows.iter().filter(unexplained).count());
        }
        for guard in
            self.plan["spec"]["guards"].as_array().unwrap().iter().map(|guard| guard.as_str().unwrap())
        {
            let rows = || self.rows.iter().filter(|row| row["guard"] == guard && row["lane"] != "resealed");
            let count = |outcome: &str| rows().filter(|row| row["outcome"] == outcome).count();
            for (outcome, number) in self.summary["counts"][guard].as_object_mut().unwrap() {
                *number = json!(count(outcome));
            }
            self.summary["integrity"][guard] = json!(match (count("silent_error"), count("accepted")) {
                (0, 0) => "PASS",
                (0, _) => "UNKNOWN",
                _ => "FAIL",
            });
            // The guard `off` comes last, and decides.
            let has_findings = self.summary["findings"] != 0;
            self.summary["verdict"] =
                if has_findings { json!("FAIL") } else { self.summary["integrity"][guard].clone() };
        }
    }

    /// Makes the plan agree with the inputs, takes its hash as the anchor, and writes everything.
    pub fn refreeze(&mut self) {
        if !self.cases.is_empty() {
            let (name, kind) = list(&self.plan);
            self.put(name, packed(kind, &self.cases));
        }
        let inputs = self.path("inputs");
        for (name, print) in self.plan["inputs"].as_object_mut().unwrap() {
            *print = json!(Fingerprint::of(&fs::read(inputs.join(name)).unwrap()));
        }
        self.anchor = Sha256::of(format!("{:#}\n", self.plan).as_bytes());
        self.summary["plan_sha256"] = json!(self.anchor);
        self.write();
    }

    pub fn write(&self) {
        self.put("plan.json", format!("{:#}\n", self.plan));
        self.write_shard(Shard::WHOLE, &self.rows, &self.controls);
        self.seal();
    }

    pub fn write_shard(&self, shard: Shard, rows: &[Value], controls: &[Value]) {
        self.put(&shard.file("observations.jsonl.zst"), packed("observations", rows));
        let stamp = json!(Stamp::new("controls"));
        let lines = [&stamp].into_iter().chain(controls).map(|line| format!("{line}\n"));
        self.put(&shard.file("controls.jsonl"), lines.collect::<String>());
    }

    pub fn seal(&self) {
        self.reseal().unwrap();
        self.folder().seal(&self.summary).unwrap();
    }

    /// Makes the receipts and the seal agree with the files as they are, unless they cannot be read.
    pub fn reseal(&self) -> scathe_evidence::Result<()> {
        let folder = Folder::open(&self.path(""))?;
        for shard in folder.shards()? {
            self.put(&shard.file("done.json"), format!("{:#}\n", json!(Receipt::measure(&folder, shard)?)));
        }
        self.put("seal.json", format!("{:#}\n", json!(Seal::measure(&folder)?)));
        Ok(())
    }

    pub fn verify(&self) -> Ran {
        self.sandbox.scathe(&format!("verify e --plan-sha256 {}", self.anchor))
    }
}
