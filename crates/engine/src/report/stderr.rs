//! What a program wrote to stderr, for quoting.

use scathe_evidence::Text;
use scathe_process::TRACEBACK;
use scathe_text::secrets::MASK;

use crate::report::escape;

/// Masks secrets in stored stderr. An earlier scathe left them unmasked in the plan and in the output.
pub fn masked(said: impl Into<Vec<u8>>, exposed: &[Text]) -> Vec<u8> {
    let mut said = said.into();
    for secret in exposed {
        let starts: Vec<_> = memchr::memmem::find_iter(&said, secret.as_bytes()).collect();
        for start in starts.into_iter().rev() {
            said.splice(start..start + secret.as_bytes().len(), MASK.bytes());
        }
    }
    said
}

/// Like [`masked`], for a stored message.
pub fn mask(message: &mut String, exposed: &[Text]) {
    if !exposed.is_empty() {
        *message = String::from_utf8_lossy(&masked(message.as_str(), exposed)).into_owned();
    }
}

/// The lines that hold something, as escaped text.
pub fn message_lines(stderr: &[u8], width: usize) -> impl Iterator<Item = String> {
    lines(stderr).map(move |line| escape::short(line, width))
}

/// The line that says most, as escaped text. That is the first, but a Python traceback ends in its exception.
pub fn telling_line(stderr: &[u8], width: usize) -> Option<String> {
    let lines: Vec<_> = lines(stderr).collect();
    let last_frame = lines.iter().rposition(|line| line.starts_with(b"  File \""));
    let exception = last_frame.and_then(|frame| lines[frame..].iter().find(|line| !line.starts_with(b" ")));
    // What was kept of a long traceback may have no whole frame.
    let is_traceback = lines.iter().any(|line| line.starts_with(TRACEBACK.as_bytes()));
    let line = exception.or(if is_traceback { lines.last() } else { lines.first() })?;
    Some(escape::short(line, width))
}

fn lines(stderr: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = stderr.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    lines.filter(|line| line.iter().any(u8::is_ascii_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_traceback_is_told_by_its_last_exception_and_any_other_message_by_its_first_line() {
        let frame = "Traceback (most recent call last):\n  File \"a.py\", line 1\n    load()\n";
        let told = |stderr: String| telling_line(stderr.as_bytes(), 80);
        let chained =
            format!("{frame}KeyError: 1\n\nDuring handling:\n\n{frame}Invalid: 2 errors\nname\n  missing\n");
        assert_eq!(told(chained).unwrap(), "Invalid: 2 errors");
        assert_eq!(told("\ngzip: bad block\nsee --help\n".into()).unwrap(), "gzip: bad block");
        assert_eq!(told("\n---\n".into()), None);
    }
}
