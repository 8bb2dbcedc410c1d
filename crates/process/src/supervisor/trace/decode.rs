//! Reads from a traced call what it asks for.

use std::io;
use std::ops::Range;
use std::os::fd::RawFd;

use scathe_evidence::durability::Flush;

use super::asynchronous::Submission;
use super::transfer::{Buffer, End, Position, Transfer};
use crate::supervisor::call::Call;
use crate::syscalls::{Action, Argument, Buffers, FileAt, Offset};

/// `IORING_SETUP_SQPOLL`, and where the record of `io_uring_setup` has it.
const POLLED: u64 = 2;
const RING_FLAGS: u64 = 8;
/// `IORING_ENTER_REGISTERED_RING`: the call's first argument is no descriptor.
const REGISTERED_RING: u64 = 16;
/// Where a `file_clone_range` has its length, and its offset in the file that is written.
const CLONE_LEN: u64 = 16;
const CLONE_OFFSET: u64 = 24;

/// What a call asks for: its [`Action`], with the values of its arguments filled in.
pub enum Request {
    Transfer(Transfer),
    /// It asks for at most this many bytes of a folder's listing.
    List(RawFd, u64),
    Sync(RawFd, Flush),
    /// It waits until some mapped memory is on the disk.
    SyncMap(Range<u64>),
    SyncAll(Option<RawFd>),
    Close(RawFd),
    Map(Mapping),
    /// It makes some memory writable.
    Unprotect(Range<u64>),
    SetLength(RawFd, u64),
    /// It reserves or frees a stretch of a file, in one of the modes of `fallocate`.
    Allocate {
        fd: RawFd,
        mode: i32,
        bytes: Range<u64>,
    },
    /// A stretch of a file is to share the blocks of another. An empty one reaches to the end.
    ShareBlocks(RawFd, Range<u64>),
    /// It sets up an io_uring from which the kernel takes requests with no further call.
    SetUpPolledRing,
    Submit(Submission),
    /// It may end threads, whatever call they are in.
    EndThreads,
    /// It goes by path, changes attributes, or does not matter.
    Other,
}

/// A stretch of a file that a call maps.
pub struct Mapping {
    pub fd: RawFd,
    pub bytes: Range<u64>,
    /// Whether stores to it can change the file.
    pub writes: bool,
}

impl Request {
    pub fn of(call: &Call) -> io::Result<Self> {
        let values = &call.arguments;
        let stretch =
            |start: Argument, len: Argument| values[start]..values[start].saturating_add(values[len]);
        Ok(match call.action {
            Action::Read { from, to } => {
                let (to, count) = memory(call, to)?;
                Self::Transfer(Transfer { from: file(call, from), to, count, flags: 0 })
            }
            Action::Write { from, to, flags } => {
                let (from, count) = memory(call, from)?;
                Self::Transfer(Transfer { from, to: file(call, to), count, flags: call.flags(flags)? })
            }
            Action::Forward { from, to, count } => Self::Transfer(Transfer {
                from: file(call, from),
                to: file(call, to),
                count: values[count],
                flags: 0,
            }),
            Action::Map { len, protection, flags, fd, offset }
                if values[flags] as i32 & libc::MAP_ANONYMOUS == 0 =>
            {
                Self::Map(Mapping {
                    fd: call.fd(fd),
                    bytes: stretch(offset, len),
                    writes: values[protection] as i32 & libc::PROT_WRITE != 0
                        && values[flags] as i32 & libc::MAP_SHARED != 0,
                })
            }
            Action::Protect { address, len, .. } => Self::Unprotect(stretch(address, len)),
            Action::SetLength { fd, len } => Self::SetLength(call.fd(fd), values[len]),
            Action::Allocate { fd, mode, offset, len } => {
                Self::Allocate { fd: call.fd(fd), mode: values[mode] as i32, bytes: stretch(offset, len) }
            }
            Action::Sync { fd, flush } => Self::Sync(call.fd(fd), flush),
            Action::SyncMap { address, len, flags } if values[flags] as i32 & libc::MS_SYNC != 0 => {
                Self::SyncMap(stretch(address, len))
            }
            Action::SyncAll { fd } => Self::SyncAll(fd.map(|fd| call.fd(fd))),
            Action::ListFolder { fd, len } => Self::List(call.fd(fd), values[len]),
            Action::Close { fd } => Self::Close(call.fd(fd)),
            Action::ShareBlocks { fd, range: None } => Self::ShareBlocks(call.fd(fd), 0..0),
            Action::ShareBlocks { fd, range: Some(record) } => {
                let offset = call.memory.number_at(values[record].wrapping_add(CLONE_OFFSET))?;
                let len = call.memory.number_at(values[record].wrapping_add(CLONE_LEN))?;
                Self::ShareBlocks(call.fd(fd), offset..offset.saturating_add(len))
            }
            Action::SetUpIoUring { settings }
                if call.memory.number_at(values[settings].wrapping_add(RING_FLAGS))? & POLLED != 0 =>
            {
                Self::SetUpPolledRing
            }
            Action::EnterIoUring { fd, count, flags } if values[count] as u32 > 0 => {
                Self::Submit(Submission::Ring((values[flags] & REGISTERED_RING == 0).then(|| call.fd(fd))))
            }
            Action::Submit { count, list } => {
                Self::Submit(Submission::List { address: values[list], count: values[count] })
            }
            Action::Exit | Action::SendSignal { .. } => Self::EndThreads,
            _ => Self::Other,
        })
    }
}

fn file(call: &Call, file: FileAt) -> End {
    let values = &call.arguments;
    let position = match file.offset {
        Offset::In(offset) if values[offset] as i64 != -1 => Position::Given(values[offset]),
        Offset::Behind(pointer) if values[pointer] != 0 => Position::Stored(values[pointer]),
        _ => Position::Own,
    };
    End::File(call.fd(file.fd), position)
}

/// Returns the buffers of a read or a write, and their length together.
fn memory(call: &Call, buffers: Buffers) -> io::Result<(End, u64)> {
    let values = &call.arguments;
    let buffers = match buffers {
        Buffers::One { address, len } => vec![Buffer { address: values[address], len: values[len] }],
        Buffers::List { address, count } => read_buffer_list(call, values[address], values[count])?,
    };
    let len = buffers.iter().map(|buffer| buffer.len).fold(0, u64::saturating_add);
    Ok((End::Memory(buffers), len))
}

/// Reads an array of `iovec`, each of which is two words: an address and a length.
pub fn read_buffer_list(call: &Call, address: u64, count: u64) -> io::Result<Vec<Buffer>> {
    // The count is the caller's to choose, and the kernel takes no more than this.
    let count = count.min(libc::UIO_MAXIOV as u64) as usize;
    let mut bytes = vec![0; count * size_of::<libc::iovec>()];
    call.memory.read(address, &mut bytes)?;

    let (words, _) = bytes.as_chunks::<8>();
    let (pairs, _) = words.as_chunks::<2>();
    let buffers = pairs
        .iter()
        .map(|&[address, len]| Buffer { address: u64::from_ne_bytes(address), len: u64::from_ne_bytes(len) });
    Ok(buffers.collect())
}
