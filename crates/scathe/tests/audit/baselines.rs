//! A baseline holds the line.

use crate::sandbox;

#[test]
fn a_changed_clean_output_fails_until_it_is_accepted() {
    let sandbox = sandbox();
    sandbox.script("reader", "exec gzip -dc \"$1\"");
    let run =
        |flags: &str| sandbox.audit(&format!("rows.gz --cases 20 --baseline known {flags} -- ./reader {{}}"));
    run("").exits(5);
    run("--update-baseline").exits(0);
    sandbox.write("known/notes.txt", "mine");
    run("").exits(0).prints("No new findings");

    sandbox.script("reader", "gzip -dc \"$1\" > all && head -n 500 all");
    run("").exits(10).prints("The output for the undamaged file changed").says("--update-baseline");
    sandbox.scathe("diff known ev").exits(10);
    sandbox.scathe("report ev --baseline known --format junit").exits(0).prints("name=\"clean output\"");
    sandbox.scathe("report ev --baseline known --format html").exits(0).prints(">WORSE<");

    run("--update-baseline").exits(0);
    run("").exits(0);
    assert_eq!(sandbox.read("known/notes.txt"), b"mine");
    sandbox.scathe("replay known bit-00").exits(0).prints("the same outcome");
}

#[test]
fn the_baselines_own_cases_are_run_unless_others_are_asked_for() {
    let sandbox = sandbox();
    sandbox.script("reader", "gzip -dc \"$1\"; true");
    sandbox.scathe("audit rows.gz --cases 30 --seed 7 --out known -- ./reader {}").exits(10);
    let specs = |folder| sandbox.rows(folder).iter().map(|row| row["spec"].to_string()).collect::<Vec<_>>();
    sandbox.audit("rows.gz --baseline known -- ./reader {}").exits(0);
    assert_eq!(specs("ev"), specs("known"));
    sandbox.audit("rows.gz --cases 30 --seed 8 --baseline known -- ./reader {}").exits(10);

    sandbox.script("reader", "exec gzip -dc \"$1\"");
    sandbox
        .audit("rows.gz --baseline known -- ./reader {}")
        .exits(0)
        .says("so that the fixed findings cannot come back");
}
