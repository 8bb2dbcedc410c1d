//! What a word is, going by the program and the flag before it.

use super::Span;
use super::names::{announces, is_name_byte, is_switch, lists};

const SHELLS: &str = "sh bash dash zsh ksh ash fish";
const INTERPRETERS: &str = "python pypy node nodejs bun ruby perl php Rscript lua julia";

/// Where a flag's value stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Only in the same word: `mysql -p db` asks for the password.
    Joined,
    /// Only in the next word.
    Next,
    /// In either, and the flag may end a run of switches, as in `-qP`.
    Anywhere,
}

/// Which part of a flag's value is secret.
#[derive(Clone, Copy)]
enum Part {
    All,
    /// What follows this byte in a login such as `user:password`.
    After(u8),
    /// All, unless it names a file of cookies.
    Cookies,
}

/// Flags whose names do not tell, with the programs that have them.
const TERSE: &[(&str, &str, Place, Part)] = &[
    (
        "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh mariadb \
         mariadb-dump mariadb-admin mariadb-import mariadb-check",
        "-p",
        Place::Joined,
        Part::All,
    ),
    ("7z 7za 7zr 7zz rar unrar", "-p -hp", Place::Joined, Part::All),
    ("zip unzip sqlcmd bcp mosquitto_pub mosquitto_sub", "-P", Place::Anywhere, Part::All),
    ("redis-cli valkey-cli keydb-cli", "-a", Place::Next, Part::All),
    (
        "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell mutool unar lsar",
        "-p",
        Place::Next,
        Part::All,
    ),
    ("ldapsearch ldapadd ldapmodify", "-w", Place::Anywhere, Part::All),
    ("openssl", "-k -K -hmac", Place::Next, Part::All),
    ("ssh-keygen", "-P -N", Place::Next, Part::All),
    ("pdftk", "input_pw user_pw owner_pw", Place::Next, Part::All),
    ("curl", "-u -U --user --proxy-user", Place::Anywhere, Part::After(b':')),
    ("curl", "-b", Place::Anywhere, Part::Cookies),
    ("http https xh", "-a", Place::Next, Part::After(b':')),
    ("smbclient", "-U --user", Place::Anywhere, Part::After(b'%')),
];

/// Whether the word after these is a shell's script.
pub fn announce_script(before: &[&[u8]]) -> bool {
    before.last().is_some_and(|flag| ends_switches(flag, b'c')) && ends_in_options_of(before, SHELLS)
}

/// Whether the word after these is a program in another language.
pub fn announce_source(before: &[&[u8]]) -> bool {
    before.last().is_some_and(|flag| lists("-c -e -r --eval", flag))
        && ends_in_options_of(before, INTERPRETERS)
}

/// Returns the secret in a word that is the value of a flag, or a terse flag joined to its value.
pub fn value(before: &[&[u8]], word: &[u8]) -> Option<Span> {
    let previous = *before.last()?;
    // OpenSSL's form, in which only the value tells.
    if word.starts_with(b"pass:") {
        return Some(Span::new("pass:".len()..word.len(), b"password"));
    }
    let is_flag = word.starts_with(b"--") || matches!(word, [b'-', _]);
    let is_after_flag = previous.starts_with(b"-") && previous.iter().copied().all(is_name_byte);
    if is_after_flag && !is_flag && !is_switch(previous) && announces(previous, word) {
        return Some(Span::new(0..word.len(), previous));
    }
    if lists("-H --header", previous)
        && let Some(header) = super::inline::header(word, 0)
    {
        return Some(header);
    }
    // A later `-p` belongs to the program that sshpass starts.
    let start = match before {
        [.., program, b"-p"] if runs(&[program], "sshpass") => Some(0),
        [.., program] if runs(&[program], "sshpass") && word.starts_with(b"-p") => Some(2),
        _ => None,
    };
    match start {
        Some(start) => secret_part(word, start, Part::All),
        None => terse_value(before, previous, word),
    }
}

fn terse_value(before: &[&[u8]], previous: &[u8], word: &[u8]) -> Option<Span> {
    for &(programs, flags, place, part) in TERSE {
        let mut flags = flags.split(' ').map(str::as_bytes);
        if let Some(start) = flags.find_map(|flag| value_start(flag, place, previous, word))
            && runs(before, programs)
        {
            return secret_part(word, start, part);
        }
    }
    None
}

fn value_start(flag: &[u8], place: Place, previous: &[u8], word: &[u8]) -> Option<usize> {
    let follows_switches =
        place == Place::Anywhere && matches!(flag, [b'-', letter] if ends_switches(previous, *letter));
    if follows_switches || (place != Place::Joined && previous == flag) {
        return Some(0);
    }
    let rest = word.strip_prefix(flag)?;
    match (place, flag.starts_with(b"--")) {
        (Place::Next, _) => None,
        (_, true) => rest.starts_with(b"=").then_some(flag.len() + 1),
        (_, false) => Some(flag.len()),
    }
}

fn secret_part(word: &[u8], start: usize, part: Part) -> Option<Span> {
    match part {
        Part::All => Some(Span::new(start..word.len(), b"password")),
        Part::Cookies => word.contains(&b'=').then(|| Span::new(start..word.len(), b"cookie")),
        Part::After(separator) => {
            let at = start + word[start..].iter().position(|&byte| byte == separator)?;
            // With no password, the user's name is an API key.
            Some(Span::new(if at + 1 == word.len() { start..at } else { at + 1..word.len() }, b"password"))
        }
    }
}

/// Whether a word is a short run of one-letter flags that ends in this one.
fn ends_switches(word: &[u8], letter: u8) -> bool {
    match word {
        [b'-', switches @ .., last] => {
            *last == letter
                && switches.len() <= 5
                && switches.iter().all(u8::is_ascii_alphabetic)
                && !switches.contains(&letter)
        }
        _ => false,
    }
}

/// After a script's name, as in `python tool.py -c`, an option is the script's and not the interpreter's.
fn ends_in_options_of(words: &[&[u8]], programs: &str) -> bool {
    let program =
        words.iter().rfind(|word| !word.starts_with(b"-") && !lists("pipefail errexit nounset", word));
    program.is_some_and(|program| runs(&[program], programs))
}

/// Whether any word names one of the programs. It need not be the first, because of `env`, `sudo` and their like.
fn runs(words: &[&[u8]], programs: &str) -> bool {
    words.iter().any(|word| {
        let name = word.rsplit(|&byte| byte == b'/').next().unwrap_or(word);
        let version = name.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
        lists(programs, &name[..name.len() - version])
    })
}
