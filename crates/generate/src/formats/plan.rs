//! A file that has been laid out, and is ready to be written.

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

use super::stream::{Head, Stream, write_exactly};
use super::{Request, Setting, Settings, Value};

/// The size of the buffer that gathers a writer's small writes.
const BUFFER_SIZE: u64 = 64 << 10;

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

    /// Says where the content lies. Without this, all of the file counts as content.
    pub(super) fn with_content(self, content: Range<u64>) -> Self {
        Self { content, ..self }
    }

    /// Says how many bytes at the start every reader needs.
    pub(super) fn with_header(self, header: u64) -> Self {
        Self { header, ..self }
    }

    /// Replaces the file's last `replaced` bytes with `ending`.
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

    /// Records the value that a setting ended up with.
    pub(super) fn with(mut self, setting: &Setting, value: Value) -> Self {
        self.settings.insert(setting.name, value);
        self
    }

    /// Records the request's settings, which outrank any that the format picked.
    pub(super) fn with_settings(mut self, settings: &Settings) -> Self {
        self.settings.extend(settings);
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
        let capacity = self.size.min(BUFFER_SIZE) as usize;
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
