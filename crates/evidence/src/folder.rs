//! An evidence folder, and the only ways in which its files are opened.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::audience::Audience;
use crate::digest::{Fingerprint, Sha256};
use crate::error::{At, EvidenceError, Result};
use crate::json::{self, Stamp};
use crate::lines::{Lines, MAX_RECORD};
use crate::plan::Plan;
use crate::reader::{Origin, readers_in, variables_of};
use crate::text::Text;
use crate::update::Update;
use crate::withheld::SecretValues;

/// The most bytes in a file's name on Linux.
const LONGEST_NAME: usize = 255;

/// A folder with a plan in it. Files are named relative to it, with `/` between parts.
#[derive(Debug)]
pub struct Folder {
    root: Root,
    plan: Plan<Value>,
    plan_sha256: Sha256,
    /// The secrets that the plan withholds. Only the process that froze the plan has them.
    pub(crate) secrets: SecretValues,
}

/// The open folder. Files are reached through its handle, so that no link can lead outside it.
#[derive(Debug)]
struct Root {
    path: PathBuf,
    handle: OwnedFd,
    /// Who may read plan.json. Every later file is open to the same people.
    audience: Audience,
}

impl Folder {
    /// The names that evidence has at its top. Any other file there is the user's.
    pub const NAMES: [&str; 9] = [
        "plan.json",
        "origin.json",
        "summary.json",
        "controls.jsonl",
        "baseline",
        "inputs",
        "shards",
        "cases",
        "seal.json",
    ];

    /// Opens a folder, finished or not, and reads its plan. It finishes a baseline's update that was cut short.
    pub fn open(path: &Path) -> Result<Self> {
        Update::finish_pending(path, &Self::NAMES)?;
        // Without NONBLOCK, opening a FIFO would wait for ever.
        let handle = rustix::fs::open(path, OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
        let handle = handle.map_err(io::Error::from).at(path)?;
        let plan_path = path.join("plan.json");
        let plan_mode = match plan_path.symlink_metadata() {
            Ok(found) => found.mode(),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(error).at(path),
            Err(_) => return Err(EvidenceError::NoPlan(path.into())),
        };
        let root = Root { path: path.into(), handle, audience: Audience::of_mode(plan_mode) };
        let bytes = root.read("plan.json")?;
        let plan = parse_document(&bytes, "plan", &plan_path)?;
        Ok(Self { root, plan, plan_sha256: Sha256::of(&bytes), secrets: SecretValues::default() })
    }

    /// The path that the folder was opened by.
    pub fn path(&self) -> &Path {
        &self.root.path
    }

    /// The paths whose rights say who may read anything that is made from this evidence.
    pub fn sources(&self) -> Vec<PathBuf> {
        vec![self.path().join("plan.json"), self.path().join("inputs")]
    }

    /// Returns the path as a word of a command that the user can paste.
    pub fn quoted(&self) -> String {
        // A path that begins with a dash would be taken for a flag.
        let dashed = self.path().as_os_str().as_encoded_bytes().starts_with(b"-");
        Text::from(&Path::new(if dashed { "." } else { "" }).join(self.path())).quoted()
    }

    /// The plan, with the job's part unread.
    pub fn plan(&self) -> &Plan<Value> {
        &self.plan
    }

    /// The plan's identity, as this folder claims it.
    pub fn plan_sha256(&self) -> Sha256 {
        self.plan_sha256
    }

    /// The stamp of a file in this folder. A folder keeps the version of its plan, and that version's rules.
    pub fn stamp(&self, kind: &str) -> Stamp {
        Stamp { version: self.plan.version, ..Stamp::new(kind) }
    }

    /// Whether the plan was frozen in the version that this scathe writes, and so is judged by today's rules.
    pub fn is_current(&self) -> bool {
        self.plan.version == crate::VERSION
    }

    /// Whether the plan was frozen in format version 1.
    pub fn is_version_1(&self) -> bool {
        self.plan.version == 1
    }

    /// The job's part of the plan.
    pub fn spec<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.plan.spec).map_err(|error| self.invalid("plan.json", error))
    }

    /// Where the reader's files were when the plan was frozen, with those of its secrets that can be had.
    pub fn origin(&self) -> Result<Origin> {
        let mut origin: Origin = self.document("origin.json", "origin")?;
        origin.secrets = self.secrets.clone();
        origin.secrets.fill_from_environment(self.secret_variables());
        Ok(origin)
    }

    /// Returns the environment variables that give the plan's programs their secrets.
    pub fn secret_variables(&self) -> Vec<String> {
        variables_of(readers_in(&self.plan.spec))
    }

    /// Returns the secrets that a plan from before version 3 holds in its programs' arguments.
    pub fn exposed_secrets(&self) -> Vec<Text> {
        readers_in(&self.plan.spec).iter().flat_map(|reader| reader.exposed_secrets()).collect()
    }

    /// An error about the content of a file.
    pub fn invalid(&self, name: &str, why: impl ToString) -> EvidenceError {
        EvidenceError::invalid(self.path().join(name), why)
    }

    /// Whether anything has this name.
    pub fn has(&self, name: &str) -> bool {
        self.path().join(name).symlink_metadata().is_ok()
    }

    /// Opens a regular file for reading.
    pub fn file(&self, name: &str) -> Result<File> {
        self.root.open(name, OFlags::RDONLY)
    }

    /// Opens a file of `inputs/`.
    pub fn input(&self, name: &str) -> Result<File> {
        if !self.plan.inputs.contains_key(name) {
            return Err(self.invalid("plan.json", format!("lists no input `{name}`")));
        }
        self.file(&format!("inputs/{name}"))
    }

    /// Measures a file.
    pub fn fingerprint(&self, name: &str) -> Result<Fingerprint> {
        Fingerprint::of_reader(self.file(name)?).at(self.path().join(name))
    }

    /// Refuses inputs that changed since the plan was frozen.
    pub fn check_inputs(&self) -> Result<()> {
        for (name, frozen) in &self.plan.inputs {
            let why = "differs from the input that the plan froze; restore it, or prepare again";
            self.check_file(&format!("inputs/{name}"), frozen, why)?;
        }
        Ok(())
    }

    pub(crate) fn check_file(&self, name: &str, expected: &Fingerprint, why: &str) -> Result<()> {
        if self.fingerprint(name)? == *expected { Ok(()) } else { Err(self.invalid(name, why)) }
    }

    /// Reads a whole file of at most [`MAX_RECORD`] bytes.
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        self.root.read(name)
    }

    /// Reads a JSON document that bears the stamp of `kind`.
    pub fn document<T: DeserializeOwned>(&self, name: &str, kind: &str) -> Result<T> {
        parse_document(&self.read(name)?, kind, &self.path().join(name))
    }

    /// Reads JSON Lines that open with the stamp of `kind`. A name that ends in `.zst` is decompressed.
    pub fn lines<T>(&self, name: &str, kind: &str) -> Result<Lines<T>> {
        Lines::open(self.file(name)?, self.path().join(name), kind)
    }

    /// The sorted names in a subfolder; none if it does not exist.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let mut names = self.entries(name)?.collect::<Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }

    /// The names in a subfolder, in no order, for one that may hold millions.
    pub fn entries(&self, name: &str) -> Result<impl Iterator<Item = Result<String>> + use<>> {
        let path = self.path().join(name);
        let mut entries = None;
        if self.has(name) {
            self.root.folder(name, false)?;
            entries = Some(fs::read_dir(&path).at(&path)?);
        }
        let names = entries.into_iter().flatten();
        Ok(names.map(move |entry| Ok(entry.at(&path)?.file_name().to_string_lossy().into_owned())))
    }

    /// Opens a file for reading and writing, and makes it and its folders if need be.
    pub(crate) fn edit(&self, name: &str) -> Result<File> {
        self.root.open(name, OFlags::RDWR | OFlags::CREATE)
    }

    /// Writes a file in place. It is for files that only a later record makes count.
    pub fn write<T>(&self, name: &str, content: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
        let mut file = self.root.open(name, OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC)?;
        content(&mut file).at(self.path().join(name))
    }

    /// Writes a file that appears whole or not at all, and replaces any that was there.
    pub fn replace(&self, name: &str, content: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        let draft = self.draft(name, content)?;
        draft.persist(self.path().join(name)).map(drop).map_err(io::Error::from).at(self.path().join(name))
    }

    /// Like [`Self::replace`], but the first writer wins.
    pub fn write_once(&self, name: &str, content: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        if self.has(name) {
            return Ok(());
        }
        let path = self.path().join(name);
        match self.draft(name, content)?.persist_noclobber(&path) {
            Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error).at(path),
            _ => Ok(()),
        }
    }

    /// Writes a JSON document, whole or not at all.
    pub(crate) fn write_document(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.replace(name, |file| file.write_all(&json::document(value)?))
    }

    /// Writes and syncs a temporary file, which can then be given `name`.
    fn draft(
        &self,
        name: &str,
        content: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<tempfile::NamedTempFile> {
        self.root.parent(name, true)?;
        let write = || {
            let shared = fs::Permissions::from_mode(self.root.audience.limit(0o666));
            let mut draft =
                tempfile::Builder::new().prefix(".draft-").permissions(shared).tempfile_in(self.path())?;
            content(draft.as_file_mut())?;
            draft.as_file().sync_data()?;
            Ok(draft)
        };
        write().at(self.path().join(name))
    }
}

fn parse_document<T: DeserializeOwned>(bytes: &[u8], kind: &str, path: &Path) -> Result<T> {
    Stamp::check(bytes, kind, path)?;
    json::parse(bytes).map_err(|error| EvidenceError::invalid(path, error))
}

impl Root {
    /// Opens a subfolder one part at a time, following no link.
    fn folder(&self, name: &str, create: bool) -> Result<OwnedFd> {
        let mut folder = self.handle.try_clone().at(&self.path)?;
        if name.is_empty() {
            return Ok(folder);
        }
        for part in name.split('/') {
            self.check_part(part, name)?;
            if create
                && let Err(error) = rustix::fs::mkdirat(&folder, part, Mode::from(self.audience.limit(0o777)))
                && error != Errno::EXIST
            {
                return Err(self.error(name, error));
            }
            folder = self.open_part(&folder, part, OFlags::DIRECTORY, name)?;
        }
        Ok(folder)
    }

    /// The folder that holds a file, and the file's name in it.
    fn parent<'a>(&self, name: &'a str, create: bool) -> Result<(OwnedFd, &'a str)> {
        let (parent, part) = name.rsplit_once('/').unwrap_or(("", name));
        self.check_part(if name.starts_with('/') { "" } else { part }, name)?;
        Ok((self.folder(parent, create)?, part))
    }

    fn open(&self, name: &str, flags: OFlags) -> Result<File> {
        let (folder, part) = self.parent(name, flags.contains(OFlags::CREATE))?;
        // Without NONBLOCK, opening a FIFO would wait for ever.
        let file = File::from(self.open_part(&folder, part, flags | OFlags::NONBLOCK, name)?);
        if !file.metadata().at(self.path.join(name))?.is_file() {
            return Err(EvidenceError::invalid(self.path.join(name), "is not a regular file"));
        }
        Ok(file)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path.join(name);
        let mut bytes = Vec::new();
        self.open(name, OFlags::RDONLY)?.take(MAX_RECORD + 1).read_to_end(&mut bytes).at(&path)?;
        if bytes.len() as u64 > MAX_RECORD {
            return Err(EvidenceError::invalid(path, "is larger than the limit of 16 MiB"));
        }
        Ok(bytes)
    }

    fn check_part(&self, part: &str, name: &str) -> Result<()> {
        if part.len() > LONGEST_NAME || !Text::from(part).is_file_name() {
            return Err(EvidenceError::invalid(
                &self.path,
                format!("names `{name}`, which is not inside the folder"),
            ));
        }
        Ok(())
    }

    fn open_part(&self, folder: &OwnedFd, part: &str, flags: OFlags, name: &str) -> Result<OwnedFd> {
        let mode = Mode::from(self.audience.limit(0o666));
        rustix::fs::openat(folder, part, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, mode)
            .map_err(|error| self.error(name, error))
    }

    fn error(&self, name: &str, error: Errno) -> EvidenceError {
        let path = self.path.join(name);
        match error {
            Errno::NOENT => EvidenceError::invalid(path, "is missing"),
            Errno::LOOP | Errno::NOTDIR | Errno::ISDIR | Errno::NXIO => EvidenceError::invalid(
                path,
                "is a symbolic link or the wrong kind of file, which evidence may not hold",
            ),
            _ => EvidenceError::Io { path, source: error.into() },
        }
    }
}
