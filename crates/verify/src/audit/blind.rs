//! Whether a clean output is such that it can say nothing about the file's content.

use scathe_evidence::Text;

/// A longer output is taken to be content.
pub(super) const MOST_BYTES: u64 = 200;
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

/// Whether a short output is only the file's name and a word of approval, or a text that the command spells out.
pub(super) fn is_mere_verdict(output: &[u8], file_name: &[u8], command: &[Text]) -> bool {
    let (mut text, mut start) = (Vec::new(), 0);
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
