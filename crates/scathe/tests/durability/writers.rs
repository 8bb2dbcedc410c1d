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
    let promise = "--fail-on wrong,unreadable,lost";
    run("--faults power", "FULL").exits(0);
    assert!(count(&sandbox, "power", "lost") > 0);
    run(promise, "FULL").exits(10).prints("s.db-journal");
    run(promise, "EXTRA").exits(0).prints("PASS");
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
fn sed_relies_on_what_only_ext4_does() {
    let sandbox = sandbox();
    durability(&sandbox, "text -- sed -i s/1/2/ {}/f").exits(0).prints("PASS");
    durability(&sandbox, "text --model posix -- sed -i s/1/2/ {}/f").exits(10).prints("posix");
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
    let strictly = "text --model posix --fail-on wrong,unreadable,lost";
    durability(&sandbox, &format!("{strictly} -- python3 -S save.py {{}} draft")).exits(0).prints("PASS");
}

#[test]
fn a_state_older_than_the_last_line_is_lost() {
    let sandbox = sandbox();
    let run = |sync: &str| {
        let script = format!("for n in 1 2 3; do echo $n >> $1/f; {sync} echo done; done");
        sandbox.write("append.sh", script);
        durability(&sandbox, "text --faults kill,power --fail-on lost --read 'cat {}/f' -- sh append.sh {}")
    };
    run("").exits(10);
    assert!(count(&sandbox, "power", "lost") >= 3 && count(&sandbox, "kill", "lost") == 0);
    run("sync $1/f;").exits(0).prints("PASS");
}

#[test]
fn the_remedy_suits_the_way_in_which_the_file_is_changed() {
    let sandbox = sandbox();
    let unjournalled = "-- sqlite3 {}/s.db 'pragma journal_mode=off; insert into t values (zeroblob(9000))'";
    for (arguments, remedy) in [
        (format!("db {SELECT} {unjournalled}"), "turn on its rollback journal or write-ahead log"),
        (
            "text -- sh -c 'printf a >> {}/f; echo b >> {}/f'".into(),
            "give each record appended to `f` a length",
        ),
        ("text -- sh -c 'echo new > {}/f'".into(), "write a new file, sync it, and rename"),
    ] {
        let ran = durability(&sandbox, &format!("--faults kill {arguments}")).exits(10).prints(remedy);
        assert_eq!(ran.stdout.contains("rename"), remedy.contains("rename"), "{}", ran.stdout);
    }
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
