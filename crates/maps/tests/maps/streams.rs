//! Server-sent events and JSON Lines.

use std::fs;

use scathe_damage::{Edit, Insert};
use scathe_maps::Blame;

use crate::samples::Sample;
use crate::sandbox::repository;

const REPLIES: [(&str, &str, &str); 5] = [
    ("openai-chat.sse", "sse-openai-chat", r#""finish_reason":"stop""#),
    ("openai-responses.sse", "sse-openai-responses", "response.completed"),
    ("anthropic.sse", "sse-anthropic", "message_stop"),
    ("gemini.sse", "sse-gemini", "finishReason"),
    ("ollama.jsonl", "jsonl-ollama", r#""done":true"#),
];

fn reply(name: &str) -> String {
    fs::read_to_string(repository().join("examples/streams").join(name)).unwrap()
}

fn text(sample: &Sample, name: &str) -> String {
    String::from_utf8(sample.contents(name).concat()).unwrap()
}

#[test]
fn a_reply_has_its_answer_and_its_end_mark_with_any_line_ends() {
    for (name, format, mark) in REPLIES {
        let plain = reply(name).replace("\r\n", "\n");
        let pinged = if name.ends_with(".sse") { format!(": ping\n\n{plain}") } else { plain.clone() };
        for saved in
            [plain.replace('\n', "\r\n"), format!("\u{feff}{pinged}"), plain.trim_end().into(), plain]
        {
            let sample = Sample::new(saved.into());
            assert_eq!(sample.map.format, format);
            assert_eq!(text(&sample, "answer"), "The total is 1250 €, or 1’180 Fr. 👍", "{name}");
            assert!(
                text(&sample, "end-mark").contains(mark) && !text(&sample, "envelope").contains(mark),
                "{name}"
            );
        }
    }
}

#[test]
fn a_cut_reply_is_tiled_and_is_the_readers_fault_before_the_end_mark() {
    for (name, ..) in REPLIES {
        let whole = Sample::new(reply(name).into());
        let survey = scathe_maps::survey(&whole.bytes).unwrap();
        let mark = whole.ranges("end-mark")[0].start;
        let len = whole.bytes.len() as u64;
        for keep in (0..len).step_by(7) {
            let cut = Sample::new(whole.slice(&(0..keep)).to_vec());
            assert!(keep > mark || cut.ranges("end-mark").is_empty(), "{name} {keep}");
            let cause = survey
                .cause(
                    &whole.bytes,
                    &cut.bytes,
                    &[Edit { offset: keep, remove: len - keep, insert: Insert::Nothing }],
                )
                .unwrap();
            assert_eq!(
                cause.map(|cause| cause.blame),
                (keep <= mark).then_some(Blame::Reader),
                "{name} {keep}"
            );
        }
    }
}

#[test]
fn plain_records_are_the_payload() {
    let lines = Sample::new(b"{\"a\":1}\r\n[2]\n\n{\"b\":3}".to_vec());
    assert_eq!((lines.map.format, lines.map.units.len()), ("jsonl", 3));
    assert_eq!(text(&lines, "record"), r#"{"a":1}[2]{"b":3}"#);
    let events = Sample::new(b"id: 1\ndata: one\n\n: ping\n\ndata:two\n\n".to_vec());
    assert_eq!((events.map.format, text(&events, "record")), ("sse", "onetwo".into()));
    for other in ["{\"a\":1}\n", "{\n\"a\":1\n}\n", "[section]\n[other]\n", "id: 1\nname: a\n\n", ": a\n\n"] {
        assert_eq!(Sample::new(other.into()).map.format, "unknown", "{other:?}");
    }
}
