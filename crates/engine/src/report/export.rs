//! A folder of findings for the user's own tests. It appears whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use scathe_evidence::{
    At, Audience, EvidenceError, Folder, Result, Staging, Text, Update, out_folder, resolved,
};
use scathe_text::{Flag, ask, message};

use crate::report::escape;
use crate::report::markdown::Page;

/// What to export, and where.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// A folder that is new or empty.
    pub destination: &'a Path,
    /// The findings.
    pub which: Which,
    /// Whether those are wanted too that are the format's fault.
    pub with_format_limits: bool,
    /// Raised to give up, which leaves nothing behind.
    pub stop: &'a AtomicBool,
}

/// Which findings are exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Which {
    /// Every one.
    All,
    /// The smallest of each group of like findings.
    OneEach,
}

/// What an export holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exported {
    /// The findings in its table.
    pub findings: u64,
    /// The pages for an issue.
    pub pages: u64,
    /// The findings that it lacks because they are the format's fault.
    pub left_out: u64,
    /// Whether `expected-output` has a mask in place of a secret.
    pub is_masked: bool,
}

/// The name of the folder that holds a page for each cause.
pub const PAGES: &str = "issues";

/// The name of the folder that holds the acknowledged states which a page's script compares with.
pub const COMMITS: &str = "commits";

/// The name of the table that lists the files.
pub const TABLE: &str = "findings.csv";

/// The names at an export's top. The table is last, so that it never lists a file that has not arrived.
const NAMES: [&str; 6] = ["original", "expected-output", "cases", COMMITS, PAGES, TABLE];

/// The most bytes in a file's name.
const LONGEST_NAME: usize = 255;

/// An export under way, in a hidden folder.
pub struct Export<'a> {
    staging: Staging,
    /// Set if the destination exists. It is then filled and not replaced, since it may be a mount point, or in use.
    update: Option<Update<'a>>,
    request: Request<'a>,
    audience: Audience,
    table: csv::Writer<File>,
}

impl<'a> Export<'a> {
    /// Claims a folder that is new or empty, on a disk with room for `bytes`.
    pub fn create<'c>(
        evidence: &Folder,
        request: Request<'a>,
        bytes: u64,
        columns: impl IntoIterator<Item = &'c str>,
    ) -> Result<Self> {
        let destination = request.destination;
        let occupied = |what| EvidenceError::Occupied { path: destination.into(), what };
        let real = resolved(destination);
        let parent = real.parent().unwrap_or(&real);
        let (update, staging) = if real.is_dir() {
            let update = Update::begin(destination, &NAMES)?;
            Staging::sweep(parent);
            Staging::sweep(destination);
            let mut entries = fs::read_dir(destination).at(destination)?.flatten();
            if entries.any(|entry| entry.file_name() != "lost+found") {
                return Err(occupied("is not empty"));
            }
            (Some(update), Staging::within(destination).at(destination)?)
        } else if real.exists() {
            return Err(occupied("is a file"));
        } else {
            out_folder::make(parent, Audience::Everyone).at(parent)?;
            (None, Staging::beside(&real).at(parent)?)
        };

        let audience = Audience::of(evidence.sources(), destination);
        audience.create_folder(&staging.content()).at(destination)?;
        EvidenceError::need_room(
            if update.is_some() { destination } else { parent },
            bytes,
            message! { (ask("pass", Flag::OneEach)) },
        )?;
        let table = audience.create_file(&staging.content().join(TABLE)).at(destination)?;
        let mut export = Self { staging, update, request, audience, table: csv::Writer::from_writer(table) };
        export.list(columns)?;
        Ok(export)
    }

    /// Makes the folders for a file, and gives its path. The parts come from evidence, so each is checked.
    pub fn place(&self, parts: &[&Text]) -> Result<PathBuf> {
        self.check_stop()?;
        if let Some(part) = parts.iter().find(|part| !part.is_file_name()) {
            let why = format!("the evidence names `{part}`, which would not be inside this folder");
            return Err(EvidenceError::invalid(self.request.destination, why));
        }
        let mut path = self.staging.content();
        for part in parts {
            if !path.exists() {
                self.audience.create_folder(&path).at(self.request.destination)?;
            }
            path.push(listable(part.as_bytes()));
        }
        Ok(path)
    }

    /// The cell that names what was placed at `parts`.
    pub fn cell(parts: &[&Text]) -> String {
        parts.iter().map(|part| listable(part.as_bytes())).collect::<Vec<_>>().join("/")
    }

    /// Returns the cell that names `inner`, a path within the folder at `parts`.
    ///
    /// A name that the table cannot hold is not changed, since the folder's reader may depend on it. The cell then
    /// names a link to it.
    pub fn cell_within(&self, parts: &[&Text], inner: &Text) -> Result<String> {
        let shown = escape::cell(&escape::line(inner.as_bytes())).into_owned();
        if shown.as_bytes() == inner.as_bytes() {
            return Ok(shown);
        }
        let folder = self.place(parts)?;
        let name = Path::new(folder.file_name().unwrap_or_default());
        let link = listable(format!("{}.damaged", name.display()).as_bytes());
        // A case that is a finding under both guards comes twice.
        if !folder.with_file_name(&link).is_symlink() {
            symlink(name.join(inner.as_path()), folder.with_file_name(&link)).at(self.request.destination)?;
        }
        Ok(format!("../{link}"))
    }

    /// Writes a new file.
    pub fn copy(&self, parts: &[&Text], mut from: impl Read) -> Result<()> {
        let file = self.audience.create_file(&self.place(parts)?);
        file.and_then(|mut file| io::copy(&mut from, &mut file)).map(drop).at(self.request.destination)
    }

    /// Writes the page with this number, under a name that is made from its title.
    pub fn page(&self, number: u64, page: &Page) -> Result<()> {
        let name = Text::from(&format!("{number}-{}.md", page.slug()));
        self.copy(&[&Text::from(PAGES), &name], page.text().as_bytes())
    }

    /// Adds a row to the table.
    pub fn list(&mut self, cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.table
            .write_record(cells)
            .map_err(crate::report::error::unwritten)
            .at(self.request.destination.join(TABLE))
    }

    /// Gives the export its name. Until then it is hidden.
    pub fn finish(mut self) -> Result<()> {
        let destination = self.request.destination;
        self.table.flush().at(destination)?;
        self.check_stop()?;
        match self.update {
            Some(update) => update.commit(self.staging, &BTreeSet::new()),
            // A rename refuses a folder that something has filled meanwhile.
            None => self.staging.replace(&resolved(destination)).at(destination),
        }
    }

    fn check_stop(&self) -> Result<()> {
        if self.request.stop.load(Ordering::Relaxed) {
            return Err(io::Error::from(io::ErrorKind::Interrupted)).at(self.request.destination);
        }
        Ok(())
    }
}

/// A name that the table can hold as it is. What would need an escape gets one, with `_` for the backslash.
fn listable(name: &[u8]) -> String {
    let shown = escape::line(name);
    let plain = if shown.as_bytes() == name { shown } else { shown.replace('\\', "_") };
    // The end is kept, since readers go by the extension.
    let cut = plain.ceil_char_boundary(plain.len().saturating_sub(LONGEST_NAME));
    plain[cut..].to_owned()
}
