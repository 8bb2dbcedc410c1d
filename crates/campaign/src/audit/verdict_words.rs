//! How format version 1 told a checker from a decoder: by its words. Plans of that version are still judged so.

use scathe_evidence::v2::audit::{Spec, input};
use scathe_evidence::{At, Extent, Folder, Text};

use crate::error::Result;

const LONGEST_VERDICT: u64 = 200;
const VERDICT_WORDS: &[&str] = &[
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

pub fn is_blind(folder: &Folder, spec: &Spec, baseline: &Extent) -> Result<bool> {
    if baseline.len > LONGEST_VERDICT {
        return Ok(false);
    }
    let output = baseline.read(0, LONGEST_VERDICT).at(folder.path())?;
    let arguments = &spec.decoder.as_ref().unwrap_or(&spec.reader).arguments;
    let has_truth = folder.plan().inputs.contains_key(input::TRUTH);
    Ok(output.trim_ascii().is_empty() || (!has_truth && is_mere_verdict(&output, &spec.opens, arguments)))
}

/// Whether the output is a few words such as "name: OK", or a text that the command itself spells out.
fn is_mere_verdict(output: &[u8], file_name: &Text, arguments: &[Text]) -> bool {
    let output = String::from_utf8_lossy(output).replace(&file_name.to_string(), "");
    let text = output.trim_ascii();
    let is_prose =
        text.chars().all(|character| character.is_ascii_alphabetic() || " .,:;!-_/[]()".contains(character));
    let words: Vec<_> = text
        .split(|character: char| !character.is_ascii_alphabetic())
        .filter(|word| !word.is_empty())
        .collect();
    let has_verdict = words.iter().any(|word| VERDICT_WORDS.contains(&word.to_ascii_lowercase().as_str()));
    // A short number stands in many a command by chance.
    let is_spelled_out = (is_prose || text.len() >= 4)
        && arguments.iter().skip(1).any(|argument| argument.to_string().contains(text));
    text.is_empty() || (is_prose && words.len() <= 8 && has_verdict) || is_spelled_out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_is_told_from_content() {
        let arguments = ["sh", "-c", "brotli -t {} && echo splendid, 1 of 1"].map(Text::from);
        for (output, expected) in [
            ("ok\n", true),
            ("rows2.br: OK\n", true),
            ("rows2.br\n", true),
            ("No errors detected in rows2.br.\n", true),
            ("splendid\n", true),
            ("splendid, 1 of 1\n", true),
            ("1\n", false),
            ("hello world\n", false),
            ("true\n", false),
            ("{\"ok\": true}\n", false),
            ("ok\nalice\n", false),
            ("ok 8d777f38\n", false),
            ("it was a fine day and we all went out\n", false),
        ] {
            assert_eq!(
                is_mere_verdict(output.as_bytes(), &"rows2.br".into(), &arguments),
                expected,
                "{output}"
            );
        }
    }
}
