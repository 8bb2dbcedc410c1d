//! `--ack`: which printed lines promise something, and what.

use crate::harness::Sandbox;
use crate::{SELECT, count, durability, python, sandbox};

/// Keeps one item in each file of `items`.
const LIST: &str = "--read \"sh -c 'cd {}/items && grep . -r . | sort'\"";

fn with_items() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("text/items/old", "1\n");
    sandbox
}

#[test]
fn without_it_a_printed_line_changes_no_verdict() {
    let sandbox = sandbox();
    sandbox.sh("echo old > text/g");
    let chatty = python(
        &sandbox,
        "put('tmp', b'new'); sync('tmp'); os.rename('tmp', 'f'); print('syncing', flush=True); sync()",
    );
    durability(&sandbox, &format!("text {chatty}")).exits(0);
    let two_steps = python(&sandbox, "for name in 'fg': replace(name, b'new'); print('saved', flush=True)");
    let both = "text --read 'cat {}/f {}/g'";
    durability(&sandbox, &format!("{both} {two_steps}")).exits(10).prints("pass `--ack REGEX`");
    durability(&sandbox, &format!("{both} --ack saved {two_steps}")).exits(0);
    durability(&sandbox, &format!("{both} --ack stored {two_steps}"))
        .exits(2)
        .says("Its first line is: saved");
}

#[test]
fn a_state_older_than_the_last_acknowledgement_is_lost() {
    let sandbox = sandbox();
    let run = |sync: &str| {
        let writer = python(
            &sandbox,
            &format!(
                "for n in b'123': put('f', bytes([n]) * 5); {sync} print('done', flush=True)\nsync('f')"
            ),
        );
        durability(&sandbox, &format!("text --ack done --read 'cat {{}}/f' {writer}"))
    };
    run("").exits(10).prints("sync `f` before reporting success");
    assert!(count(&sandbox, "power", "lost") >= 3 && count(&sandbox, "kill", "lost") == 0);
    run("sync('f');").exits(0);
}

#[test]
fn an_acknowledgement_that_is_buffered_or_brings_nothing_gives_unknown() {
    let sandbox = sandbox();
    for (script, words) in [
        ("for n in b'12': replace('f', bytes([n])); print('done')", "came in one write"),
        (
            "for n in b'12': replace('f', bytes([n])); print('done', end='\\r', flush=True)\nprint()",
            "or line",
        ),
        ("print('done', flush=True); replace('f', b'new')", "brings no new state"),
    ] {
        let writer = python(&sandbox, script).replace("python3", "env -u PYTHONUNBUFFERED python3");
        let ran = durability(&sandbox, &format!("text --ack done {writer}")).exits(12).prints(words);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn the_exit_acknowledges_what_no_line_did() {
    let sandbox = with_items();
    let run = |then: &str| {
        let script =
            "replace('items/a', b'1'); sync('items'); print('saved a', flush=True); replace('items/b', b'2')";
        let writer = python(&sandbox, &format!("{script}; {then}"));
        durability(&sandbox, &format!("text --faults power --ack 'saved (\\S+)' {LIST} {writer}"))
    };
    run("pass").exits(10).prints("that the exit acknowledged");
    run("sync('items')").exits(0);
}

#[test]
fn after_a_failed_call_the_exit_acknowledges_all_unless_an_item_was_given_up() {
    let sandbox = with_items();
    let run = |then: &str| {
        let script = format!(
            "def save(name): replace('items/' + name, b'1'); sync('items')
save('a'); print('saved a', flush=True)
try: save('b'); {then}
except OSError: pass"
        );
        durability(
            &sandbox,
            &format!("text --faults io --ack 'saved (\\S+)' {LIST} {}", python(&sandbox, &script)),
        )
    };
    let ran = run("pass").exits(10).prints("reports success after a failed call");
    assert!(!ran.stdout.contains("--fail-on"), "{}", ran.stdout);
    sandbox.scathe(ran.offered("verify")).exits(0);
    run("print('saved b', flush=True)").exits(0);
}

#[test]
fn a_writer_may_empty_the_folder() {
    let sandbox = sandbox();
    durability(&sandbox, "text --read 'ls {}' -- sh -c 'rm {}/f && sync {}'").exits(0);
    durability(&sandbox, "text --read 'test -d {}' -- sh -c 'rm {}/f && sync {}'").exits(12);
}

#[test]
fn a_pass_names_an_unsynced_file_that_the_reader_leaves_out() {
    let sandbox = sandbox();
    let writer = python(&sandbox, "put('g', b'new'); replace('f', b'new')");
    durability(&sandbox, &format!("text --read 'cat {{}}/f' {writer}"))
        .exits(0)
        .prints("leaves `g` unsynced");
}

#[test]
fn a_commit_may_undo_the_one_before() {
    let sandbox = sandbox();
    let script = "old = open('f', 'rb').read()\nfor data in b'new', old: replace('f', data); print('done', flush=True)";
    durability(&sandbox, &format!("text --ack done {}", python(&sandbox, script))).exits(0);
}

#[test]
fn an_item_that_is_written_again_must_hold_one_of_its_values() {
    let sandbox = with_items();
    let read = "--read \"sh -c 'cd {}/items; for k in *; do echo \\$k \\$(cat \\$k); done'\"";
    let save = |value: &str| format!("replace('items/k', b'{value}'); sync('items')");
    let saved = "print('saved k', flush=True)";
    for (update, exit) in [
        ("put('items/k', b'3', os.O_TRUNC); sync('items/k')".to_owned(), 10),
        (format!("{}; {}", save("2"), save("3")), 0),
        ("pass".into(), 12),
    ] {
        let writer = python(&sandbox, &[&save("1"), saved, &update, saved].join("; "));
        durability(&sandbox, &format!("text --faults kill --ack 'saved (\\S+)' {read} {writer}")).exits(exit);
    }
}

#[test]
fn an_item_that_is_saved_in_steps_passes_once_each_is_acknowledged() {
    let sandbox = with_items();
    let job = "text --faults kill --ack 'saved (\\S+)' --read 'grep -r . {}/items'";
    let run = |between: &str| {
        let steps = format!(
            "replace('items/k', b'pending'); {between}; replace('items/k', b'done'); print('saved k')"
        );
        durability(&sandbox, &format!("{job} {}", python(&sandbox, &steps)))
    };
    run("pass").exits(10).prints("acknowledge each");
    run("print('saved k', flush=True)").exits(0);
}

#[test]
fn the_rows_of_an_item_and_what_changes_with_it_come_together() {
    let sandbox = sandbox();
    for second in ["insert into t values(\"$k line\")", "update t set a = a + 5 where rowid = 1"] {
        for (begin, end, exit) in [("", "", 10), ("begin;", "commit", 0)] {
            let sql = format!(
                "'{begin}' \"insert into t values('$k order')\" \"{}\" '{end}'",
                second.replace('"', "'")
            );
            sandbox
                .write("w.sh", format!("for k in ann bob; do sqlite3 $1/s.db {sql} && echo saved $k; done"));
            let job = format!("db --faults kill --ack 'saved (\\S+)' {SELECT} -- sh w.sh {{}}");
            let ran = durability(&sandbox, &job).exits(exit);
            assert_eq!(ran.stdout.contains("only a part"), exit == 10, "{}", ran.stdout);
        }
    }
}

#[test]
fn items_that_come_in_another_order_may_get_other_ids() {
    let sandbox = with_items();
    let script = "todo, saved = ['a', 'b'], 0
for k in todo:
    try: put('tmp', b'%d' % saved, os.O_TRUNC)
    except OSError:
        if len(todo) > 2: raise
        todo.append(k); continue
    sync('tmp'); os.rename('tmp', 'items/' + k); sync('items'); sync(); saved += 1; print('saved', k, flush=True)";
    durability(
        &sandbox,
        &format!("text --faults io --ack 'saved (\\S+)' {LIST} {}", python(&sandbox, script)),
    )
    .exits(0);
}

#[test]
fn a_sync_that_is_not_waited_for_comes_after_the_acknowledgement() {
    let sandbox = sandbox();
    for (wait, exit) in [("pass", 10), ("thread.join()", 0)] {
        let script = format!(
            "import threading
for data in b'1', b'2', b'3':
    put('tmp', data); sync('tmp'); os.rename('tmp', 'f')
    thread = threading.Thread(target=os.fsync, args=[os.open('.', 0)]); thread.start()
    sum(range(100_000)); {wait}; print('done', flush=True); thread.join()"
        );
        durability(&sandbox, &format!("text --faults power --ack done {}", python(&sandbox, &script)))
            .exits(exit);
    }
}

#[test]
fn a_write_that_comes_during_a_sync_is_not_saved_by_it() {
    let sandbox = sandbox();
    let script = "import threading, time
def add(item): put('f', item + b'\\n', os.O_APPEND); written.append(item)
def commit(fd):
    os.fsync(fd)
    for item in written: os.write(1, b'saved %s\\n' % item)
for early, late in b'ab', b'cd', b'ef', b'gh', b'ij':
    written = []; add(bytes([early]))
    thread = threading.Thread(target=commit, args=[os.open('f', 0)]); thread.start()
    until = time.monotonic() + 0.03
    while time.monotonic() < until: os.sched_yield()
    if thread.is_alive(): add(bytes([late]))
    thread.join()";
    let job = "text --faults power --ack 'saved (\\S+)' --read \"grep -ax '[1a-z]' {}/f\"";
    durability(&sandbox, &format!("{job} {}", python(&sandbox, script)))
        .exits(10)
        .prints("is missing, though it was acknowledged");
}

#[test]
fn an_update_is_owed_though_a_later_one_is_synced() {
    let sandbox = sandbox();
    sandbox.write("store/f", "k 0\n");
    for (condition, exit) in [("n == 3", 10), ("True", 0)] {
        let script = format!(
            "for n in 1, 2, 3: put('f', b'k %d' % n); {condition} and sync('f'); print('saved k', flush=True)"
        );
        let job = "store --faults power --ack 'saved (\\S+)' --read 'cat {}/f'";
        let ran = durability(&sandbox, &format!("{job} {}", python(&sandbox, &script))).exits(exit);
        assert_eq!(ran.stdout.contains("has an older value"), exit == 10, "{}", ran.stdout);
    }
}

#[test]
fn a_value_on_a_line_of_its_own_is_owed_too() {
    let sandbox = with_items();
    let read = "--read 'tail -v -n +1 {}/items/old {}/items/k'";
    sandbox.write("text/items/k", "");
    let saved = "print('saved k', flush=True)";
    let save = |value: &str| format!("replace('items/k', b'{value}')");
    for (steps, exit) in [([saved, "sync('items')"], 10), (["sync('items')", saved], 0)] {
        let first = [&save("one"), "sync('items')", saved, &save("two")].join("; ");
        let writer = python(&sandbox, &format!("{first}; {}", steps.join("; ")));
        durability(&sandbox, &format!("text --faults power --ack 'saved (\\S+)' {read} {writer}"))
            .exits(exit);
    }
}

#[test]
fn a_small_sample_cuts_the_power_just_after_an_acknowledgement() {
    let sandbox = with_items();
    let noise = "for n in range(12): put('x' * (n + 1) + '.' + 'abcdefghijkl'[n], b'noise')";
    let late = "put('items/old', b'k\\n', os.O_APPEND); print('saved k', flush=True); sync('items/old')";
    let writer = python(&sandbox, &format!("{noise}\n{late}"));
    for seed in 0..3 {
        let flags = format!("--faults power --cases 3 --seed {seed} --ack 'saved (\\S+)'");
        durability(&sandbox, &format!("text {flags} {LIST} {writer}")).exits(10);
    }
}

#[test]
fn two_items_on_one_line_give_unknown() {
    let sandbox = with_items();
    let writer = python(&sandbox, "put('items/a', b'1'); put('items/b', b'2'); print('saved a saved b')");
    durability(&sandbox, &format!("text --ack 'saved (\\S+)' {LIST} {writer}")).exits(12).prints("or line");
}

#[test]
fn the_mode_of_an_old_folder_is_judged() {
    let sandbox = sandbox();
    sandbox.sh("mkdir -m 755 text/sub");
    for (change, exit, words) in [
        (
            "os.chmod('sub', 0o777); replace('f', b'new'); os.chmod('sub', 0o755); sync('sub')",
            10,
            "mode of sub",
        ),
        ("replace('f', b'new'); os.chmod('sub', 0o700)", 10, "sync `sub`"),
        ("replace('f', b'new'); os.chmod('.', 0o700)", 10, "the folder's mode"),
        ("os.chmod('sub', 0o700); sync('sub')", 0, "PASS"),
    ] {
        durability(&sandbox, &format!("text {}", python(&sandbox, change))).exits(exit).prints(words);
    }
}

#[test]
fn a_reader_that_meets_a_limit_is_not_called_unsteady() {
    let sandbox = sandbox();
    let read = "--read \"sh -c 'truncate -s 30M $TMPDIR/t && rm $TMPDIR/t && cat {}/f'\"";
    let writer = python(&sandbox, "replace('f', b'new')");
    durability(&sandbox, &format!("text {read} {writer}")).exits(11).says("--output-limit");
}

#[test]
fn an_empty_folder_that_is_made_or_removed_can_be_lost() {
    let sandbox = sandbox();
    sandbox.sh("mkdir text/spool");
    for change in ["os.mkdir('new', 0o700); os.chmod('new', 0o755)", "os.rmdir('spool')"] {
        for (then, exit) in [("pass", 10), ("sync()", 0)] {
            let writer = python(&sandbox, &format!("replace('f', b'new'); {change}; {then}"));
            durability(&sandbox, &format!("text --faults power {writer}")).exits(exit);
        }
    }
}

#[test]
fn an_item_whose_value_comes_after_its_acknowledgement_does_not_pass() {
    let sandbox = with_items();
    let save = |value: &str| format!("replace('items/k', b'{value}\\n'); sync('items')");
    let saved = "print('saved k', flush=True)";
    for (last, exit, words) in [("pass", 12, "`k` gets its value"), (saved, 0, "PASS")] {
        let writer = python(&sandbox, &[&save(" "), saved, &save("value"), last].join("; "));
        let ran = durability(&sandbox, &format!("text --ack 'saved (\\S+)' {LIST} {writer}"))
            .exits(exit)
            .prints(words);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn a_writer_that_removes_old_data_when_nothing_goes_wrong_is_wrong() {
    let sandbox = sandbox();
    for (old, new, exit) in [
        ("x 1\\ny 2", "k 1", 10),
        ("{x: 1}", "{k: 1}", 10),
        ("{x: 1, total: 7}", "{x: 1, k: 1, total: 8}", 0),
        ("x 1\\ntotal 7", "x 1\\nk 1\\ntotal 8", 0),
        ("no rows", "k 1", 0),
        ("x|precious", "x|\\nk|1", 10),
        ("k 1", "k 1", 12),
        ("x|k", "x|k", 12),
    ] {
        sandbox.write("text/f", old.replace("\\n", "\n"));
        let writer = python(&sandbox, &format!("replace('f', b'{new}'); print('saved k', flush=True)"));
        let flags = "--faults kill --ack 'saved (\\S+)' --read 'cat {}/f'";
        let ran = durability(&sandbox, &format!("text {flags} {writer}")).exits(exit);
        assert_eq!(ran.stdout.contains("goes even when nothing fails"), exit == 10, "{ran:#?}");
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn a_list_on_one_line_shows_a_value_that_comes_late() {
    let sandbox = sandbox();
    sandbox.write("text/f", "{}");
    let save = |value: &str| format!(" items[k] = {value}; replace('f', repr(items).encode()); sync()");
    let saved = " print('saved', k, flush=True)".to_owned();
    for (steps, exit) in [
        ([save("None"), saved.clone(), save("'value'")], 12),
        ([save("''"), saved.clone(), save("'value'")], 12),
        ([save("'value'"), saved.clone(), String::new()], 0),
    ] {
        let writer = python(&sandbox, &format!("items = {{}}\nfor k in ['k1', 'k2']:\n{}", steps.join("\n")));
        let flags = "--faults kill --ack 'saved (\\S+)' --read 'cat {}/f'";
        let ran = durability(&sandbox, &format!("text {flags} {writer}")).exits(exit);
        assert_eq!(ran.stdout.contains("`k1` gets its value"), exit == 12, "{ran:#?}");
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn another_items_line_does_not_stand_in_for_a_missing_one() {
    let sandbox = with_items();
    let save = "replace(f'items/k{n}', b'k%d' % (n + 1)); sync('items')";
    let saved = "print(f'saved k{n}', flush=True)";
    for (second, exit, words) in [([saved, save], 12, "another item's line"), ([save, saved], 0, "PASS")] {
        let writer = python(&sandbox, &format!("n = 1; {save}; {saved}; n = 2; {}", second.join("; ")));
        durability(&sandbox, &format!("text --faults kill --ack 'saved (\\S+)' {LIST} {writer}"))
            .exits(exit)
            .prints(words);
    }
}

#[test]
fn nor_does_it_for_one_that_was_not_synced() {
    let sandbox = with_items();
    let save = "put('tmp', b'k%d' % (n + 1)); sync('tmp'); os.rename('tmp', f'items/k{n}')";
    for (synced, exit) in [("n != 2", 10), ("True", 0)] {
        let script = format!(
            "for n in 1, 2, 3: {save}; {synced} and (sync('items'), sync()); print(f'saved k{{n}}', flush=True)"
        );
        let writer = python(&sandbox, &script);
        let ran = durability(&sandbox, &format!("text --faults power --ack 'saved (\\S+)' {LIST} {writer}"))
            .exits(exit);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn named_items_may_be_in_flight_in_any_order_and_none_may_be_lost_or_invented() {
    let sandbox = with_items();
    let saved = "def saved(names):\n for name in names: os.write(1, f'saved {name}\\n'.encode())\n";
    let place =
        "for name in 'abc': put('tmp', name.encode()); sync('tmp'); os.rename('tmp', 'items/' + name)\n";
    for (script, exit, words) in [
        (format!("{place}sync('items'); saved('abc')"), 0, "PASS"),
        (format!("saved('abc')\n{place}sync('items')"), 10, "is missing, though it was acknowledged"),
        ("saved('abc')".into(), 10, "is missing, though it was acknowledged"),
        (
            format!("put('items/a', b'half')\n{place}sync('items'); saved('abc')"),
            10,
            "which no acknowledged state has",
        ),
        (
            format!("os.unlink('items/old'); replace('items/old', b'1')\n{place}sync('items'); saved('abc')"),
            10,
            "is gone",
        ),
        (format!("{place}sync('items'); saved('xyz')"), 12, "names no item"),
    ] {
        let writer = python(&sandbox, &format!("{saved}{script}"));
        let ran = durability(&sandbox, &format!("text --ack 'saved (\\S+)' {LIST} {writer}"))
            .exits(exit)
            .prints(words);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn leveldb_keeps_what_it_has_synced_and_nothing_else() {
    let sandbox = Sandbox::new();
    let open = "import plyvel, sys\ndb = plyvel.DB(sys.argv[1], create_if_missing=True)\n";
    sandbox.write("list.py", format!("{open}for pair in db: print(*pair)"));
    sandbox.write("put.py", format!("{open}for key in sys.argv[3:]:\n db.put(key.encode(), b'v', sync=sys.argv[2] == 'sync'); print('saved', key, flush=True)"));
    sandbox.sh("python3 put.py db sync old");
    let run = |sync: &str| {
        let flags =
            "--model ext4 --faults kill,power --cases 60 --ack 'saved (\\S+)' --read 'python3 list.py {}'";
        durability(&sandbox, &format!("db {flags} -- python3 put.py {{}} {sync} k1 k2"))
    };
    run("sync").exits(0);
    run("none").exits(10);
    assert!(count(&sandbox, "power", "lost") > 0 && count(&sandbox, "kill", "lost") == 0);
}

#[test]
fn a_row_may_take_the_id_of_one_that_failed() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir d; sqlite3 d/s.db 'create table t(id integer primary key, name)'");
    let insert = "sqlite3 $1/s.db \"pragma synchronous=extra; insert into t(name) values('$k')\"";
    sandbox.write("w.sh", format!("for k in ann bob; do {insert} && echo saved $k; done; true"));
    let job = format!("d --faults io --ack 'saved (\\S+)' {} -- sh w.sh {{}}", crate::SELECT);
    let ran = durability(&sandbox, &job).exits(0);
    sandbox.scathe(ran.offered("verify")).exits(0);
}

#[test]
fn a_record_that_is_written_in_two_steps_shows_in_a_document_on_one_line() {
    let sandbox = sandbox();
    sandbox.write("text/f", "[]");
    let save = "replace('f', repr(rows).encode()); sync()";
    for (first, exit) in [(save, 10), ("pass", 0)] {
        let script = format!(
            "rows = []\nfor k in 'ab':\n rows.append({{'k': k}}); {first}\n rows[-1]['v'] = 1; {save}; print('saved', k, flush=True)"
        );
        let flags = "--faults kill --ack 'saved (\\S+)' --read 'cat {}/f'";
        let ran = durability(&sandbox, &format!("text {flags} {}", python(&sandbox, &script))).exits(exit);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn old_rows_that_swap_their_values_are_wrong_though_each_field_has_a_line() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir d; sqlite3 d/s.db \"create table t(k, v); insert into t values('x', 50), ('y', 70)\"");
    let swap = "update t set v = 120 - v;";
    for (steps, exit) in [(swap.repeat(2), 10), (format!("begin; {swap} {swap} commit;"), 0)] {
        sandbox.write(
            "w.sh",
            format!("sqlite3 $1/s.db \"{steps} insert into t values('a', 1)\" && echo saved a"),
        );
        let read = "--read \"sqlite3 -line {}/s.db 'select * from t'\"";
        let job = format!("d --faults kill --ack 'saved (\\S+)' {read} -- sh w.sh {{}}");
        let ran = durability(&sandbox, &job).exits(exit);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn a_total_may_count_any_choice_of_the_items_in_flight() {
    let sandbox = with_items();
    let script = "for k in 'abc': put(k, b'1\\n'); sync(k); os.link(k, 'items/' + k)\nsync('items')\n\
                  for k in 'abc': print('saved', k, flush=True)";
    let read = "--read \"sh -c 'ls {}/items; echo $(ls {}/items | wc -l) in all'\"";
    let ran = durability(&sandbox, &format!("text --ack 'saved (\\S+)' {read} {}", python(&sandbox, script)));
    sandbox.scathe(ran.exits(0).offered("verify")).exits(0);
}

#[test]
fn an_item_is_not_found_in_a_field_of_another_record() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir d; sqlite3 d/s.db 'create table t(id, v); insert into t values(1, 5)'");
    let insert = "put() { sqlite3 s.db \"insert into t values($1)\"; }; cd $1; put 2,3; echo saved 2";
    let job = "d --faults kill --ack 'saved (\\S+)' --read \"sqlite3 -line {}/s.db 'select * from t'\" -- sh w.sh {}";
    for (steps, exit) in [("echo saved 3; put 3,7", 12), ("put 3,7; echo saved 3", 0)] {
        sandbox.write("w.sh", format!("{insert}; {steps}; put 4,9; echo saved 4"));
        durability(&sandbox, job).exits(exit);
    }
}
