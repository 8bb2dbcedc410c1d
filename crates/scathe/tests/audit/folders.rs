//! Audits of whole folders, on real stores.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Sandbox, shared};
use crate::sandbox;

/// `store/`: five gzipped parts, which `READ_PARTS` prints.
fn with_parts() -> Sandbox {
    let sandbox = sandbox();
    sandbox.sh(
        "mkdir -p store/parts; for n in 1 2 3 4 5; do seq ${n}00 ${n}99 | gzip -n > store/parts/$n.gz; done",
    );
    sandbox
}

const READ_PARTS: &str = "-- sh -c 'gzip -dc {}/parts/*.gz'";

fn outcomes(rows: &[Value], damage: &str) -> BTreeSet<String> {
    let of_damage = rows.iter().filter(|row| row["damage"] == damage);
    of_damage.map(|row| row["outcome"].as_str().unwrap().into()).collect()
}

#[test]
fn a_missing_zarr_chunk_reads_as_zeros_and_an_empty_one_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.sh("python -c \"import zarr, numpy; zarr.create_array('grid.zarr', data=numpy.arange(1, 401).reshape(20, 20), chunks=(5, 5))\"");
    sandbox
        .write("read.py", "import zarr\n\ndef read(path):\n    return zarr.open_array(path, mode='r')[:]\n");
    let before = sandbox.sh("find grid.zarr -printf '%p %T@ %C@ %s\\n'").stdout;
    let ran = sandbox.audit("grid.zarr --cases 12 --kinds remove-file,empty-file -j1 --python read.py:read");
    ran.exits(10).prints("These files are unprotected: c/*/* (16 files).");
    let mut rows = sandbox.rows("ev");
    rows.retain(|row| row["file"] != "zarr.json");
    assert_eq!(outcomes(&rows, "remove-file"), ["silent_error".into()].into());
    assert_eq!(outcomes(&rows, "empty-file"), ["refusal".into()].into());
    assert_eq!(sandbox.sh("find grid.zarr -printf '%p %T@ %C@ %s\\n'").stdout, before);
}

#[test]
fn git_passes_and_a_reader_that_skips_its_blobs_does_not() {
    let sandbox = sandbox();
    sandbox.sh("git init -q -b main work; cd work; cp ../rows.txt .; git add .; \
                git -c user.name=a -c user.email=a@example.org commit -qm rows; mv .git ../repo.git");
    let all = "-- sh -c 'git --git-dir {} fsck --full 2>/dev/null && git --git-dir {} show main'";
    sandbox.audit(&format!("repo.git --cases 150 {all}")).exits(0).prints("PASS");
    let log = "repo.git --cases 30 --kinds bit --files 'objects/*' -- git --git-dir {} log main";
    sandbox.audit(log).exits(12).prints("(one of objects/*/*), never reached the output");
}

#[test]
fn a_flip_in_sqlites_log_rolls_commits_back_and_the_log_is_named_when_it_is_left_behind() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "make.sql",
        "pragma journal_mode=wal; create table t(n); pragma wal_checkpoint(truncate); insert into t values (1);\n\
         .system mkdir old; cp app.db app.db-wal old\n\
         insert into t values (2);\n\
         .system mkdir new; cp app.db app.db-wal new\n",
    );
    sandbox.sh("sed -i 's/^.system \\(.*\\)/.system sh -c \"\\1\"/' make.sql; sqlite3 app.db < make.sql");
    let read = "-- sqlite3 {}/app.db 'select * from t'";
    let flip = "--damage bit:at=6000,bit=0,file=app.db-wal";
    assert_eq!(sandbox.outcome(&format!("new {flip} {read}")), "silent_error");
    assert_eq!(sandbox.outcome(&format!("new --older old {flip} {read}")), "silent_error rolled_back");
    sandbox.audit(&format!("new --older old --kinds stale-file {read}")).exits(10).prints("rolled back");
    assert_eq!(sandbox.rows("ev")[0]["spec"], "stale-file:file=app.db-wal");

    // No reader could miss the commits after a cut, whatever the database holds.
    let first_commit = 32 + 24 + 4096;
    let cut = format!("new --damage truncate:keep={first_commit},file=app.db-wal {read}");
    sandbox.audit(&cut).exits(10).prints("cut between commits");
    sandbox.scathe("export ev --out found").exits(0).says("Exported 0 findings");

    let alone = sandbox.audit("new/app.db --cases 5 -- sqlite3 {} .dump");
    alone.says("app.db-wal is left behind").prints("The reader never saw app.db-wal");
}

#[test]
fn leveldb_loses_its_log_in_silence_and_checks_tables_only_when_paranoid() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "store.py",
        "import plyvel\n\n\
         def make():\n    db = plyvel.DB('db', create_if_missing=True, compression=None)\n    \
             for n in range(200):\n        db.put(b'key%03d' % n, b'value %d' % (n * 7919))\n    db.close()\n\n\
         def read(path, **options):\n    db = plyvel.DB(path, **options)\n    try:\n        \
             return list(db.iterator(verify_checksums=bool(options)))\n    finally:\n        db.close()\n\n\
         def paranoid(path):\n    return read(path, paranoid_checks=True)\n",
    );
    sandbox.sh("python -c 'import store; store.make()'");
    let plan = "db --files '*.log' --cases 40 --kinds bit --json -j1";
    let silent = |function: &str| {
        let summary = sandbox.audit(&format!("{plan} --python store.py:{function}")).json();
        summary["counts"]["off"]["silent_error"].as_u64().unwrap()
    };
    assert_eq!(silent("read"), 40);
    assert!(silent("paranoid") < 10);
}

#[test]
fn one_small_manifest_among_many_chunks_gets_its_share() {
    let sandbox = Sandbox::new();
    (0..2000).for_each(|number| sandbox.write(format!("store/c/{number}"), format!("{number:0200}")));
    sandbox.write("store/manifest", "2000 chunks");
    sandbox.audit("store --cases 100 --partial-output -- cat {}/manifest {}/c/7").exits(10);
    let rows = sandbox.rows("ev");
    assert!(rows.iter().filter(|row| row["file"] == "manifest").count() >= 20);
    assert!(rows.iter().map(|row| row["file"].to_string()).collect::<BTreeSet<_>>().len() >= 20);
}

#[test]
fn whatever_a_reader_does_to_its_copy_is_undone_on_any_disk() {
    let sandbox = with_parts();
    sandbox.sh("ln -s parts/1.gz store/first; ln -s \"$PWD/store/parts\" store/all; mkdir store/empty");
    sandbox.script(
        "vandal",
        "cd \"$1\"; find . -printf '%p %y %m %l\\n' | grep -v 'parts/3.gz' > ../list; gzip -dc first all/3.gz > ../out || exit\n\
         echo x >> parts/2.gz; chmod 0 parts/4.gz; rm parts/5.gz first; rmdir empty; ln -s / empty; mkdir -p new/er\n\
         cat ../list ../out parts/2.gz; [ -z \"$2\" ] || mv parts gone",
    );
    for (scratch, flags) in [
        ("/tmp", "-- ./vandal {}"),
        ("/dev/shm", "-- ./vandal {} move"),
        ("/dev/shm", "--no-confine -- ./vandal {}"),
    ] {
        _ = std::fs::remove_dir_all(sandbox.path("ev"));
        let arguments =
            format!("audit store --out ev -j1 --cases 60 --files parts/3.gz --kinds bit,remove-file {flags}");
        let ran =
            sandbox.scathe_command().env("TMPDIR", scratch).args(shlex::split(&arguments).unwrap()).output();
        crate::harness::Ran::from(ran.unwrap()).exits(0).prints("PASS");
        assert_eq!(outcomes(&sandbox.rows("ev"), "bit"), ["harmless".into(), "refusal".into()].into());
    }
}

#[test]
fn every_command_works_on_a_folder() {
    let sandbox = with_parts();
    sandbox
        .audit(&format!("store --cases 80 {READ_PARTS}"))
        .exits(10)
        .prints("These files are unprotected: parts/*.gz (5 files)");
    let rows = sandbox.rows("ev");
    assert_eq!(outcomes(&rows, "swap-files"), ["silent_error".into()].into());
    assert!(!outcomes(&rows, "byte").contains("silent_error"));

    let swap = rows.iter().find(|row| row["damage"] == "swap-files").unwrap();
    let (id, spec) = (swap["id"].as_str().unwrap(), swap["spec"].as_str().unwrap());
    sandbox.scathe(&format!("replay ev {id} --out replayed")).exits(0).prints("the same outcome");
    sandbox.scathe(&format!("break store --damage {spec} --out broken")).exits(0);
    sandbox.scathe("export ev --out exported").exits(0);
    sandbox.sh(&format!(
        "diff -r replayed broken; diff -r broken exported/cases/{id}/store; diff -r store exported/original/store
         test $(diff -rq store broken | wc -l) = 2"
    ));

    sandbox.scathe(&format!("prepare audit store --cases 80 --out sharded {READ_PARTS}")).exits(0);
    for shard in ["2/2", "1/2"] {
        sandbox.scathe(&format!("evaluate sharded --shard {shard}")).exits(0);
    }
    sandbox.scathe("merge sharded").exits(10);
    assert_eq!(sandbox.rows("sharded"), rows);
    sandbox.scathe("diff ev sharded").exits(0).prints("0 of 80 matched outcomes changed");
    sandbox.scathe("report ev --format html").exits(0).prints("By file");

    sandbox
        .audit(&format!("store --every cut --files '*/[24].gz' --regions 3-5 --keep all {READ_PARTS}"))
        .exits(0);
    let places: Vec<_> = sandbox.rows("ev").iter().map(|row| json!([row["file"], row["offset"]])).collect();
    assert_eq!(
        json!(places),
        json!([["parts/2.gz", 3], ["parts/2.gz", 4], ["parts/4.gz", 3], ["parts/4.gz", 4]])
    );
}

#[test]
fn each_file_is_blamed_by_its_own_map() {
    let sandbox = with_parts();
    sandbox.sh("tar -cf 'store/a, b.tar' rows.txt");
    let read = "-- sh -c 'tar -xOf {}/*.tar; gzip -dc {}/parts/*; true'";
    let blame = |damage: &str| {
        sandbox.audit(&format!("store --damage {damage} {read}")).exits(10);
        sandbox.rows("ev")[0]["blame"].take()
    };
    assert_eq!(blame("bit:at=600,bit=0,file=a%2C%20b.tar"), "format");
    assert_eq!(blame("truncate:file=parts/2.gz"), "reader");
    for list in ["sha256sum *.tar > SUMS", "gzip SUMS", "rm SUMS.gz; sqlite3 s.db 'create table t(sum)'"] {
        sandbox.sh(&format!("cd store; {list}"));
        assert_eq!(blame("bit:at=600,bit=0,file=a%2C%20b.tar"), Value::Null, "{list}");
    }
}

#[test]
fn what_a_copy_cannot_stand_for_is_named_and_refused() {
    let sandbox = with_parts();
    let refusal = |arguments: &str| sandbox.audit(&format!("{arguments} {READ_PARTS}")).exits(2);
    refusal("store --damage bit").says("add file=PATH, such as file=parts/1.gz");
    refusal("store --damage bit:file=parts/9.gz").says("the folder has no file parts/9.gz");
    refusal("store --files '*.txt'").says("matches no file");
    refusal("store --kinds stale-file").says("pass --older");
    refusal("rows.gz --kinds remove-file").says("needs a folder");
    sandbox.audit("store -- cat").exits(2).says("a folder cannot arrive on stdin");
    sandbox
        .scathe(&format!("audit store --out store/parts/ev {READ_PARTS}"))
        .exits(2)
        .says("is never written");

    sandbox.sh("ln -s ../../rows.txt store/parts/out");
    refusal("store").says("store/parts/out is a link to ../../rows.txt, which is outside the folder");
    sandbox.sh("rm store/parts/out; mkfifo store/pipe");
    refusal("store").says("store/pipe is a pipe");
    sandbox.sh("rm store/pipe; mkdir -p store/$(yes d/ | head -n 65 | tr -d '\\n')");
    refusal("store").says("the limit of 64 folders");
}

#[test]
#[ignore = "reads ../shared"]
fn the_reported_folders_are_found() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -r {0}/missing-chunk/. {0}/wal .", shared("reported").display()));
    sandbox.audit("grid.zarr --cases 40 -j1 --python read.py:read").exits(10);
    assert!(outcomes(&sandbox.rows("ev"), "remove-file").contains("silent_error"));
    sandbox.audit("wal --cases 60 -- sqlite3 {}/app.db .dump").exits(10).prints("app.db-wal");
}

#[test]
fn a_reader_that_checks_a_list_of_checksums_passes_and_one_that_ignores_it_is_not_excused() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("mkdir store; cd store; seq 900 > rows; tar -cf a.tar rows; rm rows; sha256sum a.tar > hashes");
    let checking = "-- sh -c 'cd {} && sha256sum --quiet --strict -c hashes && tar -xOf a.tar'";
    sandbox.audit(&format!("store --cases 80 {checking}")).exits(0).prints("PASS");
    sandbox.audit("store --damage bit:file=a.tar,at=600,bit=0 -- tar -xOf {}/a.tar").exits(10);
    assert_eq!(sandbox.rows("ev")[0]["blame"], Value::Null);

    // Digests of things elsewhere are data, and this reader never shows them.
    sandbox.sh("seq 99 | sha256sum | sed s/-/elsewhere/ > store/digests");
    sandbox.audit(&format!("store --cases 40 --files digests {checking}")).exits(12);
}

#[test]
fn the_folder_itself_fails_to_open() {
    let sandbox = Sandbox::new();
    sandbox.write("d/a", "some rows\n");
    let reader = "-- sh -c 'for f in $0/*; do [ ! -e $f ] || cat $f || exit; done' {}";
    let ran = sandbox.scathe(&format!("audit d --kinds open-error --cases 10 {reader}")).exits(10);
    sandbox.scathe(ran.offered("verify")).exits(0);
}

#[test]
fn two_offsets_that_changed_places_in_an_index_are_found_and_the_index_is_named() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q g; seq 2000 > g/a.txt; seq 5000 5600 > g/b.txt; git -C g add .
                git -C g -c user.name=a -c user.email=a@b commit -qm one
                git clone -q --bare --no-local --template= g g.git
                cd g.git/objects/pack; mv *.idx pack-1.idx; mv *.pack pack-1.pack; rm -f *.rev");
    let ran = sandbox.scathe("audit g.git --cases 300 --out ev -- git --git-dir={} archive HEAD").exits(10);
    let words = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("These files are unprotected: objects/pack/pack-1.idx."), "{words}");
    assert!(words.contains("in objects/pack/pack-1.idx: wrong output"), "{words}");
    assert_eq!(sandbox.rows("ev").len(), 300);
}

#[test]
fn the_longest_untouched_stretch_is_not_in_a_file_that_was_left_out() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir d; seq 2000 | gzip -n > d/rows.gz; seq 9000 > d/other");
    let ran = sandbox.scathe("audit d --files rows.gz --cases 40 -- gzip -dc {}/rows.gz").exits(0);
    let said = Vec::from_iter(ran.stdout.split_whitespace()).join(" ");
    assert!(said.contains("longest stretch") && !said.contains(" of other"), "{said}");
}

#[test]
fn one_secret_in_place_of_another_is_wrong_though_both_are_masked() {
    let sandbox = Sandbox::new();
    sandbox.write("d/alice", "tok/11112222");
    sandbox.write("d/bob", "tok/33334444");
    for filter in ["cat", "sed s,/,%2F,g"] {
        let read = format!("cat $0/alice $0/bob | {filter}");
        let mut audit = sandbox.scathe_command();
        audit.env("A_TOKEN", "tok/11112222").env("B_TOKEN", "tok/33334444");
        audit.args(["audit", "d", "--kinds", "swap-files", "--cases", "3", "--", "sh", "-c", &read, "{}"]);
        let ran = crate::harness::Ran::from(audit.output().unwrap()).exits(10).prints("B_TOKEN");
        assert!(!ran.stdout.contains("33334444"), "{}", ran.stdout);
    }
}

#[test]
fn a_file_that_is_never_read_is_not_unprotected_for_being_swapped() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir d; seq 300 > d/x.bak; seq 400 > d/x.dat");
    let ran = sandbox.scathe("audit d --cases 60 -- cat {}/x.dat").exits(10);
    assert!(sandbox.scathe(&format!("{} --format csv", ran.offered("report"))).stdout.contains("swap-files"));
    let said = Vec::from_iter(ran.stdout.split_whitespace()).join(" ");
    assert!(said.contains("unprotected: x.dat."), "{said}");
}
