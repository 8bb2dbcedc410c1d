//! Masks the secrets that a program or a server repeats.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};
use scathe_evidence::{Extent, SecretValues};
use scathe_text::secrets::{MASK, find};

use crate::answer::Answer;
use crate::error::ProcessError;

/// A stream is searched this much at a time.
const CHUNK: u64 = 1 << 20;
/// How far an echo may reach past the end of a chunk. The kernel takes no longer argument.
const REACH: u64 = 128 << 10;

/// A long key, in all its forms, needs far more than the default limit on a compiled pattern.
const MOST_REGEX_BYTES: usize = 256 << 20;

/// A shorter run of letters and digits would be found in any text.
const SHORTEST_PIECE: usize = 4;
/// A shorter secret would be found in data by chance.
const SHORTEST_IN_DATA: usize = 6;
const LONGEST_WORD: usize = 10;

/// What punctuation and foreign letters become in a URL, in HTML, in JSON and between a shell's quotes.
const ESCAPED: &str = r"(?:%[[:xdigit:]]{2}|&#?\w{2,6};|\\(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|[0-7]{3}|[nrt])|[^[:alnum:]\n])*";

/// A login as `curl -v` shows it.
const BASIC_LOGIN: &str = r"Basic [[:alnum:]+/]{4,}=*\r";

/// The forms in which some secrets may come back. The default has none.
#[derive(Clone, Default)]
pub struct Echoes {
    pattern: Option<Regex>,
    replacement: &'static str,
    /// If each secret has a mask of its own: their patterns, and the label that follows the replacement for each.
    labels: Option<Arc<(RegexSet, Vec<String>)>>,
}

impl std::fmt::Debug for Echoes {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Echoes")
    }
}

impl Echoes {
    /// Returns the echoes to mask in output that is compared, with those of the environment. Only a whole secret
    /// counts, so that no damage is masked. Its label is its variable, which stays the same if others come or go.
    pub fn in_data(secrets: &SecretValues) -> Result<Self, ProcessError> {
        let own =
            secrets.by_variable().map(|(variable, secret)| (secret.as_bytes().to_vec(), variable.clone()));
        let long = own.chain(inherited()).filter(|(secret, _)| secret.len() >= SHORTEST_IN_DATA);
        Self::labelled(long.collect(), exact_forms)
    }

    /// Returns the echoes of whole secrets in a user's pattern, with those of the environment. A short word of small
    /// letters does not count: as `postgres` or `password`, it is there for another reason.
    pub fn in_patterns<'a>(secrets: impl IntoIterator<Item = &'a [u8]>) -> Result<Self, ProcessError> {
        let inherited = inherited().into_iter().map(|(secret, _)| secret);
        let is_word =
            |secret: &[u8]| secret.len() <= LONGEST_WORD && secret.iter().all(u8::is_ascii_lowercase);
        let secrets = secrets.into_iter().map(<[u8]>::to_vec).chain(inherited);
        let telling = secrets.filter(|secret| secret.len() >= SHORTEST_IN_DATA && !is_word(secret));
        Self::of(telling.map(|secret| exact_forms(&secret)).collect())
    }

    /// Returns the echoes to mask in a message, which may hold a secret in part or escaped.
    pub fn in_messages<'a>(secrets: impl IntoIterator<Item = &'a [u8]>) -> Result<Self, ProcessError> {
        Self::of(Self::message_patterns(secrets))
    }

    /// The same, and the whole secrets of the environment, which a program inherits.
    pub(crate) fn in_messages_of_program<'a>(
        secrets: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<Self, ProcessError> {
        let mut inherited = inherited();
        inherited.retain(|(secret, _)| secret.len() >= SHORTEST_IN_DATA);
        inherited.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        let inherited = inherited.iter().flat_map(|(secret, _)| whole_forms(secret));
        Self::of(Self::message_patterns(secrets).into_iter().chain(inherited).collect())
    }

    fn message_patterns<'a>(secrets: impl IntoIterator<Item = &'a [u8]>) -> Vec<String> {
        let mut secrets: Vec<_> = secrets.into_iter().filter(|secret| !secret.is_empty()).collect();
        // Of two patterns that match at one place the earlier wins, so it must be the longer.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let mut patterns: Vec<_> = secrets.iter().flat_map(|secret| whole_forms(secret)).collect();
        for secret in &secrets {
            patterns.extend(
                pieces(secret).into_iter().filter(|piece| piece.len() >= SHORTEST_PIECE).map(literal),
            );
        }
        if !secrets.is_empty() {
            patterns.push(BASIC_LOGIN.into());
        }
        patterns
    }

    /// Returns the echoes of secrets that each get a number, as in `***(3)`.
    pub(crate) fn numbered(secrets: &[&[u8]]) -> Result<Self, ProcessError> {
        let numbered =
            secrets.iter().zip(1_usize..).map(|(secret, number)| (secret.to_vec(), number.to_string()));
        Self::labelled(numbered.collect(), literal)
    }

    /// Gives each secret a mask of its own, so that an output with one of them in place of another is still wrong.
    fn labelled(
        mut secrets: Vec<(Vec<u8>, String)>,
        pattern: fn(&[u8]) -> String,
    ) -> Result<Self, ProcessError> {
        secrets.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        let (patterns, labels): (Vec<_>, _) =
            secrets.into_iter().map(|(secret, label)| (pattern(&secret), label)).unzip();
        let whole = RegexSetBuilder::new(patterns.iter().map(|pattern| format!("^{pattern}$")))
            .unicode(false)
            .size_limit(MOST_REGEX_BYTES)
            .build();
        Ok(Self { labels: Some(Arc::new((whole.map_err(too_long)?, labels))), ..Self::of(patterns)? })
    }

    fn label(&self, echo: &[u8]) -> Option<&String> {
        let (patterns, labels) = self.labels.as_deref()?;
        labels.get(patterns.matches(echo).into_iter().next()?)
    }

    /// Returns the echoes that are exactly these words.
    pub fn of_words(words: &[&str]) -> Result<Self, ProcessError> {
        Self::of(words.iter().map(|word| regex::escape(word)).collect())
    }

    fn of(patterns: Vec<String>) -> Result<Self, ProcessError> {
        if patterns.is_empty() {
            return Ok(Self::default());
        }
        let regex =
            RegexBuilder::new(&patterns.join("|")).unicode(false).size_limit(MOST_REGEX_BYTES).build();
        Ok(Self { pattern: Some(regex.map_err(too_long)?), replacement: MASK, ..Self::default() })
    }

    /// Returns the echoes of the path of a home's copy, which become `~`.
    pub(crate) fn of_home(copy: &Path) -> Result<Self, ProcessError> {
        Ok(Self { replacement: "~", ..Self::of(vec![literal(copy.as_os_str().as_encoded_bytes())])? })
    }

    /// Returns the echoes of a folder at the start of a path. They are removed, which leaves the path from there.
    pub(crate) fn of_folder(folder: &Path) -> Result<Self, ProcessError> {
        let start = literal(folder.join("").as_os_str().as_encoded_bytes());
        Ok(Self { replacement: "", ..Self::of(vec![start])? })
    }

    /// Replaces each stream that has an echo by a masked copy, which is made in `folder`.
    pub(crate) fn mask_data(&self, answer: &mut Answer, folder: &Path) -> io::Result<()> {
        let is_output_stdout =
            Arc::ptr_eq(&answer.output.file, &answer.stdout.file) && answer.output.len == answer.stdout.len;
        answer.stdout = self.mask(&answer.stdout, folder)?;
        answer.output =
            if is_output_stdout { answer.stdout.clone() } else { self.mask(&answer.output, folder)? };
        Ok(())
    }

    /// Returns the text with `***` for each echo.
    pub fn mask_text(&self, text: &str) -> String {
        let Some(regex) = &self.pattern else { return text.into() };
        String::from_utf8_lossy(&regex.replace_all(text.as_bytes(), self.replacement.as_bytes())).into_owned()
    }

    /// Returns the stream with `***` for each echo. If it has one, that is a nameless copy in `folder`.
    pub fn mask(&self, stream: &Extent, folder: &Path) -> io::Result<Extent> {
        let Some(regex) = &self.pattern else { return Ok(stream.clone()) };
        for start in (0..stream.len).step_by(CHUNK as usize) {
            if regex.is_match(&stream.read(start, CHUNK + REACH)?) {
                let copy = tempfile::tempfile_in(folder)?;
                copy_masked(regex, self, stream, &copy)?;
                return Extent::of(copy);
            }
        }
        Ok(stream.clone())
    }
}

/// The library's own error would quote the pattern.
fn too_long(_: regex::Error) -> ProcessError {
    ProcessError::Start("a secret is too long to be masked; pass it in a file".into())
}

/// Returns the secrets of the environment in the order of their variables, each with the name of that.
fn inherited() -> Vec<(Vec<u8>, String)> {
    let mut secrets = Vec::new();
    for (name, value) in BTreeMap::from_iter(std::env::vars_os()) {
        let setting = [name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat();
        for (index, secret) in find(&[&setting]).into_iter().enumerate() {
            let number = if index == 0 { String::new() } else { format!("_{}", index + 1) };
            secrets.push((setting[secret.range].to_vec(), format!("{}{number}", name.display())));
        }
    }
    secrets
}

fn copy_masked(regex: &Regex, echoes: &Echoes, stream: &Extent, copy: &File) -> io::Result<()> {
    let mut out = BufWriter::new(copy);
    let mut start = 0;
    while start < stream.len {
        let bytes = stream.read(start, CHUNK + REACH)?;
        let chunk_end = bytes.len().min(CHUNK as usize);
        let mut copied = 0;
        for echo in regex.find_iter(&bytes).take_while(|echo| echo.start() < chunk_end) {
            out.write_all(&bytes[copied..echo.start()])?;
            out.write_all(echoes.replacement.as_bytes())?;
            if let Some(label) = echoes.label(echo.as_bytes()) {
                write!(out, "({label})")?;
            }
            copied = echo.end();
        }
        let end = chunk_end.max(copied);
        out.write_all(&bytes[copied..end])?;
        start += end as u64;
    }
    out.flush()
}

/// Returns the patterns for a secret as it is, and with its punctuation escaped in any way.
fn whole_forms(secret: &[u8]) -> Vec<String> {
    if secret.len() < SHORTEST_PIECE && secret.iter().all(u8::is_ascii_alphanumeric) {
        // As a word of its own, or joined to its flag.
        return vec![format!(r"(?:\b|-[pP]){}\b", literal(secret))];
    }
    let mut forms = vec![literal(secret)];
    let pieces = pieces(secret);
    if pieces.len() > 1 && secret.len() >= SHORTEST_PIECE {
        forms.push(pieces.into_iter().map(literal).collect::<Vec<_>>().join(ESCAPED));
    }
    forms
}

/// Returns a pattern for a secret in which each character may be escaped, but none may be another.
fn exact_forms(secret: &[u8]) -> String {
    let forms = |letter: char| {
        let bytes = letter.to_string().into_bytes();
        if letter.is_ascii_alphanumeric() {
            return literal(&bytes);
        }
        let each = |mark: &str| String::from_iter(bytes.iter().map(|byte| format!("{mark}{byte:02x}")));
        let units =
            String::from_iter(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")));
        let named = match letter {
            '&' => "|&amp;",
            '<' => "|&lt;",
            '>' => "|&gt;",
            '"' => r#"|&quot;|"""#,
            '\'' => "|&apos;|''",
            ' ' => r"|\+",
            _ => "",
        };
        let code = u32::from(letter);
        format!(
            r"(?:\\*{}|(?i:{}|{}|{units}|&#0*{code};|&#x{code:x};){named})",
            literal(&bytes),
            each("%"),
            each(r"\\+x")
        )
    };
    secret
        .utf8_chunks()
        .map(|chunk| String::from_iter(chunk.valid().chars().map(forms)) + &literal(chunk.invalid()))
        .collect()
}

/// Returns the runs of letters and digits, which no escaping changes. A URL's `%40` counts as punctuation.
fn pieces(secret: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    for (index, part) in secret.split(|&byte| byte == b'%').enumerate() {
        let part = match part {
            [high, low, rest @ ..] if index > 0 && high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                rest
            }
            _ => part,
        };
        pieces.extend(part.split(|byte| !byte.is_ascii_alphanumeric()).filter(|piece| !piece.is_empty()));
    }
    pieces
}

/// Returns a pattern that matches exactly these bytes.
fn literal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!(r"\x{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_is_masked_even_in_part_or_escaped() {
        for (secret, said, shown) in [
            ("Bearer s3cret/t0ken", r#"é "Bearer s3cret/t0ken", s3cret\/t0ken!"#, r#"é "***", ***\/***!"#),
            ("x9&Q<7>z", r"x9&amp;Q&lt;7&gt;z x9%26Q%3C7%3Ez x9\u0026Q<7>z", "*** *** ***"),
            ("a'b c", r"+ tool 'a'\''b c' {}", "+ tool '***' {}"),
            ("p%40ss", "no such login: p@ss", "no such login: ***"),
            ("x", "exit: x is wrong", "exit: *** is wrong"),
        ] {
            assert_eq!(Echoes::in_messages([secret.as_bytes()]).unwrap().mask_text(said), shown);
        }
    }

    #[test]
    fn in_data_a_secret_may_be_escaped_and_not_damaged() {
        let echoes = Echoes::of(vec![exact_forms(r#"a"b\c é"#.as_bytes())]).unwrap();
        for said in [
            r#"a"b\c é"#,
            r#"a\"b\\c \u00e9"#,
            r#"a"b\\c \xc3\xa9"#,
            "a%22b%5Cc+%C3%A9",
            r"a&quot;b\c é",
            r#"a""b\c é"#,
        ] {
            assert_eq!(echoes.mask_text(said), MASK);
        }
        for damaged in [r"a#b\c é", r#"a"bc é"#, r#"a"b\c è"#] {
            assert_eq!(echoes.mask_text(damaged), damaged);
        }
    }

    #[test]
    fn an_echo_across_two_chunks_is_masked() {
        let padding = " ".repeat(CHUNK as usize - 3);
        let mut file = tempfile::tempfile().unwrap();
        write!(file, "{padding}hunter2 hunter2.").unwrap();
        let echoes = Echoes::in_messages([&b"hunter2"[..]]).unwrap();
        let masked = echoes.mask(&Extent::of(file).unwrap(), &std::env::temp_dir()).unwrap();
        assert_eq!(masked.read(padding.len() as u64, 99).unwrap(), b"*** ***.");
    }
}
