//! What a word is, going by the program and the flag before it.

use super::Span;
use super::names::{announces, is_name_byte, is_switch, lists};

const SHELLS: &str = "sh bash dash zsh ksh ash fish";
const INTERPRETERS: &str = "python pypy node nodejs bun ruby perl php Rscript lua julia";
/// More letters than this before a flag's own are taken for a long option with one dash, and not for switches.
const MAX_SWITCHES: usize = 5;

/// Where a flag's value stands.
#[derive(Clone, Copy, PartialEq)]
enum ValuePlace {
    /// Only in the same word: `mysql -p db` asks for the password.
    Joined,
    /// Only in the next word.
    Next,
    /// In the same word or the next. The flag may also end a run of switches, as in `-qP`.
    Anywhere,
}

/// Which part of a flag's value is secret.
#[derive(Clone, Copy)]
enum SecretPart {
    All,
    /// What follows this byte in a login such as `user:password`.
    After(u8),
    /// The whole value if it holds cookies, and nothing if it names a file of them.
    Cookies,
}

/// Flags that take a secret, though their names do not say so. Each row has the programs, their flags, where the value
/// stands, and which part of it is secret.
const TERSE_FLAGS: &[(&str, &str, ValuePlace, SecretPart)] = &[
    (
        "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh mariadb \
         mariadb-dump mariadb-admin mariadb-import mariadb-check",
        "-p",
        ValuePlace::Joined,
        SecretPart::All,
    ),
    ("7z 7za 7zr 7zz rar unrar", "-p -hp", ValuePlace::Joined, SecretPart::All),
    ("zip unzip sqlcmd bcp mosquitto_pub mosquitto_sub", "-P", ValuePlace::Anywhere, SecretPart::All),
    ("redis-cli valkey-cli keydb-cli", "-a", ValuePlace::Next, SecretPart::All),
    (
        "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell mutool unar lsar",
        "-p",
        ValuePlace::Next,
        SecretPart::All,
    ),
    ("ldapsearch ldapadd ldapmodify", "-w", ValuePlace::Anywhere, SecretPart::All),
    ("openssl", "-k -K -hmac", ValuePlace::Next, SecretPart::All),
    ("ssh-keygen", "-P -N", ValuePlace::Next, SecretPart::All),
    ("pdftk", "input_pw user_pw owner_pw", ValuePlace::Next, SecretPart::All),
    ("curl curlie hurl", "-u -U --user --proxy-user", ValuePlace::Anywhere, SecretPart::After(b':')),
    ("curl", "-E --cert --proxy-cert", ValuePlace::Anywhere, SecretPart::After(b':')),
    ("ab", "-A -P", ValuePlace::Anywhere, SecretPart::After(b':')),
    ("lwp-request", "-C", ValuePlace::Anywhere, SecretPart::After(b':')),
    ("curl", "-b", ValuePlace::Anywhere, SecretPart::Cookies),
    ("http https xh xhs hey oha", "-a", ValuePlace::Next, SecretPart::After(b':')),
    ("lftp", "-u", ValuePlace::Anywhere, SecretPart::After(b',')),
    (
        "smbclient rpcclient smbcacls smbget smbtree net winexe",
        "-U --user",
        ValuePlace::Anywhere,
        SecretPart::After(b'%'),
    ),
];

/// Returns a variable that holds a program's options as that program's command, with each byte in its place.
pub fn as_command(word: &[u8]) -> Option<Vec<u8>> {
    let equals = word.iter().position(|&byte| byte == b'=')?;
    let program = word[..equals].strip_suffix(b"OPT").unwrap_or(&word[..equals]);
    lists("ZIP UNZIP RAR", program).then(|| {
        let mut command = program.to_ascii_lowercase();
        command.resize(equals + 1, b' ');
        [&command, &word[equals + 1..]].concat()
    })
}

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
    // OpenSSL marks a password in the value itself, whatever the flag.
    if word.starts_with(b"pass:") {
        return Some(Span::new("pass:".len()..word.len(), b"password"));
    }
    let is_flag = word.starts_with(b"--") || matches!(word, [b'-', _]);
    let is_after_flag = previous.starts_with(b"-") && previous.iter().copied().all(is_name_byte);
    if is_after_flag && !is_flag && !is_switch(previous) && announces(previous, word) {
        return Some(Span::new(0..word.len(), previous));
    }
    if is_after_flag && let Some(password) = super::inline::named_login(previous, word, 0..word.len()) {
        return Some(password);
    }
    // Oracle's tools take `user/password@service`.
    if runs(before, "sqlplus sqlldr expdp impdp rman")
        && let Some(slash @ 1..) = word.iter().position(|&byte| !is_name_byte(byte) && byte != b'=')
        && word[slash] == b'/'
    {
        let end = word.iter().rposition(|&byte| byte == b'@').filter(|&at| at > slash).unwrap_or(word.len());
        return Some(Span::new(slash + 1..end, b"password"));
    }
    // In a rule for a user of Redis, that mark adds a password.
    if word.starts_with(b">")
        && before.contains(&&b"--user"[..])
        && runs(before, "redis-server valkey-server")
    {
        return secret_part(word, ">".len(), SecretPart::All);
    }
    if previous == b"-x" && runs(before, "curl hurl") {
        return super::inline::named_login(b"proxy", word, 0..word.len());
    }
    if lists("-H --header", previous)
        && let Some(header) = super::inline::header(word, 0)
    {
        return Some(header);
    }

    // Only a `-p` right after `sshpass` is its own. A later one belongs to the program that it starts.
    match before {
        [.., program, b"-p"] if runs(&[program], "sshpass") => secret_part(word, 0, SecretPart::All),
        [.., program] if runs(&[program], "sshpass") && word.starts_with(b"-p") => {
            secret_part(word, "-p".len(), SecretPart::All)
        }
        _ => terse_value(before, previous, word),
    }
}

fn terse_value(before: &[&[u8]], previous: &[u8], word: &[u8]) -> Option<Span> {
    for &(programs, flags, place, part) in TERSE_FLAGS {
        let mut flags = flags.split(' ').map(str::as_bytes);
        if let Some(start) = flags.find_map(|flag| value_start(flag, place, previous, word))
            && runs(before, programs)
        {
            return secret_part(word, start, part);
        }
    }
    None
}

/// Returns where the flag's value starts in `word`, if `word` holds it.
fn value_start(flag: &[u8], place: ValuePlace, previous: &[u8], word: &[u8]) -> Option<usize> {
    let follows_switches =
        place == ValuePlace::Anywhere && matches!(flag, [b'-', letter] if ends_switches(previous, *letter));
    if follows_switches || (place != ValuePlace::Joined && previous == flag) {
        return Some(0);
    }
    let rest = word.strip_prefix(flag)?;
    if place == ValuePlace::Next {
        None
    } else if flag.starts_with(b"--") {
        rest.starts_with(b"=").then_some(flag.len() + 1)
    } else {
        Some(flag.len())
    }
}

fn secret_part(word: &[u8], start: usize, part: SecretPart) -> Option<Span> {
    match part {
        SecretPart::All => Some(Span::new(start..word.len(), b"password")),
        SecretPart::Cookies if word.contains(&b'=') => Some(Span::new(start..word.len(), b"cookie")),
        SecretPart::Cookies => None,
        SecretPart::After(separator) => {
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
                && switches.len() <= MAX_SWITCHES
                && switches.iter().all(u8::is_ascii_alphabetic)
                && !switches.contains(&letter)
        }
        _ => false,
    }
}

/// Whether the words end with one of the programs and its options. After a script's name, as in `python tool.py -c`,
/// an option is the script's and not the interpreter's.
fn ends_in_options_of(words: &[&[u8]], programs: &str) -> bool {
    let program =
        words.iter().rfind(|word| !word.starts_with(b"-") && !lists("pipefail errexit nounset", word));
    program.is_some_and(|program| runs(&[program], programs))
}

/// Whether any word names one of the programs. It need not be the first, because of `env`, `sudo` and their like.
fn runs(words: &[&[u8]], programs: &str) -> bool {
    words.iter().any(|word| {
        let name = word.rsplit(|&byte| byte == b'/').next().unwrap_or(word);
        // `python3.12` is `python`.
        let version = name.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
        lists(programs, &name[..name.len() - version])
    })
}
