use scathe_evidence::Text;

use crate::audit::verdict_words::is_mere_verdict;

#[test]
fn a_verdict_is_told_from_content() {
    let command = ["all is well", "-c", "check {} && echo looks right; echo 4242"].map(Text::from);
    for (output, verdict) in [
        ("a1.png\n", true),
        ("a1.png: OK\n", true),
        ("a1.png a1.png: Valid!", true),
        ("No errors detected in compressed data of a1.png.\n", true),
        ("[well-formed] (x/y_z);,", true),
        ("a b c d e f g ok", true),
        ("a b c d e f g h ok", false),
        ("b1.png: OK", false),
        ("OK: 32x32", false),
        ("ok\nok", false),
        ("broken token", false),
        ("looks right\n", true),
        ("looks wrong", false),
        ("42", false),
        ("424", false),
        ("4242", true),
        ("all is well", false),
    ] {
        assert_eq!(is_mere_verdict(output.as_bytes(), b"a1.png", &command), verdict, "{output:?}");
    }
}
