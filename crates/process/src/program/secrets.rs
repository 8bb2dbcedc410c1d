//! Gives a program back the secrets that its plan withholds, and keeps them out of what it says.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use scathe_evidence::{Reader, SecretValues, Text};
use scathe_text::escape;
use scathe_text::secrets::MASK;

use super::malformed;
use crate::answer::Answer;
use crate::echo::Echoes;
use crate::error::ProcessError;

/// Fails unless there is a value for each of the variables.
pub fn require_secrets<'a>(
    variables: impl IntoIterator<Item = &'a String>,
    values: &SecretValues,
) -> Result<(), ProcessError> {
    let mut missing: Vec<_> =
        variables.into_iter().filter(|name| values.get(name).is_none()).map(escape).collect();
    missing.sort();
    missing.dedup();
    if missing.is_empty() {
        return Ok(());
    }
    Err(ProcessError::Start(format!(
        "evidence holds no secrets, so this run needs {} in its environment; give what the program's arguments had \
         in place of {MASK}",
        missing.join(" and ")
    )))
}

/// Puts each secret in place of its mask.
pub fn restore(arguments: &mut [Text], reader: &Reader, values: &SecretValues) -> Result<(), ProcessError> {
    require_secrets(reader.withheld.iter().map(|place| &place.variable), values)?;
    // From the last, so that the offsets of the others still hold.
    for place in reader.withheld.iter().rev() {
        let argument = arguments.get_mut(place.argument).ok_or_else(malformed)?;
        let (before, rest) = argument.as_bytes().split_at_checked(place.offset).ok_or_else(malformed)?;
        let after = rest.strip_prefix(MASK.as_bytes()).ok_or_else(malformed)?;
        let secret = values.get(&place.variable).ok_or_else(malformed)?;
        *argument = OsStr::from_bytes(&[before, secret.as_bytes(), after].concat()).into();
    }
    Ok(())
}

/// What is masked in a program's streams.
#[derive(Clone, Debug)]
pub struct ProgramEchoes {
    pub in_data: Echoes,
    pub in_messages: Echoes,
    /// The keys in the files that it takes a secret from.
    pub of_files: Echoes,
}

impl ProgramEchoes {
    /// `values` has the secrets of all the plan's programs, so that their outputs can still be compared.
    pub fn new(reader: &Reader, values: &SecretValues, of_files: Echoes) -> Result<Self, ProcessError> {
        let exposed = reader.exposed_secrets();
        Ok(Self {
            in_data: Echoes::in_data(values)?,
            of_files,
            in_messages: Echoes::in_messages_of_program(values.values().chain(&exposed).map(Text::as_bytes))?,
        })
    }

    /// Replaces each stream that echoes a secret by a masked copy, which is made in `folder`.
    pub fn mask(&self, answer: &mut Answer, folder: &Path) -> io::Result<()> {
        self.in_data.mask_data(answer, folder)?;
        answer.stderr = self.in_messages.mask(&answer.stderr, folder)?;
        Ok(())
    }
}
