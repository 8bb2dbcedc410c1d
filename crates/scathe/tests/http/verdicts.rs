//! What earns a verdict over HTTP, and what is refused.

use crate::{CURL, MIDDLE, sandbox};

#[test]
fn a_client_that_tries_for_ever_passes_and_one_that_gives_up_quietly_does_not() {
    let sandbox = sandbox();
    sandbox.audit("n.txt --python clients.py:start_again").exits(0);
    assert_eq!(sandbox.results("cut-body"), ["harmless", "not_fired"]);
    sandbox.audit("n.txt --python clients.py:give_up_quietly").exits(10);
    assert_eq!(sandbox.results("cut-body"), ["gave up quietly", "harmless", "not_fired"]);
}

#[test]
fn the_default_plan_reaches_later_requests_ranges_saved_error_pages_and_many_tries() {
    let sandbox = sandbox();
    let twice = "-- sh -c 'curl -fs -o /dev/null $0 && curl -s $0' {}";
    let ran = sandbox.audit(&format!("n.txt --kinds error-status --cases 12 {twice}")).exits(10);
    assert!(!ran.stdout.contains("--refuse-if-stdout"), "{}", ran.stdout);
    for (kind, client, cause) in [
        ("bad-resume", "unchecked_parts", "range not checked"),
        ("bad-resume", "unchecked_parts", "two versions joined"),
        ("rerun", "save_then_check", "error taken for done"),
        ("error-status", "give_up_late", "gave up quietly"),
    ] {
        sandbox.audit(&format!("n.txt --kinds {kind} --cases 12 --python clients.py:{client}")).exits(10);
        assert!(sandbox.results(kind).iter().any(|result| result == cause), "{client}");
    }
}

#[test]
fn requests_that_come_first_do_not_use_up_the_faults() {
    let sandbox = sandbox();
    let client = "for path in health version models; do curl -fso /dev/null $0/$path; done; curl -fs $0/chat";
    sandbox
        .audit(&format!("openai-chat.sse --kinds end-early --cases 16 -- sh -c '{client}' {{}}"))
        .exits(10);
    assert_eq!(sandbox.results("end-early"), ["early end accepted", "harmless"]);
}

#[test]
fn a_fault_outlasts_pauses_that_double() {
    let sandbox = sandbox();
    let audit = |then: &str| {
        let client = format!("for pause in 1 2 4 {then}; do curl -fs $0 && break; sleep $pause; done");
        sandbox.audit(&format!("n.txt --damage error-status:times=often -- sh -c '{client}' {{}}"))
    };
    audit("0").exits(10).prints("gave up quietly");
    audit("8 16").exits(0);
}

#[test]
fn a_connection_that_closes_with_no_reply_is_in_the_default_plan() {
    let client = "-- sh -c 'curl -fs $0; test $? = 0 -o $? = 52' {}";
    sandbox().audit(&format!("n.txt {client}")).exits(10).prints("dropped connection ignored");
}

#[test]
fn two_versions_are_joined_in_whichever_order_the_ranges_are_asked_for() {
    let sandbox = sandbox();
    let damage = format!("bad-resume:{MIDDLE},then=changed,cut=no");
    for ranges in ["0-29999 30000-", "30000- 0-29999"] {
        let fetch =
            format!("for range in {ranges}; do curl -fs -D $range.head -r $range $0 > $range || exit; done");
        let join = "cat 0-29999 30000-";
        let checked = "[ $(grep -h ETag *.head | uniq | wc -l) = 1 ]";
        let [careless, careful] = [join.to_owned(), format!("{checked} && {join}")]
            .map(|end| format!("-- sh -c '{fetch}; {end}' {{}}"));
        sandbox.expect("n.txt", &damage, &[(&careless, "two versions joined"), (&careful, "refusal")]);
    }
}

#[test]
fn the_one_file_of_many_that_goes_wrong_is_named() {
    let sandbox = sandbox();
    sandbox.sh("mkdir set; for n in 1 2 3; do seq $n 900 > set/p$n.txt; done");
    let client = "-- sh -c 'curl -fs $0/p1.txt $0/p2.txt --fail-early && { curl -fs $0/p3.txt; true; }' {}";
    sandbox
        .audit(&format!("set --kinds cut-body --cases 30 {client}"))
        .exits(10)
        .prints("these files: p3.txt.");
}

#[test]
fn advice_fits_what_the_client_prints_and_leaves() {
    let sandbox = sandbox();
    for (damage, script, advice) in [
        ("cut-body", "curl -fs -o f $0 && cat f || echo error", "--refuse-if-stdout"),
        ("cut-body", "until curl -fs -o f $0; do echo retrying; done; cat f", "print it to stderr"),
        ("rerun", "t=$(mktemp {out}/t.XXXX) && curl -fs -o $t $0 && mv $t {out}/n", "failed try kept"),
    ] {
        sandbox.audit(&format!("n.txt --damage {damage}:{MIDDLE} -- sh -c '{script}' {{}}")).prints(advice);
    }
    let ran = sandbox.audit("n.txt --cases 2 -- sh -c 'curl -fs $0; case $? in 0|00) ;; *) exit 1; esac' {}");
    assert!(!ran.exits(0).stdout.contains("pipeline"));
}

#[test]
fn a_reply_in_chunks_states_no_size_even_to_a_request_for_all_ranges() {
    let sandbox = sandbox();
    sandbox.sh("python3 -c \"import random, wave; w = wave.open('a.wav', 'wb'); w.setparams((1, 2, 8000, 0, 'NONE', '')); w.writeframes(random.Random(1).randbytes(100000))\"");
    sandbox.expect(
        "a.wav",
        "cut-body:at=50000,framing=chunked",
        &[("--python clients.py:samples", "unfinished chunks accepted")],
    );
}

#[test]
fn a_client_that_is_still_asking_has_not_hung() {
    let sandbox = sandbox();
    let audit = format!("n.txt --timeout 2 --damage cut-body:{MIDDLE},times=always --python clients.py");
    sandbox.audit(&format!("{audit}:start_again")).exits(12).prints("still asking the server again");
    assert_eq!(sandbox.results("cut-body"), ["no_answer"]);
    sandbox.audit(&format!("{audit}:hang_after_a_cut")).exits(10);
    assert_eq!(sandbox.results("cut-body"), ["hang"]);
}

#[test]
fn nor_has_one_that_is_still_asking_in_its_second_run() {
    let sandbox = sandbox();
    let resume = "until curl -fs -C - -o part $0; do sleep 0.1; done";
    let client = format!("if [ -e part ]; then {resume}; else curl -fs -o part $0; fi && mv part {{out}}");
    sandbox
        .audit(&format!("n.txt --timeout 2 --damage cut-body:{MIDDLE},times=always -- sh -c '{client}' {{}}"))
        .exits(12);
    assert_eq!(sandbox.results("cut-body"), ["no_answer"]);
}

#[test]
fn a_reply_that_is_thrown_away_does_not_use_up_the_cut() {
    let readers = [("--python clients.py:look_first", "short body accepted")];
    sandbox().expect("n.txt", &format!("cut-body:{MIDDLE}"), &readers);
}

#[test]
fn a_cut_that_the_client_never_reads_up_to_has_not_fired() {
    let readers = [("--partial-output --python clients.py:first_lines", "not_fired")];
    sandbox().expect("n.txt", &format!("cut-body:{MIDDLE}"), &readers);
}

#[test]
fn no_pass_without_a_fault_that_arrived_and_an_output_that_shows_the_data() {
    let sandbox = sandbox();
    sandbox.audit("n.txt --cases 8 -- sh -c 'seq 14000 # {}'").exits(12).prints("met none of the faults");
    sandbox
        .audit("n.txt --cases 8 -- curl -s -o /dev/null {}")
        .exits(12)
        .prints("says nothing about the content");
}

#[test]
fn damage_to_bytes_is_served_whole() {
    let sandbox = sandbox();
    sandbox.sh("gzip -nk n.txt");
    let plan = "n.txt.gz --kinds cut-body,byte --regions payload --cases 10";
    sandbox.audit(&format!("{plan} -- bash -c 'set -o pipefail; curl -fs {{}} | gzip -d'")).exits(0);
    assert_eq!([sandbox.results("cut-body"), sandbox.results("byte")], [["refusal"], ["refusal"]]);
    sandbox.audit(&format!("{plan} {CURL}")).exits(10);
    assert_eq!(sandbox.results("cut-body"), ["refusal"]);
}

#[test]
fn what_cannot_work_is_refused_with_its_remedy() {
    let sandbox = sandbox();
    for (arguments, words) in [
        ("-- cat", "write {} where that goes"),
        ("--guard on -- curl {}", "leave out --guard"),
        ("--decoder 'cat {}' -- curl {}", "have the reader print"),
        ("--kinds read-error -- curl {}", "audit those apart"),
        ("--io -- curl {}", "cannot be used with"),
        ("--damage cut-body:at=99999 -- curl {}", "the offset of one of its bytes"),
        ("--damage error-status:status=200 -- curl {}", "503 or 404 or 429 or 500"),
    ] {
        sandbox.audit(&format!("n.txt {arguments}")).exits(2).says(words);
    }
    sandbox.scathe("audit n.txt --kinds cut-body -- cat {}").exits(2).says("add --http");
    sandbox.scathe("break n.txt --damage cut-body --out cut").exits(2).says("scathe audit");
}

#[test]
fn the_plan_aims_at_the_ranges_and_files_that_the_client_fetches() {
    let sandbox = sandbox();
    sandbox
        .audit("n.txt --cases 20 -- curl -fs -r 9000-9099 {}")
        .exits(10)
        .prints("whole file taken for the rest");
    let block_and_footer = "curl -fs -r -8 $0 && { curl -fs -r 9000-9099 $0; true; }";
    sandbox.audit(&format!("n.txt --kinds cut-body --cases 4 -- sh -c '{block_and_footer}' {{}}")).exits(10);

    sandbox.sh("mkdir index; for n in $(seq 200); do seq $n 300 > index/p$n; done");
    sandbox.audit("index --kinds cut-body --cases 4 -- sh -c 'curl -fs $0/p137; true' {}").exits(10);
    assert_eq!(sandbox.rows().iter().filter(|row| row["outcome"] == "silent_error").count(), 4);
}

#[test]
fn files_that_are_named_after_the_url_are_the_output() {
    let sandbox = sandbox();
    let audit = "n.txt --kinds error-status --cases 4 -j2 --";
    sandbox.audit(&format!("{audit} wget -q -t1 -x {{}}")).exits(0);
    sandbox.audit(&format!("{audit} sh -c 'wget -q -t1 -x --content-on-error $0; true' {{}}")).exits(10);
}

#[test]
fn a_range_of_the_right_length_or_with_the_right_start_may_be_wrong() {
    let sandbox = sandbox();
    for (check, cause) in [("Length: 100", "range not checked"), ("bytes 9000-", "short range accepted")] {
        let client = format!("curl -fs -D head -r 9000-9099 $0 && grep -q \"{check}\" head");
        sandbox
            .audit(&format!("n.txt --kinds bad-resume --cases 6 -- sh -c '{client}' {{}}"))
            .exits(10)
            .prints(cause);
    }
}

#[test]
fn the_page_that_lists_a_folder_fails_too() {
    let sandbox = sandbox();
    sandbox.sh("mkdir -p site/sub; seq 900 > site/a; seq 800 > site/sub/b");
    for folder in ["", "/sub"] {
        let crawl = |check: &str| {
            let list = format!("page=$(curl -fs $0{folder}/){check}");
            let names = "$(echo $page | grep -o \">[ab]<\" | tr -d \"<>\")";
            let client = format!("{list}; for name in {names}; do curl -fs $0{folder}/$name || exit; done");
            sandbox.audit(&format!("site --kinds error-status,cut-body --cases 12 -- sh -c '{client}' {{}}"))
        };
        let ran = crawl("").exits(10).prints("short body accepted").prints("error status ignored");
        for command in [ran.offered("verify"), "export ev --out pages", "report ev --out page.html"] {
            sandbox.scathe(command).exits(0);
        }
        sandbox.scathe(ran.offered("replay")).prints("the same outcome");
        let script = "sed -n '/^```bash/,/^```/{/^```/!p}' $page";
        let said = sandbox.sh(&format!("cd pages; for page in issues/*; do {script} > ../run.sh; bash ../run.sh | grep eproduced; done; ls issues"));
        assert_eq!(
            said.stdout.matches("Reproduced").count(),
            said.stdout.matches(".md").count(),
            "{said:#?}"
        );
        sandbox.sh("rm -r pages page.html");
        crawl(" || exit").exits(0);
    }
}

#[test]
fn the_exit_code_of_a_late_cut_is_not_called_a_warning() {
    let client = "-- bash -o pipefail -c 'curl -fs $0 | sed -n 1,3p' {}";
    let ran =
        sandbox().audit(&format!("n.txt --partial-output --damage cut-body:{MIDDLE} {client}")).exits(0);
    assert!(!ran.stdout.contains("--ok-exit"), "{}", ran.stdout);
}
