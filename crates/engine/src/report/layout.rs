//! Paragraphs, tables and colours for a terminal. The caller strips the colours where they are unwanted.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::report::headline::Tone;

/// Fixed, so that a report is the same on every terminal and in every log.
const WIDTH: usize = 96;

/// Ordinary text.
pub const PLAIN: Style = Style::new();
/// A heading or a count.
pub const STRONG: Style = Style::new().bold();
/// A label or an aside.
pub const FAINT: Style = Style::new().dimmed();
/// A finding.
pub const BAD: Style = AnsiColor::Red.on_default();
/// What is right.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// What proves too little.
pub const UNSURE: Style = AnsiColor::Yellow.on_default();
/// A command to paste.
pub const COMMAND: Style = AnsiColor::Cyan.on_default();

impl Tone {
    /// Its colour in a terminal.
    pub fn style(self) -> Style {
        match self {
            Self::Bad => BAD,
            Self::Unsure => UNSURE,
            Self::Good => GOOD,
        }
    }
}

/// Text in a style.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Wraps text after a label, with later lines indented to match. `Code` is never broken, so it can be pasted.
pub fn paragraph(out: &mut dyn Write, style: Style, label: &str, text: &str) -> io::Result<()> {
    let indent = label.chars().count();
    write!(out, "{}", paint(style, label))?;
    let mut column = indent;
    let mut in_code = false;
    let words = text.split(|character| {
        in_code ^= character == '`';
        character == ' ' && !in_code
    });
    for word in words {
        let len = word.chars().count();
        if column > indent && column + 1 + len > WIDTH {
            write!(out, "\n{:indent$}", "")?;
            column = indent;
        } else if column > indent {
            write!(out, " ")?;
            column += 1;
        }
        write!(out, "{word}")?;
        column += len;
    }
    writeln!(out)
}

/// One labelled line of a finding.
pub fn field(out: &mut dyn Write, label: &str, value: &str) -> io::Result<()> {
    writeln!(out, "    {}  {value}", paint(FAINT, format_args!("{label:8}")))
}

/// Like [`field`], for a value that may be wrapped.
pub fn wrapped_field(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    paragraph(out, FAINT, &format!("    {label:8}  "), text)
}

/// Writes rows with the first column flush left and the others flush right.
pub fn table(out: &mut dyn Write, rows: &[Vec<(Style, String)>]) -> io::Result<()> {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|(_, text)| text.chars().count()).max()
    };
    let widths: Vec<_> = (0..).map_while(width).collect();
    for row in rows {
        for (column, ((style, text), &width)) in row.iter().zip(&widths).enumerate() {
            match column {
                0 => write!(out, "{style}{text:width$}{style:#}")?,
                _ => write!(out, "  {style}{text:>width$}{style:#}")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
