//! A program's words are its own answer, unless the kernel bears them out.

use crate::sandbox;

const AUDIT: &str = "rows.txt --damage bit --output-limit 1mb -- ./stand-in {}";

#[test]
fn words_alone_are_a_refusal() {
    let sandbox = sandbox();
    let words = "File too large\nFile size limit exceeded\nsh: 1: salvage: not found\nbash: seq: command not found
        Cannot exec\nerror while loading shared libraries\nModuleNotFoundError: No module named a\nToo many open files
        Cannot fork\nPermission denied\nNo space left on device\nDisk quota exceeded\nMemoryError\nKilled";
    sandbox.stand_in(&format!("touch file; echo '{words}' >&2; exit 1"));
    assert_eq!(sandbox.outcome(AUDIT), "refusal");
    assert_eq!(sandbox.outcome(&format!("--no-confine {AUDIT}")), "refusal");

    sandbox.write("strict.py", "def read(path):\n    if len(text := open(path).read()) < 99: raise ValueError('File too large')\n    return text");
    assert_eq!(sandbox.outcome("rows.txt --damage truncate:keep=9 --python strict:read"), "refusal");
}

#[test]
fn words_that_the_kernel_bears_out_give_no_answer() {
    let sandbox = sandbox();
    for (script, doubt) in [
        // No file ever gets near the limit.
        ("trap '' XFSZ; truncate -s 1G big", "output_limit"),
        ("bash -c salvage", "missing_program"),
        ("tar -I salvage -cf a.tar \"$1\"", "missing_program"),
        (
            "python3 -Sc 'try: import salvage\nexcept ImportError as e: raise SystemExit(f\"ModuleNotFoundError: {e}\")'",
            "missing_program",
        ),
        ("(ulimit -n 5; paste \"$1\" \"$1\" \"$1\" \"$1\")", "resources"),
    ] {
        sandbox.stand_in(&format!("{script}\nexit 1"));
        assert_eq!(sandbox.outcome(AUDIT), format!("no_answer {doubt}"), "{script}");
    }
}

#[test]
fn a_function_that_exits_with_0_has_not_refused() {
    let sandbox = sandbox();
    sandbox.write(
        "quits.py",
        "import os, sys
def reader(quit):
    return lambda path: open(path).read() if os.path.getsize(path) > 9 else quit()
def lazily(): yield sys.exit(0)
zero, bare, hard, lazy = map(reader, [lambda: sys.exit(0), sys.exit, lambda: os._exit(0), lazily])
one = reader(lambda: sys.exit(1))
def checker(path): return sys.exit(0) if os.path.getsize(path) > 9 else None",
    );
    sandbox.write("quits.cjs", "exports.read = (path) => { const all = require('fs').readFileSync(path); return all.length > 9 ? all : process.exit(0) }");
    for (reader, outcome) in [
        ("--python quits:zero", "silent_error"),
        ("--python quits:bare", "silent_error"),
        ("--python quits:hard", "silent_error"),
        ("--python quits:lazy", "silent_error"),
        ("--node quits.cjs:read", "silent_error"),
        ("--python quits:one", "refusal"),
        ("--python quits:checker", "accepted"),
    ] {
        assert_eq!(
            sandbox.outcome(&format!("rows.txt --damage truncate:keep=9 {reader}")),
            outcome,
            "{reader}"
        );
    }
}
