//! Another name for a file whose own the server already has. It keeps what the name was chosen to test.

use std::hash::{BuildHasher, RandomState};

/// A stem of this many bytes may be testing a limit on length, so the tag replaces its end and adds nothing.
const LONG: usize = 100;

/// Returns the name with six random hexadecimal digits in it.
pub fn fresh(name: &str) -> String {
    tagged(name, &format!("_{:06x}", RandomState::new().hash_one(name) >> 40))
}

/// Puts the tag at the end of the stem, before every extension.
fn tagged(name: &str, tag: &str) -> String {
    let last_part = name.rfind(['/', '\\']).map_or(0, |at| at + 1);
    let Some(stem) = name[last_part..].find(|letter| letter != '.').map(|at| last_part + at) else {
        return name.to_owned();
    };
    let end = name[stem..].find('.').map_or(name.len(), |at| stem + at);
    if end - stem < LONG {
        return [&name[..end], tag, &name[end..]].concat();
    }
    let kept = name.floor_char_boundary(end - tag.len());
    format!("{}{tag:_<width$}{}", &name[..kept], &name[end..], width = end - kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_leaves_the_path_the_extensions_and_a_great_length_alone() {
        for (name, renamed) in [
            ("a.png.php", "a_1.png.php"),
            ("../a.txt", "../a_1.txt"),
            ("..\\a.txt", "..\\a_1.txt"),
            (".hidden.txt", ".hidden_1.txt"),
            ("bare", "bare_1"),
            ("..", ".."),
        ] {
            assert_eq!(tagged(name, "_1"), renamed);
        }
        let long = "語".repeat(84) + ".md";
        assert_eq!(tagged(&long, "_1"), "語".repeat(83) + "_1_.md");
    }
}
