//! The versions behind a finding, for a page. No judged program is run for this, since the plan may be a stranger's.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use scathe_evidence::{Folder, Importer, Reader, Text};
use scathe_process::{Program, find_on_path};

use crate::report::markdown::code;
use crate::report::words::listed;

const MOST_NAMED: usize = 8;

/// Returns a few lines on each program, by its role, and last one on scathe and the `platform`.
pub fn lines(folder: &Folder, programs: &[(&str, &Reader)], platform: &str) -> Vec<String> {
    // It is not sealed, so evidence may come without it.
    let origin = folder.origin().unwrap_or_default();
    let mut lines = Vec::new();
    for (role, reader) in programs {
        let name = code(reader.arguments.first().map(Text::as_bytes).unwrap_or_default());
        let sha256 = code(reader.executable.sha256.to_string());
        lines.push(format!(
            "The {role}: {}, where {name} has the SHA-256 {sha256}",
            code(reader.command_line())
        ));
        if !reader.libraries.is_empty() {
            lines.push(format!(
                "Its libraries: {}",
                listed(reader.libraries.iter().take(MOST_NAMED).map(code))
            ));
        }
        // What is installed says nothing about a program that has changed since the run.
        let Ok(executable) = Program::unchanged_executable(reader, &origin, folder.path()) else { continue };
        let mut packages = system_packages(reader, &executable);
        if reader.importer() != Some(Importer::Node) {
            packages.extend(python_packages(
                reader,
                &executable,
                &folder.path().join(origin.directory.as_path()),
            ));
        }
        if !packages.is_empty() {
            lines.push(format!(
                "Its packages, at the time of this export: {}",
                listed(packages.iter().take(MOST_NAMED).map(code))
            ));
        }
    }
    lines.push(format!("Found by {} on {}", code(&folder.plan().tool), code(platform)));
    lines
}

/// The packages of the executable, and of the programs that a shell's script names.
fn system_packages(reader: &Reader, executable: &Path) -> BTreeSet<String> {
    let mut programs = vec![executable.to_owned()];
    if let [_, flag, script, ..] = &reader.arguments[..]
        && flag.as_bytes() == b"-c"
    {
        let script = script.to_string();
        let commands =
            script.split(['|', ';', '&', '\n']).filter_map(|command| command.split_whitespace().next());
        programs.extend(commands.filter_map(find_on_path).take(MOST_NAMED));
    }
    programs.iter().filter_map(|program| package_of(&program.canonicalize().ok()?)).collect()
}

fn package_of(file: &Path) -> Option<String> {
    let path = file.to_str()?;
    // Debian may still list under /bin what lies in /usr/bin.
    let owner =
        ask("dpkg-query", &["-S", path]).or_else(|| ask("dpkg-query", &["-S", path.strip_prefix("/usr")?]));
    match owner {
        Some(owner) => ask("dpkg-query", &["-W", "-f", "${Package} ${Version}", owner.split(':').next()?]),
        None => ask("rpm", &["-qf", path]),
    }
}

/// The last line that the system's package tool prints, if it has an answer.
fn ask(tool: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(tool).args(arguments).stdin(Stdio::null()).output().ok()?;
    if !output.status.success() {
        return None;
    }
    String::from_utf8(output.stdout).ok()?.lines().last().map(String::from)
}

/// The distributions in the interpreter's environment that the arguments or the user's modules name.
fn python_packages(reader: &Reader, interpreter: &Path, project: &Path) -> BTreeSet<String> {
    let mut source = reader.arguments.iter().map(|word| format!("{word}\n")).collect::<String>();
    for file in reader.files.iter().filter(|file| file.path.as_bytes().ends_with(b".py")) {
        let path = project.join(file.path.as_path());
        let text = if path.is_file() { fs::read_to_string(path).unwrap_or_default() } else { continue };
        source.extend(text.lines().filter(|line| line.contains("import ")).flat_map(|line| [line, "\n"]));
    }
    let words: BTreeSet<_> =
        source.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();

    let mut packages = BTreeSet::new();
    // A virtual environment's `python` leads to a file that is named for its version.
    let real = interpreter.canonicalize().unwrap_or_default();
    let version = real.file_name().and_then(|name| name.to_str()?.strip_prefix("python3."));
    packages.extend(version.map(|minor| format!("Python 3.{minor}")));
    for found in import_folders(interpreter, project).iter().flat_map(|folder| entries(folder)) {
        let name = found.file_name().and_then(|name| name.to_str()?.strip_suffix(".dist-info"));
        let Some(name) = name else { continue };
        // Each line of the record begins with the path of a module's file.
        let record = fs::read_to_string(found.join("RECORD")).unwrap_or_default();
        let mut modules = record.lines().filter_map(|line| line.split(['/', '.']).next());
        if modules.any(|module| !module.is_empty() && words.contains(module)) {
            packages.insert(name.replacen('-', " ", 1));
        }
    }
    packages
}

/// Where the distributions of an interpreter may lie.
fn import_folders(interpreter: &Path, project: &Path) -> Vec<PathBuf> {
    let mut folders = vec![project.to_owned()];
    folders.extend(std::env::split_paths(&std::env::var_os("PYTHONPATH").unwrap_or_default()));
    let prefix = interpreter.ancestors().nth(2).unwrap_or(interpreter);
    for library in [prefix.join("lib"), prefix.join("local/lib")].iter().flat_map(|folder| entries(folder)) {
        // The second is Debian's name.
        folders.extend([library.join("site-packages"), library.join("dist-packages")]);
    }
    folders
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
