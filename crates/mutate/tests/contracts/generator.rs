//! The code by which a plan names its generator.

#[path = "../../codegen/tokens.rs"]
mod tokens;

use scathe_mutate::contracts::Mutator;

use self::tokens::code_of;

const SOURCE: &str = "fn add(a: u8) -> u8 { log(\"a // b\"); (a + 1) * 2 }";

#[test]
fn comments_layout_and_tests_do_not_change_the_code() {
    let edited = "//! A module.\r\n/// Adds.\nfn add(\n    a: u8, // why\n) -> u8 {\n    /* note */ log(\"a // b\");\n\n    \
                  (a+1)*2\n}\n#[cfg(test)]\nmod tests { fn adds() {} }\n";
    assert_eq!(code_of(edited).unwrap(), code_of(SOURCE).unwrap());
}

#[test]
fn any_other_edit_changes_the_code() {
    for edited in [
        SOURCE.replace('1', "3"),
        SOURCE.replace('+', "-"),
        SOURCE.replace("log", "warn"),
        SOURCE.replace("// b", "// c"),
        SOURCE.replace("// b", "//  b"),
        SOURCE.replace("(a + 1) * 2", "a + (1 * 2)"),
        format!("#[cfg(not(test))] {SOURCE}"),
        format!("{SOURCE} #[cfg(test)] mod tests {{}} fn after() {{}}"),
    ] {
        assert_ne!(code_of(&edited).unwrap(), code_of(SOURCE).unwrap(), "{edited}");
    }
}

#[test]
fn the_generator_is_the_code_of_the_operators_and_not_of_the_rules() {
    let holds = |source| Mutator::CODE.contains(&code_of(source).unwrap());
    assert!(holds(include_str!("../../src/contracts/operators/derived.rs")));
    assert!(holds(include_str!("../../src/contracts/json/outline.rs")));
    assert!(!holds(include_str!("../../src/contracts/rules/state.rs")));
    assert!(!Mutator::CODE.contains("\ndoc\n"));
}
