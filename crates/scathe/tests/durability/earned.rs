//! No PASS without the means to have seen a loss.

use crate::{durability, sandbox};

#[test]
fn a_writer_that_fails_or_changes_nothing_is_a_failed_control() {
    let sandbox = sandbox();
    durability(&sandbox, "text -- cat {}/f").exits(11);
    durability(&sandbox, "text -- sh -c 'echo >> {}/f; false'").exits(11);
}

#[test]
fn a_writer_that_removes_a_file_is_asked_for_a_reader() {
    let ran = durability(&sandbox(), "text -- gzip {}/f").says("--read");
    assert_ne!(ran.code, Some(0));
}

#[test]
fn a_reader_that_misses_an_emptied_folder_gives_unknown() {
    durability(&sandbox(), "text --read 'test -d {}' -- sed -i s/1/2/ {}/f").exits(12).prints("UNKNOWN");
}

#[test]
fn writes_through_a_map_give_unknown_and_name_the_file() {
    let sandbox = sandbox();
    sandbox.write(
        "map.py",
        "import mmap, sys\nfile = open(sys.argv[1], 'r+b')\nmmap.mmap(file.fileno(), 0)[:1] = b'7'\n",
    );
    sandbox.sh("mv text/f text/mapped.db");
    durability(&sandbox, "text -- python3 -S map.py {}/mapped.db").exits(12).prints("mapped.db");
}
