//! Converts line ends in a stream, from any point that was passed before.

use scathe_evidence::audit::LineEnd;

/// How far a conversion has come. A copy of it goes on from the same point.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    to: LineEnd,
    pub read: u64,
    pub written: u64,
    /// The last byte read was a CR, which goes if an LF follows.
    holds_cr: bool,
}

impl Conversion {
    pub fn to(to: LineEnd) -> Self {
        Self { to, read: 0, written: 0, holds_cr: false }
    }

    /// Converts the next bytes into `out`. `total` is the length of all that is to be converted.
    pub fn convert(&mut self, bytes: &[u8], total: u64, out: &mut Vec<u8>) {
        out.clear();
        if self.holds_cr {
            out.push(b'\r');
        }
        let mut start = 0;
        for lf in memchr::memchr_iter(b'\n', bytes) {
            out.extend_from_slice(&bytes[start..lf]);
            match self.to {
                LineEnd::Crlf => out.push(b'\r'),
                LineEnd::Lf => drop(out.pop_if(|last| *last == b'\r')),
            }
            out.push(b'\n');
            start = lf + 1;
        }
        out.extend_from_slice(&bytes[start..]);
        self.read += bytes.len() as u64;
        self.holds_cr =
            self.to == LineEnd::Lf && self.read < total && out.pop_if(|last| *last == b'\r').is_some();
        self.written += out.len() as u64;
    }
}
