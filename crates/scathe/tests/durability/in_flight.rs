//! Several items in flight at once, and several updates of one.

use crate::harness::Sandbox;
use crate::{durability, python};

/// `put` appends its values of `k` to a log in one write. `ack_apart` takes a new thread for each line.
const LOG: &str = "import threading
log = os.open('log', os.O_WRONLY | os.O_APPEND)
def put(*values): os.write(log, ''.join(f'k {value}\\n' for value in values).encode())
def sync(): os.fsync(log)
def ack(times=1): [os.write(1, b'saved k\\n') for _ in range(times)]
def ack_apart(times):
    for _ in range(times): client = threading.Thread(target=ack); client.start(); client.join()
";

fn updates(steps: &str, exit: i32, words: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("d/log", "k old\n");
    sandbox.write("read.sh", "for key in j k; do grep -a -x \"$key [a-z]*\" $1/log | tail -1; done");
    let writer = python(&sandbox, &format!("{LOG}{steps}"));
    let job = format!("d --faults kill,power --ack 'saved (\\S+)' --read 'sh read.sh {{}}' {writer}");
    let ran = durability(&sandbox, &job).exits(exit).prints(words);
    sandbox.scathe(ran.offered("verify")).exits(0);
}

#[test]
fn an_update_that_no_commit_shows_is_owed_too() {
    for steps in [
        "put('a'); sync(); put('b'); ack(2); put('c'); sync(); ack()",
        "put('a'); put('b'); sync(); put('c'); ack(3); put('d'); put('e'); put('f'); sync(); ack(3)",
        "put('a'); sync(); ack(2); put('b'); put('c'); sync(); ack()",
    ] {
        updates(steps, 10, "`k` has an older value than was acknowledged");
    }
}

#[test]
fn updates_that_share_a_sync_pass() {
    for steps in [
        "put('a'); put('b'); put('c'); sync(); ack(3)",
        "put('a'); put('b'); sync(); put('c'); ack(2); sync(); ack()",
        "put('a'); sync(); ack(); os.write(log, b'j a\\n'); put('b'); sync(); os.write(1, b'saved j\\n'); ack()",
    ] {
        updates(steps, 0, "PASS");
    }
}

#[test]
fn updates_that_share_a_write_are_counted_inside_it() {
    // The commits show the same in both, and only the first loses an acknowledged update.
    for (first, last, exit) in [("'a', 'b'", "'x', 'y', 'z'", 10), ("'a', 'x', 'b'", "'y', 'z'", 0)] {
        let steps =
            format!("put({first}); sync(); put('c'); ack_apart(3); put({last}); sync(); ack_apart(3)");
        updates(&steps, exit, "states");
    }
}

#[test]
fn a_value_that_is_saved_in_two_steps_is_not_taken_for_two_updates() {
    updates("put('a'); put('ab'); sync(); ack(2)", 12, "brings no new state");
}

#[test]
fn a_reader_may_number_its_rows() {
    let sandbox = Sandbox::new();
    sandbox.write("d/k0", "old\n");
    let place = "for k in 'k1', 'k2': put('.t', b'v\\n'); sync('.t'); os.rename('.t', k)\n";
    let saved = "for k in 'k1', 'k2': print('saved', k, flush=True)\n";
    for (script, exit) in [(format!("{place}sync()\n{saved}"), 0), (format!("{place}{saved}sync()"), 10)] {
        let flags = "--faults power --ack 'saved (\\S+)' --read \"sh -c 'cd {} && grep -H . * | nl'\"";
        let ran = durability(&sandbox, &format!("d {flags} {}", python(&sandbox, &script))).exits(exit);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn a_value_on_its_way_is_not_taken_for_an_update_in_flight() {
    let sandbox = Sandbox::new();
    sandbox.write("d/k", "old");
    for (save, exit) in [
        ("put('k', value, os.O_TRUNC)", 10),
        ("replace('k', value[:2]); replace('k', value)", 12),
        ("put('k', value[:2]); put('k', value)", 12),
        ("replace('k', value.upper()); replace('k', value)", 0),
    ] {
        let script = format!(
            "import threading
for value in b'first', b'second':
    {save}
    clients = [threading.Thread(target=os.write, args=[1, b'saved k\\n']) for _ in range(2)]
    for client in clients: client.start(); client.join()"
        );
        let flags = "--faults kill --ack 'saved (\\S+)' --read \"sh -c 'echo k $(cat {}/k)'\"";
        let ran = durability(&sandbox, &format!("d {flags} {}", python(&sandbox, &script))).exits(exit);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn an_update_that_no_state_shows_is_no_pass() {
    for steps in [
        "put('a'); sync(); ack_apart(2); put('c'); sync(); ack()",
        "put('a'); put('b'); sync(); ack_apart(3)",
        "put('a', 'b'); sync(); ack_apart(3); put('c'); sync(); ack()",
        "put('a'); sync(); ack(); os.write(log, b'j a\\n'); sync(); ack_apart(1); os.write(1, b'saved j\\n')",
    ] {
        updates(steps, 12, "brings no new state");
    }
}

#[test]
fn a_failure_that_is_let_through_hides_no_doubt() {
    let sandbox = Sandbox::new();
    sandbox.write("d/k", "k old");
    for (acks, exit, words) in [(1, 0, "FAIL"), (2, 12, "brings no new state")] {
        let script =
            format!("put('k', b'k new', os.O_TRUNC)\nfor _ in range({acks}): os.write(1, b'saved k\\n')");
        let flags = "--faults kill --fail-on lost --ack 'saved (\\S+)' --read 'grep k {}/k'";
        durability(&sandbox, &format!("d {flags} {}", python(&sandbox, &script))).exits(exit).prints(words);
    }
}

#[test]
fn an_old_value_does_not_pass_for_an_equal_one_that_comes_later() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "k 0");
    for flags in ["--ack 'saved (\\S+)' --read 'cat {}/f'", "--ack saved --read 'cat {}/f'", "--ack saved"] {
        for (values, unsynced, exit) in [("1231", 1, 10), ("10", 0, 10), ("1212", 2, 10), ("12120", 9, 0)] {
            let script = format!(
                "for index, value in enumerate('{values}'):
    put('t', f'k {{value}}'.encode()); sync('t'); os.rename('t', 'f')
    if index != {unsynced}: sync()
    os.write(1, b'saved k\\n')"
            );
            let ran =
                durability(&sandbox, &format!("d --faults power {flags} {}", python(&sandbox, &script)));
            sandbox.scathe(ran.exits(exit).offered("verify")).exits(0);
        }
    }
    updates("put('a'); sync(); put('b'); ack(2); put('a'); sync(); ack()", 10, "`k` has an older value");
}

#[test]
fn what_is_acknowledged_after_a_failed_sync_is_owed_though_the_writer_fails_later() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    for (handling, exit) in [("pass", 10), ("raise", 0)] {
        let script = format!(
            "put('t', b'old\\nk\\n'); sync('t'); os.rename('t', 'f')
try: sync()
except OSError: {handling}
os.write(1, b'saved k\\n'); replace('f', b'old\\nk\\n')"
        );
        let job = format!("d --ack 'saved (\\S+)' --read 'cat {{}}/f' {}", python(&sandbox, &script));
        sandbox.scathe(durability(&sandbox, &job).exits(exit).offered("verify")).exits(0);
    }
}

#[test]
fn an_overlooked_failure_is_not_hidden_by_a_value_that_returns() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "k old");
    for flags in ["--ack 'saved (\\S+)' --read 'cat {}/f'", "--ack saved --read 'cat {}/f'"] {
        for (handling, exit) in [("pass", 10), ("replace('f', value)", 0)] {
            let script = format!(
                "for value in b'k on', b'k off', b'k on':
    try: replace('f', value)
    except OSError:
        if value == b'k on': raise
        {handling}
    os.write(1, b'saved k\\n')"
            );
            let ran =
                durability(&sandbox, &format!("d --faults kill,io {flags} {}", python(&sandbox, &script)));
            sandbox.scathe(ran.exits(exit).offered("verify")).exits(0);
        }
    }
}

/// Logs `on`, `off` and `on`. A failure of the `call` that saves `off` is handled by `handling`.
fn on_off_on(call: &str, handling: &str, last: &str, exit: i32, words: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("d/log", "k old\n");
    sandbox.write("read.sh", "grep -a -x 'k o[nfld]*' $1/log | tail -1");
    let script = format!(
        "{LOG}has_failed = False
def save(value):
    size = os.fstat(log).st_size
    put(value)
    if os.fstat(log).st_size != size + len(value) + 3: raise SystemExit(1)
save('on'); sync(); ack()
for step in (lambda: save('off')), sync:
    try: step()
    except OSError:
        if (step is sync) != {}: raise
        has_failed = True; {handling}
ack()
{last}
save('on'); sync(); ack()",
        if call == "sync" { "True" } else { "False" }
    );
    for pattern in ["'saved (\\S+)'", "saved"] {
        let job = format!(
            "d --faults kill,io --ack {pattern} --read 'sh read.sh {{}}' {}",
            python(&sandbox, &script)
        );
        let ran = durability(&sandbox, &job).exits(exit).prints(words);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn what_a_failed_sync_has_lost_is_gone_at_the_next_acknowledgement() {
    on_off_on("sync", "pass", "", 10, "write and sync its data again");
    on_off_on("sync", "save('off'); sync()", "", 0, "PASS");
}

#[test]
fn a_writer_that_stops_after_an_overlooked_failure_gets_no_pass() {
    on_off_on("write", "pass", "if has_failed: raise SystemExit(1)", 12, "a value of its own");
    on_off_on("write", "raise", "", 0, "PASS");
}

#[test]
fn a_value_that_comes_back_between_two_commits_is_no_old_data() {
    updates("put('new'); put('old'); sync(); ack(2)", 12, "brings no new state");
}

#[test]
fn a_failed_call_is_not_blamed_for_what_is_saved_late_anyway() {
    let sandbox = Sandbox::new();
    sandbox.write("d/log", "k old\n");
    // It saves nothing if its cache cannot be made, and has acknowledged by then.
    let writer = python(&sandbox, &format!("{LOG}ack(); os.mkdir('cache'); put('new'); sync()"));
    durability(&sandbox, &format!("d --faults io --ack 'saved (\\S+)' --read 'tail -1 {{}}/log' {writer}"))
        .exits(10)
        .prints("not durable")
        .prints("write the data to the folder, and sync it");
}
