//! A format's declaration, and the planning that all formats share.

use std::fmt;
use std::io;
use std::ops::RangeInclusive;

use super::{Error, Member, Plan, Request, Setting, Settings};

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
        Err(Error::Unreachable { format: self.name, size, nearest: self.nearest_size(request)? })
    }

    /// The reachable size that is closest to the request's own, which is not reachable.
    fn nearest_size(&self, mut request: Request) -> Result<u64, Error> {
        let size = request.size;
        let sizes = self.sizes(&request)?;
        if !sizes.contains(&size) {
            return Ok(size.clamp(*sizes.start(), *sizes.end()));
        }
        // The size lies in a gap, as every odd one does for UTF-16.
        let around = (1..=WIDEST_GAP).flat_map(|step| [size + step, size.saturating_sub(step)]);
        for candidate in around.filter(|candidate| sizes.contains(candidate)) {
            request.size = candidate;
            if (self.plan)(&request)?.is_some() {
                return Ok(candidate);
            }
        }
        Ok(*sizes.start())
    }

    /// A whole file of this format, to go inside another. It has a label if the file `around` it has one.
    pub(super) fn member(&'static self, name: String, size: u64, seed: u64, around: &Request) -> Member {
        let label = if around.label.is_some() { Some(format!("{name} {size} B")) } else { None };
        let request = Request { size, seed, label, ..Request::default() };
        // It is planned only when its turn comes, so that memory does not grow with the number of members.
        Member::new(name, size, move |out| self.plan(&request).map_err(io::Error::other)?.write_to(out))
    }

    /// Plans with the label if it fits, and otherwise without.
    fn plan_in_range(&self, request: &mut Request) -> Result<Option<Plan>, Error> {
        let mut plan = (self.plan)(request)?;
        if plan.is_none() && request.label.take().is_some() {
            plan = (self.plan)(request)?;
        }
        Ok(plan.map(|plan| plan.with_settings(&request.settings)))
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

/// Makes a label one short line. Labels hold file names, which testers fill with control characters and make very long.
fn printable(label: &str) -> String {
    const LONGEST: usize = 120;
    const ELLIPSIS: [char; 3] = ['.'; 3];
    let mut chars: Vec<char> =
        label.trim().chars().map(|c| if is_unprintable(c) { '?' } else { c }).collect();
    if chars.len() > LONGEST {
        // The middle goes, since a label ends with the file's size.
        chars.splice(LONGEST / 2..chars.len() - LONGEST / 2 + ELLIPSIS.len(), ELLIPSIS);
    }
    chars.into_iter().collect()
}

/// Controls, line separators, marks of text direction, and the two characters that XML forbids.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{fffe}' | '\u{ffff}')
}
