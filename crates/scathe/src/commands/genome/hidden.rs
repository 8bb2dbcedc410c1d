//! The commands by which scathe runs a native library in a process of its own.

use std::path::PathBuf;

use scathe_genome::archive::NativeReader;
use scathe_genome::{HELPER_COMMAND, Unread};
use scathe_process::{NATIVE_COMMAND, NATIVE_NOT_STARTED};

use crate::failure::{Exit, Failure, Outcome};
use crate::terminal;

const REFUSED: i32 = 1;

#[derive(clap::Subcommand)]
pub enum Hidden {
    #[command(name = NATIVE_COMMAND, hide = true)]
    Read { reader: NativeReader, archive: PathBuf, library: Option<PathBuf> },
    #[command(name = HELPER_COMMAND, hide = true)]
    Helper { folder: PathBuf },
}

impl Hidden {
    pub fn run(self) -> Outcome {
        match self {
            Self::Read { reader, archive, library } => {
                if let Err(unread) = scathe_genome::read_case(reader, &archive, library.as_deref()) {
                    terminal::error(unread.to_string());
                    // These are a reader's exit codes, which the judge reads, and not scathe's.
                    std::process::exit(match unread {
                        Unread::NotStarted(_) => NATIVE_NOT_STARTED,
                        Unread::Refused(_) => REFUSED,
                    });
                }
            }
            Self::Helper { folder } => {
                scathe_genome::run_helper(&folder)
                    .map_err(|error| Failure::new(Exit::of_io(&error), error.to_string()))?;
            }
        }
        Ok(Exit::Done)
    }
}
