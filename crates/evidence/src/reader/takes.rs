//! What a function is given for each case.

use crate::Text;

/// What a function is given in place of the file's path. It is the last of the reader's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// The file, open for reading bytes.
    Stream,
    /// Its content.
    Bytes,
    /// Its content, decoded as UTF-8.
    Text,
}

impl Takes {
    /// Every variant, with the one that leaves most to the function first.
    pub const ALL: [Self; 3] = [Self::Stream, Self::Bytes, Self::Text];

    /// The value of `--takes`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stream => "stream",
            Self::Bytes => "bytes",
            Self::Text => "text",
        }
    }

    /// The argument that stands for it in a plan.
    pub fn placeholder(self) -> Text {
        Text::from(&format!("{{takes-{}}}", self.name()))
    }

    /// Reads it from the words of a program.
    pub(super) fn among(arguments: &[Text]) -> Option<Self> {
        let last = arguments.get(2..)?.last()?;
        Self::ALL.into_iter().find(|takes| takes.placeholder() == *last)
    }
}
