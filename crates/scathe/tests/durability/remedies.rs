//! A remedy is given only if it fits the record, and following it ends the finding.

use crate::harness::Sandbox;
use crate::{SELECT, durability, python, sandbox};

fn remedies(sandbox: &Sandbox) -> String {
    let rows = sandbox.scathe("report ev --format jsonl").json_lines();
    rows.iter().filter_map(|row| row["remedy"].as_str()).collect::<Vec<_>>().join("\n")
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
fn a_synced_item_that_the_next_append_spoils_needs_no_sync() {
    let sandbox = sandbox();
    let script = "fd = os.open('log', os.O_WRONLY | os.O_APPEND)
for k in 'alpha', 'beta': os.write(fd, f'\\n{k};'.encode()); os.fsync(fd); print('saved', k, flush=True)";
    let job = "--faults power --ack 'saved (\\S+)' --read 'grep -aoP ^[a-z]*(?=\\;$) {}/log'";
    sandbox.write("store/log", "old;");
    durability(&sandbox, &format!("store {job} {}", python(&sandbox, script))).exits(10);
    let remedies = remedies(&sandbox);
    assert!(remedies.lines().all(|line| line.starts_with("give each record")), "{remedies}");
}

#[test]
fn two_transactions_are_told_to_be_one() {
    let writer = "-- sqlite3 {}/s.db 'insert into t values (77); insert into t values (88)'";
    durability(&sandbox(), &format!("db --faults kill {SELECT} {writer}"))
        .exits(10)
        .prints("in one transaction");
}

#[test]
fn a_log_is_not_told_to_get_a_log_nor_a_temporary_file_to_be_renamed_onto() {
    let sandbox = sandbox();
    sandbox.sh("mkdir store; echo head > store/0.wal; truncate -s 64K store/0.wal");
    let script = "put('0.tmp', b'x' * 2000); os.unlink('0.tmp')
fd = os.open('0.wal', os.O_WRONLY); os.pwrite(fd, b'r' * 2000, 5); os.fsync(fd)";
    durability(&sandbox, &format!("store --read \"sh -c 'cat {{}}/*'\" {}", python(&sandbox, script)))
        .exits(10);
    let remedies = remedies(&sandbox);
    assert!(remedies.contains("each record appended to `0.wal`"), "{remedies}");
    assert!(!remedies.contains("write-ahead") && !remedies.contains("rename that"), "{remedies}");
}

#[test]
fn a_file_that_does_not_hold_the_lost_item_is_not_told_to_be_synced() {
    let sandbox = sandbox();
    let writer = "-- sh -c 'seq 3000 > {}/cache; echo saved a'";
    durability(
        &sandbox,
        &format!("text --faults power --cases 8 --ack 'saved (\\S+)' --read 'cat {{}}/f' {writer}"),
    )
    .exits(10);
    assert!(!remedies(&sandbox).contains("cache"), "{}", remedies(&sandbox));
}

#[test]
fn an_item_that_is_removed_or_out_of_date_is_told_as_such() {
    let sandbox = sandbox();
    sandbox.write("text/f", "");
    let saved = "print('saved k', flush=True)";
    for (steps, words) in [
        (
            ["replace('f', b'k v0')", saved, "replace('f', b'j'); print('saved j', flush=True)"],
            "keep `k`, which a later step removes",
        ),
        (["replace('f', b'k v0')", saved, &format!("{saved}; replace('f', b'k v1')")], "`k v1` is missing"),
    ] {
        let writer = python(&sandbox, &steps.join("; "));
        durability(
            &sandbox,
            &format!("text --faults kill --ack 'saved (\\S+)' --read 'cat {{}}/f' {writer}"),
        )
        .exits(10)
        .prints(words);
    }
}

#[test]
fn a_map_is_not_told_to_turn_on_a_journal() {
    let sandbox = sandbox();
    let store = "import mmap\nmap = mmap.mmap(os.open('f', os.O_RDWR), 0)\nmap[:1] = map[9000:9001] = b'x'";
    durability(&sandbox, &format!("text --read 'cat {{}}/f' {}", python(&sandbox, store))).exits(10);
    let remedies = remedies(&sandbox);
    assert!(remedies.contains("msync new data before") && !remedies.contains("journal"), "{remedies}");
}

#[test]
fn a_sync_is_advised_only_if_it_ends_the_finding() {
    let sandbox = sandbox();
    let steps = ["put('tmp', b'N' * 9000)", "sync('tmp')", "os.rename('tmp', 'f')", "sync()"];
    for (missing, remedy) in [
        (1, "sync `tmp` before renaming it to `f`"),
        (3, "sync the folder `.` after renaming `tmp` to `f`, before reporting success"),
    ] {
        let mut steps = steps.to_vec();
        steps.remove(missing);
        durability(&sandbox, &format!("text {}", python(&sandbox, &steps.join("\n")))).exits(10);
        assert!(remedies(&sandbox).lines().all(|line| line == remedy), "{}", remedies(&sandbox));
    }
    durability(&sandbox, &format!("text {}", python(&sandbox, &steps.join("\n")))).exits(0);

    // A write in place can be torn before any sync.
    sandbox.sh("echo old > text/g");
    let in_place = python(&sandbox, "put('f', b'N' * 9000); replace('g', b'new')");
    durability(&sandbox, &format!("text --faults power --fail-on wrong {in_place}")).exits(10);
    assert!(!remedies(&sandbox).contains("sync `f` before writing"), "{}", remedies(&sandbox));
}

#[test]
fn a_new_file_that_is_lost_is_not_called_the_old_one() {
    let sandbox = sandbox();
    let writer = python(&sandbox, "put('tmp', b'new'); sync('tmp'); os.rename('tmp', 'g')");
    durability(&sandbox, &format!("text {writer}")).exits(10).prints("g is not there");
}

#[test]
fn a_writer_that_never_syncs_is_told_so_before_it_is_told_of_a_failed_close() {
    let sandbox = sandbox();
    let ran =
        durability(&sandbox, &format!("db {SELECT} {}", crate::insert("pragma synchronous=off;"))).exits(10);
    let first_remedy = ran.stdout.lines().find(|line| line.contains("sync") || line.contains("the close of"));
    assert!(first_remedy.is_some_and(|line| !line.contains("close")), "{}", ran.stdout);
}

#[test]
fn a_call_that_only_begins_a_lost_stretch_of_the_journal_is_not_blamed() {
    let sandbox = sandbox();
    let script = "os.utime('.', (5, 5)); put('tmp', b'new'); sync('tmp'); os.utime('.', (6, 6)); os.rename('tmp', 'f')";
    durability(&sandbox, &format!("text {}", python(&sandbox, script))).exits(10);
    assert!(remedies(&sandbox).lines().all(|line| line.contains("after renaming")), "{}", remedies(&sandbox));

    let probes = "cd $0; touch probe; rm probe; echo a >> f; echo saved a";
    durability(
        &sandbox,
        &format!("text --faults power --ack 'saved (\\S+)' --read 'cat {{}}/f' -- sh -c '{probes}' {{}}"),
    )
    .exits(10);
    assert!(!remedies(&sandbox).contains("probe"), "{}", remedies(&sandbox));
}

#[test]
fn a_failed_call_is_not_blamed_for_what_was_only_in_memory_when_it_was_acknowledged() {
    let sandbox = sandbox();
    let writer = python(&sandbox, "print('saved k', flush=True); replace('k', b'1')");
    durability(
        &sandbox,
        &format!("text --ack 'saved (\\S+)' --read \"sh -c 'ls {{}} | grep -v tmp'\" {writer}"),
    )
    .exits(10);
    assert!(!remedies(&sandbox).contains("check the result"), "{}", remedies(&sandbox));
}

#[test]
fn a_sync_that_comes_before_the_data_is_told_as_such() {
    let sandbox = sandbox();
    let script = "with open('t', 'w') as t: t.write('new'); os.fsync(t)\nos.rename('t', 'f'); sync()";
    durability(&sandbox, &format!("text --faults power {}", python(&sandbox, script))).exits(10);
    assert!(remedies(&sandbox).contains("flush first"), "{}", remedies(&sandbox));

    let appends = "replace('log', b'')\nfor line in b'a', b'b': put('log', line, os.O_APPEND); print('done', flush=True)";
    durability(&sandbox, &format!("text --faults power --ack done {}", python(&sandbox, appends))).exits(10);
    assert!(!remedies(&sandbox).contains("flush first"), "{}", remedies(&sandbox));
}

#[test]
fn a_new_file_that_is_written_whole_each_time_is_no_log() {
    let sandbox = sandbox();
    let script =
        "for n in 1, 2: put('db', str(n).encode() * 2000 * n); sync('db'); sync(); print('done', flush=True)";
    durability(&sandbox, &format!("text --faults power --ack done {}", python(&sandbox, script))).exits(10);
    let remedies = remedies(&sandbox);
    assert!(remedies.contains("write a new file") && !remedies.contains("appended"), "{remedies}");
}

#[test]
fn a_file_that_comes_from_tmpdir_with_its_folder_has_a_remedy() {
    let sandbox = sandbox();
    let writer = "sh -ec 'cd $TMPDIR; mkdir n; echo new > n/f; sync n; mv n {}; sync {}'";
    durability(&sandbox, &format!("text --faults power -- {writer}")).exits(10);
    assert!(remedies(&sandbox).contains("n/f`"), "{}", remedies(&sandbox));
}

#[test]
fn no_remedy_is_about_a_file_that_stays_in_tmpdir() {
    let sandbox = sandbox();
    let script = "t = os.environ['TMPDIR'] + '/draft'\n\
                  for k in 'a', 'b': put(t, b'1'); put(k, b'1'); os.unlink(t); print('saved', k, flush=True)";
    let flags = "--faults power --ack 'saved (\\S+)' --read 'ls {}'";
    durability(&sandbox, &format!("text {flags} {}", python(&sandbox, script))).exits(10);
    let all = remedies(&sandbox);
    assert!(all.contains("sync the folder `.`") && !all.contains("`.."), "{all}");

    let early =
        "put(os.environ['TMPDIR'] + '/draft', b'1'); print('saved a', flush=True); replace('a', b'1')";
    durability(&sandbox, &format!("text {flags} {}", python(&sandbox, early))).exits(10);
    let all = remedies(&sandbox);
    assert!(all.contains("write the data to the folder") && !all.contains("`.."), "{all}");
}

#[test]
fn an_msync_of_the_wrong_range_is_named() {
    let sandbox = sandbox();
    sandbox.write("mapped/f", "o".repeat(16384));
    sandbox.write("read.sh", "[ $(head -c 1 $1/f) = N ] && tail -c +8193 $1/f | head -c 4; echo");
    let run = |offset: u32| {
        let script = format!(
            "import mmap; map = mmap.mmap(os.open('f', os.O_RDWR), 0)
map[8192:8196] = b'data'; map.flush({offset}, 4096); map[:1] = b'N'; map.flush(0, 4096)"
        );
        durability(
            &sandbox,
            &format!("mapped --faults power --read 'sh read.sh {{}}' {}", python(&sandbox, &script)),
        )
    };
    run(0).exits(10).prints("the range of its own sync leaves a write out");
    run(8192).exits(0);
}

#[test]
fn a_log_for_people_is_no_step_that_counts_on_the_data() {
    let sandbox = sandbox();
    let script = "put('new', b'new'); put('db.trace.db', b'opened'); os.unlink('f'); sync('new'); sync()";
    let job = format!(
        "text --faults power --model ext4 --read \"sh -c 'cat {{}}/f || cat {{}}/new'\" {}",
        python(&sandbox, script)
    );
    let ran = durability(&sandbox, &job).exits(10).prints("sync `new` before unlinking `f`");
    assert!(!ran.stdout.contains("writing `db.trace.db`"), "{}", ran.stdout);
}

#[test]
fn a_log_that_is_emptied_too_early_is_not_said_to_be_written_in_place() {
    let sandbox = sandbox();
    sandbox.sh("mkdir d; echo a > d/snapshot; echo b > d/log");
    let (empty, save) = ("put('log', b'', os.O_TRUNC)", "replace('snapshot', b'a\\nb\\nc\\n')");
    let run = |script: String| {
        durability(
            &sandbox,
            &format!("d --faults kill --read 'sort -u {{}}/snapshot {{}}/log' {}", python(&sandbox, &script)),
        )
    };
    run(format!("{empty}; {save}")).exits(10).prints("do not empty `log` before");
    run(format!("{save}; {empty}")).exits(0);
}

#[test]
fn a_close_that_loses_nothing_is_not_named_for_a_later_one() {
    let sandbox = sandbox();
    let script = "def save(path, step):
    file = os.open(path, os.O_WRONLY | os.O_CREAT); os.write(file, b'new'); step(file)
    try: os.close(file)
    except OSError: pass
save('manifest', os.fsync); save('log', str)";
    durability(&sandbox, &format!("text --faults io --read 'cat {{}}/log' {}", python(&sandbox, script)))
        .exits(10);
    let remedies = remedies(&sandbox);
    assert!(remedies.contains("close of `log`") && !remedies.contains("manifest"), "{remedies}");
}
