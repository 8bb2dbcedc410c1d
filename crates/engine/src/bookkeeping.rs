//! Files in a store that are known to hold none of its data, such as locks and logs.
//!
//! They are damaged like any other, and wrong output is a finding. But a reader need not read them to pass.

use std::io;
use std::path::Path;

use scathe_damage::Source;
use scathe_evidence::{Entry, Tree};

/// Locks, markers and notes for people, in any store.
const NAMES: [&str; 12] = [
    "LOCK",
    "_SUCCESS",
    "_SUCCESS.crc",
    "._SUCCESS.crc",
    "lock.mdb",
    ".DS_Store",
    ".gitattributes",
    ".gitignore",
    "CACHEDIR.TAG",
    "LICENSE",
    "README",
    "README.md",
];

/// SQLite builds its shared index again whenever it is opened.
const ENDINGS: [&str; 2] = ["-shm", ".lock"];

/// How much of a file is read to tell whether it is a list of checksums.
const LIST_SAMPLE: u64 = 1024;
/// A longer segment of borg's is taken to hold data.
const LONGEST_SEGMENT: u64 = 64 << 10;

/// Whether the file at `path` is a lock, a marker, a note or an index.
pub fn holds_no_data(tree: &Tree, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_beside = |other: &str| tree.find(&path.with_file_name(other)).is_some();
    let is_of_rocksdb = name == "IDENTITY" || name.starts_with("OPTIONS-");
    // borg builds these again from the segments in `data`, or needs them only to write.
    let is_of_borg = ["config", "nonce"].contains(&&*name)
        || ["hints.", "index.", "integrity."]
            .iter()
            .any(|start| name.strip_prefix(start).is_some_and(|rest| rest.parse::<u64>().is_ok()));
    NAMES.contains(&&*name)
        || (is_of_borg && ["README", "config", "data"].into_iter().all(is_beside))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (is_of_rocksdb && is_beside("CURRENT"))
        || holds_diagnostics(tree, path)
        || is_beside_git_objects(tree, path)
}

/// Whether a file is the log that LevelDB, RocksDB or H2 keeps for people. The first two have their data in numbered logs.
pub fn holds_diagnostics(tree: &Tree, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".trace.db")
        || ((name == "LOG" || name.starts_with("LOG.old"))
            && tree.find(&path.with_file_name("CURRENT")).is_some())
}

/// Whether a file is what `sha256sum` and its kin print for files of this folder. Its name may be anything.
pub fn lists_checksums(tree: &Tree, entry: &Entry, content: &dyn Source) -> io::Result<bool> {
    let mut start = vec![0; entry.bytes().min(LIST_SAMPLE) as usize];
    content.read_at(entry.span.start, &mut start)?;
    if entry.bytes() > LIST_SAMPLE {
        start.truncate(start.iter().rposition(|&byte| byte == b'\n').unwrap_or(0));
    }
    let text = str::from_utf8(&start).unwrap_or_default().trim_start_matches('\u{feff}');
    let is_here = |name: &str| {
        let name = Path::new(name.trim_start_matches("./"));
        entry.path.as_path().ancestors().skip(1).any(|folder| tree.find(&folder.join(name)).is_some())
    };
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).peekable();
    Ok(lines.peek().is_some() && lines.all(|line| summed_file(line).is_some_and(is_here)))
}

/// Whether a file is a segment of borg 1 that holds no chunk, but only commits, deletions and lists of archives.
pub fn is_borg_segment_without_chunks(entry: &Entry, content: &dyn Source) -> io::Result<bool> {
    const MAGIC: &[u8] = b"BORG_SEG";
    const PUT: u8 = 0;
    let is_numbered = entry
        .path
        .as_path()
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().iter().all(u8::is_ascii_digit));
    if !is_numbered || entry.bytes() > LONGEST_SEGMENT {
        return Ok(false);
    }
    let mut bytes = vec![0; entry.bytes() as usize];
    content.read_at(entry.span.start, &mut bytes)?;
    let Some(mut rest) = bytes.strip_prefix(MAGIC) else { return Ok(false) };
    // A record has a CRC, its own length, a tag, and for a put a key. The list of archives has a key of zeros.
    while let Some((&[_, _, _, _, len @ .., tag], body)) = rest.split_first_chunk::<9>() {
        let len = u32::from_le_bytes(len) as usize;
        if !(9..=rest.len()).contains(&len) || (tag == PUT && !body.starts_with(&[0; 32])) {
            return Ok(false);
        }
        rest = &rest[len..];
    }
    Ok(rest.is_empty())
}

/// The name in `DIGEST  name`, in `DIGEST *name` or in `SHA256 (name) = DIGEST`.
fn summed_file(line: &str) -> Option<&str> {
    let is_digest = |word: &str| word.len() >= 32 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (first, rest) = line.split_once(' ')?;
    if is_digest(first) {
        return Some(rest.trim_start_matches([' ', '*']));
    }
    let (name, digest) = rest.strip_prefix('(')?.rsplit_once(") = ")?;
    is_digest(digest).then_some(name)
}

/// A git repository's data is its objects. The rest names them, indexes them, or sets git up.
fn is_beside_git_objects(tree: &Tree, path: &Path) -> bool {
    let is_repository = |folder: &&Path| {
        ["HEAD", "objects", "refs"].iter().all(|name| tree.find(&folder.join(name)).is_some())
    };
    let Some(repository) = path.ancestors().skip(1).find(is_repository) else { return false };
    let Ok(inner) = path.strip_prefix(repository) else { return false };
    let is_object = inner.starts_with("objects") || inner.starts_with("lfs/objects");
    !is_object
        || inner.starts_with("objects/info")
        || inner.extension().is_some_and(|extension| extension != "pack")
}
