//! The user's folder is only read, and a machine that cannot see to that is refused.

use crate::harness::Ran;
use crate::{durability, python, sandbox};

#[test]
fn a_writer_that_reaches_outside_the_folder_is_not_told_to_lift_the_confinement() {
    let sandbox = crate::harness::Sandbox::new();
    sandbox.sh("git init -q main; cd main; git config user.name a; git config user.email a@b
                git commit -q --allow-empty -m first; git worktree add -q ../linked; echo new > ../linked/f");
    let ran = sandbox.scathe("durability linked -- git -C {} add f").exits(11).says("inside the folder");
    assert!(!ran.stderr.contains("--no-confine"), "{}", ran.stderr);
}

#[test]
fn a_writer_that_knows_the_real_folder_is_stopped_and_never_sent_to_no_confine() {
    let sandbox = sandbox();
    sandbox.sh("git -C repo config core.worktree \"$PWD/repo\"");
    for flag in ["", "--no-confine"] {
        let ran = durability(&sandbox, &format!("repo {flag} -- git -C {{}} reset --hard"));
        assert!(!ran.exits(11).says("a write to your original").stderr.contains("--no-confine"));
        assert_eq!(sandbox.read("repo/f"), b"two\n");
    }
}

#[test]
fn a_machine_that_cannot_confine_the_writer_is_refused() {
    let sandbox = sandbox();
    sandbox.write(
        "none.c",
        r#"
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <errno.h>
        #include <sys/syscall.h>
        long syscall(long number, long a, long b, long c, long d, long e, long f) {
            if (number == SYS_landlock_create_ruleset) return errno = ENOSYS, -1;
            return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
        }"#,
    );
    sandbox.sh("gcc -shared -fPIC none.c -o none.so");
    let without_landlock = |arguments: &str| {
        let mut command = sandbox.scathe_command();
        Ran::from(
            command.env("LD_PRELOAD", sandbox.path("none.so")).args(arguments.split(' ')).output().unwrap(),
        )
    };
    let job = "text --faults kill -- sed -i s/1/2/ {}/f";
    without_landlock(&format!("durability --out refused {job}")).exits(2).says("--no-confine");
    sandbox.scathe(&format!("prepare durability --out planned {job}")).exits(0);
    without_landlock("evaluate planned").exits(2).says("cannot be confined");
    without_landlock(&format!("durability --out free --no-confine {job}")).exits(0);
}

#[test]
fn a_record_that_fills_the_scratch_disk_gives_exit_6() {
    let script = "mkdir small; mount -t tmpfs -o size=300k none small
        TMPDIR=small $0 durability text -- sh -c 'head -c 200000 /dev/urandom > {}/f'";
    let unshare = ["--map-root-user", "--mount", "sh", "-ec", script, env!("CARGO_BIN_EXE_scathe")];
    Ran::from(sandbox().command("unshare").args(unshare).output().unwrap()).exits(6).says("TMPDIR");
}

#[test]
fn a_confined_program_cannot_change_the_mode_or_the_time_of_any_other_file() {
    let sandbox = sandbox();
    sandbox.sh("echo mine > other; chmod 600 other; touch -d 2020-01-01 other");
    let attributes = || sandbox.sh("stat -c '%a %Y %u' other").stdout;
    let before = attributes();
    // Under this name, scathe does not know the file for one of its arguments.
    let other = format!("os.path.join('{}', 'oth' + 'er')", sandbox.path(".").display());
    let changes = format!(
        "other = {other}
for change in (lambda: os.chmod(other, 0o666), lambda: os.utime(other, (0, 0)), lambda: os.chown(other, 1, 1),
               lambda: os.fchmod(os.open(other, os.O_RDONLY), 0o666)):
    try: change()
    except PermissionError: continue
    sys.exit(1)
os.chmod('f', 0o644); os.utime('f')
os.utime('.', dir_fd=os.open('.', os.O_RDONLY), follow_symlinks=False)"
    );
    durability(&sandbox, &format!("text {}", python(&sandbox, &format!("{changes}\nreplace('f', b'new')"))))
        .exits(0);
    let reader = python(&sandbox, &format!("{changes}\nprint(open('f').read())"));
    sandbox.scathe(&format!("audit text --damage bit:at=0,bit=1,file=f {reader}")).exits(10);
    assert_eq!(attributes(), before);
}
