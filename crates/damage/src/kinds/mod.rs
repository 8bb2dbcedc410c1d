//! The registry of damages. A new damage is one declaration and one line in [`DAMAGES`].

mod blocks;
mod calls;
mod ends;
mod files;
mod flips;
mod http;
mod overwrites;
mod transfer;

use crate::draw::Draw;
use crate::edit::Edit;
use crate::error::DamageError;
use crate::parameter::Parameter;
use crate::planning::Planning;

/// Every damage to the bytes of one file. The first five are the archive-corruption protocol's kinds.
pub static DAMAGES: &[&Damage] = &[
    &flips::BIT,
    &flips::BYTE,
    &ends::TRUNCATE,
    &blocks::SWAP,
    &blocks::SUBSTITUTE,
    &overwrites::ZERO_HEAD,
    &ends::APPEND_JUNK,
    &overwrites::ZERO_SECTOR,
    &overwrites::ZERO_TAIL,
    &overwrites::FILL,
    &blocks::DROP,
    &blocks::REPEAT,
    &blocks::INSERT,
    &transfer::LINE_ENDS,
];

/// The faults of a whole file, and those that need an older version of it. Only an audit has these.
pub static FILE_FAULTS: &[&Damage] =
    &[&files::REMOVE, &files::EMPTY, &files::SWAP, &files::STALE, &files::STALE_BLOCK];

/// The calls that an audit can make fail.
pub static CALL_FAULTS: &[&Damage] = &[
    &calls::READ,
    &calls::SHORT_READ,
    &calls::WRITE,
    &calls::OPEN,
    &calls::STAT,
    &calls::RENAME,
    &calls::CHANGE,
    &calls::REREAD,
    &calls::CLOSE,
    &calls::SYNC,
];

/// Those of them that strike the input. Only these are a server's, since the output is its client's.
pub static INPUT_FAULTS: &[&Damage] = &[&calls::READ, &calls::SHORT_READ, &calls::OPEN, &calls::STAT];

/// The ways in which an audit's server can fail a transfer.
pub static HTTP_FAULTS: &[&Damage] = &[
    &http::CUT_BODY,
    &http::CUT_ENCODING,
    &http::ERROR_STATUS,
    &http::BAD_RESUME,
    &http::SPLIT_BODY,
    &http::RERUN,
    &http::END_EARLY,
    &http::ERROR_EVENT,
    &http::CUT_HEAD,
    &http::STALL,
    &http::REDIRECT,
];

/// Those of the default plan. A stall takes as long as the client's time-out, a head nearly always comes in one
/// packet, and many clients are meant for a URL that does not move.
pub static USUAL_HTTP_FAULTS: &[&Damage] = HTTP_FAULTS.split_at(HTTP_FAULTS.len() - 3).0;

/// What a damage does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It edits a file's bytes.
    Edits,
    /// It edits them, and takes the donor for the file as it was earlier.
    StaleBytes,
    /// It gives a file its earlier content, or removes one that is new.
    StaleFile,
    /// It removes a file.
    RemoveFile,
    /// It exchanges the contents of two files.
    SwapFiles,
    /// A read fails.
    ReadError,
    /// A read returns early.
    ShortRead,
    /// A write fails.
    WriteError,
    /// Opening a file fails.
    OpenError,
    /// Looking a file up fails.
    StatError,
    /// Renaming the output fails.
    RenameError,
    /// Resizing the output, or making a folder or a link in it, fails.
    ChangeError,
    /// Reading back a file that the reader made fails.
    RereadError,
    /// Closing the output fails.
    CloseError,
    /// Syncing the output fails.
    SyncError,
    /// A connection ends inside a body.
    CutBody,
    /// A reply holds part of its encoding.
    CutEncoding,
    /// A reply has an error status.
    ErrorStatus,
    /// A transfer that was cut does not go on where it stopped.
    BadResume,
    /// A body comes in pieces.
    SplitBody,
    /// The reader runs again after a cut.
    Rerun,
    /// A stream ends before its end mark.
    EndEarly,
    /// A stream ends with an error.
    ErrorEvent,
    /// A connection ends inside a head.
    CutHead,
    /// A body stops, and its connection stays.
    Stall,
    /// A reply names another URL.
    Redirect,
}

type Edits = Result<Vec<Edit>, DamageError>;

/// A named, parameterised way to make edits.
#[derive(Debug)]
pub struct Damage {
    /// What it is called in a spec.
    pub name: &'static str,
    /// What it does, and what does that to real files.
    pub summary: &'static str,
    /// Its parameters.
    pub parameters: &'static [Parameter],
    /// How a plan aims it.
    pub planning: Planning,
    /// What it does. Any but [`Effect::Edits`] needs an audit to carry it out.
    pub effect: Effect,
    /// Parameters that exclude each other.
    pub(crate) either: &'static [&'static str],
    /// Whether it can be applied to a file with no bytes.
    pub(crate) fits_empty_file: bool,
    pub(crate) edits: fn(&mut Draw) -> Edits,
}

impl Damage {
    const fn new(
        name: &'static str,
        summary: &'static str,
        planning: Planning,
        parameters: &'static [Parameter],
        edits: fn(&mut Draw) -> Edits,
    ) -> Self {
        Self {
            name,
            summary,
            parameters,
            planning,
            effect: Effect::Edits,
            either: &[],
            fits_empty_file: false,
            edits,
        }
    }

    /// Declares a fault that edits no bytes, and that only an audit can carry out.
    const fn event(
        name: &'static str,
        summary: &'static str,
        effect: Effect,
        parameters: &'static [Parameter],
    ) -> Self {
        Self { effect, ..Self::new(name, summary, Planning::FIXED, parameters, |_| Ok(Vec::new())) }
    }

    /// Every damage in [`DAMAGES`], [`FILE_FAULTS`], [`CALL_FAULTS`] and [`HTTP_FAULTS`].
    pub fn all() -> impl Iterator<Item = &'static Self> {
        DAMAGES.iter().chain(FILE_FAULTS).chain(CALL_FAULTS).chain(HTTP_FAULTS).copied()
    }

    /// Finds one of [`DAMAGES`] by name, in any letter case, with `-` or `_`.
    pub fn named(name: &str) -> Result<&'static Self, DamageError> {
        match Self::any_named(name)? {
            damage if damage.is_in(DAMAGES) => Ok(damage),
            other => Err(DamageError::Spec(format!(
                "`{}` does not just edit the bytes of one file, so it cannot be used here; `scathe audit` takes it",
                other.name
            ))),
        }
    }

    /// Finds any damage by name, also one that only an audit can carry out.
    pub fn any_named(name: &str) -> Result<&'static Self, DamageError> {
        let all: Vec<_> = Self::all().collect();
        let names: Vec<_> = all.iter().map(|damage| damage.name).collect();
        let index = find(name, &names).map_err(|hint| {
            DamageError::Spec(format!("there is no damage `{name}`; {hint} (`scathe damage` lists them)"))
        })?;
        Ok(all[index])
    }

    /// Whether this damage is in the list.
    pub fn is_in(&self, list: &[&Self]) -> bool {
        list.iter().any(|listed| listed.name == self.name)
    }

    /// The index of a parameter. Its key may be typed in any letter case, with `-` or `_`.
    pub(crate) fn index_of(&self, key: &str) -> Result<usize, DamageError> {
        if let Some(index) = self.parameters.iter().position(|parameter| parameter.name == key) {
            return Ok(index);
        }
        let keys: Vec<_> = self.parameters.iter().map(|parameter| parameter.name).collect();
        find(key, &keys)
            .map_err(|hint| DamageError::Spec(format!("`{}` has no parameter `{key}`; {hint}", self.name)))
    }
}

/// The index of a word as people type it, or a hint at what they may have meant.
fn find(word: &str, known: &[&str]) -> Result<usize, String> {
    let word = word.trim().to_ascii_lowercase().replace('_', "-");
    if let Some(index) = known.iter().position(|&name| name == word) {
        return Ok(index);
    }
    match crate::nearest(&word, known.iter().copied()) {
        Some(name) => Err(format!("did you mean `{name}`?")),
        None => Err(format!("choose from {}", known.join(", "))),
    }
}
