//! Warm workers: `--python` and `--worker`.

use serde_json::Value;

use crate::harness::{Sandbox, repository};
use crate::sandbox;

/// What it does depends on the length of the file alone.
const MOODY: &str = r#"
import gzip, os, signal, sys, time
def read(path):
    size = os.path.getsize(path)
    if size == 0: time.sleep(600)
    if size in (1, 2): os.kill(os.getpid(), signal.SIGSEGV)
    if size == 3: hoard = [bytearray(b"x" * 10**7) for _ in range(100)]; time.sleep(600)
    if size == 4: os._exit(0)
    if size == 5: sys.exit(3)
    return b"half" if size % 5 == 1 else gzip.open(path).read()
if __name__ == "__main__": sys.stdout.buffer.write(read(sys.argv[1]))
"#;

fn outcomes(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.rows("ev").iter().map(|row| row["outcome"].clone()).collect()
}

fn depends_on_state(sandbox: &Sandbox) -> bool {
    sandbox.rows("ev").iter().any(|row| row["notes"].to_string().contains("depends_on_state"))
}

#[test]
fn warm_and_fresh_runs_agree_on_every_case() {
    let sandbox = sandbox();
    sandbox.write("moody.py", MOODY);
    sandbox.sh("echo 123456789 | gzip -n > tiny.gz");
    let plan = "tiny.gz --every cut --timeout 4 --memory 100mb";
    sandbox.audit(&format!("{plan} -- python3 moody.py {{}}")).exits(10);
    let fresh = outcomes(&sandbox);
    assert_eq!(fresh[..7], ["hang", "crash", "crash", "crash", "silent_error", "refusal", "silent_error"]);
    for warm in ["--python moody:read", "--python moody.py:read --confirm all -j1"] {
        sandbox.audit(&format!("{plan} {warm}")).exits(10);
        assert_eq!(outcomes(&sandbox), fresh);
        assert!(!depends_on_state(&sandbox));
    }
}

#[test]
fn the_function_is_imported_a_few_times_and_may_print_read_and_change_folder() {
    let sandbox = sandbox();
    let imports = sandbox.path("imports").display().to_string();
    sandbox.write(
        "noisy.py",
        format!(
            r#"
import gzip, os, sys
open("{imports}", "a").write("x")
print('{{"ready": true}}')
def read(path):
    print('{{"id": 1, "ok": true}}'); os.write(1, b"no line end"); sys.stdin.read()
    try: return gzip.open(path).read()
    finally: os.chdir("/")
"#
        ),
    );
    sandbox.audit("rows.gz --cases 300 -j2 --no-confine --python noisy:read");
    let warm = outcomes(&sandbox);
    assert!(sandbox.read("imports").len() < 20 && !depends_on_state(&sandbox));
    sandbox.audit("rows.gz --cases 300 --python gzip:open");
    assert_eq!(warm, outcomes(&sandbox));
}

#[test]
fn leaked_state_neither_makes_nor_hides_a_finding() {
    let sandbox = sandbox();
    sandbox.write(
        "leaky.py",
        r#"
import functools
failed = False
def honest(path):
    data = open(path, "rb").read()
    if not data.endswith(b"1000\n"): raise ValueError("cut")
    return data[:-100]
def remember(path):
    global failed
    try: return honest(path)
    except ValueError: failed = True; raise
def makes_findings(path): return remember(path) + b"!" * failed
def hides_findings(path):
    if failed: raise ValueError("closed")
    return remember(path)
cached = functools.cache(honest)
"#,
    );
    sandbox.audit("rows.txt --cases 25 -j1 --python leaky:honest").exits(10);
    let honest = outcomes(&sandbox);
    for function in ["makes_findings", "hides_findings"] {
        sandbox
            .audit(&format!("rows.txt --cases 25 -j1 --python leaky:{function}"))
            .exits(10)
            .says("depend on state");
        assert_eq!(outcomes(&sandbox), honest, "{function}");
        assert!(depends_on_state(&sandbox));
    }
    sandbox.audit("rows.txt --cases 25 -j1 --python leaky:cached").exits(10);
    assert_eq!(outcomes(&sandbox), honest);
}

#[test]
fn arrays_tables_and_plain_values_are_rendered_whole_and_stably() {
    let sandbox = sandbox();
    sandbox.write(
        "shapes.py",
        r#"
import dataclasses, numpy, PIL.Image, pyarrow
def data(path): return open(path, "rb").read()
def array(path): return numpy.frombuffer(data(path), "u1")
def table(path): return pyarrow.table({"n": list(data(path))})
def nested(path): return pyarrow.table({"n": [[n] for n in data(path)]})
def image(path): return PIL.Image.frombytes("L", (len(data(path)), 1), data(path))
class Plain:
    def __init__(self, path): self.words, self.parts = set(data(path).split()), {1: [array(path), table(path)]}
def lines(path): yield from open(path, errors="replace")
"#,
    );
    for function in ["array", "table", "nested", "image", "Plain", "lines"] {
        // In the middle, which a repr would leave out.
        assert_eq!(
            sandbox.outcome(&format!("rows.txt --damage bit:at=2000,bit=0 --python shapes:{function}")),
            "silent_error",
            "{function}"
        );
    }
}

#[test]
fn a_function_that_cannot_be_had_is_a_usage_error_with_pythons_message() {
    let sandbox = sandbox();
    sandbox.write("typo.py", "def read(:");
    for (function, message) in [
        ("absent:read", "No module named 'absent'"),
        ("gzip:absent", "has no attribute 'absent'"),
        ("absent.py:read", "there is no file absent.py"),
        ("typo.py:read", "SyntaxError"),
        ("gzip", "MODULE:FUNCTION"),
    ] {
        sandbox.audit(&format!("rows.gz --python {function}")).exits(2).says(message);
    }
    sandbox.audit("rows.gz --worker -- true").exits(2).says("never said");
}

#[test]
fn the_node_example_speaks_the_protocol() {
    let sandbox = sandbox();
    let example = repository().join("examples/workers/gunzip.mjs");
    sandbox
        .audit(&format!(
            "rows.gz --kinds bit --cases 80 --truth rows.txt --worker -- node '{}'",
            example.display()
        ))
        .exits(0);
    let rows = outcomes(&sandbox);
    assert!(rows.contains(&"refusal".into()) && rows.contains(&"harmless".into()));
}

#[test]
fn a_worker_may_answer_inline_and_print_between_answers() {
    let sandbox = sandbox();
    sandbox.script(
        "worker",
        r#"echo '{"ready": true}'; id=0
           while read request; do id=$((id + 1)); echo thinking
               echo "{\"id\": $id, \"ok\": true, \"output\": \"$(md5sum < rows.txt)\"}"; done"#,
    );
    assert_eq!(sandbox.outcome("rows.txt --damage bit --worker -- ./worker"), "silent_error");
    assert_eq!(sandbox.read("ev/baseline"), sandbox.sh("md5sum < rows.txt").stdout.trim_end().as_bytes());
}
