//! Why a file cannot be planned.

/// A request that a format refuses.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// No format has this name.
    #[error("there is no format {name:?}; {}", suggest(*.nearest, "`scathe formats` lists them"))]
    UnknownFormat {
        /// The name as typed.
        name: String,
        /// A known name that is spelt much the same.
        nearest: Option<&'static str>,
    },
    /// The format has no setting of this name.
    #[error(
        "{format} has no setting {key:?}; {}",
        suggest(*.nearest, &format!("`scathe formats {format}` lists its settings"))
    )]
    UnknownSetting {
        /// The format's name.
        format: &'static str,
        /// The key as typed.
        key: String,
        /// A known key that is spelt much the same.
        nearest: Option<&'static str>,
    },
    /// A setting's value is of the wrong kind, or out of bounds.
    #[error("{key} cannot be {value:?}; give {allowed}")]
    BadValue {
        /// The setting's name.
        key: &'static str,
        /// The value as typed.
        value: String,
        /// What the setting takes.
        allowed: String,
    },
    /// Settings or members that are valid one by one, but that the format cannot hold.
    #[error("{format} cannot do that: {reason}")]
    Impossible {
        /// The format's name.
        format: &'static str,
        /// The cause and the remedy.
        reason: String,
    },
    /// No file of this format and these settings has the size asked for.
    #[error(
        "{format} cannot be {size} bytes with these settings; the nearest size it can be is {nearest} bytes"
    )]
    Unreachable {
        /// The format's name.
        format: &'static str,
        /// The size asked for.
        size: u64,
        /// The closest size that works; the larger one where two are as close.
        nearest: u64,
    },
}

fn suggest(nearest: Option<&str>, otherwise: &str) -> String {
    match nearest {
        Some(name) => format!("did you mean `{name}`?"),
        None => otherwise.to_owned(),
    }
}
