//! Whose fault a silent error is.

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::sandbox;

/// Two gzip members. Returns where the second begins.
fn two_members(sandbox: &Sandbox) -> usize {
    sandbox.sh("cat rows.gz rows.gz > two.gz");
    sandbox.read("rows.gz").len()
}

fn only_row(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.audit(arguments).exits(10);
    sandbox.rows("ev").remove(0)
}

#[test]
fn a_cut_inside_a_member_is_the_readers_fault_and_one_between_members_the_formats() {
    let sandbox = sandbox();
    let second = two_members(&sandbox);
    let lax = "-- sh -c 'gzip -dc {} 2>/dev/null; true'";
    let inside = only_row(&sandbox, &format!("two.gz --damage truncate:keep={} {lax}", second + 900));
    assert_eq!(inside["blame"], "reader");
    let between = only_row(&sandbox, &format!("two.gz --damage truncate:keep={second} {lax}"));
    assert_eq!(between["blame"], "format");

    let ran = sandbox.audit(&format!("two.gz --cases 150 {lax}")).exits(10).prints("the reader's fault");
    let first_group = ran.stdout.lines().find(|line| line.contains(" silent_error by")).unwrap();
    assert!(first_group.contains("by the reader's fault"), "{first_group}");
}

#[test]
fn format_limits_can_be_allowed_and_the_verdict_stays() {
    let sandbox = sandbox();
    two_members(&sandbox);
    let plan = "two.gz --cases 120 --kinds truncate,bit";
    sandbox.audit(&format!("{plan} -- gzip -dc {{}}")).exits(10).prints("add `--allow-format-limits`");
    let summary =
        sandbox.audit(&format!("{plan} --allow-format-limits --json -- gzip -dc {{}}")).exits(0).json();
    assert_eq!(summary["integrity"]["off"], "FAIL");
    assert_eq!(summary["blame"]["format"], summary["findings"]);
    assert_eq!((&summary["uniform"]["flips"], &summary["uniform"]["rate"]), (&json!(24), &json!(0.0)));
    sandbox.audit(&format!("{plan} --allow-format-limits -- sh -c 'gzip -dc {{}}; true'")).exits(10);
}

#[test]
fn allowed_findings_do_not_hide_data_that_was_never_read() {
    let sandbox = sandbox();
    sandbox.sh("seq 2000 3000 > more.txt; tar -cf rows.tar rows.txt more.txt");
    let plan = "rows.tar --cases 30 --kinds bit --regions file-data --allow-format-limits";
    sandbox.audit(&format!("{plan} -- tar -xOf {{}}")).exits(0).prints("FAIL");
    sandbox.audit(&format!("{plan} -- tar -xOf {{}} rows.txt")).exits(12);
}

#[test]
fn another_reader_that_refuses_the_file_shows_that_the_damage_could_be_seen() {
    let sandbox = sandbox();
    let flip = "rows.txt --damage byte:at=100,mask=64";
    assert_eq!(only_row(&sandbox, &format!("{flip} -- cat {{}}"))["blame"], Value::Null);
    assert_eq!(
        only_row(&sandbox, &format!("{flip} --against 'sort {{}}' -- cat {{}}"))["blame"],
        Value::Null
    );
    let row = only_row(&sandbox, &format!("{flip} --against 'sort {{}}' --against 'jq . {{}}' -- cat {{}}"));
    assert_eq!((&row["blame"], &row["cause"]), (&json!("reader"), &json!("refused by another reader")));

    sandbox
        .audit(&format!("{flip} --against 'gzip -dc {{}}' -- cat {{}}"))
        .exits(11)
        .says("other reader, `gzip -dc {}`");
    sandbox
        .audit(&format!("{flip} --against 'cat {{}}' -- head -n 500 {{}}"))
        .prints("only the beginning of what `cat {}` gives");
}

#[test]
fn a_changed_stream_without_a_checksum_is_the_formats_fault_only_if_it_decodes() {
    let sandbox = sandbox();
    sandbox.sh("xz -k -C none rows.txt; zstd -q --no-check rows.txt");
    for (file, strict) in [("rows.txt.xz", "xz -dc"), ("rows.txt.zst", "zstd -dc")] {
        let plan = format!("{file} --cases 40 --kinds bit --regions payload --against '{strict} {{}}'");
        sandbox.audit(&format!("{plan} -- cat {{}}")).exits(10);
        for row in sandbox.observations() {
            let blame = &row["cause"]["blame"];
            let is_refused = row["against"][0]["ending"]["exit"] != 0;
            assert!(if is_refused { blame == "reader" } else { blame != "reader" }, "{row}");
        }
    }
    let plan = "rows.txt.zst --cases 40 --kinds bit --regions payload --json -- zstd -dc {}";
    assert_ne!(sandbox.audit(plan).exits(10).json()["blame"]["format"], 0);
}

#[test]
fn a_complaint_makes_wrong_data_the_readers_fault_and_a_banner_does_not() {
    let sandbox = sandbox();
    sandbox.sh("tar -cf rows.tar rows.txt");
    let banner = "echo \"reader 1.0, process $$\" >&2; cat \"$1\"";
    let flip = "--damage byte:at=600,mask=64 -- ./reader {}";
    sandbox.script("reader", banner);
    assert_eq!(only_row(&sandbox, &format!("rows.tar {flip}"))["blame"], "format");
    sandbox.audit(&format!("rows.txt {flip}")).exits(10).prints("`--against 'CMD {}'`");

    sandbox.script(
        "reader",
        &format!("{banner}; ! grep -aq '^[0-9]*[p-yJ][0-9]*$' \"$1\" || echo 'not a number' >&2"),
    );
    for file in ["rows.tar", "rows.txt"] {
        let row = only_row(&sandbox, &format!("{file} {flip}"));
        assert_eq!((&row["blame"], &row["cause"]), (&json!("reader"), &json!("warned and reported success")));
    }
}

#[test]
fn a_sidecar_may_vouch_for_a_file_so_its_format_is_not_blamed() {
    let sandbox = sandbox();
    sandbox.sh("tar -cf rows.tar rows.txt; sha256sum rows.tar > sums");
    let flip = "rows.tar --damage bit:at=600,bit=0";
    assert_eq!(only_row(&sandbox, &format!("{flip} -- tar -xOf {{}}"))["blame"], "format");
    assert_eq!(only_row(&sandbox, &format!("{flip} --sidecar sums -- tar -xOf {{}}"))["blame"], Value::Null);
}

#[test]
fn a_panic_fails_the_run_unless_fail_on_leaves_it_out() {
    let sandbox = sandbox();
    sandbox.stand_in("echo \"thread 'main' panicked at src/lib.rs:1:1\" >&2; exit 101");
    let plan = "rows.txt --damage bit:at=9,bit=0";
    sandbox
        .audit(&format!("{plan} --fail-on crash -- ./stand-in {{}}"))
        .exits(0)
        .prints("Add `panic` to `--fail-on`");
    sandbox
        .audit(&format!("{plan} --fail-on silent_error,Panic -- ./stand-in {{}}"))
        .exits(10)
        .prints("1 refusal in");
    sandbox.stand_in("exit 1");
    sandbox.audit(&format!("{plan} --fail-on panic -- ./stand-in {{}}")).exits(0);
}

#[test]
fn ranges_and_a_users_own_map_narrow_the_plan() {
    let sandbox = sandbox();
    let offsets = |arguments: &str| {
        sandbox.audit(&format!("rows.txt {arguments} -- cat {{}}")).exits(10);
        sandbox.rows("ev").iter().map(|row| row["offset"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(offsets("--every byte --regions 800-803,0x10-0x12,802-804"), [16, 17, 800, 801, 802, 803]);
    assert!(offsets("--cases 60 --regions 800-1600").iter().all(|offset| (800..1600).contains(offset)));
    sandbox
        .audit("rows.txt --regions 9000-9100 -- cat {}")
        .exits(2)
        .says("holds none of the file's 3893 bytes");

    sandbox
        .write("map.json", "\u{feff}{\"regions\": [{\"start\": 20, \"end\": 23, \"name\": \"Count\"}]}\r\n");
    assert_eq!(offsets("--every byte --map map.json --regions count"), [20, 21, 22]);
    sandbox.write("map.json", sandbox.scathe("regions rows.gz --json").stdout);
    sandbox.audit("rows.gz --cases 20 --map map.json -- gzip -dc {}").exits(0);
    sandbox.audit("rows.txt --map map.json -- cat {}").exits(2).says("and this one has 3893");
}

#[test]
fn a_parquet_page_that_still_decodes_is_the_formats_fault() {
    let sandbox = sandbox();
    sandbox.write(
        "tables.py",
        r#"
import pyarrow, pyarrow.parquet as parquet
def read(path):
    try:
        table = parquet.read_table(path)
        table.validate(full=True)
        return table
    except Exception:
        return "refused"
if __name__ == "__main__":
    words = [f"w{n * n % 37}" for n in range(300)]
    table = pyarrow.table({"n": [n * n / 7 for n in range(300)], "word": words, "plain": words})
    codecs = {"n": "snappy", "word": "snappy", "plain": "zstd"}
    parquet.write_table(table, "t.parquet", compression=codecs, use_dictionary=["n", "word"])
"#,
    );
    sandbox.sh("python3 tables.py");
    sandbox.audit("t.parquet --cases 200 --kinds bit --regions payload -j1 --python tables:read").exits(10);
    let silent = sandbox.observations().into_iter().filter(|row| row["outcome"] == "silent_error");
    let (refused, valid): (Vec<_>, Vec<_>) =
        silent.partition(|row| row["reader"]["output"]["bytes"].as_u64().unwrap() < 100);
    assert!(refused.len() > 10 && refused.iter().all(|row| row["cause"]["blame"].is_null()), "{refused:#?}");
    let excused = valid.iter().filter(|row| row["cause"]["blame"] == "format").count();
    assert!(excused > 50 && excused * 10 >= valid.len() * 9, "{excused} of {}", valid.len());
}

#[test]
fn the_warning_that_is_quoted_is_not_a_line_of_the_control() {
    let sandbox = Sandbox::new();
    sandbox.write("rows", "abcdefgh");
    sandbox
        .write("read.sh", "grep -q abcdefgh $1 || echo odd letters >&2; echo error log closed >&2; cat $1");
    let ran =
        sandbox.scathe("audit rows --damage byte:at=3 -- sh read.sh {}").exits(10).prints("odd letters");
    assert!(!ran.stdout.contains("log closed"), "{}", ran.stdout);
}
