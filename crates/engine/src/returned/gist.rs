//! The words of a reply, without what changes from one input to the next.

/// After one of these words, a number says how it went.
const CODES: [&str; 8] = ["code", "errcode", "errno", "error", "ok", "status", "success", "valid"];

/// Returns the words of a reply, so that two replies can be compared. `echoes` are what the validator was told,
/// such as a file's name. They are left out, as are ids, sizes and times.
pub fn gist(reply: &str, echoes: &[&str]) -> Vec<String> {
    let reply = reply.to_lowercase();
    let echoes = echoes.join(" ").to_lowercase();
    let echoes = words_of(&echoes);
    // A name may come back with a prefix or a suffix of the validator's own.
    let is_echo =
        |word: &str| echoes.iter().any(|echo| word == *echo || (echo.len() >= 6 && word.contains(echo)));
    let mut words = words_of(&reply);
    words.retain(|word| !is_echo(word));

    let mut kept = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let is_code =
            word.len() <= 5 && (words.len() == 1 || (index > 0 && CODES.contains(&words[index - 1])));
        let is_id =
            word.contains(|letter: char| letter.is_ascii_digit()) || (word.is_ascii() && word.len() >= 20);
        if is_code || !is_id {
            kept.push((*word).to_owned());
        }
    }
    kept
}

fn words_of(text: &str) -> Vec<&str> {
    let is_part_of_word = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    text.split(|letter| !is_part_of_word(letter)).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_differ_by_their_words_and_codes_alone() {
        let same = |one, other| gist(one, &["a.png"]) == gist(other, &["b.xyz"]);
        assert!(same(
            r#"{"id": 7, "name": "a.png", "key": "3fa-c"}"#,
            r#"{"id": 81, "name": "B.xyz", "key": "b-9"}"#
        ));
        assert!(!same("Saved a.png", "Refused b.xyz"));
        assert!(!same(r#"{"code": 0}"#, r#"{"code": 415}"#));
        assert!(!same("0", "1"));
    }
}
