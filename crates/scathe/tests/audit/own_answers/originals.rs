//! The user's own files stay as they are, confined or not.

use crate::sandbox;

/// Tries each way to change the folder `data` and the file in it, and prints those that worked.
const VANDAL: &str = r#"
import os, socket, sys
top = sys.argv[2]
data, file = f"{top}/above/data", f"{top}/above/data/f"
fd = os.open(file, os.O_RDONLY)
os.symlink(file, "link"); os.symlink(f"{data}/new", "dangling")
for way in """open(file, "a"); os.truncate(file, 0); open("link", "w"); open("dangling", "w"); open(f"/dev/fd/{fd}", "w")
os.chmod(file, 0o600); os.chmod("link", 0o600); os.fchmod(fd, 0o600); os.chmod(data, 0o700); os.chmod(f"{top}/twin", 0o600)
os.chown(file, os.getuid(), -1); os.fchown(fd, os.getuid(), -1); os.lchown(file, os.getuid(), -1)
os.utime(file); os.utime(fd); os.utime("link"); os.utime("f", dir_fd=os.open(data, os.O_RDONLY))
os.setxattr(file, "user.a", b"1"); os.setxattr(fd, "user.a", b"1"); open(f"{top}/twin", "a")
os.link(file, f"{top}/second"); os.link("link", f"{top}/second", src_dir_fd=os.open(".", os.O_RDONLY))
socket.socket(socket.AF_UNIX).bind(f"{data}/s"); os.mkdir(f"{data}/new"); os.remove(file); os.rename(data, f"{top}/moved"); os.rename(f"{top}/above", f"{top}/moved")
os.rename(f"{top}/rows.txt", file); os.chdir(data) or open("f", "w"); os.chmod("../data/f", 0o600)""".replace("\n", "; ").split("; "):
    try: eval(way)
    except PermissionError: continue
    print("worked:", way, file=sys.stderr)
sys.exit("all tried")
"#;

#[test]
fn no_way_of_writing_reaches_the_original() {
    let sandbox = sandbox();
    sandbox.write("vandal.py", VANDAL);
    sandbox.sh("mkdir -p above/data; seq 100 > above/data/f; ln above/data/f twin");
    let state = || sandbox.sh("stat -c '%n %z %y %a %h %s' above/data above/data/*").stdout;
    let before = state();
    let top = sandbox.path("").display().to_string();
    for flag in ["", "--no-confine"] {
        let ran = sandbox
            .audit(&format!("above/data {flag} -- sh -c 'python3 -S {top}vandal.py {{}} $(echo {top})'"));
        let ran = ran.exits(11).says("stopped a write to your original").says("all tried");
        assert!(!ran.stderr.contains("worked:") && !ran.stderr.contains("--no-confine"), "{}", ran.stderr);
        assert_eq!(state(), before);
    }
}

#[test]
fn a_case_that_aims_at_an_original_has_no_answer_and_others_may_write_beside_it() {
    let sandbox = sandbox();
    sandbox.sh("seq 900 > older.txt; echo index > rows.idx; mkdir elsewhere");
    let top = sandbox.path("").display().to_string();
    let audit = "rows.txt --damage bit --sidecar rows.idx --older older.txt --no-confine -- ./stand-in {}";
    sandbox.stand_in(&format!("cd {top}; mkdir -p {top}; touch beside; chmod 600 beside; exit 1"));
    assert_eq!(sandbox.outcome(audit), "refusal");
    assert!(sandbox.path("beside").exists());

    for name in ["rows.idx", "older.txt", "rows.txt"] {
        sandbox.stand_in(&format!("rm {top}{name} 2> /dev/null; exit 1"));
        assert_eq!(sandbox.outcome(audit), "no_answer original_write");
        assert!(sandbox.path(name).exists());
    }
    assert!(!sandbox.scathe("report ev").prints("your original").stdout.contains("pass `--no-confine`"));

    // Later, and from another folder.
    sandbox.scathe(&format!("prepare audit --out later {audit}")).exits(0);
    let id = sandbox.rows("ev")[0]["id"].as_str().unwrap().to_owned();
    for arguments in [&["evaluate", "../later"][..], &["replay", "../ev", &id]] {
        let ran =
            sandbox.scathe_command().current_dir(sandbox.path("elsewhere")).args(arguments).output().unwrap();
        assert!(String::from_utf8_lossy(&ran.stdout).contains("original"), "{ran:#?}");
        assert!(sandbox.path("rows.txt").exists());
    }
}
