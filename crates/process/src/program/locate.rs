//! Finds a frozen reader again, perhaps from another folder or on another machine.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Once};

use scathe_evidence::{Importer, Origin, Reader, ReaderFile, ReaderKind, Takes, Text};
use scathe_text::Escaped;

use super::describe::{executable, is_script, measure, split_function};
use super::libraries::{library_names, library_paths};
use super::secrets::{self, ProgramEchoes};
use super::template::OutPath;
use super::{Locked, Program, malformed, template};
use crate::Home;
use crate::error::ProcessError;
use crate::executor::Capabilities;
use crate::layout::OUT;
use crate::native::{NATIVE_COMMAND, NATIVE_NOT_STARTED, remove_native_switches};
use crate::scratch::NamedFile;

const NODE_WORKER: &str = include_str!("../../node/worker.js");
const PYTHON_START: &str = include_str!("../../python/start.py");

/// The name and then the source of each module, as `start.py` takes them.
macro_rules! python_modules {
    ($($name:literal)*) => {
        &[$($name, include_str!(concat!("../../python/scathe_worker/", $name, ".py"))),*]
    };
}

const PYTHON_MODULES: &[&str] = python_modules!(
    "arrays" "arrow" "errors" "images" "models" "objects" "output" "pandas_frames" "protocol"
    "queries" "standard" "statement" "stores" "tensors" "tree" "walk"
);

impl Program {
    /// Finds the reader that the plan in `evidence` froze, and refuses one that has changed.
    pub fn frozen(reader: &Reader, origin: &Origin, evidence: &Path) -> Result<Self, ProcessError> {
        let program = Self::locate(reader, origin, evidence)?;
        if program.changes.is_empty() {
            Ok(program)
        } else {
            Err(ProcessError::Changed(program.changes.join("; ")))
        }
    }

    /// Finds the reader, changed or not. Its files are looked for where the plan was prepared, and then in the
    /// current folder.
    pub fn locate(reader: &Reader, origin: &Origin, evidence: &Path) -> Result<Self, ProcessError> {
        let [first, second] = [evidence.join(origin.directory.as_path()), ".".into()];
        let mut program = match Self::locate_in(reader, origin, &first) {
            Ok(program) if program.changes.is_empty() => program,
            found => Self::locate_in(reader, origin, &second).or(found)?,
        };
        program.originals =
            origin.protected.iter().filter_map(|typed| find_original(typed, [&first, &second])).collect();
        if reader.has_home {
            let typed = origin.home.as_ref().ok_or_else(malformed)?;
            let found = find_original(typed, [&first, &second]);
            program.home = Some(Arc::new(Home::read(found.as_ref().unwrap_or(typed).as_path())?));
        }
        Ok(program)
    }

    /// Returns a reader's executable, if that is as the plan froze it. It runs nothing, not even `ldd`.
    pub fn unchanged_executable(
        reader: &Reader,
        origin: &Origin,
        evidence: &Path,
    ) -> Result<PathBuf, ProcessError> {
        let mut bare =
            Reader { withheld: Vec::new(), libraries: Vec::new(), has_home: false, ..reader.clone() };
        bare.files.retain(|file| file.argument == Some(0));
        Ok(Self::frozen(&bare, origin, evidence)?.executable)
    }

    /// Finds the reader, with its relative paths starting from `folder`.
    fn locate_in(reader: &Reader, origin: &Origin, folder: &Path) -> Result<Self, ProcessError> {
        let folder = folder.canonicalize().map_err(|error| missing(folder, error))?;
        let mut capabilities = Capabilities::of(reader.kind);
        let mut search = Search { arguments: reader.arguments.clone(), ..Search::default() };
        let mut function = None;
        if let Some(importer) = reader.importer() {
            let typed = reader.arguments.get(1).ok_or_else(malformed)?;
            let (module, name) = split_function(importer, typed.as_bytes())?;
            search.arguments[1] = module.into();
            function = Some((importer, name));
            capabilities.returns_values = true;
        }
        search.find_files(reader, origin, &folder)?;
        let executable = search.find_executable(reader, capabilities.keeps_state)?;
        let Search { mut arguments, links, changes, locked } = search;

        // What is shown is made before the secrets are put back.
        let shown = command_line(&reader.masked(&arguments));
        secrets::restore(&mut arguments, reader, &origin.secrets)?;
        let out = if capabilities.keeps_state {
            Some(OutPath { name: OUT.into(), is_folder: false })
        } else {
            template::out(&arguments)
        };
        let has_placeholders = function.is_none();
        let names_file = has_placeholders && arguments.iter().any(template::names_file);
        capabilities.reads_stdin = !capabilities.keeps_state && !names_file;
        capabilities.names_output = !capabilities.keeps_state && out.is_some();

        let mut program = Self {
            command_line: shown,
            echoes: ProgramEchoes::new(
                reader,
                &origin.secrets,
                super::echoes_of_files(&arguments, &folder)?,
            )?,
            capabilities,
            executable,
            arguments,
            has_placeholders,
            names_file,
            unstarted_exit: None,
            clean_environment: |_| (),
            links,
            originals: Vec::new(),
            home: None,
            out,
            changes,
            locked,
            told_fresh: Arc::new(Once::new()),
            service: None,
            last_reader: None,
        };
        if let Some((importer, function)) = function {
            program.run_in_worker(reader, importer, &folder, function.into());
        } else if reader.kind == ReaderKind::Native {
            program.run_as_native();
        }
        Ok(program)
    }

    /// Has the interpreter run scathe's worker, which imports the module and calls the function.
    fn run_in_worker(&mut self, reader: &Reader, importer: Importer, folder: &Path, function: Text) {
        // By its full path, since Python looks itself up on PATH to find its virtual environment.
        let interpreter = Text::from(&self.executable);
        let module = self.arguments[1].clone();
        self.command_line = reader.command_line_under(&interpreter);
        let takes = reader.takes().map_or("path", Takes::name).into();
        if importer == Importer::Node {
            self.arguments =
                vec![interpreter, "-e".into(), NODE_WORKER.into(), folder.into(), module, function, takes];
            return;
        }
        let role = importer.placeholder().unwrap_or_default().into();
        self.arguments =
            vec![interpreter, "-c".into(), PYTHON_START.into(), folder.into(), module, function, role, takes];
        self.arguments.extend(PYTHON_MODULES.iter().copied().map(Text::from));
    }

    /// Has scathe's own executable read the file.
    fn run_as_native(&mut self) {
        self.arguments.splice(..0, [Text::from("scathe"), NATIVE_COMMAND.into()]);
        self.command_line = command_line(&self.arguments);
        self.unstarted_exit = Some(NATIVE_NOT_STARTED);
        self.clean_environment = remove_native_switches;
    }
}

/// What has been found of a reader so far. Each file is locked before it is hashed, so that no change can fall
/// between the two.
#[derive(Default)]
struct Search {
    arguments: Vec<Text>,
    links: Vec<NamedFile>,
    changes: Vec<String>,
    locked: Vec<Locked>,
}

impl Search {
    /// Finds the files that the reader names. Each gets its real path in its argument, or else a link.
    fn find_files(&mut self, reader: &Reader, origin: &Origin, folder: &Path) -> Result<(), ProcessError> {
        for file in &reader.files {
            let real = real_path(file, origin, folder)?;
            // The first argument is the executable, which is measured later.
            if file.content.is_some() && file.argument != Some(0) {
                self.locked.push(Locked::now(&real));
                if Some(measure(&real)?) != file.content {
                    self.changes.push(format!("{} has changed", file.path.0.escaped()));
                }
            }

            if let Some(index) = file.argument {
                let argument = self.arguments.get_mut(index).ok_or_else(malformed)?;
                let before = argument.as_bytes().strip_suffix(file.path.as_bytes()).ok_or_else(malformed)?;
                *argument = OsStr::from_bytes(&[before, real.as_os_str().as_bytes()].concat()).into();
            } else if reader.importer().is_none() {
                // scathe's own workers need no link, since they import from the real folder.
                let top = top_part(file.path.as_path()).ok_or_else(malformed)?;
                let is_argument = reader
                    .arguments
                    .windows(2)
                    .any(|pair| pair[0].as_bytes() != b"-m" && ends_with_path(&pair[1], top));
                let is_data = is_argument && !is_script(&real);
                self.links.push(NamedFile {
                    name: top.into(),
                    real: folder.join(top),
                    is_data,
                    is_copied: false,
                });
            }
        }
        self.links.sort();
        self.links.dedup();
        Ok(())
    }

    /// Finds the executable, and compares it and its libraries with those of the plan.
    fn find_executable(&mut self, reader: &Reader, is_warm: bool) -> Result<PathBuf, ProcessError> {
        let executable = executable(reader.kind, self.arguments.first().ok_or_else(malformed)?.as_path())?;
        self.locked.push(Locked::now(&executable));
        if measure(&executable)? != reader.executable {
            self.changes.push(format!("the executable {} is different", executable.escaped()));
        } else if !reader.libraries.is_empty() {
            let paths = library_paths(&executable);
            // A warm worker loads them once, and its cases are too short to look at each again.
            if !is_warm {
                self.locked.extend(paths.iter().map(|path| Locked::now(path)));
            }
            let mut new = library_names(&paths);
            new.retain(|name| !reader.libraries.contains(name));
            if !new.is_empty() {
                self.changes.push(format!("it now loads {}", new.join(", ")));
            }
        }
        Ok(executable)
    }
}

/// The absolute path of one of the user's files, in the first of the folders that has it.
fn find_original(typed: &Text, folders: [&Path; 2]) -> Option<Text> {
    let mut places =
        folders.into_iter().filter_map(|folder| Some(folder.canonicalize().ok()?.join(typed.as_path())));
    // A pipe or a device, such as /dev/stdin, is nobody's file.
    places.find(|path| path.is_file() || path.is_dir()).as_ref().map(Text::from)
}

fn command_line(arguments: &[Text]) -> String {
    arguments.iter().map(Text::quoted).collect::<Vec<_>>().join(" ")
}

/// Returns where one of the reader's files is now. One that was named by an absolute path is looked for there, and
/// then by its name in `folder`.
fn real_path(file: &ReaderFile, origin: &Origin, folder: &Path) -> Result<PathBuf, ProcessError> {
    let typed = file.origin.and_then(|index| origin.paths.get(index)).map(Text::as_path);
    let beside: PathBuf = folder.join(file.path.as_path()).components().collect();
    let path = match typed {
        Some(typed) if typed.exists() || !beside.exists() => typed.to_owned(),
        _ => beside,
    };
    path.metadata().map_err(|error| missing(&path, error))?;
    Ok(path)
}

/// Whether an argument is a path, or `--flag=` and that path.
fn ends_with_path(argument: &Text, path: &OsStr) -> bool {
    let value = argument.as_bytes().rsplit(|&byte| byte == b'=').next().unwrap_or_default();
    Path::new(OsStr::from_bytes(value)) == Path::new(path)
}

/// Returns the first name in a relative path, or `None` if the path begins in any other way.
fn top_part(path: &Path) -> Option<&OsStr> {
    match path.components().find(|part| *part != Component::CurDir)? {
        Component::Normal(top) => Some(top),
        _ => None,
    }
}

fn missing(path: &Path, error: std::io::Error) -> ProcessError {
    ProcessError::Start(format!(
        "the reader needs {}: {error}; run this from the folder that the plan was prepared in",
        path.escaped()
    ))
}
