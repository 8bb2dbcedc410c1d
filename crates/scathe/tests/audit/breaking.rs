//! `scathe break` and `scathe damage`.

use scathe_damage::DAMAGES;

use crate::sandbox;

#[test]
fn break_writes_a_chain_and_never_overwrites() {
    let sandbox = sandbox();
    sandbox.scathe("break rows.txt --damage truncate:keep=6 --damage bit:at=0,bit=1 --out cut").exits(0);
    assert_eq!(sandbox.read("cut"), b"3\n2\n3\n");
    for out in ["cut", "rows.txt"] {
        let before = sandbox.read(out);
        sandbox.scathe(&format!("break rows.txt --damage bit --out {out}")).exits(2).says("exists");
        assert_eq!(sandbox.read(out), before);
    }
    sandbox.scathe("break rows.txt --damage line-ends:to=lf --out idle").exits(2).says("changes nothing");
    assert!(!sandbox.path("idle").exists());
}

#[test]
fn every_damage_works_bare_and_prints_the_spec_that_repeats_it() {
    let sandbox = sandbox();
    for name in DAMAGES.iter().map(|damage| damage.name) {
        let drawn = sandbox
            .scathe(&format!("break rows.txt --damage {name} --seed 5 --json --out {name}"))
            .exits(0)
            .json();
        sandbox
            .scathe(&format!("break rows.txt --damage {} --out again-{name}", drawn["damage"][0]))
            .exits(0);
        assert_eq!(sandbox.read(name), sandbox.read(format!("again-{name}")));
        assert_ne!(sandbox.read(name), sandbox.read("rows.txt"));
    }
}

#[test]
fn damage_prints_the_declared_bounds() {
    let sandbox = sandbox();
    sandbox.scathe("damage zero-head").exits(0).prints("bytes 4..4096 default 8");
    sandbox.scathe("damage").exits(0).prints("append-junk").prints("missing 1..90 default 50");
    assert_eq!(sandbox.scathe("damage append-junk --json").json()["parameters"][0]["max"], 65536);
    sandbox.scathe("damage nope").exits(2).says("choose from");
}

#[test]
fn the_manual_lists_each_damage_as_it_is_declared() {
    let manual =
        std::fs::read_to_string(crate::harness::repository().join("docs/reference/audit.md")).unwrap();
    for damage in DAMAGES {
        let keys: Vec<_> =
            damage.parameters.iter().map(|parameter| format!("`{}`", parameter.name)).collect();
        let row = format!("| `{}` | {} | {} |", damage.name, keys.join(", "), damage.summary);
        assert!(manual.contains(&row), "docs/reference/audit.md lacks this row:\n{row}");
    }
}
