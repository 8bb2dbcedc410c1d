//! Turns a command as typed into the reader that a plan freezes.
//!
//! The reader will run in a scratch folder, so the user's files that it names must be found now. A path that
//! can only be a path (`./x`, `../x`, `/x`) is replaced by the real one. A bare word may as well be a
//! member's name or a module's, so it stays as it is, and the file of that name is linked into the folder.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use rustix::fs::Access;
use scathe_evidence::{Fingerprint, Importer, Origin, Reader, ReaderFile, ReaderKind, Text};
use scathe_text::Escaped;
use scathe_text::secrets::{self, mask_line};

use super::is_own_executable;
use super::libraries::{library_names, library_paths};
use crate::error::ProcessError;
use crate::file_id::FileId;

/// Inside a shell's script only these are linked, with executables. A linked data file could stand in for
/// one that the reader failed to unpack, and so hide the damage.
const SCRIPTS: &[&str] =
    &["py", "sh", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "lua", "R", "awk", "jq", "jar"];
const LINKED_SETTINGS: &[&str] = &["toml", "conf", "cfg", "ini", "env"];

/// Finds the program and the files that its arguments name, and measures them. Absolute paths and secrets go
/// to `origin`. `copied` are the files that the reader gets copies of, and so may not be given by a path.
pub fn describe(
    kind: ReaderKind,
    typed: &[Text],
    origin: &mut Origin,
    copied: &[&Path],
) -> Result<Reader, ProcessError> {
    if let Some(home) = &origin.home {
        crate::home::require_folder(home.as_path())?;
    }
    let reader = find_and_measure(kind, typed, origin, copied)?;
    for file in reader.files.iter().filter(|file| file.content.is_some() && file.argument != Some(0)) {
        let path = file.origin.and_then(|index| origin.paths.get(index)).unwrap_or(&file.path);
        origin.named_files.push(path.as_path().into());
    }
    Ok(reader)
}

fn find_and_measure(
    kind: ReaderKind,
    typed: &[Text],
    origin: &mut Origin,
    copied: &[&Path],
) -> Result<Reader, ProcessError> {
    let program = typed
        .first()
        .ok_or_else(|| ProcessError::Start("no reader was given; put its command after `--`".into()))?;
    refuse_assignment(program)?;
    let path = executable(kind, program.as_path())?;
    let executable = measure(&path)?;
    let reader = Reader {
        kind,
        arguments: typed.to_vec(),
        executable,
        libraries: library_names(&library_paths(&path)),
        files: Vec::new(),
        withheld: Vec::new(),
        has_home: origin.home.is_some(),
    };
    let mut finder = FileFinder { reader, origin, copied };

    if kind != ReaderKind::Native && program.as_bytes().contains(&b'/') {
        finder.replace(0, program.as_path())?;
    }
    if let (Some(importer), Some(name)) = (finder.reader.importer(), typed.get(1)) {
        finder.function(importer, name.as_bytes())?;
        return Ok(finder.reader);
    }
    for (index, argument) in typed.iter().enumerate().skip(1) {
        let text = argument.as_bytes();
        finder.argument(index, text)?;
        if typed[index - 1].as_bytes() == b"-m" {
            finder.module(text)?;
        }
    }
    for named in secrets::files(typed.iter().map(Text::as_bytes)) {
        finder.file_of_secrets(named)?;
    }
    finder.reader.withhold_secrets(&mut finder.origin.secrets);
    Ok(finder.reader)
}

/// Refuses `NAME=VALUE` as a program. The usual error for one that is not found would quote the value, which may be
/// a secret.
fn refuse_assignment(program: &Text) -> Result<(), ProcessError> {
    match program.to_string().split_once('=') {
        Some((name, _))
            if name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
                && !program.as_path().exists() =>
        {
            Err(ProcessError::Start(format!(
                "cannot start {name}=...: no shell is involved, so that sets no variable; put `env` before it"
            )))
        }
        _ => Ok(()),
    }
}

/// Returns the program's file, found as a shell would find it.
pub(super) fn executable(kind: ReaderKind, program: &Path) -> Result<PathBuf, ProcessError> {
    // It may be a whole command with a secret in it, quoted by mistake.
    let masked = program.to_str().and_then(mask_line);
    let name = masked.as_ref().map_or(Text::from(program), Text::from).quoted();

    let found = if kind == ReaderKind::Native {
        std::env::current_exe().map_err(|error| error.to_string())
    } else if program.as_os_str().as_bytes().contains(&b'/') {
        check_executable(program)
    } else {
        search_path(program, &name)
    };
    // Links are not followed: a virtual environment's Python finds its packages by the path that it was run by.
    let absolute = found.and_then(|path| std::path::absolute(path).map_err(|error| error.to_string()));
    absolute.map_err(|why| ProcessError::Start(format!("cannot start {name}: {why}")))
}

/// Returns a path if it can be run, and otherwise the reason with its remedy.
fn check_executable(program: &Path) -> Result<PathBuf, String> {
    match program.metadata() {
        Err(error) => Err(format!("{error}; check the path")),
        Ok(found) if found.is_dir() => Err("it is a folder; name the program in it".into()),
        Ok(_) if !is_executable(program) => {
            Err("it is not executable; `chmod +x` it, or name its interpreter".into())
        }
        Ok(_) => Ok(program.into()),
    }
}

/// Looks for a program along PATH. The error has the remedy, in which the program is called `name`.
fn search_path(program: &Path, name: &str) -> Result<PathBuf, String> {
    if let Some(path) = find_on_path(program) {
        Ok(path)
    } else if program.is_file() {
        Err(format!("it is not on PATH; for the file here, write ./{name}"))
    } else if program.to_str().is_some_and(|text| text.contains(' ')) {
        Err("no program has that name; give the reader as separate words, without quotes".into())
    } else {
        Err("it is not on PATH; install it, or give its path".into())
    }
}

/// Returns the first executable of a name along PATH.
pub fn find_on_path(program: impl AsRef<Path>) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders).map(|folder| folder.join(&program)).find(|path| is_executable(path))
}

/// Whether a file is an executable, a script or a file of settings.
pub(super) fn is_script(path: &Path) -> bool {
    is_code(path) || has_extension(path, LINKED_SETTINGS) || path.ends_with(".env")
}

/// Whether a file is an executable or a script.
pub fn is_code(path: &Path) -> bool {
    has_extension(path, SCRIPTS) || is_executable(path)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|&known| found == known))
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

/// Returns the size and the hash of a file.
pub(crate) fn measure(path: &Path) -> Result<Fingerprint, ProcessError> {
    File::open(path).and_then(fingerprint).map_err(|error| {
        ProcessError::Start(format!(
            "cannot read {} to record its hash: {error}; check its permissions",
            path.escaped()
        ))
    })
}

fn fingerprint(file: File) -> io::Result<Fingerprint> {
    static OWN: OnceLock<Fingerprint> = OnceLock::new();
    if !is_own_executable(&file.metadata()?) {
        return Fingerprint::of_reader(file);
    }
    match OWN.get() {
        Some(&own) => Ok(own),
        None => Fingerprint::of_reader(file).map(|own| *OWN.get_or_init(|| own)),
    }
}

/// Splits `MODULE:FUNCTION` at its last colon.
pub(super) fn split_function(importer: Importer, text: &[u8]) -> Result<(&Path, &OsStr), ProcessError> {
    match memchr::memrchr(b':', text).map(|colon| (&text[..colon], &text[colon + 1..])) {
        Some((module @ [_, ..], function @ [_, ..])) => Ok((path(module), OsStr::from_bytes(function))),
        _ => {
            let form = match importer {
                Importer::Python => "MODULE:FUNCTION or file.py:FUNCTION",
                Importer::Node => "file.mjs:FUNCTION",
                _ => "MODULE:MODEL or file.py:MODEL",
            };
            Err(ProcessError::Start(format!(
                "{} takes {form}, not `{}`",
                importer.flag(),
                path(text).escaped()
            )))
        }
    }
}

pub(super) fn path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

/// Returns whether a path names a file or a folder of the user's. `.`, `..` and `/` do not: they make as much sense
/// in a scratch folder as anywhere.
fn is_users_file(path: &Path) -> bool {
    let of_the_process = ["/proc", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr"]
        .iter()
        .any(|own| path.starts_with(own));
    path.file_name().is_some() && !of_the_process && (path.is_file() || path.is_dir())
}

/// Returns whether a path is relative and has no `..`.
fn stays_below(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Adds to a reader the files that its arguments name.
struct FileFinder<'a> {
    reader: Reader,
    origin: &'a mut Origin,
    copied: &'a [&'a Path],
}

impl FileFinder<'_> {
    /// Looks for a file in an argument: in the whole, in the value of `--flag=value`, or among the words of a script.
    fn argument(&mut self, index: usize, text: &[u8]) -> Result<(), ProcessError> {
        let value = memchr::memchr(b'=', text).map(|equals| &text[equals + 1..]);
        if let Some(named) =
            [Some(text), value].into_iter().flatten().map(path).find(|named| is_users_file(named))
        {
            let bare =
                stays_below(named) && !named.starts_with(".") && self.reader.kind != ReaderKind::Native;
            return if bare { self.link(named) } else { self.replace(index, named) };
        }
        for word in secrets::script_words(text).map(path) {
            if is_users_file(word) && !self.is_copied(word)? && stays_below(word) && is_script(word) {
                self.link(word)?;
            }
        }
        Ok(())
    }

    /// Has a file of secrets found wherever it is named, and not hashed: a password could be guessed from that.
    fn file_of_secrets(&mut self, named: &[u8]) -> Result<(), ProcessError> {
        let named = path(named);
        if !named.is_file() {
            return Ok(());
        } else if stays_below(named) && self.reader.files.iter().all(|file| file.path.as_path() != named) {
            self.link(named)?;
        }
        let files = self.reader.files.iter_mut().filter(|file| file.argument != Some(0));
        files.filter(|file| named.ends_with(file.path.as_path())).for_each(|file| file.content = None);
        self.origin.named_files.push(named.into());
        Ok(())
    }

    /// Links the module that follows `-m`, which Python looks for in the current folder.
    fn module(&mut self, name: &[u8]) -> Result<(), ProcessError> {
        let package = name.split(|&byte| byte == b'.').next().unwrap_or(name);
        let candidates = [path(package).with_extension("py"), path(package).to_owned()];
        match candidates.iter().find(|found| is_users_file(found) && stays_below(found)) {
            Some(found) => self.link(found),
            None => Ok(()),
        }
    }

    /// Records the module of `MODULE:FUNCTION`. That only locks its hash, since the worker is told the real folder.
    fn function(&mut self, importer: Importer, text: &[u8]) -> Result<(), ProcessError> {
        let (module, function) = split_function(importer, text)?;
        let is_node = importer == Importer::Node;
        if (is_node || module.extension().is_some_and(|extension| extension == "py")) && is_users_file(module)
        {
            self.reader.arguments[1] = module.into();
            self.replace(1, module)?;
            self.reader.arguments[1].0.extend([":".as_ref(), function]);
            return Ok(());
        } else if is_node {
            return Ok(());
        }
        let file = PathBuf::from(module.to_string_lossy().replace('.', "/")).with_extension("py");
        if is_users_file(&file) && stays_below(&file) { self.link(&file) } else { Ok(()) }
    }

    /// Records a file that is to be linked into the scratch folder.
    fn link(&mut self, named: &Path) -> Result<(), ProcessError> {
        if !self.is_copied(named)?
            && !self.reader.files.iter().any(|file| file.argument.is_none() && file.path.as_path() == named)
        {
            self.reader.files.push(ReaderFile {
                path: named.into(),
                argument: None,
                origin: None,
                content: content(named)?,
            });
        }
        Ok(())
    }

    /// Records a file whose real path is to replace the end of an argument.
    fn replace(&mut self, index: usize, named: &Path) -> Result<(), ProcessError> {
        if self.is_copied(named)? {
            return Ok(());
        }
        let mut file =
            ReaderFile { path: named.into(), argument: Some(index), origin: None, content: content(named)? };
        // An absolute path is of this machine, so the plan holds only the file's name.
        if named.is_absolute() {
            file.path = named.file_name().unwrap_or_default().into();
            file.origin = Some(self.origin.paths.len());
            self.origin.paths.push(named.into());
            let argument = self.reader.arguments[index].as_bytes();
            let before = &argument[..argument.len() - named.as_os_str().len()];
            self.reader.arguments[index] = path(&[before, file.path.as_bytes()].concat()).into();
        }
        self.reader.files.push(file);
        Ok(())
    }

    /// Returns whether a word names a file whose copy lies in the scratch folder under that very name. Fails if it
    /// reaches the original of such a copy by another path.
    fn is_copied(&self, named: &Path) -> Result<bool, ProcessError> {
        let identity = |path: &Path| path.metadata().ok().as_ref().map(FileId::of);
        let Some(copied) = self.copied.iter().find(|copied| identity(copied) == identity(named)) else {
            return Ok(false);
        };
        if named.strip_prefix(".").unwrap_or(named).as_os_str() == copied.file_name().unwrap_or_default() {
            return Ok(true);
        }
        Err(ProcessError::Start(format!(
            "the reader's arguments name {} itself, so it would read your file and never the damaged copy; write {{}} for the file under test, and a sidecar's name without its folder",
            named.escaped()
        )))
    }
}

/// Measures a file. A folder has no measure.
fn content(named: &Path) -> Result<Option<Fingerprint>, ProcessError> {
    if named.is_file() { measure(named).map(Some) } else { Ok(None) }
}
