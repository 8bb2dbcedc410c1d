//! Spaces that look plain and are not. They come with text that was copied from a web page or a chat.

use std::fmt;

/// How many lines are tried, since each costs one parse of the whole text.
const MAX_SUSPECTS: usize = 100;

/// An unusual space that stands where the syntax wants a plain one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MisplacedSpace {
    line: usize,
    space: char,
}

impl MisplacedSpace {
    /// Finds an unusual space that changes how `text` is read. One in a comment or within a value does not count.
    ///
    /// `read` parses a text, and prints the data in a way that leaves its spaces as they are.
    pub fn find(text: &str, read: impl Fn(&str) -> Option<String>) -> Option<Self> {
        if !text.contains(is_unusual) {
            return None;
        }
        let meant = read(&plain(text))?;
        let is_read_as_meant = |text: &str| read(text).is_some_and(|data| plain(&data) == meant);
        if is_read_as_meant(text) {
            return None;
        }

        // Find the line that is misread even when all others are mended. If there is none, name the first suspect.
        let mut first = None;
        for (start, line, suspect) in suspects(text).take(MAX_SUSPECTS) {
            let only_this_line = [&plain(&text[..start]), line, &plain(&text[start + line.len()..])].concat();
            if !is_read_as_meant(&only_this_line) {
                return Some(suspect);
            }
            first.get_or_insert(suspect);
        }
        first
    }
}

impl fmt::Display for MisplacedSpace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_no_break = matches!(self.space, '\u{a0}' | '\u{2007}' | '\u{202f}');
        let kind = if is_no_break { "a no-break space" } else { "an unusual space" };
        write!(
            out,
            "line {} has {kind} (U+{:04X}) where a plain one belongs; replace each with a plain space, or put the \
             value in quotes if it is meant",
            self.line,
            u32::from(self.space)
        )
    }
}

/// Gives each line that has an unusual space: its offset, its text, and the first such space in it.
fn suspects(text: &str) -> impl Iterator<Item = (usize, &str, MisplacedSpace)> {
    let mut end = 0;
    (1..).zip(text.split_inclusive('\n')).filter_map(move |(number, line)| {
        end += line.len();
        let space = line.chars().find(|&character| is_unusual(character))?;
        Some((end - line.len(), line, MisplacedSpace { line: number, space }))
    })
}

fn is_unusual(character: char) -> bool {
    matches!(character, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
}

/// Replaces each unusual space with a plain one.
fn plain(text: &str) -> String {
    text.replace(is_unusual, " ")
}
