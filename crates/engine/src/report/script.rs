//! Spells a plan's programs for a Bash script that runs without scathe. Each word of the user's is quoted.

mod function;
mod server;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use scathe_evidence::{Folder, Origin, Reader, ReaderFile, ReaderKind, Text, resolved, way_between};
use scathe_process::{fill, is_code, names_file, out};
use scathe_text::secrets::MASK;

/// Links are copied as what they lead to, and variables follow, so that nothing reaches the original.
const COPY_HOME: &str = r#"original=$(realpath -e -- "$READER_HOME") || exit 2
copy_home() {
  home=$(mktemp -d -p "$work") || exit 2
  cp -aL "$original"/. "$home" 2> /dev/null
  unset XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
  for name in $(compgen -e); do
    [[ $name != HOME && ${!name} = /* ]] && value=$(realpath -qe -- "${!name}") &&
      [[ $value/ = "$original"/* ]] && export "$name=$home${value#"$original"}"
  done
}"#;

const START: [&str; 3] = [
    r#"here=$PWD; work=$(mktemp -d) && cd "$work" || exit 2"#,
    r#"remove() { chmod -Rf u+rwX "$1"; rm -rf "$1"; }; trap 'remove "$work"' EXIT"#,
    r#"export TZ=UTC LANG=C.UTF-8; unset "${!LC_@}""#,
];

/// Whether `$status` is that of a signal, or the `trace` shows a worker's crash. A program's own `exit(-1)` gives 255.
pub const DIED: &str =
    "(( status > 128 && status < 160 )) || grep -sqE 'killed by SIG(SEGV|BUS|ILL|FPE)' trace";

/// A script under way.
pub struct Script {
    origin: Origin,
    /// The folder that scathe was started in.
    directory: PathBuf,
    /// The way there from the export.
    project: Text,
    /// The lines that come first, since the programs need them.
    settings: Vec<String>,
    /// Whether the programs have ports.
    has_server: bool,
    /// Whether `{}` is an absolute path.
    is_absolute: bool,
    /// How many of the user's files are copied, each to a folder of its own.
    copies: usize,
    lines: Vec<String>,
}

/// How a script runs one program, in the folder that holds its input.
pub struct Call {
    /// The commands that put there what else it needs.
    pub before: Vec<String>,
    /// The command itself.
    pub command: String,
    /// The file or folder that `{out}` names.
    pub out: Option<Text>,
}

impl Script {
    /// Starts a script that is run in the `export`, and goes on in an empty folder. `$here` is the export.
    pub fn new(folder: &Folder, export: &Path) -> Self {
        let origin = folder.origin().unwrap_or_default();
        let directory = resolved(&folder.path().join(origin.directory.as_path()));
        let project = Text::from(&Path::new(".").join(way_between(&resolved(export), &directory)));
        Self {
            origin,
            directory,
            project,
            settings: Vec::new(),
            has_server: false,
            is_absolute: false,
            copies: 0,
            lines: START.map(String::from).into(),
        }
    }

    /// Has `{}` be an absolute path, which is the same for each folder that the script goes into with `enter`.
    pub fn with_absolute_paths(mut self) -> Self {
        self.line(r#"enter() { cd "$1" && ln -sfn "$PWD" "$work"/at || exit 2; }"#);
        Self { is_absolute: true, ..self }
    }

    /// Adds a line.
    pub fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    /// Returns the words that start a program under strace, in a folder beside the `trace` that this writes.
    pub fn strace(&mut self) -> &'static str {
        self.require_strace();
        "strace -fy -o ../trace"
    }

    /// Ends the script where strace is missing or forbidden. It would else take that for a fault that is gone.
    pub fn require_strace(&mut self) {
        self.set(r#"strace -o /dev/null true || { echo "This needs strace."; exit 2; }"#.into());
    }

    /// Returns all lines.
    pub fn finish(self) -> Vec<String> {
        [vec!["#!/bin/bash".into()], self.settings, self.lines].concat()
    }

    /// Returns how to run a program with `file` for its `{}`, behind a `wrapper` such as `timeout 5 `. A worker of the
    /// user's and a native reader need scathe.
    pub fn call(&mut self, reader: &Reader, file: &Text, wrapper: &str) -> Option<Call> {
        let mut call = Call { before: Vec::new(), command: String::new(), out: None };
        if reader.has_home {
            self.require("READER_HOME", "the folder with the keys and settings");
            self.set(COPY_HOME.into());
            call.before.push("copy_home".into());
            call.command += r#"HOME="$home" "#;
        }
        if let Some(importer) = reader.importer() {
            call.command += &self.function(reader, importer, file, wrapper)?;
            return Some(call);
        } else if reader.kind != ReaderKind::Command {
            return None;
        }

        let mut words = Vec::new();
        for index in 0..reader.arguments.len() {
            words.push(self.word(reader, index, file, &mut call.before)?);
        }
        call.command += &format!("{wrapper}{}", words.join(" "));
        let takes_stdin = !self.has_server && !reader.arguments.iter().any(names_file);
        let stdin = if takes_stdin { file.quoted() } else { "/dev/null".into() };
        call.command += &format!(" < {stdin}");
        for linked in reader.files.iter().filter(|file| file.argument.is_none()) {
            let top = linked.path.as_path().components().find(|part| *part != Component::CurDir)?;
            let put = if is_code(&self.directory.join(top)) { "ln -sfn" } else { "cp -aL" };
            call.before.push(format!("{put} {}/{} .", self.project(), Text::from(&top).quoted()));
        }
        if let Some(out) = out(&reader.arguments) {
            let name = Text(out.name);
            if out.is_folder {
                call.before.push(format!("mkdir -p {}", name.quoted()));
            }
            call.out = Some(name);
        }
        Some(call)
    }

    /// One argument, with a variable in place of each secret, and the path of a file that it names. The commands that
    /// copy that file are added to `before`.
    fn word(
        &mut self,
        reader: &Reader,
        index: usize,
        file: &Text,
        before: &mut Vec<String>,
    ) -> Option<String> {
        let arguments = reader.masked(&reader.arguments);
        let mut argument = arguments.get(index)?.as_bytes();
        let mut path = String::new();
        if let Some(named) = reader.files.iter().find(|named| named.argument == Some(index)) {
            argument = argument.strip_suffix(named.path.as_bytes())?;
            path = self.path_of(named)?;
            if self.is_users_data(named) {
                self.copies += 1;
                let folder = format!(r#""$work"/named{}"#, self.copies);
                before.push(format!("remove {folder}; mkdir {folder}; cp -aL {path} {folder}"));
                path = format!("{folder}/{}", Text::from(named.path.as_path().file_name()?).quoted());
            }
        }
        // No argument holds a zero byte, so that can stand for the folder.
        let file = Text::from(OsStr::from_bytes(
            &[if self.is_absolute { &b"\0"[..] } else { b"" }, file.as_bytes()].concat(),
        ));
        let quoted = |bytes: &[u8]| {
            let filled = fill(&OsStr::from_bytes(bytes).into(), &file, None);
            let pieces = filled.as_bytes().split(|&byte| byte == 0).map(|piece| match piece {
                [] => String::new(),
                _ => Text::from(OsStr::from_bytes(piece)).quoted(),
            });
            Vec::from_iter(pieces).join(r#""$work"/at/"#)
        };
        let has_server = self.has_server;
        let literal =
            |bytes: &[u8]| if has_server { server::with_ports(bytes, quoted) } else { quoted(bytes) };
        let mut word = String::new();
        let mut done = 0;
        for secret in reader.withheld.iter().filter(|secret| secret.argument == index) {
            let variable = &secret.variable;
            if !variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                return None;
            }
            self.require(variable, "the secret that the command needs");
            word += &format!(r#"{}"${variable}""#, literal(argument.get(done..secret.offset)?));
            done = secret.offset + MASK.len();
        }
        word += &(literal(argument.get(done..)?) + &path);
        Some(if word.is_empty() { "''".into() } else { word })
    }

    /// Whether a program gets only a copy of a file or folder. It may change its data, and nothing here would stop it.
    fn is_users_data(&self, file: &ReaderFile) -> bool {
        let typed = file.origin.and_then(|index| self.origin.paths.get(index)).unwrap_or(&file.path);
        let path = self.directory.join(typed.as_path());
        // A folder such as /tmp or /usr/share is the system's, and may be huge.
        let is_systems = path.is_dir() && (path.components().count() <= 2 || path.starts_with("/usr"));
        file.argument != Some(0) && !is_code(&path) && !is_systems
    }

    /// Where one of a program's own files is. The name of the user's home is left out.
    fn path_of(&mut self, file: &ReaderFile) -> Option<String> {
        let Some(index) = file.origin else {
            return Some(format!("{}/{}", self.project(), file.path.quoted()));
        };
        let path = self.origin.paths.get(index)?;
        let below =
            std::env::home_dir().and_then(|home| path.as_path().strip_prefix(home).ok().map(Text::from));
        Some(below.map_or_else(|| path.quoted(), |below| format!(r#""$HOME"/{}"#, below.quoted())))
    }

    fn project(&mut self) -> &'static str {
        self.set(format!(
            "project=$(realpath {})  # where the program's own files are",
            self.project.quoted()
        ));
        r#""$project""#
    }

    /// Exit 1 would say that the fault is there.
    fn require(&mut self, variable: &str, what: &str) {
        self.set(format!(r#"[[ ${variable} ]] || {{ echo "Set {variable} to {what}."; exit 2; }}"#));
    }

    fn set(&mut self, line: String) {
        if !self.settings.contains(&line) {
            self.settings.push(line);
        }
    }
}

/// Returns what to add to a command's output, so that it loses what the patterns of `--ignore` match.
pub fn without_noise(patterns: &[String]) -> String {
    let filter =
        |pattern: &String| format!(" | NOISE={} perl -pe 's/$ENV{{NOISE}}//g'", Text::from(pattern).quoted());
    patterns.iter().map(filter).collect()
}

/// Returns the words that start a program for which a disk is full at so many `bytes` of a file. strace cannot cut a
/// write short, and this can.
pub fn on_a_full_disk(bytes: &str) -> String {
    format!(r#"bash -c 'trap "" XFSZ; exec "$@"' - prlimit --fsize={bytes}"#)
}

/// The names by which strace knows each sort of call.
#[expect(missing_docs, reason = "the names say it")]
pub mod calls {
    pub const OPEN: &str = "'?open,openat'";
    pub const READ: &str = "read,pread64,readv,preadv,copy_file_range,sendfile,splice";
    pub const LIST: &str = "'?getdents,getdents64'";
    pub const WRITE: &str = "write,pwrite64,writev,pwritev,copy_file_range,sendfile,splice";
    pub const CREATE: &str = "'?open,?creat,openat'";
    pub const MKDIR: &str = "'?mkdir,mkdirat'";
    pub const SYMLINK: &str = "'?symlink,symlinkat'";
    pub const REMOVE: &str = "'?unlink,unlinkat,?rmdir'";
    pub const RESIZE: &str = "'?open,openat,truncate,ftruncate,fallocate'";
    pub const SET_LENGTH: &str = "truncate,ftruncate,fallocate";
    pub const CHMOD: &str = "'?chmod,fchmod,fchmodat'";
    pub const SYNC: &str = "fsync,fdatasync,msync,syncfs";
    pub const CLOSE: &str = "close";
    pub const LINK: &str = "'?link,linkat'";
    pub const STAT: &str = "'%%stat,?access,faccessat,?faccessat2'";
    pub const NAME: &str = "'?rename,?renameat,renameat2,?link,linkat'";
    pub const RENAME: &str = "'?rename,?renameat,renameat2'";
}
