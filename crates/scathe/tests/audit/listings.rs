//! `--io` on a folder: listings that fail, on real programs.

use std::collections::BTreeSet;

use crate::harness::Sandbox;

/// A sandbox with the program `./list`, and `top/`, whose data lies behind many other folders.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("listing.c", include_str!("listing.c"));
    sandbox.sh("gcc -static listing.c -o list; mkdir -p top/z; for name in a b c d e f g h i j k; do mkdir top/$name; done
                seq 100 > top/z/one; seq 200 300 > top/z/two; seq 400 500 > top/z/a-much-longer-name");
    sandbox
}

/// The outcomes of the cases in `ev` in which the listing of `top/z` failed.
fn outcomes(sandbox: &Sandbox) -> BTreeSet<String> {
    let mut rows = sandbox.rows("ev");
    rows.retain(|row| row["damage"] == "read-error" && row["file"] == "z");
    rows.iter().map(|row| row["outcome"].as_str().unwrap().into()).collect()
}

#[test]
fn a_loop_that_takes_a_failed_listing_for_its_end_fails_in_a_small_plan() {
    let sandbox = sandbox();
    let ran = sandbox.scathe("audit top --io --cases 20 --out ev -- ./list {}/z").exits(10);
    sandbox.scathe(ran.offered("verify")).exits(0);
    sandbox.scathe(ran.offered("replay")).prints("silent_error");
    ran.prints("listing error ignored");
}

#[test]
fn programs_that_check_their_listings_pass() {
    let sandbox = sandbox();
    sandbox.write(
        "read.py",
        "import os, pathlib\ndef read(top): return {n: pathlib.Path(top, 'z', n).read_text() for n in os.listdir(f'{top}/z')}",
    );
    for reader in [
        "--partial-output -- ./list {}/z check",
        "--partial-output -- find {} -type f",
        "-- tar --sort=name --mtime=@0 -cf - {}",
        "-- cp -r {} {out}",
        "--python read.py:read",
    ] {
        sandbox.sh("rm -rf ev");
        sandbox.scathe(&format!("audit top --io --cases 60 --out ev {reader}")).exits(0);
        assert_eq!(outcomes(&sandbox), ["refusal".into()].into(), "{reader}");
    }
}

#[test]
fn a_listing_fails_after_exactly_the_chosen_names() {
    let sandbox = sandbox();
    for names in 1..3 {
        let reader =
            format!("sh -c '$0 $1/z | wc -l | grep -qx {names} && exit 7; cat $1/z/one' ./list {{}}");
        sandbox
            .scathe(&format!("audit top --damage read-error:file=z,at={names} --out ev{names} -- {reader}"));
        assert_eq!(sandbox.rows(&format!("ev{names}"))[0]["exit"], 7);
    }
    sandbox.scathe("audit top --damage read-error:file=z,at=3 -- ./list {}/z").exits(2).says("fewer than 3");
}

#[test]
fn a_listing_that_fails_once_can_be_made_again() {
    let sandbox = sandbox();
    let reader = "sh -c 'names=$(ls $0/z) || names=$(ls $0/z) && cd $0/z && cat $names' {}";
    for (times, outcome) in [("once", "harmless"), ("always", "refusal")] {
        sandbox.sh("rm -rf ev");
        sandbox
            .scathe(&format!("audit top --damage read-error:file=z,at=1,times={times} --out ev -- {reader}"));
        assert_eq!(outcomes(&sandbox), [outcome.into()].into());
    }
}
