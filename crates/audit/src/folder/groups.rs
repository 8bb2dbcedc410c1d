//! Sorts a folder's files into kinds, so that one manifest weighs as much in a plan as ten thousand chunks.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use scathe_evidence::Entry;

/// With more names than this that differ in more than numbers, the names say nothing of a file's kind.
const MOST_NAMES: usize = 6;
const MOST_FOLDERS: usize = 16;

/// Gives each file its group: a pattern, or its own path where it is alone.
pub fn assign(entries: &mut [Entry]) {
    let mut files: Vec<_> = entries.iter_mut().filter(|entry| entry.is_file()).collect();
    let mut keys: Vec<_> = files.iter().map(|file| Key::of(file)).collect();
    let folders: HashSet<_> = keys.iter().map(|key| key.folder.clone()).collect();
    if folders.len() > MOST_FOLDERS {
        keys.iter_mut().for_each(|key| key.folder = "*/".repeat(key.folder.matches('/').count()));
    }
    let mut names = HashMap::<_, HashSet<_>>::new();
    for key in &keys {
        names.entry(key.family()).or_default().insert(key.name.clone());
    }
    let pattern = |key: &Key| match names[&key.family()].len() {
        ..=MOST_NAMES => format!("{}{}", key.folder, key.name),
        _ => format!("{}*{}", key.folder, key.extension),
    };
    let patterns: Vec<_> = keys.iter().map(pattern).collect();
    let mut sizes = HashMap::<_, usize>::new();
    patterns.iter().for_each(|pattern| *sizes.entry(pattern).or_default() += 1);
    for (file, pattern) in files.iter_mut().zip(&patterns) {
        file.group = match sizes[pattern] {
            1 => file.path.to_string(),
            _ if file.format == Entry::BOOKKEEPING => format!("({})", Entry::BOOKKEEPING),
            _ => pattern.clone(),
        };
    }
}

struct Key {
    /// With a slash after each part.
    folder: String,
    name: String,
    extension: String,
    format: String,
}

impl Key {
    fn of(file: &Entry) -> Self {
        if file.format == Entry::BOOKKEEPING {
            return Self {
                folder: String::new(),
                name: String::new(),
                extension: String::new(),
                format: file.format.clone(),
            };
        }
        let mut parts: Vec<_> =
            file.path.as_path().iter().map(|part| without_numbers(&part.to_string_lossy())).collect();
        let name = parts.pop().unwrap_or_default();
        let extension = Path::new(&name).extension().map(|extension| format!(".{}", extension.display()));
        let folder = parts.iter().map(|part| format!("{part}/")).collect();
        Self { folder, extension: extension.unwrap_or_default(), name, format: file.format.clone() }
    }

    /// Stores name their few special files in capitals.
    fn family(&self) -> (String, String, String, bool) {
        let is_in_capitals = !self.name.chars().any(char::is_lowercase);
        (self.folder.clone(), self.extension.clone(), self.format.clone(), is_in_capitals)
    }
}

/// A name with a star for each number or hash in it.
fn without_numbers(name: &str) -> String {
    let mut pattern = String::new();
    for piece in name.split_inclusive(|character: char| !character.is_alphanumeric()) {
        let word = piece.trim_end_matches(|character: char| !character.is_alphanumeric());
        let is_hex = !word.is_empty() && word.chars().all(|character| character.is_ascii_hexdigit());
        // Hashes are filed in folders named for their first two digits.
        let is_hash = is_hex
            && (word.len() >= 8 || name.len() == 2 || word.contains(|digit: char| digit.is_ascii_digit()));
        let stem = if is_hash { "" } else { word.trim_end_matches(|digit: char| digit.is_ascii_digit()) };
        pattern += stem;
        pattern += if stem.len() < word.len() { "*" } else { "" };
        pattern += &piece[word.len()..];
    }
    pattern
}

#[cfg(test)]
mod tests {
    use scathe_evidence::EntryKind;

    use super::*;

    fn groups(paths: &[&str]) -> Vec<String> {
        let entry = |path: &&str| Entry {
            format: "unknown".into(),
            ..Entry::new(path.into(), EntryKind::File, 0..0)
        };
        let mut entries: Vec<_> = paths.iter().map(entry).collect();
        assign(&mut entries);
        let mut groups: Vec<_> = entries.into_iter().map(|entry| entry.group).collect();
        groups.dedup();
        groups
    }

    #[test]
    fn numbers_and_hashes_make_no_new_kind() {
        assert_eq!(groups(&["c/0/0", "c/0/1", "c/12/0", "zarr.json"]), ["c/*/*", "zarr.json"]);
        assert_eq!(groups(&["o/ab/cdefabcdef", "o/1f/00112233aa"]), ["o/*/*"]);
        assert_eq!(
            groups(&["000003.log", "000005.ldb", "000007.ldb", "app.db"]),
            ["000003.log", "*.ldb", "app.db"]
        );
        assert_eq!(groups(&["y=1/part0.csv", "y=2/part1.csv"]), ["y=*/part*.csv"]);
    }

    #[test]
    fn many_names_are_one_kind_and_a_manifest_is_not_among_them() {
        let trees = ["ash", "birch", "elm", "fir", "larch", "oak", "yew", "MANIFEST"];
        assert_eq!(groups(&trees), ["*", "MANIFEST"]);
    }
}
