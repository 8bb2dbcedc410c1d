//! Readers that get a verdict with no flag, or with the one that the error names.

use crate::harness::Sandbox;
use crate::sandbox;

fn summary(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.scathe("report ev --format json").json()
}

#[test]
fn a_function_that_wants_a_stream_is_told_so_and_then_judged() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"python -c "import fastavro; fastavro.writer(open('a.avro', 'wb'), 'int', range(300))""#);
    sandbox.audit("a.avro --python fastavro:reader").exits(11).says("pass --takes stream");
    let reader = "--python fastavro:reader --takes stream";
    assert_eq!(sandbox.outcome(&format!("a.avro --damage byte:at=300,mask=2 {reader}")), "silent_error");
    // The reader keeps the magic in a private attribute, and its records are right.
    assert_eq!(sandbox.outcome(&format!("a.avro --damage byte:at=0,mask=1 {reader}")), "harmless");
}

#[test]
fn each_form_reaches_a_python_and_a_node_function_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.write("word", "\u{feff}é\r\nabcdefg\n");
    sandbox
        .write("r.py", "bytes = lambda b: b'' + b\ntext = lambda t: '' + t\nstream = lambda s: s.read()\n");
    sandbox.write(
        "r.mjs",
        "export const bytes = (b) => Buffer.concat([b]), text = (t) => t.normalize(), stream = (s) => s.pause();",
    );
    for function in ["--python r", "--node r.mjs"] {
        for form in ["bytes", "text", "stream"] {
            let arguments =
                format!("word --truth word --damage byte:at=9,mask=1 {function}:{form} --takes {form}");
            assert_eq!(sandbox.outcome(&arguments), "silent_error", "{arguments}");
        }
    }
    sandbox.audit("word --io --python r:bytes --takes bytes").exits(2).says("makes no call that could fail");
    sandbox.audit("word --http --python r:bytes --takes bytes").exits(2).says("leave out --takes");
}

#[test]
fn a_damaged_result_that_cannot_be_read_costs_only_its_own_case() {
    let sandbox = Sandbox::new();
    sandbox.write("word", "abcd");
    let read = "def read(path):\n  word = open(path, 'rb').read()\n  return word if word[0] == 97 else zlib.compressobj()";
    sandbox.write("r.py", format!("import zlib\n{read}"));
    sandbox.audit("word --every byte --python r:read").exits(10).prints("could not read in full");
    let outcomes: Vec<_> = sandbox.rows("ev").iter().map(|row| row["outcome"].clone()).collect();
    assert_eq!(outcomes, ["no_answer", "silent_error", "silent_error", "silent_error"]);
    sandbox.audit("word --every byte --fail-on crash --python r:read").exits(12);

    sandbox.write("word", "xbcd");
    sandbox.audit("word --every byte --python r:read").exits(2).says("cannot be read in full");
}

#[test]
fn a_documents_text_is_not_blind_and_a_list_of_its_parts_is() {
    let sandbox = Sandbox::new();
    sandbox
        .write("r.py", "import docx\nread = lambda path: [p.text for p in docx.Document(path).paragraphs]");
    sandbox.sh(r#"python -c "import docx; d = docx.Document(); p = d.add_paragraph('The rent is ')
p.add_run('due on Friday').bold = True; d.add_paragraph('Tom & Jerry'); d.save('a.docx')""#);
    for (reader, is_blind) in
        [("--python r:read", false), ("-- unzip -t {}", true), ("-- unzip -Z1 {}", true)]
    {
        sandbox.audit(&format!("a.docx --damage byte:at=10,mask=1 {reader}"));
        assert_eq!(summary(&sandbox)["blind"], is_blind, "{reader}");
    }
}

#[test]
fn an_extractor_that_chatters_is_judged_by_its_files() {
    let sandbox = sandbox();
    sandbox.sh("7z a -bso0 -bsp0 a.7z rows.txt; mkdir many; (cd many; split -l 10 ../rows.txt; tar cf ../many.tar *)");
    // 7z prints the archive's size.
    assert_eq!(sandbox.outcome("a.7z --damage append-junk:bytes=99 -- 7z x {}"), "harmless");
    assert_eq!(sandbox.outcome("many.tar --damage byte:at=514,mask=1 -- tar -xvf {}"), "silent_error");
}

#[test]
fn what_an_extractor_quotes_of_its_input_is_no_chatter() {
    let sandbox = sandbox();
    sandbox.sh("{ printf 'total=1250;'; gzip -nc rows.txt; } > packed");
    let reader = "tail -c +12 $0 | gzip -d > rows && head -c 11 $0";
    assert_eq!(
        sandbox.outcome(&format!("packed --damage byte:at=6,mask=2 -- sh -c '{reader}' {{}}")),
        "silent_error"
    );
}

#[test]
fn a_reader_that_prints_data_is_not_judged_by_the_files_that_it_leaves() {
    let sandbox = sandbox();
    sandbox.write("prose", (0..200).map(|line| format!("line {line} of the text\n")).collect::<String>());
    for reader in ["cp $0 copy; cksum copy", "tr a-z A-Z < $0 > cache; head -n 3 cache"] {
        let ran =
            sandbox.audit(&format!("prose --damage byte:at=2,mask=1 -- sh -c '{reader}' {{}}")).exits(10);
        assert!(!ran.stdout.contains("written beside"), "{reader}: {}", ran.stdout);
    }
}

#[test]
fn one_accepted_sample_of_noise_is_not_called_any_noise() {
    let sandbox = sandbox();
    let first_seed = "seq 1000 | cmp -s - $1 || [ $(od -An -tx1 -N1 $1) = af ] && cat $1";
    for (script, accepts) in [(first_seed, false), ("cat $1", true)] {
        sandbox.script("reader", script);
        sandbox.audit("rows.txt --damage byte:at=9,mask=1 -- ./reader {}");
        assert_eq!(summary(&sandbox)["accepts_noise"], accepts);
        sandbox.sh(r#"grep -q more_noise ev/shards/1-of-1/controls.jsonl"#);
    }
}

#[test]
fn advice_fits_what_was_seen() {
    let sandbox = sandbox();
    let blank =
        sandbox.audit("rows.gz --damage byte:at=4,mask=1 -- gzip -t {}").exits(12).prints("--decoder");
    assert!(!blank.stdout.contains("--partial-output"), "{}", blank.stdout);

    sandbox.sh("mkdir store; seq 30 > store/rows");
    let half =
        sandbox.audit("store --every byte -- head -c 50 {}/rows").exits(10).prints("unprotected: rows");
    assert!(!half.stdout.contains("reached the output"), "{}", half.stdout);
}

#[test]
fn a_budget_chooses_the_cases_before_the_plan_is_frozen() {
    let sandbox = sandbox();
    let cases = |arguments: &str| {
        let cases =
            sandbox.scathe(&format!("prepare {arguments}")).exits(0).says("--budget").json()["cases"].clone();
        sandbox.sh("rm -r p");
        cases
    };
    let audit = "audit rows.gz --json --out p";
    assert_eq!(cases(&format!("{audit} --budget 1ms -- gzip -dc {{}}")), 10);
    assert_eq!(cases(&format!("{audit} --budget 100h --cases 1500 -- gzip -dc {{}}")), 1500);
    let slow = cases(&format!("{audit} --budget 30s --against \"sh -c 'sleep 0.3; cat {{}}'\" -- cat {{}}"));
    assert!(slow.as_u64().unwrap() < 100 * std::thread::available_parallelism().unwrap().get() as u64);

    sandbox.sh("mkdir d; echo old > d/f");
    let writer = "-- sh -c 'for n in $(seq 30); do echo $n >> $0/f; done' {}";
    assert_eq!(cases(&format!("durability d --read 'cat {{}}/f' --json --out p --budget 1ms {writer}")), 10);
    sandbox.audit("rows.txt --budget 9s -- gzip -dc {}").exits(11);
    assert!(!sandbox.path("ev").exists());
}
