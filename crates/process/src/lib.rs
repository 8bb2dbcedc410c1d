//! Runs a program on a subject and reports facts. What they mean is for a job to say.
//!
//! An [`Executor`] runs one subject at a time: [`ProcessExecutor`] for commands and warm workers, and that of a
//! [`Function`] for Rust code.

mod answer;
mod complaint;
mod death;
mod disk;
mod echo;
mod error;
mod execution;
mod executor;
mod file_id;
mod folder_stage;
mod function;
mod home;
mod layout;
mod native;
mod patcher;
mod ports;
mod process;
mod program;
mod recording;
mod runnable;
mod scratch;
mod sent_signals;
mod signs;
mod stage;
mod stamp;
mod subject;
mod supervisor;
mod syscalls;
mod tree;
mod url;
mod wire;

pub use answer::Answer;
pub use disk::starting_time;
pub use echo::Echoes;
pub use error::ProcessError;
pub use execution::{Execution, Obstacle, ServerRun};
pub use executor::{Bounds, Capabilities, Conditions, Executor, Refresh, is_log};
pub use function::Function;
pub use home::Home;
pub use native::{NATIVE_COMMAND, NATIVE_NOT_STARTED, remove_native_switches};
pub use process::ProcessExecutor;
pub use program::{
    OutPath, Program, Service, describe, echoes_of_files, embeds_file_name, file_argument, fill,
    find_on_path, is_code, key_files, names_file, names_port, out, require_secrets,
};
pub use recording::{Event, Recorded, portable_link};
pub use runnable::Runnable;
pub use scratch::{Scratch, scratch_parent};
pub use signs::{Sign, TRACEBACK, Trouble, shows};
pub use subject::{Attributes, Change, Subject, SubjectFile, SubjectFolder};
pub use supervisor::{SUPERVISOR_COMMAND, supervise};
pub use url::Url;
pub use wire::{Recording, Trace};
