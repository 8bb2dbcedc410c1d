//! No PASS without the means to have seen a loss.

use crate::{durability, insert, python, sandbox};

#[test]
fn a_writer_that_fails_or_changes_nothing_is_a_failed_control() {
    let sandbox = sandbox();
    durability(&sandbox, "text -- cat {}/f").exits(11);
    durability(&sandbox, "text -- sh -c 'echo >> {}/f; false'").exits(11);
}

#[test]
fn a_reader_is_asked_for_where_bytes_alone_could_mislead() {
    let sandbox = sandbox();
    sandbox.sh("mkdir wal; sqlite3 wal/s.db 'pragma journal_mode=wal; create table t(a)'");
    for (job, why) in [
        ("text -- gzip {}/f".to_owned(), "removes f"),
        (format!("db {}", insert("")), "beside s.db-journal"),
        (format!("wal {}", insert("")), "beside s.db-wal"),
        ("text -- sh -c 'echo g > {}/f; echo data > {}/g'".into(), "makes g and changes f"),
    ] {
        durability(&sandbox, &job).exits(2).says(why).says("--read");
    }
}

#[test]
fn without_a_reader_a_new_file_must_be_absent_or_whole() {
    let sandbox = sandbox();
    durability(&sandbox, "text --faults kill -- cp {}/f {}/g").exits(10).prints("do not write `g` in place");
    durability(&sandbox, &format!("text {}", python(&sandbox, "replace('g', b'new')"))).exits(0);
}

#[test]
fn a_reader_that_misses_an_emptied_folder_gives_unknown() {
    durability(&sandbox(), "text --read 'test -d {}' -- sed -i s/1/2/ {}/f").exits(12).prints("UNKNOWN");
}
