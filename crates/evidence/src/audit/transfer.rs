//! A transfer over HTTP that is made to fail, and how much of that a client met.

use serde::{Deserialize, Serialize};

/// What the server does wrong with one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transfer {
    /// The byte of the file that it is aimed at. Only a status and a cut head can do without.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<u64>,
    /// How many replies have the fault. Without a number, all have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times: Option<u64>,
    /// How many requests that it is aimed at go well first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<u64>,
    /// What happens.
    pub kind: TransferKind,
}

/// The ways in which a transfer fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "each variant's line names its fields")]
pub enum TransferKind {
    /// The connection ends before the byte.
    CutBody(Cut),
    /// A whole reply holds this encoding only up to the byte.
    CutEncoding(Encoding),
    /// A request gets this `status`: one with the method HEAD if `of_head`, and otherwise any other.
    ErrorStatus { status: u16, of_head: bool },
    /// The connection closes before the byte, and this happens when the client comes back after the last such cut, in
    /// that run or the next.
    BadResume(Resume),
    /// With no cut before it, a request for a range that holds the byte gets this.
    BadRange(Resume),
    /// A new piece begins with the byte, and the first `single_bytes` from there each come alone.
    SplitBody { single_bytes: u64, is_chunked: bool },
    /// The connection closes before the byte. The reader then runs again in what it left, with no fault.
    Rerun,
    /// The same, after a 503 in place of the cut.
    RerunAfterError,
    /// The same, after a 404.
    RerunAfterMissing,
    /// The connection closes after so many `lines` of the head.
    CutHead { lines: u64 },
    /// Nothing more comes from the byte on, and the connection stays open.
    Stall,
    /// A request is sent on, with this `status`, to another URL of the file.
    Redirect { status: u16 },
    /// A well-formed reply ends before the byte.
    EndEarly,
    /// A well-formed reply has the provider's error in place of all from the byte on.
    ErrorEvent,
    /// The same, with the event that ends a reply as failed.
    FailureEvent,
}

impl TransferKind {
    /// Whether the first replies come from an earlier version of the file.
    pub fn changes_file(self) -> bool {
        matches!(self, Self::BadResume(Resume::Changed) | Self::BadRange(Resume::Changed))
    }

    /// Whether a well-formed reply ends a stream before its end mark.
    pub fn ends_stream(self) -> bool {
        matches!(self, Self::EndEarly | Self::ErrorEvent | Self::FailureEvent)
    }

    /// Whether the reader runs a second time.
    pub fn is_rerun(self) -> bool {
        matches!(self, Self::Rerun | Self::RerunAfterError | Self::RerunAfterMissing)
    }
}

/// How a body is cut. The default is an orderly close, short of a stated length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cut {
    /// How the reply says where it ends.
    pub framing: Framing,
    /// Whether the connection is reset, and not closed.
    pub resets: bool,
    /// Whether the reply has `Connection: close`.
    pub announces_close: bool,
}

/// How a reply that is cut says where it should end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Framing {
    /// By `Content-Length`.
    #[default]
    Length,
    /// By a last chunk. The cut lies between two chunks.
    Chunked,
    /// By a last chunk. The cut lies inside a chunk.
    InsideChunk,
}

/// A `Content-Encoding`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Encoding {
    Gzip,
    Zstd,
}

/// What a client finds when it comes back after a cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resume {
    /// Its `Range` gets the whole file, with status 200.
    Ignored,
    /// The 206 starts before the byte that it asked for, and says so.
    Earlier,
    /// The 206 starts after that byte, and says so.
    Later,
    /// The 206 is as long as was asked, but starts before that byte, and says so.
    Shifted,
    /// The 206 ends before the last byte that it asked for, and says so.
    Shorter,
    /// Its `Range` gets a 503.
    Refused,
    /// The reply that was cut came from an earlier version of the file, with another `ETag`.
    Changed,
}

/// How much of a fault the client met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Met {
    /// Every reply was as in the control.
    #[default]
    Nothing,
    /// It got a reply that led up to the fault, and left that unread or did not come back after it.
    Start,
    /// It met the fault itself.
    All,
}
