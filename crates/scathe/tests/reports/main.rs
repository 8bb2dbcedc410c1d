//! Summaries, records, pages, JUnit, comparisons and exports, from real runs.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod diff;
mod export;
mod headline;
mod issues;
mod jobs;
mod junit;
mod page;
mod ranking;
mod records;
mod summary;
mod verdict;

use harness::{Ran, Sandbox};

/// A sandbox with `notes.txt`, and the same as `notes.tar` and `notes.gz`. Its forty lines have 20 bytes each.
fn with_notes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("notes.txt", (1..=40).map(|line| format!("line {line:02} of the text\n")).collect::<String>());
    sandbox.sh("tar --format=ustar --mtime=@0 -b1 -cf notes.tar notes.txt; gzip -nc notes.txt > notes.gz");
    sandbox
}

/// A sandbox with `word`, whose eight bytes make exhaustive plans quick.
fn with_word() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("word", "abcdefg\n");
    sandbox
}

/// Inverts each byte of `word`. The reader runs `script` when the file is damaged, with the file as `$1`.
/// Without a truth, output that only repeats a word of the command would count as saying nothing.
fn audit_word(sandbox: &Sandbox, options: &str, script: &str) -> Ran {
    let script = format!("grep -qx abcdefg \"$1\" && [ $(wc -l < \"$1\") = 1 ] && exec cat \"$1\"; {script}");
    let options = shlex::split(&format!("audit word --every byte --truth word {options} -- sh -c")).unwrap();
    sandbox.scathe_args(options.iter().map(String::as_str).chain([&script, "reader", "{}"]))
}

/// Runs one of this folder's Python scripts, and returns the JSON that it prints.
fn python(sandbox: &Sandbox, script: &str, arguments: &[&str]) -> serde_json::Value {
    let tests = harness::repository().join("crates/scathe/tests");
    let mut python = sandbox.command("python");
    python.env("PYTHONPATH", tests.join("harness")).arg("-B").arg(tests.join("reports").join(script));
    Ran::from(python.args(arguments).output().unwrap()).exits(0).json()
}

impl Ran {
    /// Asserts that the verdict comes first, and that all fits in 40 lines.
    #[track_caller]
    fn leads_with(self, verdict: &str) -> Self {
        assert!(self.stdout.starts_with(&format!("{verdict}  ")), "{}", self.stdout);
        let lines = self.stdout.lines().count() + self.stderr.lines().count();
        assert!(lines <= 40, "{lines} lines:\n{}{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    fn omits(self, words: &str) -> Self {
        let stdout = self.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(!stdout.contains(words), "{words:?} in:\n{}", self.stdout);
        self
    }
}
