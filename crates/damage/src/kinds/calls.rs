//! System calls that fail, while the files stay whole.

use super::{Damage, Effect};
use crate::parameter::{ANY, Fallback, Parameter};

const AT: Parameter = Parameter::offset("at", "offset of the byte in the file");
const TIMES: Parameter = Parameter::word("times", "how often it fails", &["always", "once"]);
const AFTER: Parameter =
    Parameter::number("after", "how many such calls succeed first", 0, ANY).or(Fallback::Unset);

pub static READ: Damage = Damage::event(
    "read-error",
    "Fails any read that reaches one byte with EIO, as a bad sector does, or a folder's listing",
    Effect::ReadError,
    &[
        Parameter::offset("at", "offset of the byte in the file, or how many of a folder's names are listed"),
        AFTER,
        TIMES,
    ],
);

pub static SHORT_READ: Damage = Damage::event(
    "short-read",
    "Ends one read early, which is legal, as a network file system or a signal does",
    Effect::ShortRead,
    &[AT, Parameter::word("by", "a short count that ends with that byte, or EINTR", &["count", "eintr"])],
);

pub static WRITE: Damage = Damage {
    either: &["at", "missing", "percent"],
    ..Damage::event(
        "write-error",
        "Fails writes of the output with ENOSPC, as a full disk does",
        Effect::WriteError,
        &[
            Parameter::offset("at", "bytes that fit; replaces `percent`").or(Fallback::Unset),
            Parameter::number("missing", "bytes that do not fit; replaces `percent`", 1, ANY)
                .or(Fallback::Unset),
            Parameter::number("percent", "share of the output that fits", 0, 99).or(Fallback::Default(50)),
            TIMES,
        ],
    )
};

pub static OPEN: Damage = Damage::event(
    "open-error",
    "Fails the opening of a file with EIO, or the making of the output with ENOSPC",
    Effect::OpenError,
    &[Parameter::word("of", "which file", &["input", "output"]), AFTER, TIMES],
);

pub static STAT: Damage = Damage::event(
    "stat-error",
    "Fails with EIO the calls that ask whether a file exists, or what it is",
    Effect::StatError,
    &[TIMES],
);

pub static RENAME: Damage = Damage::event(
    "rename-error",
    "Fails the renaming or linking of the output with ENOSPC",
    Effect::RenameError,
    &[AFTER, TIMES],
);

pub static CHANGE: Damage = Damage::event(
    "change-error",
    "Fails with EIO the resizing of the output, or the making of a folder or a symbolic link in it",
    Effect::ChangeError,
    &[Parameter::word("of", "which change", &["length", "folder", "symlink"]), AFTER, TIMES],
);

pub static REREAD: Damage = Damage::event(
    "reread-error",
    "Fails with EIO a read of a file that the reader made, such as a scratch file",
    Effect::RereadError,
    &[AFTER, TIMES],
);

pub static CLOSE: Damage = Damage::event(
    "close-error",
    "Fails the closing of the output with EIO and loses its end, as a network file system does",
    Effect::CloseError,
    &[AFTER],
);

pub static SYNC: Damage = Damage::event(
    "sync-error",
    "Fails a sync of the output with EIO and loses its end, as a failing disk does",
    Effect::SyncError,
    &[AFTER],
);
