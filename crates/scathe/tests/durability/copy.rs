//! The copy that a program gets is like the user's folder, and so is what lies around it.

use crate::harness::{Ran, Sandbox};
use crate::{durability, python, sandbox};

#[test]
fn data_that_the_writer_names_is_no_link() {
    let sandbox = sandbox();
    sandbox.sh("mkdir src; seq 3000 > src/a; seq 2000 > new");
    durability(&sandbox, "text -- sh -c 'cp -r $1 {}/ && sync {}' sh src").exits(10).prints("src/a");
    durability(&sandbox, "text -- cp -a new {}/f").exits(10).prints("not atomic");
    assert_eq!(sandbox.sh("cat src/a new | wc -l").stdout, "5000\n");
}

#[test]
fn modes_the_order_of_times_hard_links_and_holes_are_kept() {
    let sandbox = sandbox();
    sandbox.sh("cd text; mkdir sub; echo > sub/old; touch -d '1 day ago' sub/old; ln f sub/same; truncate -s 50M holes
                ln -s f link; touch -h -d '2 days ago' link; chmod 640 f; chmod 500 sub; chmod 700 .");
    let check = "cd /; cd $1; [ $(stat -c %a . sub f | tr -d '\\n') = 700500640 ]; [ f -nt sub/old ]; [ f -ef sub/same ]
                 [ $(stat -c %Y link) -lt $(stat -c %Y sub/old) ]; [ $(stat -c %b holes) -lt 100 ]; ";
    sandbox.write("write.sh", format!("set -e; {check} echo new > t; sync t; mv t g; sync ."));
    // Root passes any mode, so another user shows that each state can still be made and removed.
    sandbox.write("read.sh", format!("set -e; {check} cat g || true; chmod 700 sub; rm sub/same; echo >> f"));
    sandbox.sh("chmod 777 .; chown -R 65534 text 2>/dev/null || true");
    crate::as_another_user(&sandbox, "durability text --out ev --read 'sh read.sh {}' -- sh write.sh {}")
        .exits(0);
    assert!(sandbox.sh("du -sk ev | cut -f1").stdout.trim().parse::<u32>().unwrap() < 1000);
    sandbox.sh("chmod 700 text/sub");
}

#[test]
fn a_mode_that_is_set_after_the_rename_is_found() {
    let sandbox = sandbox();
    sandbox.sh("echo 'echo old' > text/f; chmod +x text/f");
    let late = python(&sandbox, "replace('f', b'echo new'); os.chmod('f', 0o755); sync('f')");
    durability(&sandbox, &format!("text --read 'sh -c {{}}/f' {late}"))
        .exits(10)
        .prints("set the mode of `tmp` before renaming it");
}

#[test]
fn the_setuid_setgid_and_sticky_bits_are_kept_and_judged() {
    let sandbox = sandbox();
    sandbox.sh("cd text; echo > tool; mkdir shared spool; chown -R 65534:65534 . 2>/dev/null || true
                chmod 4755 tool; chmod 2775 shared; chmod 1777 spool");
    let check = "set -e; cd $1; [ $(stat -c %a tool shared spool | tr -d '\\n') = 475527751777 ]";
    sandbox.write("write.sh", format!("{check}; chmod 2644 f; $2 f"));
    durability(&sandbox, "text -- sh write.sh {} sync").exits(0);
    let ran = durability(&sandbox, "text -- sh write.sh {} true").exits(10).prints("chmod 2644 f");

    sandbox.scathe(ran.offered("replay"));
    assert_eq!(sandbox.sh("stat -c %a state/tool state/shared").stdout, "755\n2775\n");

    // For any user but root, a write clears the bit.
    let append = "sh -c 'echo more >> $0/tool && sync $0/tool' {}";
    crate::as_another_user(
        &sandbox,
        &format!("durability text --faults kill --read 'cat {{}}/tool' -- {append}"),
    )
    .exits(0);
}

#[test]
fn a_build_is_judged_by_running_it_again() {
    let sandbox = Sandbox::new();
    let build = |rule: &str, read: &str| {
        sandbox.write("src/Makefile", format!("out: in\n\t{rule}\n"));
        sandbox.sh("echo stale > src/out; touch -d '1 hour ago' src/out; seq 3000 > src/in");
        durability(&sandbox, &format!("src --read \"sh -c 'make -s -C {{}} && {read}'\" -- make -s -C {{}}"))
    };
    let sound = "sed s/1/x/ in > t && sync t && mv t out";
    build(sound, "cat {}/out").exits(0);
    build("sed s/1/x/ in > out", "cat {}/out").exits(10);
    build(sound, "echo done").exits(12).prints("could not have seen a loss");
}

#[test]
fn the_path_of_the_copy_is_no_part_of_the_content() {
    let sandbox = sandbox();
    let switch = "ln -s $0/f $0/t && mv $0/t $0/current && sync $0";
    let read = "--read \"sh -c 'wc -l {}/current || true'\"";
    durability(&sandbox, &format!("text {read} -- sh -c '{switch}' {{}}")).exits(0);
}

#[test]
fn naming_a_thread_is_no_write_outside_the_folder() {
    let sandbox = sandbox();
    let name = "try: open(f'/proc/self/task/{os.getpid()}/comm', 'w')\nexcept OSError: pass\n";
    let writer = python(
        &sandbox,
        &format!("try: replace('f', b'new')\nexcept OSError:\n {}\n sys.exit(1)", name.replace('\n', "\n ")),
    );
    durability(&sandbox, &format!("text {writer}")).exits(0);
}

#[test]
fn a_child_is_waited_for_and_one_that_never_ends_is_named() {
    let sandbox = sandbox();
    let save = "cd $0; echo new > t && sync t && mv t f";
    durability(&sandbox, &format!("text --faults power -- sh -c '{save}; (sleep 0.2; sync .) & wait' {{}}"))
        .exits(0);
    durability(&sandbox, &format!("text --faults power -- sh -c '{save}; (sleep 0.2; sync .) &' {{}}"))
        .exits(10)
        .prints("not durable");
    durability(&sandbox, &format!("text --timeout 1s -- sh -c '{save}; sync .; sleep 60 &' {{}}"))
        .exits(12)
        .prints("left `sleep` running");
}

#[test]
fn a_move_of_a_file_that_the_writer_was_given_is_named_and_leaves_that_file() {
    let sandbox = sandbox();
    sandbox.write("given", "new");
    durability(&sandbox, "text -- mv given {}/f").exits(12).prints("Start with that file inside the folder");
    assert_eq!(sandbox.sh("cat given").stdout, "new");
}

#[test]
fn a_move_from_tmpdir_is_a_rename_only_on_one_file_system() {
    let sandbox = sandbox();
    let script = "import shutil, tempfile
path = tempfile.gettempdir() + '/draft'; put(path, b'new'); sync(path); shutil.move(path, 'f'); sync('f'); sync()";
    let writer = format!("text --faults kill {}", python(&sandbox, script));
    durability(&sandbox, &writer).exits(0);
    let elsewhere =
        format!("mkdir other; mount -t tmpfs none other; TMPDIR=$PWD/other $0 durability {writer}");
    let unshare = ["--map-root-user", "--mount", "sh", "-ec", &elsewhere, env!("CARGO_BIN_EXE_scathe")];
    Ran::from(sandbox.command("unshare").args(unshare).output().unwrap()).exits(10).prints("not atomic");
}
