//! `scathe durability`, on real writers.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod acks;
mod copy;
mod earned;
mod failing;
mod in_flight;
mod kernel;
mod method;
mod model;
mod recovery;
mod remedies;
mod safety;
mod servers;
mod writers;

use std::os::unix::process::CommandExt;
use std::process::Command;

use harness::{Ran, Sandbox};

const SELECT: &str = r#"--read "sqlite3 {}/s.db 'select * from t'""#;
const COMMIT: &str = "-- sh commit.sh {}";

/// Starting folders: `text` has the file `f`, `db` a database, and `repo` a repository with an edit to commit.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "commit.sh",
        "cd \"$1\"; export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
         git add f && git -c user.name=a -c user.email=a@example.org -c maintenance.auto=false commit -qm f",
    );
    sandbox.sh("mkdir text db; seq 3000 > text/f; sqlite3 db/s.db 'create table t(a); insert into t values (0)'
                git init -q --template= -b main repo; echo one > repo/f; sh commit.sh repo; echo two > repo/f");
    sandbox
}

/// Runs into a new folder `ev`.
fn durability(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.sh("rm -rf ev");
    sandbox.scathe(&format!("durability --out ev {arguments}"))
}

/// How many cases of a fault had an outcome.
fn count(sandbox: &Sandbox, fault: &str, outcome: &str) -> u64 {
    sandbox.scathe("report ev --format json").json()["faults"][fault][outcome].as_u64().unwrap()
}

fn insert(settings: &str) -> String {
    format!("-- sqlite3 {{}}/s.db '{settings} insert into t values (1)'")
}

/// The reader of a folder that holds `f`, or an archive of it.
fn unpack(tool: &str, extension: &str) -> String {
    format!("--read \"sh -c 'cat {{}}/f 2>/dev/null || {tool} -dc {{}}/f.{extension}'\"")
}

/// Writes `w.py`, which runs in the folder that it is given, and returns the end of a command line that runs it.
fn python(sandbox: &Sandbox, script: &str) -> &'static str {
    let start = "import ctypes, os, sys
os.chdir(sys.argv[1])
def sync(path='.'): os.fsync(os.open(path, os.O_RDONLY))
def put(path, data, flags=0):
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | flags, 0o644), 'wb') as file: file.write(data)
def replace(path, data): put('tmp', data); sync('tmp'); os.rename('tmp', path); sync()
";
    sandbox.write("w.py", format!("{start}{script}\n"));
    "-- python3 -S w.py {}"
}

/// Runs scathe as a user who is not root, and with Debian's own programs.
fn as_another_user(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.sh(&format!("[ -e scathe ] || cp {} scathe; chmod 777 .", env!("CARGO_BIN_EXE_scathe")));
    unprivileged(sandbox, "./scathe").args(shlex::split(arguments).unwrap()).output().unwrap().into()
}

fn unprivileged(sandbox: &Sandbox, program: &str) -> Command {
    const NOBODY: u32 = 65534;
    let mut command = sandbox.command(program);
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY).env("HOME", "/nonexistent").env("PATH", "/usr/bin:/bin");
    }
    command
}
