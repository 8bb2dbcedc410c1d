//! `scathe durability`, on real writers.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod earned;
mod method;
mod model;
mod safety;
mod writers;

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
