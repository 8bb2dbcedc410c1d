//! What each model lets a power cut take, on writers that leave out one step.

use crate::{count, durability, python, sandbox};

#[test]
fn a_moved_file_may_keep_its_old_name_until_that_folder_is_synced() {
    let sandbox = sandbox();
    sandbox.sh("mkdir -p queue/new queue/done; echo job > queue/new/a");
    let run = |syncs: &str| {
        let writer = python(&sandbox, &format!("os.rename('new/a', 'done/a'); {syncs}"));
        durability(&sandbox, &format!("queue --faults power --read 'find {{}} -type f' {writer}"))
    };
    let ran = run("sync('done')").exits(10).prints("sync the folder `new` too");
    sandbox.scathe(ran.offered("verify")).exits(0);
    run("sync('done'); sync('new')").exits(0);
}

/// Each writer's verdict under `ext4` and under `posix`. The first two rows are the controls.
#[test]
fn a_missing_sync_is_found_by_each_model_that_allows_the_loss() {
    let sandbox = sandbox();
    sandbox.sh("mkdir text/spool");
    let draft = "put('tmp', b'N' * 8192); ";
    for (script, exits) in [
        ("replace('f', b'N' * 8192)".to_owned(), [0, 0]),
        (
            "put('tmp', b'new', os.O_DSYNC); os.chmod('tmp', 0o600); os.rename('tmp', 'f'); sync()".into(),
            [0, 0],
        ),
        (format!("{draft}os.rename('tmp', 'f'); sync()"), [10, 10]),
        (
            format!(
                "{draft}ctypes.CDLL(None).renameat2(-100, b'tmp', -100, b'f', 2); os.unlink('tmp'); sync()"
            ),
            [10, 10],
        ),
        (format!("{draft}sync('tmp'); os.rename('tmp', 'f'); os.fdatasync(os.open('f', 0))"), [10, 10]),
        (format!("{draft}sync('tmp'); os.rename('tmp', 'f'); sync('f')"), [0, 10]),
        ("put('spool/x', b'new'); sync('spool/x'); os.rename('spool/x', 'f'); sync('spool')".into(), [0, 10]),
        (
            format!("{draft}put('tmp', b'!', os.O_APPEND | os.O_DSYNC); os.rename('tmp', 'f'); sync()"),
            [10, 10],
        ),
        (
            "fd = os.open('.', os.O_TMPFILE | os.O_WRONLY); os.write(fd, b'new')
os.link(f'/proc/self/fd/{fd}', 'tmp', src_dir_fd=fd); os.rename('tmp', 'f'); sync()"
                .into(),
            [10, 10],
        ),
    ] {
        let writer = python(&sandbox, &script);
        for (model, exit) in ["ext4", "posix"].into_iter().zip(exits) {
            let ran = durability(&sandbox, &format!("text --model {model} --faults power {writer}"));
            assert_eq!(ran.code, Some(exit), "{script} under {model}: {ran:#?}");
        }
        if exits[1] == 10 {
            let words = if exits[0] == 10 { "That can happen on ext4" } else { "ext4 is not known to do it" };
            sandbox.scathe("report ev").prints(words);
        }
    }
}

#[test]
fn an_append_can_leave_zeros_and_a_write_a_gap() {
    let sandbox = sandbox();
    let read = |check: &str| {
        sandbox.write("r.py", format!("import sys\ndata = open(sys.argv[1] + '/f', 'rb').read()\n{check}"));
        "--read 'python3 -S r.py {}' --model ext4 --faults power --fail-on wrong,unreadable"
    };
    let writer = python(&sandbox, "put('f', b'<' + b'N' * 8190 + b'>', os.O_APPEND); sync('f')");
    durability(
        &sandbox,
        &format!("text {} {writer}", read("assert 0 not in data; print(data.endswith(b'>'))")),
    )
    .exits(10);
    // This reader takes a record for whole if it has both its ends.
    let both_ends = read("new = data[13893:]; print(new if new[:1] + new[-1:] == b'<>' else '')");
    durability(&sandbox, &format!("text {both_ends} {writer}")).exits(10);
    assert_eq!(count(&sandbox, "power", "wrong"), 1);
}

#[test]
fn a_loss_after_the_exit_is_a_finding_unless_only_atomicity_is_promised() {
    let sandbox = sandbox();
    let writer = python(&sandbox, "put('tmp', b'new'); sync('tmp'); os.rename('tmp', 'f')");
    let ran = durability(&sandbox, &format!("text {writer}")).exits(10);
    ran.prints("atomic, but not durable").prints("--fail-on wrong,unreadable");
    durability(&sandbox, &format!("text --fail-on wrong,unreadable {writer}")).exits(0).prints("PASS");
    durability(&sandbox, "text -- sh -c 'echo new > {}/f'").exits(10).prints("not atomic");
}

#[test]
fn a_sample_holds_each_fault_and_drops_data_first() {
    let sandbox = sandbox();
    sandbox.sh("for n in $(seq 60); do echo $n > repo/$n; done");
    let add = "--fail-on wrong,unreadable --read \"sh -c 'cd {} && git fsck >&2 && git ls-files'\" -- git -C {} add .";
    durability(&sandbox, &format!("repo --cases 3 {add}")).exits(10).prints("sample");
    assert_eq!(count(&sandbox, "power", "unreadable"), 1);

    let sound = python(&sandbox, "replace('f', b'new')");
    durability(&sandbox, &format!("text --cases 2 {sound}")).exits(12).prints("No case of `io` was tried");
    durability(&sandbox, &format!("text --cases 3 {sound}")).exits(0);
}

#[test]
fn a_sample_finds_the_one_commit_of_many_that_lacks_its_sync() {
    let sandbox = sandbox();
    for broken in [0, 70] {
        let commit =
            format!("put('tmp', b'%d' % n); n == {broken} or sync('tmp'); os.rename('tmp', 'f'); sync()");
        let writer = python(&sandbox, &format!("for n in range(150): {commit}; print('done', flush=True)"));
        durability(&sandbox, &format!("text --ack done --faults kill,power --cases 60 {writer}"))
            .exits(10)
            .prints("sync `tmp` before renaming it");
    }
}

#[test]
fn stores_to_a_map_are_recorded_and_only_msync_saves_them() {
    let sandbox = sandbox();
    let store = "import mmap\nmap = mmap.mmap(os.open('f', os.O_RDWR), 0)\nmap[:1] = b'7'\n";
    durability(&sandbox, &format!("text {}", python(&sandbox, &format!("{store}map.flush()"))))
        .exits(0)
        .prints("shared map");
    durability(&sandbox, &format!("text {}", python(&sandbox, store)))
        .exits(10)
        .prints("msync `f` before reporting success");
    let elsewhere = python(&sandbox, &format!("{store}map.flush(4096, 4096)"));
    durability(&sandbox, &format!("text {elsewhere}")).exits(10).prints("atomic, but not durable");
    for (mode, exit) in [("O_RDWR", 0), ("O_RDONLY", 10)] {
        let by_other_map = format!(
            "{store}from ctypes import *\nc = CDLL(None); c.mmap.restype = c_void_p
c.msync(c_void_p(c.mmap(None, 4096, mmap.PROT_READ, mmap.MAP_SHARED, os.open('f', os.{mode}), 0)), 4096, 4) and exit(1)"
        );
        durability(&sandbox, &format!("text {}", python(&sandbox, &by_other_map))).exits(exit);
    }
    let two_pages = python(&sandbox, &format!("{store}map[9000:9001] = b'!'; map.flush()"));
    durability(&sandbox, &format!("text {two_pages}")).exits(10).prints("not atomic");
}
