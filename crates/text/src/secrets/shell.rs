//! Splits a script as a shell would, and remembers where each byte of a word came from.

use std::ops::Range;

const OPERATORS: &[u8] = b";|&()<>\n";

/// A word without its quotes.
#[derive(Default)]
pub struct Word {
    pub text: Vec<u8>,
    /// For each byte, its place in the script, with any backslash before it.
    places: Vec<Range<usize>>,
    /// The bytes at which the shell puts in a variable's value or a command's output.
    expansions: Vec<usize>,
    /// Whether an operator stands before it.
    begins_command: bool,
}

impl Word {
    /// Returns where some bytes of the word, at least one, stand in the script.
    pub fn place_of(&self, range: &Range<usize>) -> Range<usize> {
        self.places[range.start].start..self.places[range.end - 1].end
    }

    /// Whether the shell supplies this value, as in `$pw`, `Bearer $(cat token)` or `sid=$sid`.
    pub fn is_expansion(&self, range: &Range<usize>) -> bool {
        let Some(&at) = self.expansions.iter().find(|at| range.contains(at)) else { return false };
        // In `${TOKEN:-x}`, the default is written out in the script.
        let has_default = self.text[at..range.end].windows(2).any(|pair| pair == b":-");
        let is_whole_value = match &self.text[range.start..at] {
            [] => true,
            [label @ .., b' ' | b'='] => label.iter().all(u8::is_ascii_alphabetic),
            _ => false,
        };
        is_whole_value && !has_default
    }

    fn push(&mut self, byte: u8, place: Range<usize>) {
        self.text.push(byte);
        self.places.push(place);
    }
}

/// Returns the words of each simple command.
pub fn commands(script: &[u8]) -> Vec<Vec<Word>> {
    let mut commands: Vec<Vec<Word>> = Vec::new();
    for word in split(script, true) {
        match commands.last_mut() {
            Some(command) if !word.begins_command => command.push(word),
            _ => commands.push(vec![word]),
        }
    }
    commands
}

/// Splits a script into words. Unless `has_shell`, only quotes, backslashes and spaces mean anything. A quote may be
/// left open.
pub fn split(script: &[u8], has_shell: bool) -> Vec<Word> {
    let mut words = Vec::new();
    let mut at = 0;
    let mut begins_command = false;
    while let Some(byte) = script.get(at) {
        if has_shell && OPERATORS.contains(byte) {
            begins_command = true;
            at += 1;
        } else if byte.is_ascii_whitespace() {
            at += 1;
        } else if script[at..].starts_with(b"\\\n") {
            at += 2;
        } else {
            words.push(Word { begins_command, ..read_word(script, &mut at, has_shell) });
            begins_command = false;
        }
    }
    words
}

fn read_word(script: &[u8], at: &mut usize, has_shell: bool) -> Word {
    let mut word = Word::default();
    let mut quote = None;
    while let Some(&byte) = script.get(*at) {
        let next = script.get(*at + 1).copied();
        match (quote, byte, next) {
            (None, ..) if byte.is_ascii_whitespace() || (has_shell && OPERATORS.contains(&byte)) => break,
            (None, b'\'' | b'"', _) => quote = Some(byte),
            (Some(open), ..) if byte == open => quote = None,
            // This `$` only begins a quote, as in `$'a\tb'`.
            (None, b'$', Some(b'\'')) if has_shell => {}
            (None, b'\\', Some(escaped))
            | (Some(b'"'), b'\\', Some(escaped @ (b'"' | b'\\' | b'$' | b'`'))) => {
                word.push(escaped, *at..*at + 2);
                *at += 1;
            }
            _ => {
                if has_shell && quote != Some(b'\'') && b"$`".contains(&byte) {
                    word.expansions.push(word.text.len());
                }
                word.push(byte, *at..*at + 1);
            }
        }
        *at += 1;
    }
    word
}
