//! What is served in one run, and under which paths.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use rustix::rand::{GetRandomFlags, getrandom};
use scathe_damage::{Slice, Source};
use scathe_evidence::{Entry, EntryKind};
use scathe_process::{Change, Subject, SubjectFile, SubjectFolder};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const MOST_LINKS: usize = 16;

/// A subject, under a path that is new in each run. No other user can guess it, and no cache has seen it.
pub struct Site<'a> {
    pub port: u16,
    pub secret: String,
    /// The name of the target.
    name: &'a OsStr,
    /// The format of the target, if that is one file.
    format: String,
    files: &'a [SubjectFile<'a>],
    folder: Option<&'a SubjectFolder<'a>>,
    /// Why a file could not be read. The client takes that for a cut, and must not be judged by it.
    failure: Mutex<Option<io::Error>>,
}

/// What a path leads to.
pub enum Found<'a> {
    File(ServedFile<'a>),
    /// The page that lists a folder, with that folder's path unless it is the top.
    Listing(Option<PathBuf>, Vec<u8>),
    /// A folder that was asked for without a slash at the end.
    Folder,
    Nothing,
}

pub struct ServedFile<'a> {
    /// Its path within a folder, or a sidecar's name. A target that is one file has none.
    pub path: Option<PathBuf>,
    pub content: Slice<'a>,
    pub format: &'a str,
    pub content_type: &'static str,
}

impl<'a> Site<'a> {
    pub fn new(subject: &'a Subject, format: &str, port: u16) -> io::Result<Self> {
        let mut random = [0; 16];
        getrandom(&mut random, GetRandomFlags::empty())?;
        Ok(Self {
            port,
            secret: format!("{:032x}", u128::from_ne_bytes(random)),
            name: subject.opens,
            format: format.into(),
            files: &subject.files,
            folder: subject.folder.as_ref(),
            failure: Mutex::default(),
        })
    }

    pub fn url(&self) -> String {
        url(self.port, &self.secret, self.name)
    }

    /// Reads from a served file, and remembers a failure.
    pub fn read(&self, content: &dyn Source, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        content.read_at(offset, buffer).map_err(|error| {
            let kind = error.kind();
            *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
            kind.into()
        })
    }

    pub fn failure(&self) -> Option<io::Error> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Looks up the path of a request.
    pub fn find(&self, path: &str) -> Found<'_> {
        let path = path.strip_prefix(&format!("http://127.0.0.1:{}", self.port)).unwrap_or(path);
        let decoded: Vec<u8> = percent_decode_str(path).collect();
        let mut parts =
            decoded.split(|&byte| byte == b'/').filter(|part| !part.is_empty()).map(OsStr::from_bytes);
        let (Some(secret), Some(name)) = (parts.next(), parts.next()) else { return Found::Nothing };
        if secret != self.secret.as_str() {
            return Found::Nothing;
        }
        if let Some(folder) = self.folder
            && name == folder.name
        {
            return find_in_folder(folder, parts.collect(), path.ends_with('/'));
        }
        // Any path below a file gets that file, so that its URL can be an API's base.
        let Some(file) = self.files.iter().find(|file| file.path == name) else { return Found::Nothing };
        let is_target = name == self.name;
        let format = if is_target { self.format.as_str() } else { "" };
        Found::File(ServedFile {
            // From the root, so that it is the path of no file in a folder.
            path: (!is_target).then(|| Path::new("/").join(name)),
            content: whole(file.content),
            format,
            content_type: content_type(name.as_ref(), format),
        })
    }
}

impl<'a> ServedFile<'a> {
    pub fn listing(path: Option<PathBuf>, page: &'a dyn Source) -> Self {
        Self { path, content: whole(page), format: "", content_type: "text/html; charset=utf-8" }
    }
}

pub fn url(port: u16, secret: &str, name: &OsStr) -> String {
    format!("http://127.0.0.1:{port}/{secret}/{}", percent_encode(name.as_bytes(), RESERVED))
}

fn whole(source: &dyn Source) -> Slice<'_> {
    Slice { source, range: 0..source.len() }
}

fn find_in_folder<'a>(folder: &'a SubjectFolder, path: PathBuf, ends_with_slash: bool) -> Found<'a> {
    let Some(path) = resolve(folder, path) else { return Found::Nothing };
    if let Some(file) = file_in_folder(folder, &path) {
        return Found::File(file);
    }
    let is_top = path.as_os_str().is_empty();
    if !is_top && folder.tree.find(&path).is_none_or(|entry| entry.kind != EntryKind::Folder) {
        Found::Nothing
    } else if !ends_with_slash {
        Found::Folder
    } else if let Some(index) = file_in_folder(folder, &path.join("index.html")) {
        Found::File(index)
    } else {
        Found::Listing((!is_top).then(|| path.clone()), listing(folder, &path).into_bytes())
    }
}

/// Follows `..` and links within the frozen folder. Nothing on disk is looked at.
fn resolve(folder: &SubjectFolder, mut path: PathBuf) -> Option<PathBuf> {
    'links: for _ in 0..MOST_LINKS {
        let mut resolved = PathBuf::new();
        let mut parts = path.components();
        while let Some(part) = parts.next() {
            match part {
                Component::Normal(name) => resolved.push(name),
                Component::CurDir => {}
                Component::ParentDir if resolved.pop() => {}
                _ => return None,
            }
            if let Some(Entry { kind: EntryKind::Link(text), .. }) = folder.tree.find(&resolved) {
                resolved.pop();
                path = resolved.join(text.as_path()).join(parts.as_path());
                continue 'links;
            }
        }
        return Some(resolved);
    }
    None
}

fn file_in_folder<'a>(folder: &'a SubjectFolder, path: &Path) -> Option<ServedFile<'a>> {
    let entry = folder.tree.find(path).filter(|entry| entry.is_file() && !is_removed(folder, entry))?;
    let changed = folder.changes.iter().find_map(|change| match change {
        Change::File(file) if file.path == path => Some(whole(file.content)),
        _ => None,
    });
    Some(ServedFile {
        path: Some(path.into()),
        content: changed.unwrap_or(Slice { source: folder.content, range: entry.span.clone() }),
        format: &entry.format,
        content_type: content_type(path, &entry.format),
    })
}

fn is_removed(folder: &SubjectFolder, entry: &Entry) -> bool {
    folder.changes.iter().any(|change| matches!(change, Change::Removed(path) if *path == entry.path.0))
}

/// A page of links, as `pip --find-links` and `wget -r` read it.
fn listing(folder: &SubjectFolder, path: &Path) -> String {
    let mut page = String::from("<!DOCTYPE html>\n<html><body>\n");
    for entry in folder.tree.entries() {
        let inner = entry.path.as_path();
        if inner.parent() == Some(path) && !is_removed(folder, entry) {
            let name = percent_encode(inner.file_name().unwrap_or_default().as_bytes(), RESERVED);
            let slash = if entry.kind == EntryKind::Folder { "/" } else { "" };
            page += &format!("<a href=\"{name}{slash}\">{name}{slash}</a><br>\n");
        }
    }
    page + "</body></html>\n"
}

/// The format is that of the undamaged file, so that damage does not change the type.
pub fn content_type(path: &Path, format: &str) -> &'static str {
    let family = format.split('-').next().unwrap_or_default();
    let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default().to_ascii_lowercase();
    match (family, extension.as_str()) {
        ("sse", _) | (_, "sse") => "text/event-stream; charset=utf-8",
        ("jsonl", _) | (_, "jsonl" | "ndjson") => "application/x-ndjson",
        (_, "html" | "htm") => "text/html; charset=utf-8",
        (_, "json") => "application/json",
        (_, "xml") => "application/xml",
        (_, "txt") => "text/plain; charset=utf-8",
        (_, "csv") => "text/csv; charset=utf-8",
        _ => "application/octet-stream",
    }
}
