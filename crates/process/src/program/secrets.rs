//! Gives a program back the secrets that its plan withholds, and keeps them out of what it says.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use scathe_evidence::{Reader, SecretValues, Text};
use scathe_text::escape;
use scathe_text::secrets::{self, MASK};

use super::describe::is_settings;
use super::malformed;
use crate::answer::Answer;
use crate::echo::Echoes;
use crate::error::ProcessError;
use crate::home::secrets::{LARGEST_KEY_FILE, in_file};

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

/// Reads the files that some arguments name as holding a secret, and the settings that they name, which may.
pub fn read_files(arguments: &[Text], folder: &Path) -> Vec<Vec<u8>> {
    let words = || arguments.iter().map(Text::as_bytes);
    let path = |named| folder.join(OsStr::from_bytes(named));
    let values = words().flat_map(|word| word.split(|byte| b"= '\"".contains(byte)).chain([word]));
    let settings = values.map(path).filter(|path| is_settings(path));
    let paths =
        BTreeSet::from_iter(secrets::files(words()).into_iter().map(path).chain(settings)).into_iter();
    let is_key = |found: Metadata| found.is_file() && found.len() <= LARGEST_KEY_FILE as u64;
    paths.filter(|path| path.metadata().is_ok_and(is_key)).flat_map(fs::read).collect()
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
    pub fn new(reader: &Reader, values: &SecretValues, files: &[Vec<u8>]) -> Result<Self, ProcessError> {
        let exposed = reader.exposed_secrets();
        Ok(Self {
            in_data: Echoes::in_data(values)?,
            of_files: Echoes::numbered(&Vec::from_iter(files.iter().flat_map(|content| in_file(content))))?,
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
