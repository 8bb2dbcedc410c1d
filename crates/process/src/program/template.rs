//! The placeholders in a reader's arguments: `{}`, `{out}`, `{port}`, `{port2}`, and `{{}}` for a literal pair of braces.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use scathe_evidence::Text;

use crate::layout::OUT;

/// What `{out}` becomes.
#[derive(Clone, Debug, PartialEq)]
pub struct OutPath {
    /// Its name in the working folder.
    pub name: OsString,
    /// Whether it is a folder, which is made before each run.
    pub is_folder: bool,
}

/// A piece of an argument.
enum Part<'a> {
    Literal(&'a [u8]),
    File,
    /// `{out}`, with the rest of the argument after it.
    Out(&'a [u8]),
    /// `{port}` or `{port2}`, by its index in [`PORTS`].
    Port(usize),
}

const PORTS: [&[u8]; 2] = [b"{port}", b"{port2}"];

fn parts(argument: &Text) -> impl Iterator<Item = Part<'_>> {
    let mut rest = argument.as_bytes();
    std::iter::from_fn(move || {
        let (part, len) = match rest {
            [] => return None,
            [b'{', b'{', b'}', b'}', ..] => (Part::Literal(b"{}"), 4),
            [b'{', b'}', ..] => (Part::File, 2),
            [b'{', b'o', b'u', b't', b'}', after @ ..] => (Part::Out(after), 5),
            _ if rest.starts_with(PORTS[0]) => (Part::Port(0), PORTS[0].len()),
            _ if rest.starts_with(PORTS[1]) => (Part::Port(1), PORTS[1].len()),
            [_, after @ ..] => {
                let len = 1 + memchr::memchr(b'{', after).unwrap_or(after.len());
                (Part::Literal(&rest[..len]), len)
            }
        };
        rest = &rest[len..];
        Some(part)
    })
}

/// Returns an argument with its placeholders filled in. Without `ports`, theirs are no placeholders.
pub fn fill(argument: &Text, file: &Text, ports: Option<[u16; 2]>) -> Text {
    let ports = ports.map(|ports| ports.map(|port| port.to_string()));
    let filled = parts(argument).flat_map(|part| match part {
        Part::Literal(bytes) => bytes,
        Part::File => file.as_bytes(),
        Part::Out(_) => OUT.as_bytes(),
        Part::Port(index) => ports.as_ref().map_or(PORTS[index], |ports| ports[index].as_bytes()),
    });
    Text(OsString::from_vec(filled.copied().collect()))
}

/// Returns whether an argument holds `{}`.
pub fn names_file(argument: &Text) -> bool {
    parts(argument).any(|part| matches!(part, Part::File))
}

/// Returns whether an argument holds `{port}`.
pub fn names_port(argument: &Text) -> bool {
    parts(argument).any(|part| matches!(part, Part::Port(0)))
}

/// Whether `{}` stands inside a longer argument, such as a shell's script, where a name with spaces or quotes
/// would be read as code.
pub fn embeds_file_name(arguments: &[Text]) -> bool {
    arguments.iter().any(|argument| argument.as_bytes() != b"{}" && names_file(argument))
}

/// Returns the output that the first `{out}` names. `{out}.png` keeps its extension, by which many programs choose
/// a format, and `{out}/` is a folder.
pub fn out(arguments: &[Text]) -> Option<OutPath> {
    let after = arguments
        .iter()
        .flat_map(parts)
        .find_map(|part| if let Part::Out(after) = part { Some(after) } else { None })?;
    let len =
        after.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)).count();
    let name = OsString::from_vec([OUT.as_bytes(), &after[..len]].concat());
    Some(OutPath { name, is_folder: after.get(len) == Some(&b'/') })
}

/// What `{}` becomes: the name, or `./name` where that could pass for an option, a list or a remote host.
pub fn file_argument(name: &OsStr) -> OsString {
    let bytes = name.as_bytes();
    let misleading = bytes.first().is_some_and(|first| b"-+@|<>~".contains(first)) || bytes.contains(&b':');
    OsString::from_vec([if misleading { &b"./"[..] } else { b"" }, bytes].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_each_placeholder_once() {
        let filled = fill(&"a{}b {out}.png {{}} {x} {".into(), &"{out}".into(), None);
        assert_eq!(filled.to_string(), "a{out}b scathe-output.png {} {x} {");
        let ports = "{port}:{port2}".into();
        assert_eq!(fill(&ports, &"f".into(), Some([80, 81])).to_string(), "80:81");
        assert_eq!(fill(&ports, &"f".into(), None), ports);
    }

    #[test]
    fn the_output_keeps_its_suffix() {
        assert_eq!(
            out(&["cp {} {out}.tar.gz; true".into()]),
            Some(OutPath { name: "scathe-output.tar.gz".into(), is_folder: false })
        );
        assert_eq!(
            out(&["-C".into(), "{out}/".into()]),
            Some(OutPath { name: "scathe-output".into(), is_folder: true })
        );
        assert_eq!(out(&["{}".into()]), None);
    }
}
