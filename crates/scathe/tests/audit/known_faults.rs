//! Faults of widely used readers: each gets its outcome from the exact damage, and the default plan finds it unaided.

use crate::harness::{Sandbox, shared};

/// The columns of each row: file, damage, reader, decoder, outcome.
fn faults() -> Vec<Vec<String>> {
    let table = std::fs::read_to_string(shared("known-faults/faults.tsv")).unwrap();
    let rows: Vec<Vec<String>> =
        table.lines().skip(1).map(|row| row.split('\t').map(String::from).collect()).collect();
    assert!(rows.len() >= 9);
    rows
}

fn arguments(fault: &[String], choice: &str) -> String {
    let decoder = if fault[3].is_empty() {
        String::new()
    } else {
        format!("--decoder {}", shlex::try_quote(&fault[3]).unwrap())
    };
    format!("'{}' {choice} {decoder} -- {}", shared("known-faults").join(&fault[0]).display(), fault[2])
}

#[test]
#[ignore = "reads ../shared"]
fn the_exact_damage_gives_the_known_outcome() {
    let sandbox = Sandbox::new();
    for fault in faults() {
        let chain = fault[1].split(' ').map(|spec| format!("--damage {spec}")).collect::<Vec<_>>().join(" ");
        assert_eq!(
            sandbox.outcome(&arguments(&fault, &chain)).split(' ').next(),
            Some(&*fault[4]),
            "{fault:?}"
        );
    }
}

/// Asserts that some case has the outcome, from a cut or from a change in place as the known fault does.
#[track_caller]
fn finds(sandbox: &Sandbox, arguments: &str, by_cutting: bool, outcome: &str) {
    let ran = sandbox.audit(arguments);
    assert!(matches!(ran.code, Some(0 | 10)), "{ran:#?}");
    let damages = if by_cutting { &["truncate"][..] } else { &["bit", "byte", "fill"] };
    let rows = sandbox.rows("ev");
    assert!(
        rows.iter()
            .any(|row| row["outcome"] == outcome && damages.iter().any(|&damage| row["damage"] == damage)),
        "{arguments}"
    );
}

// A plan's landmarks come first, so a tenth of the default size is the harder test.
const SMALL_PLAN: &str = "--cases 99";

#[test]
#[ignore = "reads ../shared"]
fn the_default_plan_finds_each_unaided() {
    let sandbox = Sandbox::new();
    for fault in faults() {
        let plan = if fault[2].starts_with("python") { SMALL_PLAN } else { "" };
        finds(&sandbox, &arguments(&fault, plan), fault[1].starts_with("truncate"), &fault[4]);
    }
}

#[test]
fn the_default_plan_finds_each_kind_in_files_of_megabytes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "make.py",
        r#"
import json, random, sqlite3, PIL.Image
random.seed(1)
image = PIL.Image.frombytes("RGB", (1400, 1200), random.randbytes(1400 * 1200 * 3))
image.save("pic.bmp"); image.save("pic.png"); image.save("pic.jpg", quality=100)
for name in "abc": open(name, "w").write(random.randbytes(1_200_000).hex())
json.dump({"ok": True, "rest": open("a").read()}, open("doc.json", "w"))
with sqlite3.connect("bank.db") as bank:
    bank.execute("create table a(owner, balance)")
    bank.executemany("insert into a values (?, ?)", [(random.randbytes(90).hex(), n) for n in range(12000)])
"#,
    );
    sandbox.sh("python3 make.py; tar -cf three.tar a b c; cat a b | bgzip -l1 > two.bgz; cat a b | brotli -q 1 > rows.br");
    sandbox.write("pillow.py", "import PIL.Image\ndef verify(path): PIL.Image.open(path).verify()");
    let pixels =
        "python3 -c \"import sys,PIL.Image as I; sys.stdout.buffer.write(I.open(sys.argv[1]).tobytes())\" {}";
    for (arguments, by_cutting, outcome) in [
        ("rows.br --cases 30 -- brotli -dc {}", false, "silent_error"),
        ("three.tar --cases 99 -- python3 -m tarfile -l {}", false, "silent_error"),
        (&format!("pic.bmp --cases 30 --python pillow:verify --decoder '{pixels}'"), true, "silent_error"),
        ("pic.png --cases 30 --python PIL.Image:open", false, "harmless"),
        ("two.bgz --cases 99 -- bgzip -dc {}", true, "silent_error"),
        ("bank.db --cases 99 -- sqlite3 {} 'pragma integrity_check; select * from a'", false, "silent_error"),
        ("doc.json --cases 30 -- jq -e .ok {}", true, "silent_error"),
        ("pic.jpg --cases 200 -- djpeg {}", false, "crash"),
    ] {
        finds(&sandbox, arguments, by_cutting, outcome);
    }
}
