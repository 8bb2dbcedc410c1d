//! The frozen archive-corruption protocol.

use scathe_damage::{Edited, Rng};
use scathe_evidence::Sha256;
use scathe_genome::axis5;
use serde_json::json;

use crate::harness::shared;
use crate::sandbox;

const AXIS5: &str = "--protocol axis5 --donor rows.gz";

fn stream(tag: &str, len: usize) -> Vec<u8> {
    (0..).flat_map(|counter| Sha256::of(format!("{tag}:{counter}").as_bytes()).0).take(len).collect()
}

#[test]
#[ignore = "reads ../shared"]
fn the_campaign_gives_all_400_vectors() {
    let sets = [
        ("plain", stream("target", 100_000), stream("donor", 70_000)),
        ("odd", stream("target", 1001), stream("donor", 37)),
        ("tiny", vec![1, 2], vec![3]),
        (
            "sparse",
            [vec![0; 5120], stream("target", 256), vec![0; 2600]].concat(),
            [vec![0; 2048], stream("donor", 256)].concat(),
        ),
    ];
    let mut rows = Vec::new();
    for (set, target, donor) in sets {
        let sandbox = crate::Sandbox::new();
        sandbox.write("target", &target);
        sandbox.write("donor", &donor);
        sandbox.audit("target --protocol axis5 --donor donor -- cat {}").exits(10);
        for (index, row) in sandbox.rows("ev").iter().step_by(2).enumerate() {
            let bytes = sandbox.read(format!("ev/cases/{}/output", row["id"].as_str().unwrap()));
            rows.push(format!(
                "{set}\t{}\t{}\t{}\t{}",
                row["damage"].as_str().unwrap(),
                index % 20,
                bytes.len(),
                Sha256::of(&bytes)
            ));
        }
    }
    let vectors = std::fs::read_to_string(shared("vectors/archive-corruption.tsv")).unwrap();
    assert_eq!(rows.len(), 400);
    assert_eq!(rows, vectors.lines().skip(1).collect::<Vec<_>>());
}

#[test]
fn each_frozen_case_is_a_damage_that_break_can_repeat() {
    let target = stream("target", 3000);
    let donor = stream("donor", 700);
    let cases = axis5::cases(&target, &donor).unwrap();
    assert_eq!(cases.len(), 100);
    for case in cases {
        let spec = case.fault.steps()[0].damage.parse().unwrap();
        let steps = Edited::new(&target, Some(&donor)).damage(&[spec], &mut Rng::new(7)).unwrap();
        assert_eq!(
            (steps[0].spec.to_string(), steps[0].edits[0].offset),
            (case.fault.steps()[0].damage.clone(), case.fault.steps()[0].edits[0].offset)
        );
    }
}

#[test]
fn a_run_keeps_every_artefact_and_has_both_guards() {
    let sandbox = sandbox();
    let reader = "sh -c 'echo starting >&2; cat {}'";
    let summary = sandbox.audit(&format!("rows.txt {AXIS5} --json -- {reader}")).exits(10).json();
    assert_eq!(
        (&summary["counts"]["on"]["detected"], &summary["counts"]["off"]["silent_error"]),
        (&json!(100), &json!(100))
    );
    assert_eq!(
        (&summary["integrity"], &summary["conforming"]),
        (&json!({"on": "PASS", "off": "FAIL"}), &json!(false))
    );

    let stored = sandbox.sh("zstd -dc ev/shards/1-of-1/observations.jsonl.zst | tail -n +2").json_lines();
    assert_eq!(stored.len(), 200);
    for pair in stored.chunks(2) {
        let on = &pair[0];
        let off = &pair[1];
        assert_eq!(
            (&on["guard"], &on["decoder_started"], &on["id"]),
            (&json!("on"), &json!(false), &off["id"])
        );
        let kept = |name: &str| {
            let bytes = sandbox.read(format!("ev/cases/{}/{name}", off["id"].as_str().unwrap()));
            json!({"bytes": bytes.len(), "sha256": Sha256::of(&bytes)})
        };
        assert_eq!(kept("damaged"), json!({"bytes": on["bytes"], "sha256": on["sha256"]}));
        assert_eq!(
            (kept("output"), kept("stderr")),
            (off["reader"]["output"].clone(), off["reader"]["stderr"].clone())
        );
    }
}

#[test]
fn the_reader_runs_in_its_own_group_under_the_protocols_limits() {
    let sandbox = sandbox();
    sandbox.stand_in("grep -E 'address space|core file|Max file size' /proc/self/limits; [ $(cut -d' ' -f5 /proc/$$/stat) = $$ ]");
    sandbox.audit(&format!("rows.txt {AXIS5} -- ./stand-in {{}}")).exits(10);
    let file_limit = (1 << 20) + 2 * 3893;
    sandbox.sh("cat ev/cases/bit-00/output").prints(&format!(
        "Max file size {file_limit} {file_limit} bytes Max core file size 0 0 bytes Max address space 2147483648 2147483648 bytes"
    ));
    assert_eq!(sandbox.sh("tail -1 ev/controls.jsonl").json()["limits"]["timeout_ms"], 10_000);
}

#[test]
fn a_checker_has_only_the_six_outcomes_under_the_protocol() {
    let summary = sandbox().audit(&format!("rows.txt {AXIS5} --json -- true {{}}")).exits(0).json();
    assert_eq!((&summary["counts"]["off"]["harmless"], &summary["conforming"]), (&json!(100), &json!(false)));
}

#[test]
fn options_that_would_change_it_are_refused() {
    let sandbox = sandbox();
    for option in [
        "--cases 5",
        "--kinds bit",
        "--every bit",
        "--damage bit",
        "--seed 1",
        "--timeout 5",
        "--memory 1gb",
        "--guard off",
        "--keep findings",
        "--ok-exit 2",
        "--ignore x",
        "--refuse-if-stdout x",
        "--refuse-if-stderr x",
        "--decoder cat",
        "--regions head",
        "--reseal",
        "--output-limit 1gb",
        "--worker",
    ] {
        let flag = option.split(' ').next().unwrap();
        sandbox
            .audit(&format!("rows.txt {AXIS5} {option} -- cat {{}}"))
            .exits(2)
            .says(&format!("{flag} would change"));
    }
    sandbox
        .scathe(&format!(
            "prepare audit rows.txt {AXIS5} --guard both --keep all --seed 20261003 -- cat {{}}"
        ))
        .exits(0);
}

#[test]
fn its_bounds_are_held_and_name_the_way_out() {
    let sandbox = sandbox();
    sandbox.sh("printf x > one; cp rows.txt twin; truncate -s 65M huge; truncate -s 9M wide; head -c 2000 /dev/zero > flat");
    for (arguments, cause) in [
        ("one --donor rows.gz -- cat", "leave out --protocol"),
        ("huge --donor rows.gz -- cat", "2 bytes to 64 MiB"),
        ("rows.txt --donor huge -- cat", "the donor has"),
        ("rows.txt --donor rows.gz --truth wide -- cat", "to 8 MiB"),
        ("rows.txt --donor rows.gz -- head -c 9M /dev/zero", "to 8 MiB"),
        ("rows.txt --donor twin -- cat", "same content"),
        ("rows.txt -- cat", "--donor"),
        ("flat --donor rows.gz -- cat", "no block that differs"),
    ] {
        sandbox.audit(&format!("--protocol axis5 {arguments}")).exits(2).says(cause);
        assert!(!sandbox.path("ev").exists(), "{arguments}");
    }
}
