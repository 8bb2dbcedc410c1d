//! `--update-baseline` replaces only what scathe wrote.

use crate::{sandbox, sh};

const UPDATE: &str = "--update-baseline -- cat {}";

#[test]
fn the_users_files_stay_anywhere_in_the_folder_and_our_stale_ones_go() {
    let sandbox = sandbox();
    let mine =
        "README cases/bit-at/x cases/mine cases/truncate-1/notes inputs/mine shards/1-of-1/mine shards/mine";
    sh(
        &sandbox,
        &format!(
            "scathe audit word --every cut --keep all --sidecar outputs.jsonl --baseline bl {UPDATE}
         test -f bl/cases/truncate-1/damaged; test -f bl/inputs/sidecar-1
         mkdir bl/cases/bit-at; for file in {mine}; do echo mine > bl/$file; done
         scathe audit word --cases 4 --baseline bl {UPDATE}
         scathe audit word --cases 4 --baseline bl -- cat {{}}
         test ! -e bl/inputs/sidecar-1; test ! -e bl/cases/truncate-2; test ! -e bl/cases/truncate-1/damaged"
        ),
    );
    assert_eq!(sh(&sandbox, "cd bl; grep -rlx mine * | LC_ALL=C sort | xargs").stdout.trim(), mine);
    assert_eq!(sh(&sandbox, "find . -name '.scathe*'").stdout, "");
}

#[test]
fn a_file_of_the_users_that_has_a_needed_name_stops_the_update() {
    let sandbox = sandbox();
    sh(
        &sandbox,
        &format!(
            "scathe audit word --cases 4 --baseline bl {UPDATE}; echo mine > bl/inputs/sidecar-1; cp -r bl was"
        ),
    );
    let update = format!("audit word --cases 4 --sidecar outputs.jsonl --baseline bl {UPDATE}");
    sandbox.scathe(&update).exits(2).says("bl/inputs/sidecar-1 is not scathe's own");
    sh(&sandbox, &format!("diff -r was bl; rm bl/inputs/sidecar-1; scathe {update}"));
}

#[test]
fn the_folder_itself_is_never_swapped() {
    sh(
        &sandbox(),
        &format!(
            "mkdir bl; touch bl/.gitkeep; inode=$(stat -c %i bl); ln -s bl link
         scathe audit word --cases 4 --out same --baseline same {UPDATE}; scathe report same
         scathe audit word --cases 4 --baseline link {UPDATE}
         cd bl; scathe audit ../word --cases 5 --baseline . {UPDATE}
         scathe report . --format csv | wc -l | grep -x 6; test $inode = $(stat -c %i ../bl)"
        ),
    );
}

#[test]
fn a_baseline_inside_the_subject_is_refused_before_anything_runs() {
    let sandbox = sandbox();
    sh(&sandbox, "ln -s store link; cp -r store older");
    for job in [
        "audit store --baseline store/bl",
        "audit link --baseline new/../store",
        "audit store --older older --baseline older/bl",
        "durability store --baseline link/a/bl",
        "mutate store --baseline store/bl",
    ] {
        sandbox.scathe(&format!("{job} {UPDATE}/f")).exits(2).says("put --baseline elsewhere");
    }
    sh(
        &sandbox,
        &format!(
            "test ! -e scathe.out; diff -r store older; job audit store --cases 4 --baseline store-2 {UPDATE}/f"
        ),
    );
}

#[test]
fn a_forged_update_in_a_strangers_evidence_reaches_nothing_outside() {
    sh(
        &sandbox(),
        "job audit word --cases 4 --out ev -- cat {}
        mkdir ev/.scathe-update; ln -s ../store ev/cases; echo mine > ev/README
        printf '%s\\n' ../word inputs/../../word $PWD/word cases/f README > ev/.scathe-update/stale
        scathe report ev; test -f word; test -f store/f; test -f ev/README",
    );
}
