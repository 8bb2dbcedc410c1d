//! The summary of any job for a terminal: the verdict, what was tried, the findings, and where the evidence is.
//!
//! It holds ANSI styles, for the caller to strip where they are unwanted.

use std::cmp::Reverse;
use std::io::{self, Write};

use scathe_evidence::Folder;

use crate::report::commands;
use crate::report::escape::line;
use crate::report::headline::Headline;
use crate::report::layout::{COMMAND, FAINT, paint, paragraph};
use crate::report::words::number;

/// With the lines on stderr that name the programs, a run fits in 40.
const BRIEF_LINES: usize = 38;

/// How much a summary shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// What fits on a screen: the summary after a run.
    Brief,
    /// The tables too.
    Full,
}

/// A job's part of its summary.
pub struct Summary<'a> {
    /// The evidence.
    pub folder: &'a Folder,
    /// The verdict, which comes first.
    pub headline: Headline,
    /// The lines that say what was tried.
    pub tried: Vec<u8>,
    /// The groups of findings, with the most telling first.
    pub blocks: Vec<Block>,
    /// The cases that want a look, whether or not they are in a block.
    pub listed: u64,
    /// What only the full summary has, starting with an empty line.
    pub tables: Vec<u8>,
}

/// A group of findings.
pub struct Block {
    count: u64,
    short: Vec<u8>,
    long: Vec<u8>,
}

impl Block {
    /// Lays out a group of `count` findings, by calling `write` once for each length.
    pub fn of<E>(count: u64, write: impl Fn(Length, &mut dyn Write) -> Result<(), E>) -> Result<Self, E> {
        let mut block = Self { count, short: b"\n".into(), long: b"\n".into() };
        write(Length::Brief, &mut block.short)?;
        write(Length::Full, &mut block.long)?;
        Ok(block)
    }
}

impl Summary<'_> {
    /// Writes it. A brief one leaves out the blocks that do not fit on a screen.
    pub fn write(&self, length: Length, out: &mut dyn Write) -> io::Result<()> {
        let mut top = Vec::new();
        lead(&self.headline, &mut top)?;
        writeln!(top)?;
        top.extend(&self.tried);
        out.write_all(&top)?;

        let shown = match length {
            Length::Full => self.blocks.iter().map(|block| &block.long[..]).collect(),
            Length::Brief => {
                let mut bottom = Vec::new();
                self.close(length, 0, &mut bottom)?;
                fit(&self.blocks, BRIEF_LINES.saturating_sub(lines(&top) + lines(&bottom)))
            }
        };
        shown.iter().try_for_each(|block| out.write_all(block))?;
        if length == Length::Full {
            out.write_all(&self.tables)?;
        }
        self.close(length, shown.len(), out)
    }

    /// Writes the last lines. They repeat the verdict, which has scrolled out of a small terminal by then.
    fn close(&self, length: Length, blocks_shown: usize, out: &mut dyn Write) -> io::Result<()> {
        let shown: u64 = self.blocks[..blocks_shown].iter().map(|block| block.count).sum();
        let more = match self.listed.saturating_sub(shown) {
            0 => String::new(),
            more => format!(", with {} more to look at", number(more)),
        };
        let verdict = paint(self.headline.tone.style().bold(), self.headline.verdict);
        let folder = line(self.folder.quoted());
        writeln!(out, "\nVerdict: {verdict}. The evidence is in {folder}{more}:")?;
        if length == Length::Brief {
            writeln!(out, "    {}", paint(COMMAND, format!("scathe report {folder}")))?;
        }
        writeln!(out, "    {}", paint(COMMAND, format!("scathe report {folder} --out report.html")))?;
        writeln!(out, "    {}", paint(COMMAND, line(commands::verify(self.folder))))
    }
}

/// Writes the verdict, its cause and the advice. A remedy is left to the finding that it belongs to.
pub fn lead(headline: &Headline, out: &mut dyn Write) -> io::Result<()> {
    let label = format!("{}  ", headline.verdict);
    paragraph(out, headline.tone.style().bold(), &label, &headline.sentence.for_report().to_string())?;
    if let Some(cause) = &headline.cause {
        paragraph(out, FAINT, &" ".repeat(label.len()), &cause.for_report().to_string())?;
    }
    let bullet = format!("{:>1$}", "- ", label.len());
    let mut advice = headline.advice.iter().filter(|advice| !advice.is_remedy);
    advice.try_for_each(|advice| paragraph(out, FAINT, &bullet, &advice.message.for_report().to_string()))
}

/// As many blocks as fit, and at least one. Any room that is left goes to the details of the largest.
fn fit(blocks: &[Block], mut room: usize) -> Vec<&[u8]> {
    let mut shown = Vec::new();
    for block in blocks {
        if !shown.is_empty() && lines(&block.short) > room {
            break;
        }
        room = room.saturating_sub(lines(&block.short));
        shown.push(&block.short[..]);
    }
    let mut largest_first = Vec::from_iter(blocks.iter().zip(&mut shown));
    largest_first.sort_by_key(|(block, _)| Reverse(block.count));
    for (block, text) in largest_first {
        if let Some(left) = (room + lines(text)).checked_sub(lines(&block.long)) {
            room = left;
            *text = &block.long;
        }
    }
    shown
}

fn lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_come_before_details_and_the_largest_gets_its_details_first() {
        let block = |count, name: &str| Block {
            count,
            short: format!("{name}\n").repeat(2).into(),
            long: format!("{name}\n").repeat(5).into(),
        };
        let blocks = [block(1, "a"), block(9, "b"), block(4, "c")];
        let fitted = |room| String::from_utf8(fit(&blocks, room).concat()).unwrap().replace('\n', "");
        assert_eq!(
            [0, 5, 9, 12, 40].map(fitted),
            ["aa", "aabb", "aabbbbbcc", "aabbbbbccccc", "aaaaabbbbbccccc"]
        );
    }
}
