//! Tells a complaint on stderr from what the reader says of any file, such as a banner or a list of names.

use std::collections::BTreeSet;
use std::io;

use scathe_evidence::Extent;

/// How much of stderr is read.
const MOST_BYTES: u64 = 64 << 10;
/// More distinct lines than this are a log of the data, in which a new line is no surprise.
const LONGEST_BANNER: usize = 4;

/// How the words of a complaint begin. They are in English, since programs run in the C locale.
const STEMS: [&str; 30] = [
    "bad",
    "broken",
    "cannot",
    "checksum",
    "corrupt",
    "crc",
    "damage",
    "discard",
    "eof",
    "err",
    "exception",
    "expected",
    "fail",
    "fatal",
    "garbage",
    "ignor",
    "illegal",
    "incomplete",
    "incorrect",
    "invalid",
    "malformed",
    "mismatch",
    "missing",
    "premature",
    "skip",
    "truncat",
    "unable",
    "unexpected",
    "warn",
    "wrong",
];

/// What a run wrote to stderr, without the numbers, which change from run to run.
pub struct Remarks {
    /// The words of each line.
    lines: BTreeSet<Vec<String>>,
    line_count: usize,
    /// Each word of a complaint with a number beside it, as in `0 skipped`.
    tallies: BTreeSet<Tally>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Tally {
    /// The word and the number, with `#` for that.
    words: String,
    is_zero: bool,
}

impl Remarks {
    pub fn read(stderr: &Extent) -> io::Result<Self> {
        Ok(Self::of(&String::from_utf8_lossy(&stderr.read(0, MOST_BYTES)?)))
    }

    fn of(text: &str) -> Self {
        let lines: Vec<_> = text.split(['\n', '\r']).map(words).filter(|words| !words.is_empty()).collect();
        Self {
            line_count: lines.len(),
            lines: lines.into_iter().collect(),
            tallies: text.lines().flat_map(tallies).collect(),
        }
    }

    /// Whether these remarks hold a complaint that the `control` did not make.
    pub fn complain_beyond(&self, control: &Self) -> bool {
        let mut risen = self.tallies.difference(&control.tallies).filter(|tally| !tally.is_zero);
        if risen.any(|tally| control.tallies.contains(&Tally { is_zero: true, ..tally.clone() })) {
            return true;
        } else if self.lines.is_subset(&control.lines) {
            return false;
        }
        // Whatever a quiet reader adds to its usual lines, it says because of the damage.
        let is_added = control.lines.len() <= LONGEST_BANNER
            && control.lines.is_subset(&self.lines)
            && self.line_count > control.line_count;
        is_added || STEMS.iter().any(|stem| self.lines_with(stem) > control.lines_with(stem))
    }

    fn lines_with(&self, stem: &str) -> usize {
        self.lines.iter().filter(|words| words.iter().any(|word| word.starts_with(stem))).count()
    }
}

/// The words of a line. One with a digit in it is a count, a time or an id, and is left out.
fn words(line: &str) -> Vec<String> {
    // Python and Java join words in the name of an error, as in `UserWarning`.
    let line =
        line.replace("Error", " error").replace("Warning", " warning").replace("Exception", " exception");
    let words = line.split(|letter: char| !letter.is_alphanumeric());
    words
        .filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic))
        .map(str::to_lowercase)
        .collect()
}

fn tallies(line: &str) -> Vec<Tally> {
    let line = line.to_lowercase();
    let pieces: Vec<_> =
        line.split([' ', '\t', ':', '=', '(', ')']).filter(|piece| !piece.is_empty()).collect();
    let is_complaint = |word: &str| STEMS.iter().any(|stem| word.starts_with(stem));
    let count = |piece: &str| piece.trim_end_matches([',', ';', '.']).parse::<u64>().ok();
    let tally = |pair: &[&str]| match (count(pair[0]), count(pair[1])) {
        // A comma ends the phrase.
        (Some(count), _) if is_complaint(pair[1]) && !pair[0].ends_with([',', ';']) => {
            Some(Tally { words: format!("# {}", pair[1]), is_zero: count == 0 })
        }
        (_, Some(count)) if is_complaint(pair[0]) && !pair[0].ends_with([',', ';']) => {
            Some(Tally { words: format!("{} #", pair[0]), is_zero: count == 0 })
        }
        _ => None,
    };
    pieces.windows(2).filter_map(tally).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_is_told_from_a_banner_and_from_a_log() {
        let log = "row a\nrow b\nrow c\nrow d\nrow e\n";
        for (control, damaged, is_complaint) in [
            ("", "", false),
            ("", "tar: A lone zero block at 4\n", true),
            ("", "\n 50%\r100%\n", false),
            ("tool 1.2\n", "tool 1.2\n", false),
            ("tool 1.2\n", "tool 1.2\nthat looks odd\n", true),
            ("read 40 rows in 3ms\n", "read 12 rows in 1ms\n", false),
            ("block 1\n", "block 1\nblock 2\n", false),
            ("warning: beta, in /tmp/qwerty\n", "warning: beta, in /tmp/asdfgh\n", false),
            ("status: ok\n", "status: bad sum\n", true),
            ("0 corrupt rows skipped\n", "3 corrupt rows skipped\n", true),
            ("rows: 9, errors: 0\n", "rows: 8, errors: 1\n", true),
            ("0 errors, 0 dupes\n", "0 errors, 2 dupes\n", false),
            ("2 warnings\n", "1 warnings\n", false),
            ("title: Rain\n", "title: Rein\n", false),
            (log, &format!("{log}row x\n"), false),
            (log, &format!("{log}a.py:3: UserWarning: short\n"), true),
        ] {
            let found = Remarks::of(damaged).complain_beyond(&Remarks::of(control));
            assert_eq!(found, is_complaint, "{control:?}, then {damaged:?}");
        }
    }
}
