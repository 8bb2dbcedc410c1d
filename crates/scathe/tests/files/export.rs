//! An export leaves no litter, and its table names what it wrote.

use std::fs;
use std::time::Duration;

use crate::{sandbox, sh};

#[test]
fn an_interrupted_export_leaves_nothing_and_a_killed_one_is_cleared_by_the_next() {
    let sandbox = sandbox();
    sh(
        &sandbox,
        "seq 300 > n; job audit n --every bit --guard on --fail-on detected --out e -- cat {}; mkdir o",
    );
    let entries = || fs::read_dir(sandbox.path("o")).unwrap().count();
    for (signal, code, left) in [("TERM", Some(143), 0), ("KILL", None, 1)] {
        let mut export = sandbox.scathe_command().args(["export", "e", "--out", "o/x"]).spawn().unwrap();
        while entries() == 0 && export.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        sandbox.sh(&format!("kill -{signal} {}", export.id()));
        assert_eq!((export.wait().unwrap().code(), entries()), (code, left));
    }
    let alike = ".scathe-0123456789ab-0123456789ab";
    let ran =
        sh(&sandbox, &format!("mkdir o/{alike}; scathe export e --one-each --out o/y; LC_ALL=C ls -A o"));
    assert_eq!(ran.stdout, format!("{alike}\ny\n"));
}

#[test]
fn an_empty_folder_is_filled_and_not_replaced() {
    sh(
        &sandbox(),
        "job audit word --cases 2 --out e -- cat {}
                    mkdir found; cd found; scathe export ../e --out .; test -f findings.csv",
    );
}

#[test]
fn the_table_names_paths_that_exist_whatever_the_name() {
    let sandbox = sandbox();
    sandbox.write(
        "exist.py",
        "import csv, os, sys
rows = list(csv.DictReader(open(sys.argv[1] + '/findings.csv', encoding='utf-8')))
paths = [os.path.join(sys.argv[1], row['file'], *filter(None, [row.get('damaged_file')])) for row in rows]
assert paths and all(map(os.path.exists, paths)), paths
print(os.path.basename(paths[0]))",
    );
    let ran = sh(
        &sandbox,
        r#"
        show() { scathe export e --out found; python exist.py found; rm -r e found; }
        for name in 'caf\351.txt' 'a\nb' 'plain, é'; do
            name=$(printf "$name"); cp word "$name"; job audit "$name" --damage bit --out e -- cat {}; show
        done
        odd=$(printf 'd\377'); mkdir "$odd"; cp word "$odd/=$odd"
        job audit "$odd" --cases 1 --kinds bit --out e -- sh -c 'cat "$1"/*' sh {}; show
        job durability "$odd" --faults kill --out e -- sh -c 'echo new > "$1/=$(basename "$1")"' sh {}; show"#,
    );
    assert_eq!(ran.stdout, "caf_xe9.txt\na_nb\nplain, é\nd_xff.damaged\nd_xff\n");
}
