//! Files show their label, and a label stays text whatever is in it.

use scathe_generate::formats::{FORMATS, Request};

use super::readers::Batch;
use super::sample::{self, KB, request};

fn labelled(format: &str, label: Option<&str>) -> Request {
    Request { label: label.map(String::from), ..request(format, 20 * KB, "") }
}

#[test]
fn every_format_shows_its_label_unless_it_is_clean() {
    const LABEL: &str = r#"é<b>&amp;"-->'(\,`.x 20480 B"#;
    let mut batch = Batch::new();
    let mut names = Vec::new();
    for format in FORMATS {
        for label in [Some(LABEL), None] {
            assert_eq!(
                sample::plan(format.name, &labelled(format.name, label)).label_embedded(),
                label.is_some()
            );
            names.push(batch.add(format.name, &labelled(format.name, label)));
        }
    }
    for (index, (facts, name)) in batch.read().iter().zip(names).enumerate() {
        let shown = match (facts["ink"].as_u64(), facts["text"].as_str()) {
            (Some(ink), _) => ink > 100,
            (_, Some(text)) => text.contains(LABEL),
            // A gzip comment or a WAV title.
            _ => String::from_utf8_lossy(&batch.sandbox.read(&name)).contains(&LABEL['é'.len_utf8()..]),
        };
        assert_eq!(shown, index % 2 == 0, "{name}: {facts}");
    }
}

#[test]
fn control_characters_and_great_length_in_a_label_break_no_file() {
    let mut batch = Batch::new();
    let label = format!("=1+1\0\r\n\u{1b}[2J\u{ffff}{} 20480 B", "日".repeat(5000));
    for format in FORMATS {
        batch.add(format.name, &labelled(format.name, Some(&label)));
    }
    let facts = batch.read();
    let cell =
        facts[FORMATS.iter().position(|format| format.name == "csv").unwrap()]["text"].as_str().unwrap();
    assert!(
        cell.starts_with("'=1+1????[2J?日") && cell.ends_with("日 20480 B") && cell.len() < 400,
        "{cell}"
    );
}

#[test]
fn a_label_that_does_not_fit_is_left_out_and_the_plan_says_so() {
    for format in ["png", "txt", "pdf", "docx", "zip", "wav"] {
        let request = request(format, sample::smallest(format, ""), "");
        assert!(!sample::plan(format, &request).label_embedded(), "{format}");
    }
    assert!(!sample::plan("png", &request("png", 20 * KB, "width=8 height=8")).label_embedded());
}
