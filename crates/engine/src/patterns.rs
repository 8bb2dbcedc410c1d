//! The user's regular expressions: noise to ignore, and text that means refusal. They match within a line.

use std::io::{self, BufRead, BufWriter, Read, Write};

use regex::bytes::{NoExpand, Regex};
use scathe_evidence::audit::Stream;
use scathe_evidence::{Extent, Origin, Reading};
use scathe_process::{Answer, Echoes};
use scathe_text::{Flag, message};

use crate::error::{JobError, Result};

/// A longer line is matched in pieces, so that memory does not grow with the output.
const LONGEST_LINE: u64 = 1 << 20;

/// The compiled patterns of `--ignore`, `--refuse-if-stdout` and `--refuse-if-stderr`.
pub struct Patterns {
    ignore: Vec<Regex>,
    refuse_if_stdout: Vec<Regex>,
    refuse_if_stderr: Vec<Regex>,
}

impl Patterns {
    /// Compiles them, and names the flag of one that is invalid.
    pub fn compile(reading: &Reading) -> Result<Self> {
        Ok(Self {
            ignore: compile(Flag::Ignore, &reading.ignore)?,
            refuse_if_stdout: compile(Flag::RefuseIfStdout, &reading.refuse_if_stdout)?,
            refuse_if_stderr: compile(Flag::RefuseIfStderr, &reading.refuse_if_stderr)?,
        })
    }

    /// Whether `--ignore` was given.
    pub fn ignores_any(&self) -> bool {
        !self.ignore.is_empty()
    }

    /// Copies output without the text that `--ignore` matches.
    ///
    /// The rest of such a line stays, since wrong data may stand beside the noise.
    pub fn copy_without_noise(&self, output: &Extent, out: &mut dyn Write) -> io::Result<()> {
        if !self.ignores_any() {
            return output.copy_range(0..output.len, out);
        }
        let mut out = BufWriter::new(out);
        any_line(output, |text, end| {
            let mut text = text.to_vec();
            for pattern in &self.ignore {
                text = pattern.replace_all(&text, NoExpand(b"")).into_owned();
            }
            out.write_all(&text)?;
            out.write_all(end)?;
            Ok(false)
        })?;
        out.flush()
    }

    /// Returns the stream on which a pattern of refusal matches, if one does.
    pub fn refusal(&self, answer: &Answer) -> io::Result<Option<Stream>> {
        let [stdout, stderr] = &answer.unmasked;
        for (stream, content, patterns) in [
            (Stream::Stdout, stdout, &self.refuse_if_stdout),
            (Stream::Stderr, stderr, &self.refuse_if_stderr),
        ] {
            if !patterns.is_empty()
                && any_line(content, |text, _| Ok(patterns.iter().any(|pattern| pattern.is_match(text))))?
            {
                return Ok(Some(stream));
            }
        }
        Ok(None)
    }
}

/// Refuses a pattern that holds one of `secrets`, or one of the environment, since a plan stores its patterns.
pub fn require_no_secret<'a>(
    secrets: impl IntoIterator<Item = &'a [u8]>,
    patterns: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    let echoes = Echoes::in_patterns(secrets)?;
    for pattern in patterns {
        let masked = echoes.mask_text(pattern);
        if masked != *pattern {
            return Err(JobError::Usage(message! {
                "the pattern " (format!("{masked:?}")) " holds a secret, which the evidence would store; write "
                ["\\S+"] " in its place"
            }));
        }
    }
    Ok(())
}

/// The same, with the secrets in the arguments of a plan's programs.
pub fn require_no_secret_of<'a>(
    origin: &'a Origin,
    patterns: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    require_no_secret(origin.secrets.by_variable().map(|(_, secret)| secret.as_bytes()), patterns)
}

fn compile(flag: Flag, patterns: &[String]) -> Result<Vec<Regex>> {
    let compiled = patterns.iter().map(|pattern| Regex::new(pattern)).collect::<std::result::Result<_, _>>();
    compiled.map_err(|error| {
        JobError::Usage(message! { (flag) " needs a regular expression; escape or mend this:\n{error}" })
    })
}

/// Calls `visit` with each line's text and its line end, and stops at the first for which that returns true.
fn any_line(content: &Extent, mut visit: impl FnMut(&[u8], &[u8]) -> io::Result<bool>) -> io::Result<bool> {
    let mut reader = content.reader();
    let mut line = Vec::new();
    while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        let text = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(&line);
        if visit(text, &line[text.len()..])? {
            return Ok(true);
        }
        line.clear();
    }
    Ok(false)
}
