//! Recognises a forgotten `--` before the judged program, which clap blames on one of that program's words.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use clap::{Arg, Command};
use scathe_evidence::Text;
use scathe_text::secrets;

use crate::failure::Failure;

/// Flags that take the place of a command.
const INSTEAD_OF_A_COMMAND: [&str; 3] = ["python", "reader", "url"];

/// The failure for a command line that clap refused, if a missing `--` explains it. `words` follow `scathe`.
pub fn forgotten(mut definition: Command, words: &[OsString]) -> Option<Failure> {
    definition.build();
    let (own, program) = words.split_at(first_stray_word(&definition, words)?);
    if !looks_like_a_command(program) {
        return None;
    }
    Some(Failure::usage(format!(
        "`--` is missing before {}, so its words were read as scathe's. Put scathe's own options first, then \
         `--`, then the command:\n  scathe {} -- {}",
        Text::from(program.first()?).quoted(),
        quoted(own),
        quoted(program)
    )))
}

/// The index of the first word that is no option, no option's value and not the input file.
fn first_stray_word(mut command: &Command, words: &[OsString]) -> Option<usize> {
    let mut words = words.iter().map(|word| word.to_string_lossy()).enumerate();
    while command.has_subcommands() {
        command = command.find_subcommand(&*words.next()?.1)?;
    }
    command.get_positionals().find(|argument| argument.is_last_set())?;
    let mut has_input = false;
    while let Some((index, word)) = words.next() {
        if word.starts_with('-') {
            // At `--` or an unknown flag, clap's message is the right one.
            let (flag, has_value) = flag(command, &word)?;
            if flag.get_long().is_some_and(|long| INSTEAD_OF_A_COMMAND.contains(&long)) {
                return None;
            }
            if flag.get_action().takes_values() && !has_value {
                words.next();
            }
        } else if has_input {
            return Some(index);
        } else {
            has_input = true;
        }
    }
    None
}

/// The flag that a word names, and whether the word holds its value too.
fn flag<'a>(command: &'a Command, word: &str) -> Option<(&'a Arg, bool)> {
    let mut flags = command.get_arguments();
    if let Some(long) = word.strip_prefix("--") {
        let name = long.split('=').next()?;
        return Some((flags.find(|flag| flag.get_long() == Some(name))?, long.contains('=')));
    }
    let mut letters = word.chars().skip(1);
    let short = letters.next()?;
    Some((flags.find(|flag| flag.get_short() == Some(short))?, letters.next().is_some()))
}

/// Tells a command from a second input file, or from a value too many.
fn looks_like_a_command(words: &[OsString]) -> bool {
    let Some(first) = words.first() else { return false };
    let names = |flag: &str| words.iter().any(|word| word == format!("--{flag}").as_str());
    if INSTEAD_OF_A_COMMAND.into_iter().any(names) && !is_program(first) {
        return false;
    }
    match words.iter().position(|word| word == "--") {
        // That `--` may be the program's own, as in `cat -- {}`.
        Some(at) => is_program(first) && words.get(at + 1).is_some_and(|next| next == "{}"),
        None => is_program(first) || !Path::new(first).exists() || words.iter().any(|word| word == "{}"),
    }
}

fn is_program(word: &OsStr) -> bool {
    let is_executable = |path: &Path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if word.as_encoded_bytes().contains(&b'/') {
        return is_executable(Path::new(word));
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| is_executable(&folder.join(word)))
}

fn quoted(words: &[OsString]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.as_bytes()).collect();
    let masked = secrets::mask(&words, &secrets::find(&words));
    masked.iter().map(|word| Text::from(OsStr::from_bytes(word)).quoted()).collect::<Vec<_>>().join(" ")
}
