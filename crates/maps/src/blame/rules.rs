//! What a format declares for blame: the guards of its regions, and its own words for each cause.

use super::{Blame, Cause, Guard};

pub struct Rules {
    /// Guards that a region has by its name alone. The walker adds those that depend on the file.
    pub guards: &'static [(Guard, &'static [&'static str])],
    /// The words for what stands alone in this format, such as a frame.
    pub part: PartWords,
    /// Whether writers spread the data over many such parts, so that a sample with one is not typical.
    pub splits_data: bool,
    /// The remedy for a checksum that was not checked.
    pub checksum: &'static str,
    /// The cause of a cut where the file cannot end. None if the file does not state its end.
    pub cut: Option<Cause>,
    /// The cause of a change in `Free` or `Encoded` bytes.
    pub unprotected: Cause,
    /// The cause of any damage but a cut, in a format that says how to read on after one.
    pub changed: Option<Cause>,
    /// Whether a file that the walker cannot follow is surely invalid. It need not be where readers jump to the
    /// parts that they want, and never see the rest.
    pub walk_is_strict: bool,
    /// Whether nothing may follow the format's data.
    pub fills_the_file: bool,
    /// Whether the walker and its checks know every rule of the format, but for bytes that are `Unverified`.
    pub checks_everything: bool,
}

impl Rules {
    pub const DEFAULT: Self = Self {
        guards: &[],
        part: part!("block"),
        splits_data: false,
        checksum: "this file has checksums, and the reader did not check them",
        cut: Some(Cause::reader(
            "cut short",
            "this file states where it ends, so refuse one that ends before that",
        )),
        unprotected: Cause::format(
            "unprotected data",
            "this format has no checksum over its data, so keep a hash of the file and check it before reading",
        ),
        changed: None,
        walk_is_strict: true,
        fills_the_file: false,
        checks_everything: false,
    };

    pub const fn checksum_ignored(&self) -> Cause {
        Cause::reader("checksum ignored", self.checksum)
    }
}

/// The names of the causes that concern whole parts.
pub struct PartWords {
    pub word: &'static str,
    pub cut_between: &'static str,
    pub dropped: &'static str,
    pub repeated: &'static str,
    pub swapped: &'static str,
    /// The remedy when nothing lists the parts.
    pub unlisted: &'static str,
}

/// Makes a [`PartWords`] from the format's word for one.
macro_rules! part {
    ($word:literal) => {
        $crate::blame::PartWords {
            word: $word,
            cut_between: concat!("cut between ", $word, "s"),
            dropped: concat!($word, " dropped"),
            repeated: concat!($word, " repeated"),
            swapped: concat!($word, "s swapped"),
            unlisted: concat!(
                "nothing in this file lists its ",
                $word,
                "s, so keep a hash of the whole file and check it before reading"
            ),
        }
    };
}
pub(crate) use part;

impl Cause {
    pub(crate) const fn reader(name: &'static str, remedy: &'static str) -> Self {
        Self { blame: Blame::Reader, name, remedy }
    }

    pub(crate) const fn contradiction(remedy: &'static str) -> Self {
        Self::reader("contradiction ignored", remedy)
    }

    pub(crate) const fn neither(name: &'static str, remedy: &'static str) -> Self {
        Self { blame: Blame::Neither, name, remedy }
    }

    pub(crate) const fn format(name: &'static str, remedy: &'static str) -> Self {
        Self { blame: Blame::Format, name, remedy }
    }
}

pub const BROKEN_MAGIC: Cause = Cause::reader(
    "broken magic ignored",
    "a magic number or end mark is wrong, so report an error instead of stopping there or reading on",
);
pub const CONTRADICTION: Cause = Cause::contradiction(
    "a size or count disagrees with the rest of the file, so compare them and refuse a mismatch",
);
pub const PAST_THE_END: Cause = Cause::contradiction(
    "a part reaches past the end of the file, so refuse a file that holds less than it states",
);
pub const LEFT_OVER: Cause =
    Cause::contradiction("the data ends before the file does, so refuse a file with bytes left over");
pub const WRONG_SIZE: Cause =
    Cause::contradiction("the data decodes to another size than the file states, so compare them");
pub const UNDECODABLE: Cause =
    Cause::reader("decoding error ignored", "the compressed data does not decode, so pass that error on");
pub const STILL_VALID: Cause = Cause::format(
    "still a valid file",
    "every check of the format holds, so keep a hash of the whole file and check it before reading",
);
pub const SHIFTED: Cause = Cause::reader(
    "bytes added or lost",
    "the parts no longer lie where the file's own lengths and offsets say, so refuse a file in which they do not fit",
);
pub const NO_END_MARK: Cause = Cause::reader(
    "end mark missing",
    "a complete file of this format closes with an end mark, so refuse one that lacks it",
);
pub const EMPTY: Cause =
    Cause::reader("empty file accepted", "a file of this format is never empty, so refuse one that is");
pub const APPENDED: Cause = Cause::reader(
    "read past the end",
    "this file states where its data ends, so stop there or refuse what follows",
);
