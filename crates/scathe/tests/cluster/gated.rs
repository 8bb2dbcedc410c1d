//! A plan whose run can be held at any case, so that a test can act midway without racing it.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use crate::harness::{Ran, Sandbox};

/// Case `i` is the file cut to `i` bytes.
pub const CASES: usize = 24;

/// Refuses a third of the cuts and passes the rest on. It waits for as long as its length has a gate.
const READER: &str = r#"
length=$(wc -c < "$1")
if [ -e "$GATES/$length" ]; then
  [ ! -e "$GATES/catch" ] || trap 'exit 0' TERM
  echo $$ $PPID > "$GATES/pids-$length"
  mv "$GATES/pids-$length" "$GATES/held-$length"
fi
while [ -e "$GATES/$length" ]; do sleep 0.1; done
[ $((length % 3)) != 1 ] && cat "$1"
"#;

pub struct Gated {
    pub sandbox: Sandbox,
    pub dir: String,
    pub plan_sha256: String,
}

impl Gated {
    pub fn prepare(dir: &str) -> Self {
        Self::prepare_with(dir, "10m")
    }

    pub fn prepare_with(dir: &str, timeout: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("text", &"the quick brown fox jumps"[..CASES]);
        sandbox.write("reader.sh", format!("GATES='{}'{READER}", sandbox.path("gates").display()));
        fs::create_dir(sandbox.path("gates")).unwrap();
        let options = ["prepare", "audit", "text", "--every=cut", "--no-confine", "--timeout", timeout];
        let reader = ["--", "sh", "reader.sh", "{}"];
        let [_, plan] = ["single", dir].map(|out| {
            sandbox.scathe_args(options.iter().chain(&["--out", out]).chain(&reader)).exits(0).stdout
        });
        Self { sandbox, dir: dir.into(), plan_sha256: plan.trim().into() }
    }

    pub fn close(&self, case: usize) {
        self.sandbox.write(format!("gates/{case}"), "");
    }

    pub fn open(&self, case: usize) {
        fs::remove_file(self.sandbox.path(format!("gates/{case}"))).unwrap();
    }

    /// Waits until a reader stands at the gate, and returns its id and its supervisor's.
    #[track_caller]
    pub fn held(&self, case: usize) -> [Pid; 2] {
        let path = self.sandbox.path(format!("gates/held-{case}"));
        wait_until(|| path.exists());
        let pids = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        let mut pids = pids.split_whitespace().map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap());
        [pids.next().unwrap(), pids.next().unwrap()]
    }

    pub fn has(&self, name: &str) -> bool {
        self.sandbox.path(&self.dir).join(name).exists()
    }

    pub fn evaluate(&self, mut scathe: Command, options: &str) -> Running {
        scathe.args(["evaluate", &self.dir]).args(shlex::split(options).unwrap());
        Running::start(scathe)
    }

    #[track_caller]
    pub fn assert_equals_a_single_run(&self) {
        self.sandbox.scathe("evaluate single").exits(10);
        let single = rows(&self.sandbox, "single");
        let count = |outcome| single.iter().filter(|row| row["outcome"] == outcome).count();
        assert_eq!((count("refusal"), count("silent_error")), (8, 16));
        assert_eq!(rows(&self.sandbox, &self.dir), single);
        self.sandbox.scathe_args(["verify", &self.dir, "--plan-sha256", &self.plan_sha256]).exits(0);
    }
}

#[track_caller]
pub fn rows(sandbox: &Sandbox, dir: &str) -> Vec<Value> {
    sandbox.scathe_args(["report", dir, "--format=jsonl"]).exits(0).json_lines()
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let since = Instant::now();
    while !condition() {
        assert!(since.elapsed() < Duration::from_secs(180), "waited in vain");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A command in the background, in a process group of its own as a shell would start it.
pub struct Running {
    child: Child,
    streams: Sandbox,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let streams = Sandbox::new();
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| File::create(streams.path(name)).unwrap());
        Self { child: command.process_group(0).stdout(stdout).stderr(stderr).spawn().unwrap(), streams }
    }

    fn stream(&self, name: &str) -> String {
        String::from_utf8(self.streams.read(name)).unwrap()
    }

    /// Waits for a whole line of stderr that holds the words, and returns it.
    #[track_caller]
    pub fn line_with(&mut self, words: &str) -> String {
        let mut found = None;
        wait_until(|| {
            let ended = self.child.try_wait().unwrap().is_some();
            let said = self.stream("stderr");
            let mut lines = said.split_inclusive('\n');
            found = lines.find(|line| line.contains(words) && line.ends_with('\n')).map(String::from);
            assert!(found.is_some() || !ended, "no {words:?} in:\n{said}");
            found.is_some()
        });
        found.unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn wait(mut self) -> Ran {
        wait_until(|| self.child.try_wait().unwrap().is_some());
        let code = self.child.wait().unwrap().code();
        Ran { code, stdout: self.stream("stdout"), stderr: self.stream("stderr") }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
