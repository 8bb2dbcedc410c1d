//! What a format declares for blame: the guards of its regions, and its own words for each cause.

use super::{Blame, Cause, Guard};

pub struct Rules {
    /// Guards that a region has by its name alone. The walker adds those that depend on the file.
    pub guards: &'static [(Guard, &'static [&'static str])],
    /// The words for what stands alone in this format, such as a frame.
    pub part: PartWords,
    /// The words for what a part consists of, such as a frame's blocks. They are the units of a file of one part.
    pub inner_part: Option<PartWords>,
    /// The remedy for a checksum that was not checked.
    pub checksum: &'static str,
    /// The cause of a cut where the file cannot end. None if the file does not state its end.
    pub cut: Option<Cause>,
    /// The cause of a change in `Free` or `Encoded` bytes.
    pub unprotected: Cause,
    /// A block size. A whole number of blocks can be lost or added without breaking the chain of lengths.
    pub block: Option<u64>,
}

impl Rules {
    pub const DEFAULT: Self = Self {
        guards: &[],
        part: part!("block"),
        inner_part: None,
        checksum: "this file has checksums, and the reader did not check them",
        cut: Some(Cause::reader(
            "cut short",
            "this file states where it ends, so refuse one that ends before that",
        )),
        unprotected: Cause::format(
            "unprotected data",
            "this format has no checksum over its data, so keep a hash of the file and check it before reading",
        ),
        block: None,
    };

    /// The words for the units that do not stand alone.
    pub fn unit(&self) -> &PartWords {
        self.inner_part.as_ref().unwrap_or(&self.part)
    }
}

/// The names of the causes that concern whole parts.
pub struct PartWords {
    pub cut_between: &'static str,
    pub dropped: &'static str,
    pub repeated: &'static str,
    pub swapped: &'static str,
    /// The remedy when nothing lists the parts.
    pub unlisted: &'static str,
    /// The remedy when the file lists them.
    pub listed: &'static str,
}

/// Makes a [`PartWords`] from the format's word for one.
macro_rules! part {
    ($word:literal) => {
        $crate::blame::PartWords {
            cut_between: concat!("cut between ", $word, "s"),
            dropped: concat!($word, " dropped"),
            repeated: concat!($word, " repeated"),
            swapped: concat!($word, "s swapped"),
            unlisted: concat!(
                "nothing in this file lists its ",
                $word,
                "s, so keep a hash of the whole file and check it before reading"
            ),
            listed: concat!(
                "this file states which ",
                $word,
                "s it holds, by a size, an index or a checksum, and the reader did not compare them"
            ),
        }
    };
}
pub(crate) use part;

impl Cause {
    pub(crate) const fn reader(name: &'static str, remedy: &'static str) -> Self {
        Self { blame: Blame::Reader, name, remedy }
    }

    pub(crate) const fn format(name: &'static str, remedy: &'static str) -> Self {
        Self { blame: Blame::Format, name, remedy }
    }
}

pub const BROKEN_MAGIC: Cause = Cause::reader(
    "broken magic ignored",
    "a magic number or end mark is wrong, so report an error instead of stopping there or reading on",
);
pub const CONTRADICTION: Cause = Cause::reader(
    "contradiction ignored",
    "a size, count or name disagrees with the rest of the file, so compare them and refuse a mismatch",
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
