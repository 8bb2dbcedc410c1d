//! Finds the files that a command takes a secret from, as in `--password-file pw.txt`.

use super::names::{announces, is_name_byte, lists};

/// Returns their paths as they are typed, also from within a script. Some may name no file.
pub fn files<'a>(arguments: impl IntoIterator<Item = &'a [u8]>) -> Vec<&'a [u8]> {
    let mut found = Vec::new();
    let mut before: &[u8] = b"";
    for argument in arguments {
        // A path that is an argument of its own may hold a space.
        found.extend(after(before, argument));
        for word in script_words(argument) {
            found.extend(after(std::mem::replace(&mut before, word), word));
        }
    }
    found.dedup();
    found
}

/// Splits an argument into the words that could be paths, if it is a shell's script.
pub fn script_words(argument: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || b"'\"=;|&<>()`,".contains(byte);
    argument.split(is_separator).filter(|word| !word.is_empty())
}

fn after<'a>(name: &[u8], value: &'a [u8]) -> Option<&'a [u8]> {
    let is_name = (name.starts_with(b"-") || !name.iter().any(u8::is_ascii_lowercase))
        && name.iter().copied().all(is_name_byte);
    if !is_name {
        return None;
    } else if let Some(path) = value.strip_prefix(b"file:") {
        // OpenSSL's way.
        return name.starts_with(b"-pass").then_some(path);
    }
    let name = name.to_ascii_lowercase();
    let of = name.strip_suffix(b"file").map(|of| &of[of.iter().take_while(|&&byte| byte == b'-').count()..]);
    let is_secret = of.is_some_and(|of| announces(of, value) || lists("k key key- identity- netrc-", of));
    (is_secret || lists("--credentials --identity -inkey", &name)).then_some(value)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_is_known_by_its_flag() {
        for (arguments, expected) in [
            (&["x", "--password-file", "a"][..], Some("a")),
            (&["x", "--keyfile=a"], Some("a")),
            (&["openssl", "enc", "-pass", "file:a"], Some("a")),
            (&["sh", "-c", "PGPASSFILE=a psql"], Some("a")),
            (&["sh", "-c", "gpg --passphrase-file 'a' -d"], Some("a")),
            (&["x", "--config-file", "a", "--file", "b", "file:c"], None),
        ] {
            assert_eq!(
                super::files(arguments.iter().map(|word| word.as_bytes())),
                Vec::from_iter(expected.map(str::as_bytes)),
                "{arguments:?}"
            );
        }
    }
}
