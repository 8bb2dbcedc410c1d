//! What ordinary ways to download a file do with each fault.

use crate::{CURL, MIDDLE, sandbox};

const COPY: &str = "--python clients.py:copy";
const READ: &str = "--python clients.py:read";
const REQUESTS: &str = "--python clients.py:get";
const WGET: &str = "-- wget -q --waitretry=0 -O {out} {}";
const FETCH: &str = "-- node -e 'fetch(process.argv[1]).then(reply => reply.text()).then(console.log)' {}";
const RESUMING_CURL: &str = "-- sh -c 'curl -fsS -o {out} {} || curl -fsS -C - -o {out} {}'";
const APPENDS: &str = "--python clients.py:append_anything";
const CAREFUL: &str = "--python clients.py:resume_with_care";

#[test]
fn a_body_short_of_its_length_misleads_only_copyfileobj() {
    sandbox().expect(
        "n.txt",
        &format!("cut-body:{MIDDLE},connection=close"),
        &[
            (COPY, "short body accepted"),
            (READ, "refusal"),
            (CURL, "refusal"),
            (WGET, "harmless"),
            (REQUESTS, "refusal"),
            (FETCH, "refusal"),
        ],
    );
}

#[test]
fn a_client_that_starts_again_must_drop_its_first_try() {
    let readers = [
        ("-- sh -c 'curl -fs {} || curl -fs {}'", "failed try kept"),
        ("-- sh -c 'curl -fso {out} {} || curl -fso {out} {}'", "harmless"),
    ];
    sandbox().expect("n.txt", &format!("cut-body:{MIDDLE}"), &readers);
}

#[test]
fn unfinished_chunks_mislead_fetch_unless_the_connection_was_to_stay() {
    let sandbox = sandbox();
    sandbox.expect(
        "n.txt",
        &format!("cut-body:{MIDDLE},framing=chunked,connection=close"),
        &[
            (FETCH, "unfinished chunks accepted"),
            (COPY, "refusal"),
            (READ, "refusal"),
            (CURL, "refusal"),
            (WGET, "harmless"),
            (REQUESTS, "refusal"),
        ],
    );
    sandbox.expect("n.txt", &format!("cut-body:{MIDDLE},framing=chunked"), &[(FETCH, "refusal")]);
    let old_client = "-- sh -c 'curl -fs --http1.0 {}; true'";
    sandbox.expect(
        "n.txt",
        &format!("cut-body:{MIDDLE},framing=inside-chunk"),
        &[(WGET, "unfinished chunks accepted"), (CURL, "refusal"), (old_client, "short body accepted")],
    );
}

#[test]
fn a_reset_misleads_only_a_client_that_hides_it() {
    sandbox().expect(
        "n.txt",
        &format!("cut-body:{MIDDLE},by=reset,connection=close"),
        &[
            (COPY, "refusal"),
            (READ, "refusal"),
            (CURL, "refusal"),
            (WGET, "harmless"),
            (REQUESTS, "refusal"),
            (FETCH, "refusal"),
            ("-- sh -c 'curl -fs {}; test $? = 0 -o $? = 56'", "reset ignored"),
        ],
    );
}

#[test]
fn half_an_encoding_misleads_the_clients_that_ask_for_one() {
    let sandbox = sandbox();
    let wrong = "cut encoding accepted";
    let compressed = "-- curl -fsS --compressed {}";
    sandbox.expect(
        "n.txt",
        &format!("cut-encoding:{MIDDLE}"),
        &[(compressed, wrong), (REQUESTS, wrong), (FETCH, wrong), (CURL, "not_fired"), (WGET, "not_fired")],
    );

    // The formats' own tools decode each up to the cut, and miss its end.
    for encoding in ["gzip", "zstd"] {
        let decodes = format!("curl -fs -H Accept-Encoding:{encoding} {{}} | {encoding} -dcf");
        let damage = format!("cut-encoding:{MIDDLE},encoding={encoding}");
        sandbox.expect("n.txt", &damage, &[(&format!("-- sh -c '{decodes}'"), "refusal")]);
        sandbox.row("n.txt --keep all", &damage, compressed);
        assert_eq!(sandbox.read("ev/cases/cut-encoding-00/output"), sandbox.read("n.txt")[..36000]);
    }
}

#[test]
fn an_error_page_misleads_curl_without_fail() {
    let sandbox = sandbox();
    let careless = "-- curl -s {}";
    sandbox.expect(
        "n.txt",
        "error-status:status=503",
        &[
            (careless, "error status ignored"),
            (CURL, "refusal"),
            (WGET, "refusal"),
            (READ, "refusal"),
            (REQUESTS, "refusal"),
        ],
    );
    sandbox.expect("n.txt", "error-status:status=404", &[(careless, "status 404 taken for data")]);

    // The default plan finds a client that knows only of the other statuses.
    let partly = "-- sh -c 'case $(curl -so {out} -w %{http_code} {}) in 404|429|500|503) exit 1; esac'";
    sandbox.audit(&format!("n.txt --kinds error-status --cases 14 {partly}")).exits(10);
    let rows = sandbox.rows();
    for status in ["status=401", "status=403", "status=502", "status=504"] {
        assert!(rows.iter().any(|row| row["outcome"] == "silent_error" && row.to_string().contains(status)));
    }
}

#[test]
fn a_head_that_is_cut_before_its_length_misleads_python() {
    let sandbox = sandbox();
    sandbox.expect(
        "n.txt",
        "cut-head",
        &[(READ, "cut head accepted"), (REQUESTS, "cut head accepted"), (FETCH, "refusal")],
    );
    sandbox.expect("n.txt", "cut-head:lines=6", &[(READ, "refusal")]);
}

#[test]
fn a_redirect_misleads_a_client_that_neither_follows_it_nor_fails() {
    let sandbox = sandbox();
    for client in ["-- curl -fsSL {}", WGET, READ, REQUESTS] {
        sandbox.audit(&format!("n.txt --kinds redirect --cases 6 {client}")).exits(0);
        assert_eq!(sandbox.results("redirect"), ["harmless", "not_fired"], "{client}");
    }
    sandbox.expect("n.txt", "redirect", &[(CURL, "redirect mishandled")]);
}

#[test]
fn a_client_must_take_care_each_time_that_it_resumes() {
    let sandbox = sandbox();
    for (client, exit) in [("if_range_once", 10), ("if_range_always", 0)] {
        sandbox
            .audit(&format!("n.txt --kinds bad-resume --cases 15 --python clients.py:{client}"))
            .exits(exit);
        assert_eq!(sandbox.results("bad-resume").contains(&"two versions joined".into()), exit == 10);
    }
}

#[test]
fn a_page_for_a_missing_file_must_not_be_kept_either() {
    let fetch = "s=$(curl -so t -w %{http_code} $0) && [ $s -lt 500 ] && mv t {out} && [ $s = 200 ]";
    let sandbox = sandbox();
    sandbox
        .audit(&format!("n.txt --kinds rerun --cases 3 -- sh -c '[ -e {{out}} ] || {{ {fetch}; }}' {{}}"))
        .exits(10);
    assert_eq!(sandbox.results("rerun"), ["error taken for done", "harmless"]);
}

#[test]
fn a_stall_misleads_a_client_that_hides_its_time_out() {
    sandbox().expect(
        "n.txt",
        &format!("stall:{MIDDLE}"),
        &[
            ("-- sh -c 'curl -fs -m 2 {}; test $? = 0 -o $? = 28'", "time-out ignored"),
            ("-- curl -fsS -m 2 {}", "refusal"),
            ("-- wget -q -T 1 --waitretry=0 -O {out} {}", "harmless"),
        ],
    );
}

#[test]
fn a_client_that_goes_on_with_its_part_in_a_second_run_meets_a_bad_resume_there() {
    let sandbox = sandbox();
    sandbox.expect(
        "n.txt",
        &format!("bad-resume:{MIDDLE},then=changed"),
        &[
            ("-- sh -c 'curl -fs -C - -o part {} && mv part {out}'", "two versions joined"),
            // A second clean run of this one fails.
            ("-- curl -fs -C - -o {out} {}", "two versions joined"),
            ("-- sh -c 'curl -fs -o part {} && mv part {out}'", "not_fired"),
            // Without a range, what the second run does is for `rerun` to find.
            ("-- sh -c '[ -e {out} ] || curl -fso {out} {}'", "not_fired"),
        ],
    );
    let trusts_the_rest = "-- sh -c 'if [ -e part ]; then curl -fs -C - -o part $0; true; else curl -fs -o part $0; fi && mv part {out}' {}";
    let row = sandbox.row("n.txt", &format!("cut-body:{MIDDLE},times=thrice"), trusts_the_rest);
    assert_eq!(row["outcome"], "silent_error");

    let appends = "-- sh -c 'touch part; curl -fs -r $(stat -c %s part)- $0 >> part && mv part {out}' {}";
    let readers = [(appends, "range not checked"), ("-- curl -fs -C - -o {out} {}", "refusal")];
    sandbox.expect("n.txt", &format!("bad-resume:{MIDDLE},then=earlier"), &readers);
}

#[test]
fn a_part_of_full_length_is_not_taken_for_whole_after_a_416() {
    let resume = "curl -s -C - -o part $0";
    let begin = "curl -fs -o part $0 || { truncate -s 1M part; false; }";
    let client =
        format!("-- sh -c 'if [ -e part ]; then {resume}; else {begin}; fi && mv part {{out}}' {{}}");
    let sandbox = sandbox();
    for damage in [format!("rerun:{MIDDLE}"), format!("bad-resume:{MIDDLE},then=ignored")] {
        sandbox.expect("n.txt", &damage, &[(&client, "status 416 taken for the end")]);
    }
}

#[test]
fn a_server_that_was_cut_among_chunks_sends_chunks_again() {
    let client =
        "-- sh -c 'curl -fs -o {out} $0 || { curl -fs -D head -o {out} $0 && grep -q chunked head; }' {}";
    sandbox().expect("n.txt", &format!("cut-body:{MIDDLE},framing=chunked"), &[(client, "harmless")]);
}

#[test]
fn an_error_page_in_answer_to_a_resume_must_not_be_appended() {
    let appends = "-- sh -c 'curl -fs -o {out} $0 || curl -s -r $(stat -c %s {out})- $0 >> {out}' {}";
    sandbox().expect(
        "n.txt",
        &format!("bad-resume:{MIDDLE},then=refused"),
        &[(appends, "error status ignored on resuming"), (RESUMING_CURL, "refusal")],
    );
}

#[test]
fn a_range_that_is_ignored_misleads_only_a_client_that_appends_anything() {
    sandbox().expect(
        "n.txt",
        &format!("bad-resume:{MIDDLE},then=ignored"),
        &[
            (WGET, "harmless"),
            (RESUMING_CURL, "refusal"),
            (CAREFUL, "harmless"),
            (APPENDS, "whole file taken for the rest"),
            (CURL, "not_fired"),
        ],
    );
}

#[test]
fn a_range_that_starts_elsewhere_must_be_checked() {
    let sandbox = sandbox();
    for then in ["earlier", "later"] {
        let readers = [(APPENDS, "range not checked"), (CAREFUL, "harmless"), (RESUMING_CURL, "refusal")];
        sandbox.expect("n.txt", &format!("bad-resume:{MIDDLE},then={then}"), &readers);
    }
}

#[test]
fn a_file_that_changed_is_joined_unless_the_client_asks_if_range_or_starts_again() {
    let sandbox = sandbox();
    let damage = format!("bad-resume:{MIDDLE},then=changed");
    sandbox.expect(
        "n.txt",
        &damage,
        &[
            (WGET, "two versions joined"),
            (RESUMING_CURL, "two versions joined"),
            (CAREFUL, "harmless"),
            ("--python clients.py:start_again", "harmless"),
            // All that it reads is of the earlier version, which is as right as the later.
            ("--partial-output --python clients.py:first_lines", "not_fired"),
        ],
    );
    sandbox.write("zeros", [0; 50_000]);
    sandbox.expect("zeros", &damage, &[(WGET, "two versions joined")]);
}

#[test]
fn a_second_run_must_not_take_half_a_file_for_the_whole() {
    sandbox().expect(
        "n.txt",
        &format!("rerun:{MIDDLE}"),
        &[
            ("-- sh -c '[ -e {out} ] || curl -fso {out} {}'", "partial download reused"),
            ("-- sh -c '[ -e {out} ] || { curl -fso part {} && mv part {out}; }'", "harmless"),
            ("-- sh -c '[ -e {out}/f ] || curl -fso {out}/f {}'", "partial download reused"),
            ("-- sh -c '[ -e n.txt ] || curl -fsO {}'", "partial download reused"),
            // Two clean runs give the file twice, so the cut is not to blame.
            ("-- sh -c 'curl -fs {} >> {out}'", "not_fired"),
        ],
    );
}

#[test]
fn pieces_are_split_inside_characters() {
    let sandbox = sandbox();
    sandbox.write("prices.txt", "plain\r\n".repeat(500) + "5 €\r\n" + &"plain\r\n".repeat(900));
    sandbox.audit("prices.txt --kinds split-body --cases 4 --python clients.py:decode_each_piece").exits(10);
    assert_eq!(sandbox.results("split-body"), ["harmless", "pieces mishandled"]);
    sandbox.audit(&format!("prices.txt --kinds split-body --cases 20 {READ}")).exits(0);
    assert_eq!(sandbox.results("split-body"), ["harmless"]);
}

#[test]
fn a_folder_is_served_by_path_with_the_fault_on_one_file() {
    let sandbox = sandbox();
    sandbox.sh("mkdir -p set/c; seq 500 > 'set/c/a b'; seq 501 900 > set/c/1; ln -s c set/link");
    sandbox.write("set/parts.json", r#"["c/a%20b", "link/1"]"#);
    sandbox.audit("set --cases 60 --python clients.py:parts").exits(0);
    sandbox.audit("set --cases 60 --python clients.py:parts_or_nothing").exits(10);
    let rows = sandbox.rows();
    let is_wrong =
        |file: &str| rows.iter().any(|row| row["file"] == file && row["outcome"] == "silent_error");
    assert_eq!(["c/a b", "c/1", "parts.json"].map(is_wrong), [true, true, false]);

    let mirror = "-- wget -q -r -np -nH --cut-dirs=2 -e robots=off -P {out}/ {}/c";
    sandbox.expect(
        "set",
        "cut-body:at=9,framing=inside-chunk,file=c/1",
        &[(mirror, "unfinished chunks accepted")],
    );
    let removed = sandbox.row("set", "remove-file:file=c/1", "--python clients.py:parts");
    assert_eq!(removed["outcome"], "refusal");
}
