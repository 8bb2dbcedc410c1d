//! The names that reports print are those that evidence stores.

use scathe_evidence::{Doubt, Note, Verdict, audit, check, durability, mutate};
use serde::Serialize;
use serde_json::json;
use strum::VariantArray;

/// serde and strum each derive a name from the variant, by rules of their own.
#[track_caller]
fn assert_stored_as<T: VariantArray + Serialize + Copy>(name: fn(T) -> &'static str) {
    for &variant in T::VARIANTS {
        assert_eq!(json!(variant), name(variant));
    }
}

#[test]
fn every_name_is_the_stored_one() {
    assert_stored_as(Doubt::name);
    assert_stored_as(Note::name);
    assert_stored_as(Verdict::name);
    assert_stored_as(audit::Blame::name);
    assert_stored_as(audit::Guard::name);
    assert_stored_as(audit::Outcome::name);
    assert_stored_as(check::Expected::name);
    assert_stored_as(check::Outcome::name);
    assert_stored_as(check::Reply::name);
    assert_stored_as(check::Sign::name);
    assert_stored_as(durability::Fault::name);
    assert_stored_as(durability::Model::name);
    assert_stored_as(durability::Outcome::name);
    assert_stored_as(mutate::Lane::name);
    assert_stored_as(mutate::Outcome::name);
    assert_stored_as(mutate::Status::name);
    assert_stored_as(mutate::UnusableKind::name);
}
