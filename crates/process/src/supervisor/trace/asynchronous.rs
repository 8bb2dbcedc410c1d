//! Looks into requests for asynchronous I/O. The kernel carries them out later, so they can be neither failed nor
//! recorded. Many programs use them only for sockets, which does not matter.

use std::fs;
use std::io;
use std::os::fd::RawFd;

use scathe_evidence::Doubt;

use super::caller::Caller;

/// How io_uring's operations that touch no file's content or name begin, as the kernel spells them.
const HARMLESS: [&str; 22] = [
    "ACCEPT",
    "ASYNC_CANCEL",
    "BIND",
    "CLOSE",
    "CONNECT",
    "EPOLL",
    "FADVISE",
    "FILES_UPDATE",
    "FUTEX",
    "LINK_TIMEOUT",
    "LISTEN",
    "MSG_RING",
    "NOP",
    "POLL",
    "PROVIDE_BUFFERS",
    "RECV",
    "REMOVE_BUFFERS",
    "SEND",
    "SHUTDOWN",
    "SOCKET",
    "STATX",
    "TIMEOUT",
];
/// `IOSQE_FIXED_FILE`: the request has an index in place of a descriptor.
const FIXED_FILE: u32 = 1;

/// Where an `iocb` has its operation in two bytes, and four bytes later its descriptor.
const IOCB_OPERATION: u64 = 16;
/// `IOCB_CMD_PREAD` and `IOCB_CMD_PREADV`.
const IOCB_READS: [u16; 2] = [0, 7];
/// The kernel's default limit on requests.
const MOST_IOCBS: u64 = 65_536;

/// Requests that a call hands to the kernel.
pub enum Submission {
    /// They wait in an io_uring, which has this descriptor if it has any.
    Ring(Option<RawFd>),
    /// `io_submit` has a list of pointers to them.
    List { address: u64, count: u64 },
}

/// One request that may be about a file.
pub struct FileRequest {
    /// `None` if it could be any file.
    pub fd: Option<RawFd>,
    pub only_reads: bool,
}

impl Submission {
    /// The interface, by the name that its manual has.
    pub fn name(&self) -> &'static str {
        self.doubt().name()
    }

    pub fn doubt(&self) -> Doubt {
        match self {
            Self::Ring(_) => Doubt::IoUring,
            Self::List { .. } => Doubt::IoSubmit,
        }
    }

    pub fn requests(&self, caller: &Caller) -> io::Result<Vec<FileRequest>> {
        match *self {
            Self::Ring(None) => Ok(in_ring("")),
            Self::Ring(Some(fd)) => Ok(in_ring(&String::from_utf8_lossy(&fs::read(caller.info_path(fd))?))),
            Self::List { address, count } => {
                let memory = &caller.call.memory;
                let mut requests = Vec::new();
                for index in 0..count.min(MOST_IOCBS) {
                    let iocb = memory.number_at(address.wrapping_add(index * 8))?;
                    let fields = memory.number_at(iocb.wrapping_add(IOCB_OPERATION))?;
                    let only_reads = IOCB_READS.contains(&(fields as u16));
                    requests.push(FileRequest { fd: Some((fields >> 32) as RawFd), only_reads });
                }
                Ok(requests)
            }
        }
    }
}

/// Reads the waiting requests from the kernel's description of a ring. Before Linux 5.19 it does not name them.
fn in_ring(description: &str) -> Vec<FileRequest> {
    let lines: Vec<_> = description.lines().filter(|line| line.contains("opcode:")).collect();
    if lines.is_empty() {
        return vec![FileRequest { fd: None, only_reads: false }];
    }
    let mut requests = Vec::new();
    for line in lines {
        let operation = field(line, "opcode:");
        if HARMLESS.iter().any(|start| operation.starts_with(start)) {
            continue;
        }
        let is_fixed =
            u32::from_str_radix(field(line, " flags:"), 16).is_ok_and(|flags| flags & FIXED_FILE != 0);
        let has_one_file = ["READ", "WRITE", "FSYNC"].iter().any(|start| operation.starts_with(start));
        let fd = if has_one_file && !is_fixed { field(line, " fd:").parse().ok() } else { None };
        requests.push(FileRequest { fd, only_reads: operation.starts_with("READ") });
    }
    requests
}

fn field<'a>(line: &'a str, name: &str) -> &'a str {
    line.split_once(name).and_then(|(_, rest)| rest.split(',').next()).unwrap_or_default()
}
