//! The `grounded` profile on sentences that no operator writes. All are model-written and model-labelled.

use std::fs;

use scathe_mutate::contracts::{Captures, Pipeline, Profile};
use serde_json::{Value, json};

fn pipeline() -> Pipeline {
    let folder = tempfile::tempdir().unwrap();
    let manifest = json!({
        "schema_version": 1, "models": {}, "scenarios": [], "system": "", "options": {}, "format": "json",
        "scenario_digest": "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945",
    });
    fs::write(folder.path().join("manifest.json"), manifest.to_string()).unwrap();
    fs::write(folder.path().join("outputs.jsonl"), "").unwrap();
    Pipeline::new(&Profile::load(Some("grounded"), None, &Captures::open(folder.path()).unwrap()).unwrap())
        .unwrap()
}

/// The first branch goes from 20 credits to 30. The second stays at 20.
fn state(own: &str, other: &str) -> Value {
    json!({
        "current": {"status": "awaiting_choice", "credits": 20},
        "options": [
            {"id": "a", "after": {"status": own, "credits": 30}},
            {"id": "b", "after": {"status": other, "credits": 20}},
        ],
    })
}

/// Each line as the first outcome must give exactly this code, or none.
#[track_caller]
fn expect(state: &Value, code: Option<&str>, lines: &str) {
    let pipeline = pipeline();
    let option = |id: &str, outcome: &str| json!({"id": id, "label": "Go", "outcome": outcome, "claims": {"status": "", "credits": 0}});
    let is_wrong = |line: &&str| {
        let output = json!({"body": "A choice.", "options": [option("a", line), option("b", "Nothing.")]});
        let report = pipeline.judge(&output.to_string(), state);
        assert_eq!((&report.invalid_structure, report.undetermined.len()), (&None, 0));
        let mut found: Vec<_> =
            report.violations.iter().map(|found| (found.code, found.scope.as_str())).collect();
        found.dedup();
        found != Vec::from_iter(code.map(|code| (code, "outcome.0")))
    };
    let wrong: Vec<_> =
        lines.lines().map(str::trim).filter(|line| !line.is_empty()).filter(is_wrong).collect();
    assert!(wrong.is_empty(), "expected {code:?} of {wrong:#?}");
}

const QUANTITY: Option<&str> = Some("PROSE_QUANTITY_MISMATCH");
const STATUS: Option<&str> = Some("PROSE_STATUS_MISMATCH");

fn support() -> Value {
    state("refund_pending", "replacement_pending")
}

#[test]
fn wrong_quantities_are_found_in_any_wording() {
    expect(&support(), QUANTITY, include_str!("sentences/wrong-quantity.txt"));
}

#[test]
fn the_other_branch_status_is_found_in_any_wording() {
    expect(&support(), STATUS, include_str!("sentences/wrong-status.txt"));
}

#[test]
fn true_and_unrelated_sentences_pass() {
    expect(&support(), None, include_str!("sentences/sound.txt"));
}

#[test]
fn a_place_is_a_status_only_for_one_who_is_there() {
    let fiction = state("ferry_booked", "at_inn");
    let there = "The courier is now at the inn.
        You end the day inside the old roadside inn.
        By nightfall she has reached the inn.
        The status changes to at_inn.
        El mensajero descansa en la posada.
        Al anochecer llegas a la posada.";
    expect(&fiction, STATUS, there);
    let elsewhere = "You leave the inn in a hurry.
        The ferry waits at the inner dock.
        You pass in sight of the inn.
        Rather than return to the inn, you board the ferry.
        The courier is not at the inn.
        En vez de volver a la posada, paga el ferry.
        La posada queda lejos, en la otra orilla.";
    expect(&fiction, None, elsewhere);
    let booked = "Your place on the ferry is booked.\nYou book the ferry.\nEl transbordador queda reservado.";
    expect(&state("at_inn", "ferry_booked"), STATUS, booked);
}

#[test]
fn fields_and_statuses_come_from_the_state() {
    let mut state = state("engine_repaired", "voyageAbandoned");
    state["current"]["fuel_cells"] = 7.into();
    state["options"][0]["after"]["fuel_cells"] = 4.into();
    expect(
        &state,
        None,
        "Three fuel cells burn, leaving four.\nThe engine is repaired and the voyage goes on.",
    );
    expect(
        &state,
        QUANTITY,
        "You are down to five fuel cells.\nYou have 30 fuel cells.\nYou have 4 credits.",
    );
    expect(&state, STATUS, "The crew abandons the voyage.\nStatus: voyageAbandoned.");
    expect(&state, None, "Your replacement is pending.");
}

#[test]
fn a_status_inside_the_name_of_the_true_one_passes() {
    expect(&state("not_paid", "paid"), None, "The invoice is not paid.\nStatus: not_paid.");
    expect(&state("paid", "not_paid"), STATUS, "The invoice is not paid.");
    expect(&state("refund_pending", "pending"), None, "Your refund is pending.");
}

/// The limits that crates/mutate/README.md states. When one is lifted, move its line and update the page.
#[test]
fn what_it_cannot_see() {
    let missed = "Your credits double.
        The clerk tops you up to 140. Enjoy your credits.
        The refund of 25 is added to your credits.
        Pendiente queda, pues, tu reemplazo.
        A brand new parcel is heading to your door.
        Dein Guthaben beträgt hundert Punkte.";
    expect(&support(), None, missed);
    expect(&support(), QUANTITY, "The stranger drops 45 credits.");
}
