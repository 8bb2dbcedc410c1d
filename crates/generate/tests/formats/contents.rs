//! The settings of messages, films, data formats, and of what goes inside a page, a PDF or an archive.

use scathe_generate::formats::Request;
use serde_json::{Value, json};

use super::readers::Batch;
use super::sample::{self, KB, request};

/// Each case is some settings, a JSON pointer into what the reader saw, and the value there.
#[track_caller]
fn assert_read(format: &str, size: u64, cases: &[(&str, &str, Value)]) {
    let mut batch = Batch::new();
    for (settings, ..) in cases {
        batch.add(format, &request(format, size, settings));
        batch.add(format, &request(format, sample::smallest(format, settings), settings));
    }
    for (facts, (settings, pointer, expected)) in batch.read().iter().step_by(2).zip(cases) {
        match (facts.pointer(pointer), expected.as_str()) {
            (Some(Value::String(text)), Some(part)) => assert!(text.contains(part), "{settings}: {text}"),
            (found, _) => assert_eq!(found, Some(expected), "{settings}: {facts}"),
        }
    }
}

fn text(format: &str, settings: &str) -> String {
    String::from_utf8(sample::bytes(format, &request(format, 8 * KB, settings))).unwrap()
}

#[test]
fn a_message_has_the_parts_and_encodings_asked_for() {
    let polish = || json!("Zażółć gęślą jaźń.");
    let attached = json!([["attachment_0001.pdf", 2048], ["attachment_0002.pdf", 2048]]);
    let related = "multipart/alternative text/plain multipart/related text/html image/png";
    assert_read(
        "eml",
        40 * KB + 1,
        &[
            ("attachments=2 attachment_format=pdf attachment_size=2kb", "/files", attached),
            (
                "attachments=1 attachment_format=eml filename_style=none",
                "/types",
                json!("message/rfc822 text/plain"),
            ),
            ("body=alternative inline=1 line_endings=lf", "/types", json!(related)),
            ("text_encoding=base64 body=alternative", "/body", polish()),
            ("text_encoding=quoted-printable charset=iso-8859-2 body=html", "/body", polish()),
            ("text_encoding=8bit charset=windows-1250", "/body", polish()),
            ("headers=encoded attachments=1", "/files/0/0", json!("Zażółć attachment_0001.txt")),
            ("headers=utf8", "/text", json!("Zażółć sample")),
            ("layout=newsletter", "/unsubscribe", json!("<https://example.com/unsubscribe/user1>")),
            ("layout=newsletter text_encoding=base64", "/ending", json!("Unsubscribe: https://")),
            (
                "layout=newsletter body=html text_encoding=quoted-printable",
                "/ending",
                json!("<a href=\"https:"),
            ),
            ("recipients=300", "/recipients", json!(300)),
            (
                "message_depth=3",
                "/types",
                json!("message/rfc822 multipart/mixed text/plain message/rfc822 text/plain"),
            ),
        ],
    );
    let quoted = text("eml", "text_encoding=quoted-printable body=alternative layout=newsletter");
    assert!(quoted.lines().all(|line| line.len() <= 76));
}

#[test]
fn a_film_has_the_size_and_length_asked_for_and_it_moves() {
    for format in ["mp4", "webm"] {
        let small = "width=70 height=50 duration=2s frame_rate=5";
        assert_read(
            format,
            40 * KB,
            &[
                (small, "/width", json!(70)),
                (small, "/length", json!(10)),
                (small, "/seconds", json!(2.0)),
                (&format!("{small} keyframe_interval=200ms"), "/keyframes", json!(10)),
            ],
        );
        let mut batch = Batch::new();
        batch.add(format, &request(format, 40 * KB, small));
        assert!(batch.read()[0]["frames"].as_u64() > Some(1), "{format}");
        assert!(
            sample::refusal(format, &request(format, KB, "duration=150ms"))
                .contains("whole number of frames")
        );
    }
}

#[test]
fn between_its_keyframes_a_webm_repeats_their_picture_exactly() {
    let mut batch = Batch::new();
    for sides in ["width=200 height=90", "width=16 height=300", "width=333 height=9"] {
        let settings = format!("{sides} duration=2s frame_rate=10 keyframe_interval=500ms");
        batch.add("webm", &Request { label: None, ..request("webm", 12 * KB, &settings) });
    }
    for facts in batch.read() {
        assert_eq!(json!([facts["length"], facts["keyframes"], facts["frames"]]), json!([20, 4, 2]));
    }
    assert!(sample::smallest("webm", "width=320 height=240 duration=10m") < 1024 * KB);
}

#[test]
fn a_low_quality_leaves_an_mp4_fewer_colours() {
    let mut batch = Batch::new();
    for quality in [100, 1] {
        batch.add("mp4", &request("mp4", 40 * KB, &format!("duration=100ms quality={quality}")));
    }
    let facts = batch.read();
    assert!(facts[1]["colours"].as_u64() < facts[0]["colours"].as_u64(), "{facts:?}");
}

#[test]
fn a_box_is_exactly_the_extent_of_its_features() {
    let mut batch = Batch::new();
    for settings in ["", "altitude=true unlocated=some formatting=indented", "antimeridian=true precision=15"]
    {
        let settings = format!("bbox=true {settings}");
        let least = sample::smallest("geojson", &settings);
        // The largest reuses features.
        for size in (0..12).map(|step| least + 150 * step * step).chain([200 * KB]) {
            batch.add("geojson", &request("geojson", size, &settings));
        }
    }
    assert!(batch.read().iter().all(|facts| facts["boxes"] == true));
}

#[test]
fn features_are_valid_shapes_of_the_kinds_asked_for() {
    let kinds =
        json!(["Point", "LineString", "Polygon", "MultiPoint", null, "MultiPolygon", "GeometryCollection"]);
    assert_read(
        "geojson",
        20 * KB,
        &[
            ("holes=3", "/valid", json!(true)),
            ("vertices=3 precision=0", "/valid", json!(true)),
            ("unlocated=some formatting=indented", "/kinds", kinds),
            ("geometry=polygon vertices=12 holes=2 altitude=true", "/polygon", json!([[true, 13, 2, true]])),
            ("geometry=polygon winding=reversed formatting=minified", "/polygon/0/0", json!(false)),
            ("ids=mixed", "/ids", json!([1, "f2"])),
            ("ids=none", "/ids", json!([null, null])),
        ],
    );
    let dense = "geometry=polygon vertices=20000 holes=2000";
    assert_read("geojson", 800 * KB, &[(dense, "/polygon", json!([[true, 20_001, 2000, false]]))]);
    assert!(text("geojson", "antimeridian=true").contains("[-173.000000,"));
}

#[test]
fn telemetry_is_read_by_the_protocols_own_definitions() {
    assert_read(
        "otlp",
        20 * KB,
        &[
            ("batch=4 bom=true", "/batch", json!(4)),
            ("start=2025-01-01T01:00:00+01:00", "/first/startTimeUnixNano", json!("1735689600000000000")),
            (
                "status_mix=server-errors formatting=indented id_encoding=base64",
                "/first/status/code",
                json!(2),
            ),
            ("end_before_start=true", "/first/endTimeUnixNano", json!("1704067200000000000")),
            ("signal=logs level_mix=quiet formatting=minified", "/first/severityNumber", json!(9)),
            (
                "signal=logs rate=4 time_order=out-of-order large_numbers=number",
                "/first/timeUnixNano",
                json!(1_704_067_200_250_000_000u64),
            ),
            (
                "signal=metrics interval=5",
                "/first/gauge/dataPoints/0/timeUnixNano",
                json!("1704067205000000000"),
            ),
            ("key_case=snake batch=2", "/keys", json!("trace_id span_id start_time_unix_nano")),
            ("enum_encoding=name status_mix=server-errors", "/first/kind", json!("SPAN_KIND_SERVER")),
            ("empty_envelope=true bom=true", "/empty", json!(1)),
            ("signal=logs enum_encoding=name level_mix=quiet", "/first/severityNumber", json!("_INFO")),
            (
                "signal=logs body=any-value formatting=indented",
                "/bodies",
                json!(
                    "stringValue boolValue intValue doubleValue arrayValue kvlistValue bytesValue stringValue"
                ),
            ),
        ],
    );
    assert!(text("otlp", "signal=logs").contains("traceId"));
    assert!(!text("otlp", "signal=logs trace_context=false").contains("traceId"));
}

#[test]
fn metrics_are_of_the_kinds_asked_for() {
    let cases = [
        ("", "/batch", json!(8)),
        ("metric_kind=summary", "/first/summary/dataPoints/0/quantileValues/2/quantile", json!(0.99)),
        ("metric_kind=exponential-histogram", "/first/exponentialHistogram/dataPoints/0/scale", json!(3)),
        ("metric_kind=histogram", "/batches/2/0/histogram/dataPoints/0/count", json!("6")),
        ("metric_kind=histogram temporality=delta", "/batches/2/0/histogram/dataPoints/0/count", json!("2")),
        (
            "metric_kind=sum temporality=delta",
            "/batches/1/0/sum/dataPoints/0/startTimeUnixNano",
            json!("1704067260000000000"),
        ),
        (
            "temporality=delta enum_encoding=name",
            "/batches/0/4/sum/aggregationTemporality",
            json!("_CUMULATIVE"),
        ),
        (
            "exemplars=true formatting=indented",
            "/batches/0/5/histogram/dataPoints/0/exemplars/1/asDouble",
            json!(0.8),
        ),
        ("non_finite=true", "/batches/1/0/gauge/dataPoints/0/asDouble", json!("NaN")),
        (
            "non_finite=true large_numbers=number",
            "/batches/3/0/gauge/dataPoints/0/asDouble",
            json!("Infinity"),
        ),
    ];
    let cases =
        cases.map(|(settings, pointer, value)| (format!("signal=metrics {settings}"), pointer, value));
    let cases = cases.each_ref().map(|(settings, pointer, value)| (&**settings, *pointer, value.clone()));
    assert_read("otlp", 30 * KB, &cases);
}

#[test]
fn a_setting_of_telemetry_that_would_change_nothing_is_refused() {
    for (settings, need) in [
        ("exemplars=true", "`exemplars` needs signal=metrics"),
        ("signal=metrics metric_kind=gauge temporality=delta", "with sums or histograms"),
        ("body=any-value", "signal=logs"),
        ("empty_envelope=true formatting=minified", "formatting=record-per-line"),
    ] {
        let refusal = sample::refusal("otlp", &request("otlp", 8 * KB, settings));
        assert!(refusal.contains(need), "{refusal}");
    }
    text("otlp", "exemplars=false signal=logs depth=3");
}

#[test]
fn a_pdf_has_the_paper_and_properties_asked_for() {
    assert_read(
        "pdf",
        20 * KB,
        &[
            ("orientation=landscape", "/paper", json!("842 x 595")),
            ("rotate=270", "/info/Page rot", json!("270")),
            ("pdf_version=1.4", "/info/PDF version", json!("1.4")),
            ("title=Größe(1 author=Me", "/info/Title", json!("Größe(1")),
            (
                "created=2024-02-29T13:45:00+02:00 modified=none",
                "/info/CreationDate",
                json!("2024-02-29T13:45:00+02"),
            ),
        ],
    );
    let mut batch = Batch::new();
    let name = batch.add("pdf", &request("pdf", 20 * KB, "page_size=mixed orientation=mixed pages=3"));
    batch
        .sandbox
        .sh(&format!("pdfinfo -l 3 {name}"))
        .prints("595 x 842")
        .prints("792 x 612")
        .prints("612 x 1008");
    let bytes = |settings| sample::bytes("pdf", &request("pdf", 8 * KB, settings));
    assert!(
        bytes("modified=") == bytes("modified=none") && bytes("modified=") != bytes("modified=2024-02-29")
    );
}

#[test]
fn pages_and_documents_hold_links_pictures_and_other_scripts() {
    assert_read(
        "html",
        40 * KB,
        &[
            ("links=30 formatting=indented", "/tags/a", json!(30)),
            ("inline=2 inline_format=gif formatting=minified", "/tags/img", json!(2)),
            ("styles=embedded bom=true", "/tags/style", json!(1)),
            ("characters=international styles=inline", "/text", json!("静かな港")),
            ("nesting=9", "/tags/div", json!(9)),
        ],
    );
    assert!(
        !text("html", "formatting=minified").contains('\n')
            && !text("html", "structure=fragment").contains("<body")
    );
    assert!(text("html", "styles=inline").contains("<p style="));
    assert_read(
        "rtf",
        40 * KB,
        &[
            ("characters=international nesting=5", "/text", json!("🙂")),
            ("links=3 inline=1", "/text", json!("inline_0001.png")),
            ("inline=1 picture_data=binary", "/text", json!("inline_0001.png \nThe ")),
            ("elements=every", "/text", json!("The first cell.|The second cell.")),
        ],
    );
}

#[test]
fn each_encoding_of_a_document_gives_the_same_letters() {
    let letters =
        "Zażółć gęślą jaźń.\nТихая гавань у реки.\n静かな港の灯台。\nميناء هادئ قرب النهر.\nCafe\u{301} 🙂";
    let spellings = [
        ("unicode", r"Za\u380\'3f"),
        ("literal", r"Za\u380?"),
        ("both", r"Za\u380\'bf"),
        ("codepage", r"Za\'bf"),
    ];
    let mut batch = Batch::new();
    for (encoding, spelt) in spellings {
        let document = text("rtf", &format!("characters=international text_encoding={encoding}"));
        assert!(document.contains(spelt), "{encoding}");
        batch.add_bytes("rtf", document.as_bytes());
    }
    for facts in batch.read() {
        assert!(facts["text"].as_str().unwrap().contains(letters), "{facts}");
    }
}

#[test]
fn a_page_can_use_every_element() {
    const ELEMENTS: &str = "a abbr address area article aside audio b base bdi bdo blockquote body br button canvas \
        caption cite code col colgroup data datalist dd del details dfn dialog div dl dt em embed fieldset figcaption \
        figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe img input ins kbd label legend li \
        link main map mark menu meta meter nav noscript object ol optgroup option output p picture pre progress q rp \
        rt ruby s samp script search section select selectedcontent slot small source span strong style sub summary \
        sup table tbody td template textarea tfoot th thead time title tr track u ul var video wbr";
    let batch = Batch::new();
    batch.sandbox.write("page.html", text("html", "elements=every"));
    // Tidy does not know the newest elements.
    batch.sandbox.write("facts.py", include_str!("facts.py"));
    let facts = batch.sandbox.sh("python3 facts.py page.html").json_lines().remove(0);
    assert_eq!(facts["inputs"], 22);
    ELEMENTS.split(' ').for_each(|element| assert!(facts["tags"].get(element).is_some(), "{element}"));
}

#[test]
fn a_sheet_can_be_wider_than_excel_takes() {
    assert_read("xlsx", 200 * KB, &[("rows=1 columns=16390", "/columns", json!(16_390))]);
}

#[test]
fn text_formats_take_a_layout_and_an_encoding() {
    assert_read(
        "json",
        8 * KB,
        &[
            ("formatting=indented", "/text", json!("sample")),
            ("formatting=minified", "/text", json!("sample")),
        ],
    );
    assert!(text("json", "formatting=indented").starts_with("[\n  {\n    \"id\": 1,\n"));
    assert!(!text("json", "formatting=minified").contains('\n'));
    for format in ["md", "xml"] {
        assert_read(format, 8 * KB, &[("encoding=utf-16le bom=true", "/text", json!("日本語"))]);
    }
    assert_read("xml", 8 * KB, &[("encoding=utf-16be", "/text", json!("日本語"))]);
}

#[test]
fn a_log_has_the_shape_asked_for() {
    let web = r#"^\S+ - - \[\d\d/Jan/2024(:\d\d){3} \+0000\] "[A-Z]+ /\S+ HTTP/1.1" "#;
    let batch = Batch::new();
    for (settings, pattern) in [
        ("entry_format=nginx status_mix=client-errors methods=mixed", format!(r#"{web}4\d\d \d+ "-" ".+"$"#)),
        ("entry_format=apache-common line_ending=crlf", format!(r"{web}\d+ \d+\r$")),
        ("ip_version=v6 methods=read", r#"^2001:db8::\w+ .*"(GET|HEAD) "#.into()),
        ("entry_format=syslog timestamps=fixed", r"^Jan  1 00:00:00 host \w+\[\d+\]: ".into()),
        (
            "entry_format=json-lines level_mix=errors rate=1",
            r#"^\{"time":"[^"]+\.000Z","level":"(ERROR|WARN)",.*"\}$"#.into(),
        ),
    ] {
        batch.sandbox.write("log", text("log", settings));
        batch.sandbox.write("pattern", pattern);
        assert_eq!(batch.sandbox.sh("grep -cvPf pattern log || true").stdout, "0\n", "{settings}");
    }
}

#[test]
fn a_placeholder_has_the_colour_and_sides_asked_for() {
    let flat = "width=300 height=200 background=#08f guides=true";
    assert_read("png", 9 * KB, &[(flat, "/corner", json!([0, 0x88, 0xff])), (flat, "/colours", json!(2))]);
    assert_read(
        "jpg",
        9 * KB,
        &[("content=placeholder width=300 height=200", "/corner", json!([0xcc; 3].to_vec()))],
    );
    assert_read("svg", 9 * KB, &[(flat, "/text", json!("300 × 200"))]);
}

#[test]
fn an_archive_compresses_nests_and_locks_its_members() {
    for (format, compressed, padding) in
        [("zip", "/members/0", "/members/1/0"), ("targz", "/members/1", "/members/0/0")]
    {
        assert_read(
            format,
            100 * KB,
            &[
                ("compression=best entry_size=200kb", compressed, json!(["entry_0001.txt", 200 * KB])),
                ("compression=fast entry_size=1kb entry_format=gif", padding, json!("padding.dat")),
                ("depth=2 entries=2", "/members/1/0", json!("d01/d02/entry_0002.txt")),
            ],
        );
    }
    let mut batch = Batch::new();
    let zip = batch.add("zip", &request("zip", 20 * KB, "depth=2 directory_entries=true"));
    let tar = batch.add(
        "targz",
        &request("targz", 20 * KB, "depth=1 directory_entries=true entry_mode=600 entry_owner=user"),
    );
    batch.sandbox.sh(&format!("unzip -Z1 {zip}")).prints("d01/\nd01/d02/\nd01/d02/entry_0001.txt");
    batch
        .sandbox
        .sh(&format!("tar -tvzf {tar}"))
        .prints("drwxr-xr-x user/user")
        .prints("-rw------- user/user");

    let schemes = ["zipcrypto", "aes-128", "aes-192 compression=default", "aes-256 entries=3"];
    let names = schemes.map(|scheme| {
        batch.add("zip", &request("zip", 20 * KB, &format!("password=größe encryption={scheme}")))
    });
    batch.sandbox.write(
        "unlock.py",
        "import sys, pyzipper
for name in sys.argv[2:]:
    print(pyzipper.AESZipFile(name).read('entry_0001.txt', sys.argv[1].encode())[:10].decode())",
    );
    let unlock = |password| format!("python3 unlock.py {password} {}", names.join(" "));
    assert_eq!(batch.sandbox.sh(&unlock("größe")).stdout, "entry_0001\n".repeat(4));
    batch.sandbox.sh(&format!("! {}", unlock("other")));
}
