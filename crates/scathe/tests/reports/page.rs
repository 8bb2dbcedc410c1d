//! The HTML report, in a real browser.

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::{audit_word, python, with_notes, with_word};

const PHONE_HEIGHT: f64 = 740.0;

/// Opens a folder's report, which must be quiet, fit a phone, and lead with its verdict.
pub fn browse(sandbox: &Sandbox, folder: &str) -> Value {
    sandbox.scathe(&format!("report {folder} --format html --out page.html")).exits(0);
    let page = python(sandbox, "browse.py", &["page.html"])[0].take();
    assert_eq!(troubles(&page), json!([[], [], 0, false]));
    assert_leads(&page);
    page
}

/// A phone's first screen has the one verdict, and the keyboard opens the findings.
#[track_caller]
fn assert_leads(page: &Value) {
    let lead = &page["lead"];
    assert!(lead["verdicts"] == 1 && lead["ends"].as_f64().unwrap() < PHONE_HEIGHT, "{lead}");
    if lead["findings"].is_number() {
        assert!(page["opened_by_keys"].as_u64() > Some(0), "{page}");
    }
}

fn troubles(page: &Value) -> Value {
    json!([page["errors"], page["requests"], page["scripts"], page["overflows"]])
}

#[track_caller]
pub fn assert_shows(text: &Value, words: &str) {
    let text = text.as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains(words), "no {words:?} in:\n{text}");
}

#[test]
fn the_page_has_the_verdict_the_map_and_findings_that_open() {
    let sandbox = with_notes();
    sandbox.scathe("audit notes.tar --cases 200 --out e -- tar -xOf {}").exits(10);
    let page = browse(&sandbox, "e");
    for words in ["FAIL", "returned wrong data", "weighted toward", "By region and damage", "scathe verify e"]
    {
        assert_shows(&page["closed"], words);
    }
    assert!(!page["closed"].as_str().unwrap().contains("scathe replay"));
    assert_shows(&page["opened"], "scathe replay e ");
    assert_shows(&page["closed"], "the format's fault (unprotected file data)");
    assert!(page["lead"]["findings"].as_f64().unwrap() < PHONE_HEIGHT, "{}", page["lead"]);
    let tiles = page["tiles"].as_array().unwrap();
    let content = tiles.iter().find(|tile| tile.as_str().unwrap().contains("800 B")).unwrap();
    assert_shows(content, "silent");
}

#[test]
fn a_finding_opens_to_the_edit_in_hex_and_the_difference_in_the_output() {
    let sandbox = with_notes();
    sandbox.scathe("audit notes.txt --damage bit:at=48,bit=0 --out e -- cat {}").exits(10);
    let page = browse(&sandbox, "e");
    assert_shows(
        &page["opened"],
        "00000028 6c 69 6e 65 20 30 33 20 line·03· was 00000030 6f 66 20 74 68 65 20 74",
    );
    assert_shows(&page["opened"], "now 00000030 6e 66 20 74 68 65 20 74 nf·the·t 00000038 65 78 74 0a");
    assert_shows(&page["opened"], r"expected line 03 of the text\n got line 03 nf the text\n");
}

#[test]
fn markup_from_a_reader_or_a_file_name_shows_as_text() {
    let sandbox = with_word();
    let script = "echo '<script>alert(1)</script>'; echo '</pre><img src=x.png>' >&2";
    audit_word(&sandbox, "--out '<b>e'", script).exits(10);
    let page = browse(&sandbox, "'<b>e'");
    for words in
        ["got <script>alert(1)</script>", "exit 0 </pre><img src=x.png>", "scathe replay '<b>e' byte-"]
    {
        assert_shows(&page["opened"], words);
    }
}

#[test]
fn the_browser_notices_a_page_that_misbehaves() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.html", "<img src=absent.png><script>throw 1</script><p style='width:900px'>wide");
    let page = &python(&sandbox, "browse.py", &["bad.html"])[0];
    assert!(page["errors"] != json!([]) && page["requests"] != json!([]), "{page}");
    assert!(page["scripts"] == 1 && page["overflows"] == true, "{page}");
}

#[test]
fn outcomes_differ_in_texture_or_lightness_and_not_only_in_hue() {
    let sandbox = with_word();
    let script = "case $(tr -cd a-g < \"$1\") in b*) kill -SEGV $$;; ac*) sleep 60;; abd*) exit 1;; \
                  abce*) echo wrong;; abcd*) echo abcdefg;; *) exit 1;; esac";
    audit_word(&sandbox, "--timeout 5 --partial-output --out e", script).exits(10);
    let page = browse(&sandbox, "e");
    let fills: Vec<(String, String)> = serde_json::from_value(page["fills"].clone()).unwrap();
    let luminance = |colour: &str| -> f64 {
        let channels =
            colour.split(|character: char| !character.is_ascii_digit()).filter_map(|part| part.parse().ok());
        channels
            .zip([0.2126, 0.7152, 0.0722])
            .map(|(value, weight): (f64, _)| (value / 255.0).powf(2.2) * weight)
            .sum()
    };
    let [silent, crash, hang, refusal, harmless, _untried] = &fills[..] else { panic!("{fills:?}") };
    assert!(luminance(&refusal.0) + 0.05 > 3.0 * (luminance(&silent.0) + 0.05), "{fills:?}");
    let textures = [silent, crash, hang, harmless].map(|(_, image)| image.split("rgb").next().unwrap());
    assert_eq!(std::collections::BTreeSet::from(textures).len(), 4, "{textures:?}");
}

#[test]
fn a_fault_that_was_never_met_does_not_look_harmless_and_a_transfer_has_no_map() {
    let sandbox = with_notes();
    sandbox.scathe("audit notes.txt --http --cases 60 --out e -- curl -sS {}").exits(10);
    let page = browse(&sandbox, "e");
    let [harmless, not_fired] = ["harmless", "not_fired"].map(|name| page["columns"][name].as_str().unwrap());
    assert_ne!(harmless, not_fired);
    assert_shows(&page["closed"], "By damage");
    let text = page["closed"].as_str().unwrap();
    for words in ["Map of the file", "By region", "(the whole file)"] {
        assert!(!text.contains(words), "{words:?} in:\n{text}");
    }
}

#[test]
fn a_phone_breaks_no_word_of_a_table_unless_it_would_hide_the_figures() {
    let sandbox = Sandbox::new();
    sandbox.scathe("generate --preset upload-validation --format png --limit 32kb --out files").exits(0);
    sandbox.scathe("check files/manifest.json --out check -- true").exits(10);
    let long = "w".repeat(50);
    sandbox.write(
        "responses.jsonl",
        json!({"done": true, "response": r#"{"name": "Ada", "age": 7}"#, "model": long}).to_string(),
    );
    sandbox.scathe("mutate responses.jsonl --out mutate -- true").exits(10);
    assert_eq!(browse(&sandbox, "check")["broken_words"], json!([]));
    assert_eq!(browse(&sandbox, "mutate")["broken_words"], json!([long]));
}

#[test]
fn the_page_stays_small_for_a_file_with_thousands_of_regions() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo a | gzip -n > many.gz; for _ in $(seq 10); do cat many.gz many.gz > twice; mv twice many.gz; done");
    sandbox
        .scathe("audit many.gz --every byte --guard on --fail-on detected --out e -- gzip -dc {}")
        .exits(10);
    let page = sandbox.scathe("report e --format html").exits(0).prints("by kind of region").stdout;
    assert!(page.len() < 200_000, "{}", page.len());
}

#[test]
fn a_reader_that_crashes_or_hides_behind_the_guard_is_not_green() {
    let sandbox = with_word();
    audit_word(&sandbox, "--out crashes", "kill -SEGV $$").exits(10);
    audit_word(&sandbox, "--guard both --out guarded", "echo wrong").exits(10);
    for (folder, word) in [("crashes", "FAIL"), ("guarded", "FAIL")] {
        let page = sandbox.scathe(&format!("report {folder} --format html")).exits(0);
        page.prints(&format!(r#"class="badge fail">{word}<"#)).omits("badge pass");
    }
}

#[test]
fn the_tiles_of_a_file_with_many_regions_go_to_its_data() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "write.py",
        "import pyarrow, pyarrow.parquet
table = pyarrow.table({name: [row / 7 for row in range(900)] for name in 'abcdef'})
pyarrow.parquet.write_table(table, 't.parquet', row_group_size=300, compression='none', use_dictionary=False)",
    );
    sandbox.sh("python write.py");
    sandbox.scathe("audit t.parquet --cases 100 --out e -- cat {}").exits(10);
    let page = browse(&sandbox, "e");
    let tiles: Vec<String> = serde_json::from_value(page["tiles"].clone()).unwrap();
    let share = |tile: &String| {
        let (before, _) = tile.split_once("% of the file").unwrap();
        before.rsplit(['\n', '<']).next().unwrap().parse::<f64>().unwrap()
    };
    assert!(tiles[0].trim().starts_with("data-page") && share(&tiles[0]) > 80.0, "{tiles:?}");
    assert!((99.0..102.0).contains(&tiles.iter().map(share).sum::<f64>()), "{tiles:?}");
}
