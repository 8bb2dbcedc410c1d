//! A format's declaration, and the planning that all formats share.

use std::fmt;
use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};

use super::request::Stream;
use super::text::otlp;
use super::{Error, Request, Setting, Settings, Value};

/// The largest file of any format: 1 TiB. It keeps all size arithmetic far from overflow.
pub(super) const LARGEST: u64 = 1 << 40;

/// The largest file of a format whose sizes or offsets have 32 bits.
pub(super) const LARGEST_32: u64 = u32::MAX as u64;

/// No format has a longer run of unreachable sizes between its smallest and its largest.
const WIDEST_GAP: u64 = 1024;

/// A format that can be written at an exact size.
#[derive(Debug)]
pub struct Format {
    /// The name in recipes and manifests.
    pub name: &'static str,
    /// Other names that people type.
    pub aliases: &'static [&'static str],
    /// The file extension, without its first dot.
    pub extension: &'static str,
    /// The media type.
    pub mime: &'static str,
    /// What the file holds.
    pub description: &'static str,
    /// How the size is made exact.
    pub padding: &'static str,
    /// The generator's version. It rises whenever a request gives other bytes than before.
    pub version: u32,
    /// Its settings.
    pub settings: &'static [Setting],
    /// Whether it takes [`Request::members`].
    pub is_archive: bool,
    /// The largest size.
    pub(super) largest: u64,
    /// The smallest size. It does not depend on the seed.
    pub(super) smallest: fn(&Request) -> Result<u64, Error>,
    /// Lays out a file; `None` if the size is too small for it, label included, or falls in a gap.
    pub(super) plan: fn(&Request) -> Result<Option<Plan>, Error>,
}

/// Stands for the format of a file that scathe did not write and does not know. It is not in the registry.
pub static FOREIGN: Format = Format {
    name: "foreign",
    aliases: &[],
    extension: "bin",
    mime: "application/octet-stream",
    description: "a file from elsewhere",
    padding: "none",
    version: 1,
    settings: &[],
    is_archive: false,
    largest: LARGEST,
    smallest: |_| Err(FOREIGN.impossible("it cannot be generated")),
    plan: |_| Ok(None),
};

impl Format {
    /// The manifest's `fidelity`. Every format here is a whole document, not a stub with the
    /// right first bytes.
    pub fn fidelity(&self) -> &'static str {
        "full"
    }

    /// The extension of a file with these settings.
    pub fn extension_for(&self, settings: &Settings) -> &'static str {
        if self.name == otlp::OTLP.name && otlp::is_one_document(settings) { "json" } else { self.extension }
    }

    /// Checks `value` against the declaration of `key`, and stores it in `settings`.
    pub fn set(&self, settings: &mut Settings, key: &str, value: &str) -> Result<(), Error> {
        let typed = key.trim().to_lowercase().replace('-', "_");
        let Some(setting) = self.settings.iter().find(|setting| setting.name == typed) else {
            return Err(Error::UnknownSetting {
                format: self.name,
                key: key.to_owned(),
                nearest: scathe_damage::nearest(&typed, self.settings.iter().map(|setting| setting.name)),
            });
        };
        setting.store(value, settings)
    }

    /// The smallest and largest size for a request's settings and members. Both can be reached.
    /// The request's own size, seed and label play no part.
    pub fn sizes(&self, request: &Request) -> Result<RangeInclusive<u64>, Error> {
        let smallest = (self.smallest)(&Request { label: None, seed: 0, ..self.complete(request)? })?;
        if smallest > self.largest {
            return Err(self.impossible(format!(
                "the content needs {smallest} bytes, and the format ends at {}; ask for less",
                self.largest
            )));
        }
        Ok(smallest..=self.largest)
    }

    /// Lays the file out, or says why it cannot be written. Nothing is written yet.
    pub fn plan(&self, request: &Request) -> Result<Plan, Error> {
        let mut request = self.complete(request)?;
        let size = request.size;
        if size <= self.largest
            && let Some(plan) = self.plan_in_range(&mut request)?
        {
            return Ok(plan);
        }
        let sizes = self.sizes(&request)?;
        let mut nearest = size.clamp(*sizes.start(), *sizes.end());
        if nearest == size {
            nearest = *sizes.start();
            let around = (1..=WIDEST_GAP).flat_map(|step| [size + step, size.saturating_sub(step)]);
            for candidate in around.filter(|candidate| sizes.contains(candidate)) {
                request.size = candidate;
                if (self.plan)(&request)?.is_some() {
                    nearest = candidate;
                    break;
                }
            }
        }
        Err(Error::Unreachable { format: self.name, size, nearest })
    }

    /// Plans with the label if it fits, and otherwise without.
    fn plan_in_range(&self, request: &mut Request) -> Result<Option<Plan>, Error> {
        let mut plan = (self.plan)(request)?;
        if plan.is_none() && request.label.take().is_some() {
            plan = (self.plan)(request)?;
        }
        Ok(plan.map(|mut plan| {
            plan.settings.extend(&request.settings);
            plan
        }))
    }

    /// The request with defaults filled in, and a label that is one line of printable text.
    fn complete(&self, request: &Request) -> Result<Request, Error> {
        if !self.is_archive && !request.members.is_empty() {
            return Err(self.impossible("only zip, targz and eml contain other files"));
        }
        let mut settings = Settings::default();
        for setting in self.settings {
            if let Some(default) = setting.default {
                settings.insert(setting.name, default);
            }
        }
        // Checked again, since the values may have been set through another format.
        for (name, value) in request.settings.iter() {
            self.set(&mut settings, name, &value.to_string())?;
        }
        for (name, text) in request.settings.texts() {
            self.set(&mut settings, name, text)?;
        }
        let label = request.label.as_deref().map(printable).filter(|label| !label.is_empty());
        Ok(Request { settings, label, ..request.clone() })
    }

    pub(super) fn impossible(&self, reason: impl Into<String>) -> Error {
        Error::Impossible { format: self.name, reason: reason.into() }
    }

    pub(super) fn encoder_failed(&self, error: impl fmt::Display) -> Error {
        self.impossible(format!("its encoder failed ({error}); try other settings"))
    }

    pub(super) fn spellings(&self) -> impl Iterator<Item = &'static str> {
        [self.name, self.extension].into_iter().chain(self.aliases.iter().copied())
    }
}

/// Labels hold file names, which testers fill with control characters and make very long.
fn printable(label: &str) -> String {
    const LONGEST: usize = 120;
    let unprintable =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{fffe}' | '\u{ffff}');
    let mut chars: Vec<char> = label.trim().chars().map(|c| if unprintable(c) { '?' } else { c }).collect();
    if chars.len() > LONGEST {
        chars.splice(LONGEST / 2..chars.len() - LONGEST / 2 + 3, ['.'; 3]);
    }
    chars.into_iter().collect()
}

/// A file that is known to come out at the size asked for.
pub struct Plan {
    size: u64,
    /// The bytes at the start that every reader is known to need.
    header: u64,
    content: Range<u64>,
    label_embedded: bool,
    settings: Settings,
    stream: Box<Stream>,
}

impl Plan {
    /// A plan that shows the request's label, if it has one.
    pub(super) fn new(
        request: &Request,
        stream: impl Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { label_embedded: request.label.is_some(), ..Self::of_stream(request.size, stream) }
    }

    /// A plan for bytes from elsewhere. `stream` writes exactly `size` of them, the same ones on every call.
    pub fn of_stream(
        size: u64,
        stream: impl Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            size,
            header: 1,
            content: 0..size,
            label_embedded: false,
            settings: Settings::default(),
            stream: Box::new(stream),
        }
    }

    pub(super) fn with_content(self, content: Range<u64>) -> Self {
        Self { content, ..self }
    }

    pub(super) fn with_header(self, header: u64) -> Self {
        Self { header, ..self }
    }

    /// The file with its last `replaced` bytes giving way to `ending`.
    pub(super) fn with_ending(self, replaced: u64, ending: Vec<u8>) -> Self {
        let Self { size, stream, .. } = self;
        let kept = size - replaced;
        let size = kept + ending.len() as u64;
        let stream = Box::new(move |out: &mut dyn Write| {
            stream(&mut Head { out, left: kept })?;
            out.write_all(&ending)
        });
        Self { size, stream, content: self.content.start..self.content.end.min(kept), ..self }
    }

    /// The stretch that holds the picture, the pages or the records, and none of the padding.
    pub fn content(&self) -> Range<u64> {
        self.content.clone()
    }

    /// Whether some of these bytes are content or the file's header, so that no reader can pass over them.
    pub fn is_read(&self, bytes: &Range<u64>) -> bool {
        bytes.start < self.header || (bytes.start < self.content.end && self.content.start < bytes.end)
    }

    /// Records a value that the format picked to suit the size.
    pub(super) fn picked(self, setting: &Setting, number: u64) -> Self {
        self.with(setting, Value::Number(number))
    }

    pub(super) fn with(mut self, setting: &Setting, value: Value) -> Self {
        self.settings.insert(setting.name, value);
        self
    }

    /// Records a fact that a test of the file needs, beside the settings.
    pub(super) fn noting(mut self, name: &'static str, text: &str) -> Self {
        self.settings.insert_text(name, text);
        self
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether the file carries the label.
    pub fn label_embedded(&self) -> bool {
        self.label_embedded
    }

    /// The settings in effect: those given, the defaults, and those picked to suit the size.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Streams the file, the same bytes on every call. `out` gets large writes, so it needs no
    /// buffer of its own. Its errors come back unchanged.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let capacity = self.size.min(64 << 10) as usize;
        let mut out = io::BufWriter::with_capacity(capacity, out);
        write_exactly(self.size, &*self.stream, &mut out)?;
        out.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plan({} bytes, {:?})", self.size, self.settings)
    }
}

/// Runs `stream`, and fails unless it wrote `size` bytes: a wrong size must never pass as right.
pub(super) fn write_exactly(size: u64, stream: &Stream, out: &mut dyn Write) -> io::Result<()> {
    let mut counter = Counter { out, written: 0 };
    stream(&mut counter)?;
    if counter.written == size {
        return Ok(());
    }
    Err(io::Error::other(format!("planned {size} bytes but wrote {}", counter.written)))
}

/// The number of bytes that `stream` writes.
pub(super) fn measure(stream: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<u64> {
    let mut counter = Counter { out: &mut io::sink(), written: 0 };
    stream(&mut counter).map(|()| counter.written)
}

/// Passes on the first bytes, and drops the rest.
struct Head<'a> {
    out: &'a mut dyn Write,
    left: u64,
}

impl Write for Head<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.left.min(bytes.len() as u64);
        self.left -= taken;
        self.out.write_all(&bytes[..taken as usize]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

struct Counter<'a> {
    out: &'a mut dyn Write,
    written: u64,
}

impl Write for Counter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.out.write(bytes)?;
        self.written += taken as u64;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
