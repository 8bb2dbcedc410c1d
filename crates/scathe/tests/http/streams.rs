//! Streams of model output, read by each provider's own SDK.

use crate::sandbox;

const EARLY: &str = "early end accepted";

/// Audits an SDK as it is, and then with a look for the end mark. `on_error` is what it does with an error event.
fn judge(file: &str, function: &str, on_error: &str) {
    let sandbox = sandbox();
    let plan = format!("{file} --jobs 1 --kinds cut-body,end-early,error-event --cases 9");
    sandbox
        .audit(&format!("{plan} --python sdks.py:{function}"))
        .exits(10)
        .prints("fail unless the stream ended with");
    assert_eq!(sandbox.results("end-early"), [EARLY]);
    assert_eq!(sandbox.results("error-event"), [on_error]);
    assert_eq!(sandbox.results("cut-body"), ["refusal"]);

    sandbox.audit(&format!("{plan} --python sdks.py:{function}_checked")).exits(0);
    assert_eq!(sandbox.results("end-early"), ["refusal"]);
}

#[test]
fn openai_chat_passes_only_with_a_look_at_finish_reason() {
    judge("openai-chat.sse", "openai_chat", "refusal");
}

#[test]
fn openai_responses_passes_only_with_a_look_for_response_completed() {
    judge("openai-responses.sse", "openai_responses", "error event ignored");
}

#[test]
fn anthropic_passes_only_with_a_look_for_message_stop() {
    judge("anthropic.sse", "anthropic", "refusal");
}

#[test]
fn gemini_passes_only_with_a_look_at_finish_reason() {
    judge("gemini.sse", "gemini", "refusal");
}

#[test]
fn ollama_passes_only_with_a_look_at_done() {
    judge("ollama.jsonl", "ollama", "refusal");
}

#[test]
fn a_chat_stream_that_gives_no_reason_ends_with_done() {
    let sandbox = sandbox();
    sandbox.sh(r#"sed -i 's/"stop"/null/' openai-chat.sse; ! grep -q stop openai-chat.sse"#);
    let plan = "openai-chat.sse --kinds end-early --cases 3";
    sandbox.audit(&format!("{plan} -- curl -fs {{}}")).exits(10);
    sandbox.audit(&format!("{plan} -- sh -c 'curl -fs $0 > f && grep -q DONE f && cat f' {{}}")).exits(0);
}

#[test]
fn the_sdks_final_answers_raise_on_a_drop_and_not_on_an_early_end() {
    let sandbox = sandbox();
    for (file, function) in [("openai-chat.sse", "final_completion"), ("anthropic.sse", "final_text")] {
        let plan = format!("{file} --jobs 1 --kinds cut-body,end-early --cases 2");
        sandbox.audit(&format!("{plan} --python clients.py:{function}")).exits(10);
        assert_eq!(sandbox.results("cut-body"), ["refusal"]);
        assert_eq!(sandbox.results("end-early"), [EARLY]);
    }
}

#[test]
fn a_client_that_prints_only_the_text_passes_the_whole_plan_if_it_checks_the_end() {
    let sandbox = sandbox();
    sandbox.audit("openai-chat.sse --python chat.py:ask_and_check").exits(0).prints("PASS");
    sandbox.audit("openai-chat.sse --python chat.py:ask").exits(10).prints("The total is 1(end of output)");
    assert_eq!(sandbox.results("end-early"), [EARLY]);
}

#[test]
fn a_stream_is_served_with_its_content_type_whatever_its_name() {
    let sandbox = sandbox();
    for (file, kind) in [("gemini.sse", "text/event-stream"), ("ollama.jsonl", "application/x-ndjson")] {
        sandbox.write("reply.txt", sandbox.read(file));
        sandbox.row("reply.txt", "error-status", "-- curl -fsi {}");
        assert!(
            String::from_utf8(sandbox.read("ev/baseline"))
                .unwrap()
                .contains(&format!("Content-Type: {kind}"))
        );
    }
}

#[test]
fn only_a_stream_with_its_end_mark_is_ended_early() {
    let sandbox = sandbox();
    sandbox.sh(
        r#"head -n 6 openai-chat.sse > unfinished.sse; cat ollama.jsonl ollama.jsonl > two.jsonl
           printf '{"done":false}\n{"done":true}\n' > tasks.jsonl; printf ': hi\rdata: 1\r\rdata: 2\r\r' > plain.sse
           printf 'data: a report\nand its text\n\n' > prose.txt"#,
    );
    for (file, format) in [
        ("unfinished.sse", "sse"),
        ("two.jsonl", "jsonl"),
        ("tasks.jsonl", "jsonl"),
        ("plain.sse", "sse"),
        ("prose.txt", "unknown"),
    ] {
        assert_eq!(sandbox.scathe(&format!("regions --json {file}")).json()["format"], format, "{file}");
        sandbox
            .audit(&format!("{file} --kinds end-early -- curl -fs {{}}"))
            .exits(2)
            .says("needs a whole stream");
    }
    sandbox.audit("tasks.jsonl --cases 20 -- curl -fs {}").exits(0);
    sandbox
        .audit("ollama.jsonl --damage end-early:at=890 -- curl -fs {}")
        .exits(2)
        .says("where the end mark begins");
    sandbox
        .audit("ollama.jsonl --damage error-event:at=5 -- curl -fs {}")
        .exits(2)
        .says("the start of an event");
}

#[test]
fn a_reply_that_ends_as_failed_or_after_one_block_is_not_whole() {
    let sandbox = sandbox();
    let client =
        |check: &str| format!("-- sh -c 'curl -fs $0 > r && tail -n 3 r | grep -qE {check} && cat r' {{}}");
    let ends = client("response.[cf][oa][mi][pl]");
    sandbox.audit(&format!("openai-responses.sse --kinds error-event --cases 2 {ends}")).exits(10);

    let blocks = "/^event: content_block_start/,/^data: .*content_block_stop/p";
    sandbox.sh(&format!(
        "f=anthropic.sse; {{ sed '/^event: message_delta/,$d' $f; sed -n '{blocks}' $f; echo; sed -n '/^event: message_delta/,$p' $f; }} > two.sse"
    ));
    sandbox.audit(&format!("two.sse --kinds end-early --cases 3 {}", client("_stop"))).exits(10);
}

#[test]
fn a_client_that_starts_a_stream_again_must_drop_its_first_try() {
    let client = "-- sh -c 'until curl -fs $0 > r; cat r; grep -q message_stop r; do :; done' {}";
    sandbox().expect("anthropic.sse", "end-early:at=700", &[(client, "failed try kept")]);
}
