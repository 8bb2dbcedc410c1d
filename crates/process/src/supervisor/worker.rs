//! A warm worker: one process that answers many cases. `docs/reference/audit.md` has its protocol.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use scathe_evidence::{Ending, MAX_RECORD, Text};
use serde::{Deserialize, Serialize};

use super::capture::Streams;
use super::launcher::{Launcher, not_started};
use super::spawn::Leader;
use super::watch::{Watch, WatchEvent};
use crate::layout::{OUT, STDOUT, WORK};
use crate::wire::{self, Remarks, Reply};

/// Importing a large library from a cold network disk can take this long.
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// The line that puts one case to a worker.
#[derive(Serialize)]
struct Request<'a> {
    id: u64,
    path: &'a str,
    dir: &'a str,
    out: &'a str,
    /// The file that catches the output. scathe's own worker keeps it open, and writes to it in place of `out`.
    stream: &'a str,
}

/// A line from the worker. One that is neither of these is its own printing, and goes to its stderr.
#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Answer {
        id: u64,
        ok: bool,
        output: Option<String>,
        error: Option<String>,
        #[serde(flatten)]
        remarks: Remarks,
    },
    Ready {
        ready: bool,
    },
}

/// A worker that has said that it is ready.
pub struct Worker {
    process: Leader,
    requests: PipeWriter,
    /// `None` once the worker has closed it.
    replies: Option<PipeReader>,
    /// What it has sent since the last whole line.
    unread: Vec<u8>,
    /// The id of the latest request.
    asked: u64,
}

impl Worker {
    /// Puts one file to the worker in `slot`. One that dies or hangs leaves the slot empty for the next case.
    pub fn ask(
        slot: &mut Option<Self>,
        launcher: &mut Launcher,
        arguments: &[Text],
        path: &Text,
        watch: &mut Watch,
    ) -> io::Result<Reply> {
        let work = launcher.setup.scratch.as_path().join(WORK);
        let out = work.join(OUT);
        let stream = work.with_file_name(STDOUT);
        let [Some(path), Some(dir), Some(out), Some(stream)] =
            [path.as_path(), &work, &out, &stream].map(Path::to_str)
        else {
            let why = "a worker needs paths in UTF-8; rename the file, or set TMPDIR".into();
            return Ok(Reply::NotStarted { why, stderr_bytes: 0 });
        };
        let mut worker = match slot.take() {
            Some(worker) => worker,
            None => match Self::start(launcher, arguments, watch)? {
                Ok(worker) => worker,
                Err(reply) => return Ok(reply),
            },
        };

        worker.asked += 1;
        let asked = worker.asked;
        watch.restart();
        // A worker that has gone shows in the wait below.
        let _ = wire::send(&mut worker.requests, &Request { id: asked, path, dir, out, stream });
        loop {
            match worker.next_line(watch)? {
                Ok(Line::Answer { id, ok, output, error, remarks }) if id == asked => {
                    store_answer(&mut watch.streams, remarks.streamed, output, error)?;
                    let ran = watch.ran(Ending::exited(i32::from(!ok)), remarks)?;
                    if watch.streams.overflowed() {
                        // Its stderr may have been closed.
                        worker.end(watch)?;
                    } else {
                        *slot = Some(worker);
                    }
                    return Ok(Reply::Ran(ran));
                }
                Ok(_) => {}
                Err(event) => {
                    let mut ran = watch.conclude(worker.process, event)?;
                    ran.remarks.exited = true;
                    return Ok(Reply::Ran(ran));
                }
            }
        }
    }

    pub fn end(self, watch: &mut Watch) -> io::Result<()> {
        watch.end(self.process).map(drop)
    }

    /// Starts a worker, and waits until it is ready. The inner error is the reply that says why it never was.
    fn start(
        launcher: &mut Launcher,
        arguments: &[Text],
        watch: &mut Watch,
    ) -> io::Result<Result<Self, Reply>> {
        watch.restart_with(START_TIMEOUT);
        let (stdin, requests) = io::pipe()?;
        let (replies, stdout) = io::pipe()?;
        let spawned =
            launcher.spawner.spawn(arguments, [stdin.as_fd(), stdout.as_fd(), watch.streams.stderr.input()]);
        // While we hold the worker's ends, its closing them would not show.
        drop((stdin, stdout));
        let mut worker = match spawned {
            Ok(process) => Self { process, requests, replies: Some(replies), unread: Vec::new(), asked: 0 },
            Err(error) => return Ok(Err(not_started(&error))),
        };
        loop {
            match worker.next_line(watch)? {
                Ok(Line::Ready { ready: true }) => {
                    // What it printed and tried on the way belongs to no case.
                    watch.ran(Ending::default(), Remarks::default())?;
                    watch.streams.clear()?;
                    return Ok(Ok(worker));
                }
                Ok(_) => {}
                Err(event) => {
                    let ran = watch.conclude(worker.process, event)?;
                    let ending = ran.ending;
                    let why =
                        format!("the worker never said {{\"ready\": true}} ({ending}); mend what it reports");
                    return Ok(Err(Reply::NotStarted { why, stderr_bytes: ran.stderr.bytes }));
                }
            }
        }
    }

    /// Waits for the next line of the protocol. The inner error is the event that came instead.
    fn next_line(&mut self, watch: &mut Watch) -> io::Result<Result<Line, WatchEvent>> {
        let mut searched = 0;
        loop {
            if let Some(end) = self.end_of_line(searched) {
                let line: Vec<u8> = self.unread.drain(..end).collect();
                match serde_json::from_slice(&line) {
                    Ok(line) => return Ok(Ok(line)),
                    Err(_) => watch.streams.stderr.append(&line)?,
                }
                searched = 0;
                continue;
            }

            searched = self.unread.len();
            let event = watch.wait(&self.process, self.replies.as_ref().map(AsFd::as_fd))?;
            let (WatchEvent::Readable, Some(replies)) = (event, &mut self.replies) else {
                return Ok(Err(event));
            };
            let mut buffer = [0; 8192];
            match replies.read(&mut buffer)? {
                0 => self.replies = None,
                len => self.unread.extend_from_slice(&buffer[..len]),
            }
        }
    }

    /// Returns where the first unread line ends. The first `searched` bytes are known to hold no line end.
    fn end_of_line(&self, searched: usize) -> Option<usize> {
        match memchr::memchr(b'\n', &self.unread[searched..]) {
            Some(index) => Some(searched + index + 1),
            // An endless line is cut, so that it cannot use up our memory.
            None if self.unread.len() as u64 > MAX_RECORD => Some(self.unread.len()),
            None => None,
        }
    }
}

/// Puts a worker's output and its error where a command's would be.
fn store_answer(
    streams: &mut Streams,
    streamed: Option<u64>,
    output: Option<String>,
    error: Option<String>,
) -> io::Result<()> {
    if let Some(bytes) = streamed {
        streams.stdout.take_over(bytes)?;
    }
    streams.stdout.append(output.unwrap_or_default().as_bytes())?;
    if let Some(error) = error {
        // The error comes after all that the worker printed itself.
        streams.stderr.finish()?;
        streams.stderr.append(format!("{error}\n").as_bytes())?;
    }
    Ok(())
}
