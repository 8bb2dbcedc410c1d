//! Work that `prepare` needs from a native library, done in a process that may crash, hang or print.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use scathe_engine::{JobError, Result};
use scathe_evidence::{At, Ending, Text};
use scathe_process::remove_native_switches;
use scathe_text::{Message, message};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::archive::{Assembly, Library, LoadError, NativeReader, Variant};

/// The hidden command that must be handed to [`run_helper`].
pub const HELPER_COMMAND: &str = "__errand";

/// Enough to list an archive of many gigabytes on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);
const ORDER: &str = "order.json";
const REPLY: &str = "reply.json";

/// ragc sets up zstd's 80 MB tables seven times for one archive. glibc would get fresh pages from the kernel
/// each time, which takes almost as long as compressing two bacterial genomes.
const REUSE_MEMORY: &str = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1073741824";

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// Gives an `Identity`.
    Identify,
    /// Gives a `Listing`.
    List { archive: Text },
    /// Gives nothing. An assembly is a sample's name and its FASTA file, and is cut to `most_bases`.
    Write { variant: String, assemblies: Vec<(String, Text)>, most_bases: u64, archive: Text },
}

#[derive(Serialize, Deserialize)]
struct Order {
    reader: String,
    library: Option<Text>,
    task: Task,
}

impl Task {
    /// Has the task done, and returns its result or what went wrong in the library's own words.
    pub fn send<T: DeserializeOwned>(
        self,
        reader: NativeReader,
        library: Option<&Path>,
        stop: &AtomicBool,
    ) -> Result<std::result::Result<T, Message>> {
        let order = Order { reader: reader.name().into(), library: library.map(Text::from), task: self };
        let parent = scathe_process::scratch_parent()?;
        let folder = scathe_evidence::private_folder("scathe-", &parent).at(&parent)?;
        let outcome = order.carry_out(folder.path(), stop).at(folder.path());
        if stop.load(Ordering::Relaxed) {
            return Err(JobError::Interrupted);
        }
        Ok(outcome?)
    }
}

impl Order {
    fn carry_out<T: DeserializeOwned>(
        &self,
        folder: &Path,
        stop: &AtomicBool,
    ) -> io::Result<std::result::Result<T, Message>> {
        std::fs::write(folder.join(ORDER), serde_json::to_vec(self)?)?;
        let mut stderr = tempfile::tempfile_in(folder)?;
        let mut command = Command::new(std::env::current_exe()?);
        remove_native_switches(&mut command);
        if matches!(self.task, Task::Write { .. }) {
            command.env("GLIBC_TUNABLES", REUSE_MEMORY);
        }
        let mut child = command
            .arg(HELPER_COMMAND)
            .arg(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(stderr.try_clone()?)
            .spawn()?;
        let status = wait(&mut child, stop)?;
        let why = match status {
            Some(status) if status.success() => {
                match serde_json::from_reader(BufReader::new(File::open(folder.join(REPLY))?))? {
                    Ok(value) => return Ok(Ok(value)),
                    Err::<T, Message>(why) => why,
                }
            }
            Some(status) => {
                Ending { exit: status.code(), signal: status.signal(), timed_out: false }.to_string().into()
            }
            None => format!("no answer in {} s", PATIENCE.as_secs()).into(),
        };
        Ok(Err(message! { (why) (last_words(&mut stderr)?) }))
    }

    fn perform(self) -> std::result::Result<serde_json::Value, Box<dyn std::error::Error>> {
        let library = Library::load(self.reader.parse()?, self.library.as_ref().map(Text::as_path))?;
        Ok(match self.task {
            Task::Identify => serde_json::to_value(library.identity())?,
            Task::List { archive } => serde_json::to_value(library.list(archive.as_path())?)?,
            Task::Write { variant, assemblies, most_bases, archive } => {
                let variant = Variant::named(&variant).ok_or("no such format")?;
                let read =
                    |(sample, path): &(String, Text)| Assembly::read(sample, path.as_path(), most_bases);
                let assemblies = assemblies.iter().map(read).collect::<std::result::Result<Vec<_>, _>>()?;
                json!(library.write(variant, &assemblies, archive.as_path())?)
            }
        })
    }
}

/// Does the order that is written in `folder`, and leaves the reply there.
pub fn run_helper(folder: &Path) -> io::Result<()> {
    let order: Order = serde_json::from_slice(&std::fs::read(folder.join(ORDER))?)?;
    let reply = order.perform().map_err(|error| match error.downcast_ref::<LoadError>() {
        Some(error) => error.message(),
        None => error.to_string().into(),
    });
    let mut out = BufWriter::new(File::create_new(folder.join(REPLY))?);
    serde_json::to_writer(&mut out, &reply)?;
    out.flush()
}

/// Waits for the child, and kills it after [`PATIENCE`] or on `stop`. Returns `None` then.
fn wait(child: &mut Child, stop: &AtomicBool) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while !stop.load(Ordering::Relaxed) && start.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(
            (start.elapsed() / 20).clamp(Duration::from_micros(500), Duration::from_millis(50)),
        );
    }
    child.kill()?;
    child.wait().map(|_| None)
}

/// The end of stderr, indented under a message, without the lines that ragc prints on every run.
fn last_words(stderr: &mut File) -> io::Result<String> {
    let mut tail = Vec::new();
    stderr.seek(SeekFrom::Start(stderr.metadata()?.len().saturating_sub(700)))?;
    stderr.read_to_end(&mut tail)?;
    let tail = String::from_utf8_lossy(&tail);
    let lines = tail.lines().filter(|line| !line.is_empty() && !line.starts_with("DEBUG"));
    Ok(lines.map(|line| format!("\n    {line}")).collect())
}
