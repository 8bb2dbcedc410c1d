//! A second crash, while the reader repairs its copy.

use crate::{durability, python, sandbox};

#[test]
fn a_recovery_must_survive_a_crash_itself() {
    let sandbox = sandbox();
    let writer = python(
        &sandbox,
        "replace('journal', open('f', 'rb').read()); put('f', b'new', os.O_TRUNC); sync('f'); os.unlink('journal'); sync()",
    );
    let recover = |faults: &str, steps: &str| {
        sandbox.write(
            "read.sh",
            format!("set -e; cd $1; if [ -e journal ]; then old=$(cat journal); {steps}; fi; cat f"),
        );
        durability(&sandbox, &format!("text --faults {faults} --read 'sh read.sh {{}}' {writer}"))
    };
    let restore = "echo \"$old\" > f";
    let ran = recover("kill", &format!("rm journal; {restore}"))
        .exits(10)
        .prints("during the recovery the reader is killed");
    sandbox.scathe(ran.offered("verify")).exits(0);
    sandbox.scathe(ran.offered("replay")).prints("the same outcome");
    assert!(!sandbox.path("state/journal").exists());

    recover("kill", &format!("{restore}; rm journal")).exits(0);
    recover("power", &format!("{restore}; rm journal"))
        .exits(10)
        .prints("in the recovery, sync `f` before unlinking `journal`");
    recover("kill,power", &format!("{restore}; sync f; rm journal"))
        .exits(0)
        .prints("the recovery was crashed too");
    let many = format!("{restore}; for n in $(seq 20); do echo $n >> count; done; rm journal count");
    recover("kill --cases 16", &many).exits(0).prints("This is a sample");
}

#[test]
fn a_recovery_must_sync_what_a_killed_writer_left_in_memory() {
    let sandbox = sandbox();
    sandbox.write("store/db", "old\n");
    let writer = python(
        &sandbox,
        "replace('wal', b'new\\n'); sync(); print('saved new', flush=True)
put('db', b'new\\n', os.O_APPEND); sync('db'); os.unlink('wal'); sync()",
    );
    for (first, exit) in [(":", 10), ("sync db", 0)] {
        let replay = "grep -qax new db || { (head -1 db; cat wal) > t; sync t; mv t db; sync .; }";
        let script =
            format!("set -e; cd $1; if [ -e wal ]; then {first}; {replay}; rm wal; sync .; fi; cat db");
        sandbox.write("read.sh", script);
        let job = "store --faults kill,power --ack 'saved (\\S+)' --read 'sh read.sh {}'";
        let ran = durability(&sandbox, &format!("{job} {writer}")).exits(exit);
        assert_eq!(ran.stdout.contains("in the recovery, first sync `db`"), exit == 10, "{}", ran.stdout);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn a_script_that_cannot_run_twice_on_one_copy_is_not_crashed() {
    let sandbox = sandbox();
    let read = "--read \"sh -c 'mkdir {}/x && cp {}/f {}/x && cat {}/x/f'\"";
    durability(&sandbox, &format!("text {read} {}", python(&sandbox, "replace('f', b'new')"))).exits(0);
}

#[test]
fn many_sorts_of_recovery_from_a_kill_leave_room_for_a_torn_write() {
    let sandbox = sandbox();
    sandbox.write("store/log", "old.\n");
    let writer = python(
        &sandbox,
        "for number in range(10): put(f'lock{number}', b''); sync()
put('log', b'new.\\n', os.O_APPEND); sync('log')
for number in range(10): os.unlink(f'lock{number}'); sync()",
    );
    // Each count of locks gives other calls. Only the repair of a torn log is unsafe.
    sandbox.write(
        "read.py",
        "import glob, os, re, sys
os.chdir(sys.argv[1])
for step, lock in enumerate(glob.glob('lock*')): open(f'seen{step}', 'w').write('1')
stored = open('log', 'rb').read(); whole = b''.join(re.findall(rb'\\w+\\.\\n', stored))
if whole != stored: open('log', 'wb').write(whole)
print(whole)",
    );
    durability(&sandbox, &format!("store --faults kill,power --read 'python3 -S read.py {{}}' {writer}"))
        .exits(10)
        .prints("during the recovery");
}
