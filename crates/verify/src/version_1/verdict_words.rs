//! How format version 1 told that a clean output says nothing about the file's content: by its words.

use scathe_evidence::Text;

use crate::audit::Frozen;
use crate::mismatch::Result;

/// A longer output is taken to be content.
const MOST_BYTES: u64 = 200;
const MOST_WORDS: usize = 8;
const APPROVALS: [&str; 19] = [
    "ok",
    "okay",
    "valid",
    "validates",
    "pass",
    "passed",
    "success",
    "successful",
    "verified",
    "checked",
    "good",
    "fine",
    "intact",
    "done",
    "errors",
    "healthy",
    "accepted",
    "clean",
    "formed",
];

/// Whether the baseline is blank, or only says that the file is sound.
pub(super) fn says_nothing(frozen: &Frozen) -> Result<bool> {
    if frozen.baseline.len() > MOST_BYTES {
        return Ok(false);
    }
    let spec = &frozen.spec;
    let text = frozen.baseline.read(0, MOST_BYTES)?;
    let program = spec.decoder.as_ref().unwrap_or(&spec.reader);
    Ok(text.trim_ascii().is_empty()
        || !frozen.has_truth() && is_mere_verdict(&text, spec.opens.as_bytes(), &program.arguments))
}

/// Whether a short output is only the file's name and a word of approval, or a text that the command spells out.
fn is_mere_verdict(output: &[u8], file_name: &[u8], command: &[Text]) -> bool {
    let mut text = Vec::new();
    let mut start = 0;
    for at in memchr::memmem::find_iter(output, file_name) {
        text.extend_from_slice(&output[start..at]);
        start = at + file_name.len();
    }
    text.extend_from_slice(&output[start..]);
    let text = text.trim_ascii();

    let plain = text.iter().all(|byte| byte.is_ascii_alphabetic() || b" .,:;!-_/[]()".contains(byte));
    let words: Vec<_> =
        text.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let approves =
        |word: &&[u8]| APPROVALS.iter().any(|approval| word.eq_ignore_ascii_case(approval.as_bytes()));
    let spelled_out =
        command.iter().skip(1).any(|argument| memchr::memmem::find(argument.as_bytes(), text).is_some());
    let approved = plain && words.len() <= MOST_WORDS && words.iter().any(approves);
    text.is_empty() || approved || spelled_out && (plain || text.len() > 3)
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
