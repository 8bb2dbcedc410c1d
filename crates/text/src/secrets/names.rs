//! Which names announce a secret, and which values cannot be one.

/// A name that ends in one of these announces a secret, whatever stands before it and however its words are separated.
const ENDINGS: &str = "password passwd passphrase passcode secret token credential credentials apikey accesskey \
    secretkey privatekey authkey appkey accountkey encryptionkey decryptionkey masterkey licensekey sessionkey \
    signingkey subscriptionkey authorization cookie bearer sessionid masterauth basicauth proxyauth httpauth rpcauth";

/// These announce a secret only as the whole last word of a name. As an ending, `pat` would match `--compat`.
const LAST_WORDS: &str = "pw upw opw auth psk jwt pat";

/// A name that ends in one of these may take a password too, as `user:password`.
const LOGIN_ENDINGS: &str = "user login creds userinfo";

/// A flag that begins with one of these words takes no value.
const SWITCHES: &str = "no ask prompt use skip show hide require";

/// Endings that look like a secret's, and mean something else.
const OTHER_MEANINGS: &str = "bostoken eostoken padtoken unktoken septoken clstoken masktoken stoptoken pagetoken \
    nexttoken maxtoken pertoken bypass compass askpass firstpass secondpass singlepass onepass twopass multipass \
    lowpass highpass bandpass sortkey primarykey foreignkey partitionkey publickey cachekey objectkey";

/// A variable that ends in one of these describes a secret, and does not hold it.
const ABOUT_A_SECRET: &str = "file path dir fd env var command cmd prompt length len name id arn type policy store \
    field column url required enabled";

/// Values that choose a behaviour.
const SETTINGS: &str =
    "- true false yes no on off none null auto ask prompt stdin basic digest ntlm negotiate";

/// Values that say where a secret is.
const POINTERS: [&str; 9] = ["{}", "{out}", "./", "../", "~/", "env:", "file:", "fd:", "/dev/"];

const MIN_KEY_LENGTH: usize = 8;
const MIN_RANDOM_LENGTH: usize = 16;

/// Whether a list of words, separated by spaces, has this one in any letter case.
pub fn lists(list: &str, word: &[u8]) -> bool {
    list.split(' ').any(|listed| listed.as_bytes().eq_ignore_ascii_case(word))
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

/// Whether the name of a flag, variable, setting or header says that `value` is a secret.
pub fn announces(name: &[u8], value: &[u8]) -> bool {
    let mut words = words_of(name);
    // As in `--secret-string`.
    words.pop_if(|last| lists("value string text", last));
    let (Some(first), Some((last, others))) = (words.first(), words.split_last()) else { return false };
    let joined = words.concat();
    if ends_in(OTHER_MEANINGS, &joined) {
        return false;
    }
    if ends_in(ENDINGS, &joined) {
        return true;
    }
    if ends_in("pass pwd", &joined) || lists(LAST_WORDS, last) {
        // The shell's `PWD=/tmp` and an encoder's `--pass 2` are no passwords.
        let is_folder = lists("PWD OLDPWD", name) && value.starts_with(b"/");
        let is_count = matches!(value, [b'0'..=b'9']);
        return !is_folder && !is_count;
    }

    let is_variable = !name.iter().any(u8::is_ascii_lowercase);
    if last == b"key" {
        let is_custom_header = first == b"x";
        return (!others.is_empty() && (is_variable || is_custom_header)) || may_be_a_key(value);
    }
    is_variable && others.iter().any(|word| lists("password secret", word)) && !lists(ABOUT_A_SECRET, last)
}

/// Whether a flag or a variable, such as `--proxy-user`, may take `user:password`.
pub fn takes_login(name: &[u8]) -> bool {
    ends_in(LOGIN_ENDINGS, &words_of(name).concat())
}

/// Whether a flag, such as `--no-password`, takes no value.
pub fn is_switch(flag: &[u8]) -> bool {
    words_of(flag).first().is_some_and(|first| lists(SWITCHES, first))
}

fn ends_in(endings: &str, name: &[u8]) -> bool {
    endings.split(' ').any(|ending| name.ends_with(ending.as_bytes()))
}

/// Whether the value of `--key` is neither a file, nor a field as `sort` takes it, nor an everyday name of a column.
fn may_be_a_key(value: &[u8]) -> bool {
    let is_a_name = value.iter().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(byte));
    let is_a_path_or_list = value.iter().any(|byte| b"., ".contains(byte)) || value.starts_with(b"/");
    looks_random(value) || (value.len() >= MIN_KEY_LENGTH && !is_a_name && !is_a_path_or_list)
}

/// Whether a value looks like a generated key, and not like the name of a column or a file.
pub fn looks_random(value: &[u8]) -> bool {
    value.len() >= MIN_RANDOM_LENGTH
        && value.iter().any(u8::is_ascii_digit)
        && !value.iter().any(|byte| b"., ".contains(byte))
}

/// Whether a value could be a secret at all, rather than a setting, a path or a variable.
pub fn may_be_secret(value: &[u8]) -> bool {
    !value.is_empty()
        && !lists(SETTINGS, value)
        && !POINTERS.iter().any(|pointer| value.starts_with(pointer.as_bytes()))
        && !is_variable_reference(value)
}

/// Whether a value is a reference such as `$PGPASSWORD`, `${TOKEN}` or `$1`.
fn is_variable_reference(value: &[u8]) -> bool {
    let name = match value {
        [b'$', b'{', name @ .., b'}'] | [b'$', name @ ..] => name,
        _ => return false,
    };
    match name {
        [b'0'..=b'9'] => true,
        [b'A'..=b'Z' | b'_', rest @ ..] => {
            rest.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        }
        _ => false,
    }
}

/// Splits `db-password2`, `DB_PASSWORD` and `dbPassword` alike, into words in lower case.
fn words_of(name: &[u8]) -> Vec<Vec<u8>> {
    let parts = name.split(|byte| !byte.is_ascii_alphabetic());
    parts
        .flat_map(|part| part.chunk_by(|one, next| !(one.is_ascii_lowercase() && next.is_ascii_uppercase())))
        .map(<[u8]>::to_ascii_lowercase)
        .collect()
}
