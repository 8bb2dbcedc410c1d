//! Every setting has its effect, as an independent reader sees it.

use scathe_generate::formats::{self, Settings};
use serde_json::{Value, json};

use super::readers::Batch;
use super::sample::{self, KB, request};

const PICTURES: [&str; 9] = ["png", "jpg", "bmp", "gif", "ico", "tiff", "webp", "avif", "jxl"];

#[track_caller]
fn assert_facts(cases: &[(&str, &str, Value)]) {
    let mut batch = Batch::new();
    for (format, settings, _) in cases {
        batch.add(format, &request(format, 70 * KB + 1, settings));
    }
    for ((format, settings, expected), facts) in cases.iter().zip(batch.read()) {
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&facts[key], value, "{key} of {format} with {settings}");
        }
    }
}

fn text(format: &str, settings: &str) -> String {
    String::from_utf8(sample::bytes(format, &request(format, 4 * KB, settings))).unwrap()
}

#[test]
fn pictures_have_the_width_and_height_given() {
    let shapes = [
        ("width=101 height=37", json!({"width": 101, "height": 37})),
        ("width=1 height=200", json!({"width": 1, "height": 200})),
        ("width=200 height=1", json!({"width": 200, "height": 1})),
        ("height=33", json!({"height": 33})),
    ];
    let mut cases: Vec<_> =
        PICTURES.iter().flat_map(|format| shapes.clone().map(|(set, facts)| (*format, set, facts))).collect();
    cases.extend([
        ("jxl", "width=1 height=9000", json!({"width": 1, "height": 9000})),
        ("jxl", "width=600 height=1", json!({"width": 600, "height": 1})),
        ("png", "width=20000 height=2", json!({"width": 20000})),
        ("webp", "width=16383 height=2", json!({"width": 16383})),
        ("ico", "width=256 height=256 embed=png", json!({"width": 256, "height": 256})),
    ]);
    assert_facts(&cases);
}

#[test]
fn a_plan_reports_the_values_that_it_picked() {
    let mut batch = Batch::new();
    let formats: Vec<_> = PICTURES.into_iter().chain(["pdf", "docx", "xlsx", "pptx"]).collect();
    for format in &formats {
        batch.add(format, &request(format, 20 * KB, ""));
    }
    for (format, facts) in formats.iter().zip(batch.read()) {
        let plan = sample::plan(format, &request(format, 20 * KB, ""));
        let counts = ["width", "height", "pages", "paragraphs", "rows", "slides"];
        let names = formats::find(format).unwrap().settings.iter().map(|setting| setting.name);
        for name in names.filter(|name| counts.contains(name)) {
            assert_eq!(plan.settings().get(name).unwrap().to_string(), facts[name].to_string(), "{format}");
            assert!(facts[name].as_u64().unwrap() > 1, "{format} has too little content: {facts}");
        }
    }
}

#[test]
fn documents_have_the_parts_given() {
    assert_facts(&[
        ("gif", "frames=5", json!({"frames": 5})),
        ("gif", "", json!({"frames": 1})),
        ("pdf", "pages=7", json!({"pages": 7, "paper": "595 x 842 pts (A4)"})),
        ("pdf", "pages=150 page_size=A3", json!({"pages": 150, "paper": "842 x 1191 pts (A3)"})),
        ("pdf", "page_size=a5", json!({"paper": "420 x 595 pts (A5)"})),
        ("pdf", "page_size=legal", json!({"paper": "612 x 1008 pts"})),
        ("pdf", "page_size=letter", json!({"paper": "612 x 792 pts (letter)"})),
        ("docx", "paragraphs=9", json!({"paragraphs": 9})),
        ("docx", "paragraphs=5000", json!({"paragraphs": 5000})),
        ("xlsx", "rows=3 columns=703", json!({"rows": 3, "columns": 703})),
        ("pptx", "slides=4", json!({"slides": 4})),
        ("csv", "", json!({"delimiter": ",", "columns": 6, "header": true})),
        ("csv", "delimiter=semicolon columns=2", json!({"delimiter": ";", "columns": 2})),
        ("csv", "delimiter=tab header=false", json!({"delimiter": "\t", "header": false})),
        (
            "csv",
            "delimiter=| columns=300 quote_style=all line_ending=crlf",
            json!({"delimiter": "|", "columns": 300}),
        ),
        ("wav", "", json!({"sample_rate": 44100, "bit_depth": 16, "channels": 2})),
        (
            "wav",
            "sample_rate=8000 bit_depth=8 channels=1",
            json!({"sample_rate": 8000, "bit_depth": 8, "channels": 1}),
        ),
        (
            "wav",
            "sample_rate=384000 bit_depth=24 content=sweep",
            json!({"sample_rate": 384_000, "bit_depth": 24}),
        ),
        ("wav", "bit_depth=32 channels=7", json!({"bit_depth": 32, "channels": 7})),
    ]);
}

#[test]
fn each_sound_crosses_zero_as_its_name_says() {
    let mut batch = Batch::new();
    for content in ["silence", "tone", "sweep", "noise"] {
        batch.add("wav", &request("wav", 40 * KB, &format!("content={content} sample_rate=8000 channels=1")));
    }
    // In the first and the last tenth of a second.
    let crossings: Vec<[u64; 2]> = batch
        .read()
        .into_iter()
        .map(|facts| serde_json::from_value(facts["crossings"].clone()).unwrap())
        .collect();
    let [silence, tone, sweep, noise] = crossings[..] else { panic!("{crossings:?}") };
    assert_eq!(silence, [0, 0]);
    assert!((43..=89).contains(&tone[0]) && tone[0].abs_diff(tone[1]) <= 1, "{tone:?}");
    assert!(sweep[1] > 2 * sweep[0], "{sweep:?}");
    assert!(noise.iter().all(|count| (340..460).contains(count)), "{noise:?}");
}

#[test]
fn higher_quality_is_closer_to_the_lossless_picture() {
    let mut batch = Batch::new();
    let picture = |format, quality: &str| request(format, 30 * KB, &format!("width=96 height=64 {quality}"));
    let mut names = vec![batch.add("png", &picture("png", ""))];
    for format in ["jpg", "avif", "jxl"] {
        for quality in ["quality=1", "quality=60", "quality=100"] {
            names.push(batch.add(format, &picture(format, quality)).replace(".jxl", ".jxl.ppm"));
        }
    }
    batch.read();
    let script = "import sys; from PIL import Image, ImageChops, ImageStat
truth, *others = [Image.open(name).convert('RGB') for name in sys.argv[1:]]
print([sum(ImageStat.Stat(ImageChops.difference(truth, other)).rms) for other in others])";
    let errors = batch.sandbox.sh(&format!("python3 -c \"{script}\" {}", names.join(" "))).json();
    let errors: Vec<f64> = serde_json::from_value(errors).unwrap();
    for format in errors.chunks(3) {
        assert!(format[0] > format[1] && format[1] > format[2] && format[2] < 10.0, "{errors:?}");
    }
}

#[test]
fn an_icon_embeds_a_bitmap_or_a_png() {
    let image = |settings| sample::bytes("ico", &request("ico", 9 * KB, settings)).split_off(22);
    assert!(image("embed=bmp").starts_with(&[40, 0, 0, 0]));
    let mut batch = Batch::new();
    batch.add_bytes("png", &image("embed=png"));
    batch.read();
}

#[test]
fn csv_quotes_all_fields_none_or_those_that_need_it() {
    let all = text("csv", "quote_style=all");
    assert!(all.lines().all(|line| line.matches('"').count() == 12), "{all}");
    assert!(!text("csv", "quote_style=none").contains('"'));
    let minimal = text("csv", "");
    let quoted: Vec<_> = minimal.split('"').skip(1).step_by(2).collect();
    assert!(!quoted.is_empty() && quoted.iter().all(|field| field.contains(',')), "{quoted:?}");
}

#[test]
fn lines_end_as_given() {
    for format in ["txt", "csv"] {
        for (name, ending) in [("lf", "\n"), ("crlf", "\r\n"), ("cr", "\r")] {
            let text = text(format, &format!("line_ending={name}"));
            assert!(
                text.ends_with(ending) && !text.replace(ending, "").contains(['\r', '\n']),
                "{format} {name}"
            );
        }
    }
}

#[test]
fn text_is_in_the_encoding_given() {
    let cases = [
        ("encoding=utf-8", "UTF-8", "日本語 🙂"),
        ("encoding=utf-8 bom=true", "UTF-8", "\u{feff}"),
        ("encoding=utf-16le bom=true", "UTF-16LE", "\u{feff}"),
        ("encoding=utf-16le", "UTF-16LE", "日本語 🙂"),
        ("encoding=utf-16be", "UTF-16BE", "日本語 🙂"),
        ("encoding=latin-1", "LATIN1", "señor Ångström"),
        ("encoding=windows-1252", "CP1252", "€5 – ‘œuvre’"),
    ];
    let mut batch = Batch::new();
    for format in ["txt", "csv"] {
        assert!(text(format, "").is_ascii());
        for (settings, encoding, expected) in cases {
            let name = batch.add(format, &request(format, 4 * KB, settings));
            let decoded = batch.sandbox.sh(&format!("iconv -f {encoding} -t UTF-8 {name}")).stdout;
            assert!(
                decoded.contains(expected) && decoded.ends_with(".\n"),
                "{format} with {settings}: {decoded}"
            );
            assert_eq!(decoded.starts_with('\u{feff}'), settings.contains("bom"));
        }
    }
}

#[test]
fn a_wrong_setting_is_refused_with_the_remedy() {
    let cases = [
        ("png", "widht", "5", "did you mean `width`?"),
        ("png", "pages", "5", "`scathe formats png` lists its settings"),
        ("png", "width", "20001", "a whole number from 1 to 20000"),
        ("png", "width", "-1", "a whole number from 1 to 20000"),
        ("ico", "width", "257", "from 1 to 256"),
        ("pdf", "page_size", "b5", "one of a4, a3, a5, legal, letter"),
        ("csv", "header", "maybe", "true or false"),
        ("zip", "entry_size", "1.1kb", "a size such as"),
        ("zip", "entry_format", "pgn", "did you mean `png`?"),
    ];
    for (format, key, value, remedy) in cases {
        let error = formats::find(format).unwrap().set(&mut Settings::default(), key, value).unwrap_err();
        assert!(error.to_string().contains(remedy), "{error}");
    }
    let combinations = [
        ("png", "width=8000 height=5001", "over 40 megapixels"),
        ("bmp", "width=20000 height=20000", "over 40 megapixels"),
        ("xlsx", "rows=1000000 columns=3", "over 2 million cells"),
        ("txt", "encoding=latin-1 bom=true", "has no byte order mark"),
        ("zip", "entry_format=png entry_size=10", "the nearest entry_size is 70"),
        ("zip", "entries=10000 entry_size=1tb", "ask for less"),
    ];
    for (format, settings, remedy) in combinations {
        let error = sample::refusal(format, &request(format, 20 * KB, settings));
        assert!(error.contains(remedy), "{error}");
    }
}
