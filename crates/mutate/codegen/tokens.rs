//! Reduces Rust source to the tokens that decide what it does.

use proc_macro2::{Delimiter, Group, LexError, TokenStream, TokenTree};

/// One token a line, without comments, trailing commas and `#[cfg(test)]` modules.
pub fn code_of(source: &str) -> Result<String, LexError> {
    let mut code = String::new();
    // A checkout with CRLF would otherwise change the strings that span lines.
    write_tokens(source.replace("\r\n", "\n").parse()?, &mut code);
    Ok(code)
}

fn write_tokens(stream: TokenStream, code: &mut String) {
    let tokens: Vec<_> = stream.into_iter().collect();
    let mut rest = tokens.as_slice();
    while let Some(token) = rest.first() {
        if let Some(after) = skip_ignored(rest) {
            rest = after;
            continue;
        }
        match token {
            TokenTree::Group(group) => {
                let [open, close] = match group.delimiter() {
                    Delimiter::Parenthesis => ["(\n", ")\n"],
                    Delimiter::Bracket => ["[\n", "]\n"],
                    Delimiter::Brace => ["{\n", "}\n"],
                    Delimiter::None => ["", ""],
                };
                code.push_str(open);
                write_tokens(group.stream(), code);
                code.push_str(close);
            }
            _ => code.push_str(&format!("{token}\n")),
        }
        rest = &rest[1..];
    }
}

/// If the tokens start with something that does not count, what follows it.
fn skip_ignored(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    use TokenTree::{Group, Ident, Punct};
    match tokens {
        // rustfmt adds one when it spreads a list over lines.
        [Punct(comma)] if comma.as_char() == ',' => Some(&[]),
        // The lexer drops plain comments, but turns doc comments into attributes.
        [Punct(hash), Group(attribute), rest @ ..] | [Punct(hash), Punct(_), Group(attribute), rest @ ..]
            if hash.as_char() == '#' && text_of(attribute).starts_with("doc=") =>
        {
            Some(rest)
        }
        [Punct(hash), Group(attribute), Ident(keyword), Ident(_), _body, rest @ ..]
            if hash.as_char() == '#' && text_of(attribute) == "cfg(test)" && keyword == "mod" =>
        {
            Some(rest)
        }
        _ => None,
    }
}

fn text_of(attribute: &Group) -> String {
    attribute.stream().to_string().replace(' ', "")
}
