//! What real writers lose, and that their mended twins lose nothing.

use crate::{COMMIT, SELECT, count, durability, insert, sandbox, unpack};

#[test]
fn compressors_can_lose_both_copies_unless_they_sync() {
    let sandbox = sandbox();
    for (tool, extension, flags) in [("gzip", "gz", ""), ("xz", "xz", ""), ("zstd", "zst", "-q --rm")] {
        let read = unpack(tool, extension);
        let ran = durability(&sandbox, &format!("text --faults kill,power {read} -- {tool} {flags} {{}}/f"));
        ran.exits(10).prints(&format!("sync `f.{extension}` before unlinking `f`"));
        assert_eq!(count(&sandbox, "kill", "unreadable") + count(&sandbox, "kill", "wrong"), 0);
    }
    let mended = format!("text {} -- gzip --synchronous {{}}/f", unpack("gzip", "gz"));
    durability(&sandbox, &mended).exits(0).prints("PASS");
}

#[test]
fn a_commit_can_leave_a_repository_that_does_not_open() {
    let sandbox = sandbox();
    let log = "--read 'git -C {} log -p'";
    durability(&sandbox, &format!("repo --faults kill,power {log} {COMMIT}")).exits(10).prints("objects/");
    assert!(count(&sandbox, "power", "unreadable") > 0);
    assert_eq!(count(&sandbox, "kill", "unreadable"), 0);
}

#[test]
fn sqlite_forgets_an_acknowledged_row_unless_it_syncs_the_folder() {
    let sandbox = sandbox();
    let run = |gate: &str, level: &str| {
        durability(
            &sandbox,
            &format!("db {gate} {SELECT} {}", insert(&format!("pragma synchronous={level};"))),
        )
    };
    run("--faults power --fail-on wrong,unreadable", "FULL").exits(0);
    assert!(count(&sandbox, "power", "lost") > 0);
    run("", "FULL").exits(10).prints("s.db-journal");
    run("", "EXTRA").exits(0).prints("PASS");
}

#[test]
fn sqlite_with_a_log_passes_under_both_models() {
    let sandbox = sandbox();
    sandbox.sh("sqlite3 db/s.db 'pragma journal_mode=wal'");
    for model in ["ext4", "posix"] {
        durability(&sandbox, &format!("db --model {model} {SELECT} {}", insert(""))).exits(0).prints("PASS");
    }
}

#[test]
fn sed_can_lose_the_file_even_on_ext4() {
    let ran = durability(&sandbox(), "text --model ext4 -- sed -i s/1/2/ {}/f").exits(10);
    ran.prints("before renaming it to `f`");
}

#[test]
fn lmdb_passes_and_gdbm_gets_a_verdict() {
    let sandbox = sandbox();
    sandbox.sh("mkdir lmdb gdbm; seq 4 | mdb_load -T lmdb; seq 10 > pairs; gdbmtool -n gdbm/g store a 1");
    durability(&sandbox, "lmdb --read 'mdb_dump {}' -- mdb_load -T -f pairs {}").exits(0);
    durability(&sandbox, "gdbm --read 'gdbmtool -r {}/g list' -- gdbmtool {}/g store b 2")
        .exits(10)
        .prints("shared map");
}

#[test]
fn saving_in_place_fails_and_write_sync_rename_passes() {
    let sandbox = sandbox();
    sandbox.write(
        "save.py",
        "import os, sys
folder, way = sys.argv[1:]
with open(f'{folder}/{way}', 'w') as file:
    file.write('new\\n' * 3000)
    file.flush()
    os.fsync(file.fileno())
if way != 'f':
    os.rename(f'{folder}/{way}', f'{folder}/f')
    os.fsync(os.open(folder, os.O_RDONLY))
",
    );
    durability(&sandbox, "text -- python3 -S save.py {} f").exits(10);
    assert!(count(&sandbox, "kill", "wrong") > 0 && count(&sandbox, "io", "wrong") > 0);
    durability(&sandbox, "text -- python3 -S save.py {} draft").exits(0).prints("PASS");
}

#[test]
fn a_reader_is_not_quoted_by_what_it_always_says() {
    let sandbox = sandbox();
    sandbox.write(
        "read.sh",
        "echo error log opened >&2; grep . $1/f || { echo f is empty >&2; code=1; }; echo closing >&2; exit $code",
    );
    durability(&sandbox, "text --faults kill --read 'sh read.sh {}' -- sh -c 'echo new > {}/f'")
        .exits(10)
        .prints("the reader fails (exit 1): f is empty");
}

#[test]
fn a_python_reader_is_quoted_by_its_exception_however_long_the_traceback() {
    let sandbox = sandbox();
    sandbox.write("json/f", "[1]");
    sandbox.write("read.py", "import json, sys\nprint(json.load(open(sys.argv[1] + '/f')))");
    let ran =
        durability(&sandbox, "json --faults kill --read 'python3 -S read.py {}' -- sh -c 'echo 2 > {}/f'");
    ran.exits(10).prints("the reader fails (exit 1): json.decoder.JSONDecodeError: Expecting value");
}
