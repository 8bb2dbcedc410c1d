//! Secrets that one word gives away by itself: in an assignment, a header, a URL or a quoted string.

use std::ops::Range;

use super::Span;
use super::names::{announces, is_name_byte, lists, looks_random, takes_login};

/// In a URL's query, these are secret too.
const QUERY_NAMES: &str = "key sig signature x-amz-signature x-goog-signature";
/// In a URL with one of these schemes, a user's name alone logs nobody in. So what stands there alone is a token.
const TOKEN_SCHEMES: &str = "http https ws wss dav davs grpc grpcs nats redis rediss valkey";
/// What some hosts take in place of a password, after a token.
const DUMMY_PASSWORDS: &str = "x-oauth-basic api_token";
/// What follows the password in a data source name of Go's MySQL driver.
const GO_ADDRESSES: [&[u8]; 3] = [b"@tcp(", b"@unix(", b"@/"];

/// Returns the secrets in a word, from left to right.
pub fn find(word: &[u8]) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut passed = 0;
    for (at, byte) in word.iter().enumerate() {
        let span = match byte {
            _ if at < passed => None,
            b'=' => assignment(word, at),
            b':' if word[at..].starts_with(b"://") => login(word, at + "://".len()),
            b':' => evident_header(word, at).or_else(|| go_login(word, at)),
            b'>' => element(word, at),
            _ => None,
        };
        if let Some(span) = span {
            passed = span.range.end;
            spans.push(span);
        }
    }
    spans
}

/// Returns the value of the header whose name begins at `start`, if that is a credential.
pub fn header(word: &[u8], start: usize) -> Option<Span> {
    let colon = end_of(word, start, |byte| !is_name_byte(byte));
    let value = word[colon..].strip_prefix(b":")?.trim_ascii_start();
    let name = &word[start..colon];
    let name = name.strip_prefix(b"-H").unwrap_or(name);
    if !announces(name, value) {
        return None;
    }
    Some(Span::new(word.len() - value.len()..word.len(), name))
}

/// Returns the credential in a header that no `--header` announces. The name must look like a header's, since
/// `token: bad` may as well be a message.
fn evident_header(word: &[u8], colon: usize) -> Option<Span> {
    let start = name_start(word, colon);
    let name = &word[start..colon];
    let is_whole_value = start == 0 || word[start - 1] == b'=';
    let is_prose = !name.contains(&b'-') && !lists("authorization cookie password", name);
    if is_whole_value && !is_prose { header(word, start) } else { None }
}

/// Returns the content of an element such as `<password>`, whose tag ends at `end`.
fn element(word: &[u8], end: usize) -> Option<Span> {
    let start = name_start(word, end);
    let (name, value) = (&word[start..end], end + 1..end_of(word, end, |byte| byte == b'<'));
    let is_element = word[..start].ends_with(b"<") && word[value.end..].starts_with(b"</");
    (is_element && announces(name, &word[value.clone()])).then(|| Span::new(value, name))
}

/// Returns the secret in the `name=value` whose sign is at `equals`.
fn assignment(word: &[u8], equals: usize) -> Option<Span> {
    let start = name_start(word, equals);
    let name = &word[start..equals];
    let lead = start.checked_sub(1).map(|before| word[before]);
    let mut value = equals + 1;
    let is_in_query = matches!(lead, Some(b'?' | b'&'));
    let is_flag_or_variable = name.starts_with(b"-") || !name.iter().any(u8::is_ascii_lowercase);

    // Where the value ends depends on what the assignment is part of.
    let end = match (lead, word.get(value)) {
        // A whole argument, as in `--token=x` or `TOKEN=x`.
        (None | Some(b'='), _) if is_flag_or_variable => word.len(),
        (_, Some(b'\'' | b'"')) => {
            value += 1;
            closing_quote(word, value - 1)
        }
        _ if is_in_query => {
            end_of(word, value, |byte| b"&#'\"".contains(&byte) || byte.is_ascii_whitespace())
        }
        // A connection string, whose values may hold spaces.
        (None | Some(b'=' | b';'), _) => next_setting(word, value),
        _ => next_setting(word, value).min(end_of(word, value, |byte| byte.is_ascii_whitespace())),
    };

    if word[value..end].starts_with(b"pass:") {
        return Some(Span::new(value + "pass:".len()..end, b"password"));
    }
    // QEMU's way, as in `--object secret,id=s0,data=X`.
    if name == b"data" && word.starts_with(b"secret,") {
        return Some(Span::new(value..end, b"secret"));
    }
    let is_secret = announces(name, &word[value..end]) || (is_in_query && lists(QUERY_NAMES, name));
    if is_secret { Some(Span::new(value..end, name)) } else { named_login(name, word, value..end) }
}

/// Returns the end of a connection string's value that begins at `from`: the separator before the next `name=`.
fn next_setting(word: &[u8], from: usize) -> usize {
    for at in from..word.len() {
        if b" ;,&".contains(&word[at]) {
            let rest = word[at + 1..].trim_ascii_start();
            let name_end = end_of(rest, 0, |byte| !is_name_byte(byte));
            if name_end > 0 && rest.get(name_end) == Some(&b'=') {
                return at;
            }
        }
    }
    word.len()
}

/// Returns the password of the URL whose authority begins at `start`.
fn login(word: &[u8], start: usize) -> Option<Span> {
    let url = &word[start..end_of(word, start, |byte| byte.is_ascii_whitespace())];
    let authority = &url[..end_of(url, 0, |byte| byte == b'/')];

    let colon = end_of(authority, 0, |byte| byte == b':');
    let has_password = colon < last_at_sign(authority).unwrap_or(authority.len());
    if !has_password {
        return token_as_user(word, start, authority);
    }

    // The colon may belong to a port or to an IPv6 address instead.
    let port = &authority[colon + 1..end_of(authority, colon, |byte| byte == b'?')];
    if port.iter().all(u8::is_ascii_digit) || authority.starts_with(b"[") {
        return None;
    }
    // People leave `/` and `@` in a password unescaped, but an `@` in the query is not the login's end.
    let query = end_of(url, authority.len(), |byte| byte == b'?');
    let at = last_at_sign(&url[..query]).or(last_at_sign(url))?;
    // With an empty password, the user's name is an API key.
    let password = &url[colon + 1..at];
    let range =
        if password.is_empty() || lists(DUMMY_PASSWORDS, password) { 0..colon } else { colon + 1..at };
    Some(Span::new(start + range.start..start + range.end, b"password"))
}

/// Returns a token that stands in place of the user, in an `authority` that begins at `start` and has no password.
fn token_as_user(word: &[u8], start: usize, authority: &[u8]) -> Option<Span> {
    // An `@` may follow in the query, or in a later string of a program's source.
    let authority = &authority[..end_of(authority, 0, |byte| b"?#'\"".contains(&byte))];
    let user = &authority[..last_at_sign(authority)?];
    // As in `git+https`, the last part of a scheme is the protocol.
    let scheme = word[..start - "://".len()].rsplit(|byte| !byte.is_ascii_alphabetic()).next()?;
    let is_token = lists(TOKEN_SCHEMES, scheme) || looks_random(user);
    is_token.then(|| Span::new(start..start + user.len(), b"token"))
}

/// Returns the password in `value`, if that is a login such as `user:password` and its flag or variable takes one.
pub fn named_login(name: &[u8], word: &[u8], value: Range<usize>) -> Option<Span> {
    let text = &word[value.clone()];
    // A proxy's address needs no scheme.
    let is_address = name.to_ascii_lowercase().ends_with(b"proxy");
    let login = if is_address { &text[..last_at_sign(text)?] } else { text };
    // Samba's tools write `user%password`.
    let percent = login.iter().position(|&byte| byte == b'%').filter(|&at| at > 0);
    let separator = login.iter().position(|&byte| byte == b':').or(percent)?;
    let is_url = login[separator..].starts_with(b"://");
    let is_user_and_group = login.iter().all(|byte| byte.is_ascii_digit() || *byte == b':');
    let has_settings = login[..separator].contains(&b'=');
    if !(is_address || takes_login(name)) || is_url || has_settings || is_user_and_group {
        return None;
    }
    let range = if separator + 1 == login.len() { 0..separator } else { separator + 1..login.len() };
    Some(Span::new(value.start + range.start..value.start + range.end, b"password"))
}

fn last_at_sign(text: &[u8]) -> Option<usize> {
    text.iter().rposition(|&byte| byte == b'@')
}

/// Returns the password after `colon` in the form of Go's MySQL driver: `user:password@tcp(host)/database`.
fn go_login(word: &[u8], colon: usize) -> Option<Span> {
    let end = end_of(word, colon, |byte| byte.is_ascii_whitespace());
    let at =
        (colon + 1..end).rfind(|&at| GO_ADDRESSES.iter().any(|address| word[at..].starts_with(address)))?;
    Some(Span::new(colon + 1..at, b"password"))
}

/// Returns the content of each quoted string.
pub fn literals(source: &[u8]) -> Vec<Range<usize>> {
    let mut literals = Vec::new();
    let mut from = 0;
    while let open = end_of(source, from, |byte| b"'\"".contains(&byte))
        && open < source.len()
    {
        let close = closing_quote(source, open);
        literals.push(open + 1..close);
        from = source.len().min(close + 1);
    }
    literals
}

/// Returns a literal that follows a secret's name, as in `pwd=b'x'`, `"token": "x"`, `setpassword('x')` or SQL's `PASSWORD 'x'`.
pub fn named_literal(source: &[u8], literal: &Range<usize>) -> Option<Span> {
    let before = &source[..literal.start - 1];
    // Python's bytes have a `b` before the quote.
    let before = before.strip_suffix(b"b").unwrap_or(before).trim_ascii_end();
    if follows_user(before) {
        return Some(Span::new(literal.clone(), b"password"));
    } else if let Some(call) = before.strip_suffix(b"(") {
        let function = function_name(call);
        let takes_password = lists("decrypt encrypt authenticate", function)
            || (function.starts_with(b"set") && announces(function, &source[literal.clone()]));
        return takes_password.then(|| Span::new(literal.clone(), b"password"));
    }

    let (before, is_assigned) = match before {
        [rest @ .., b'=', b'>'] | [rest @ .., b'=' | b':'] => (rest.trim_ascii_end(), true),
        [rest @ .., b','] if sets_by_name(rest) => (rest, true),
        _ => (before, false),
    };
    // Python's annotation.
    let before =
        [&b": str"[..], b": bytes"].iter().find_map(|hint| before.strip_suffix(*hint)).unwrap_or(before);
    // In JSON the name has quotes of its own, and as a subscript brackets too.
    let before = match before {
        [rest @ .., b'\'' | b'"'] | [rest @ .., b'\'' | b'"', b']' | b'}'] if is_assigned => rest,
        _ => before,
    };
    let name = &before[name_start(before, before.len())..];
    let phrase = before.to_ascii_lowercase();
    let is_key_of_database = phrase.ends_with(b" key") && phrase.windows(7).any(|word| word == b"attach ");
    if is_key_of_database || phrase.ends_with(b"pragma key") || phrase.ends_with(b"identified by") {
        return Some(Span::new(literal.clone(), b"password"));
    }
    let is_secret = (is_assigned || lists("password secret token encryption_key", name))
        && announces(name, &source[literal.clone()]);
    if is_secret {
        Some(Span::new(literal.clone(), name))
    } else {
        named_login(name, source, literal.clone())
    }
}

/// Whether a text ends in the first argument of a call such as `putenv('NAME'` or `setdefault('NAME'`.
fn sets_by_name(before: &[u8]) -> bool {
    before_first_argument(before)
        .map(function_name)
        .is_some_and(|function| [&b"set"[..], b"put", b"add"].iter().any(|verb| function.starts_with(verb)))
}

/// Returns what stands before the bracket, if a text ends in the first argument after that.
fn before_first_argument(text: &[u8]) -> Option<&[u8]> {
    let open = text.iter().rposition(|byte| b"(),".contains(byte))?;
    (text[open] == b'(').then(|| &text[..open])
}

/// Returns the name that a text ends in, without the objects that lead to it.
fn function_name(call: &[u8]) -> &[u8] {
    call[name_start(call, call.len())..].rsplit(|&byte| byte == b'.').next().unwrap_or_default()
}

/// Whether a password comes next, as after `auth=('user',`, `BasicAuth(user,` or `ftp.login('user',`.
fn follows_user(before: &[u8]) -> bool {
    let Some(call) = before.strip_suffix(b",").and_then(before_first_argument) else { return false };
    let name = call.trim_ascii_end();
    let name = name.strip_suffix(b"=").unwrap_or(name).trim_ascii_end().to_ascii_lowercase();
    name.ends_with(b"auth") || name.ends_with(b"login")
}

/// Returns the index of the quote that closes the one at `open`, or else the text's length.
fn closing_quote(text: &[u8], open: usize) -> usize {
    let mut at = open + 1;
    while at < text.len() && text[at] != text[open] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}

/// Returns where the name that ends at `end` begins.
fn name_start(text: &[u8], end: usize) -> usize {
    text[..end].iter().rposition(|&byte| !is_name_byte(byte)).map_or(0, |before| before + 1)
}

/// Returns the index of the first byte from `from` on for which `ends` holds, or else the text's length.
fn end_of(text: &[u8], from: usize, ends: impl Fn(u8) -> bool) -> usize {
    text[from..].iter().position(|&byte| ends(byte)).map_or(text.len(), |len| from + len)
}
