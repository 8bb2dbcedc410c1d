//! Reads from a traced call what it asks for.

use std::io;
use std::ops::Range;
use std::os::fd::RawFd;

use super::transfer::{Buffer, End, Position, Transfer};
use crate::supervisor::call::Call;
use crate::syscalls::{Action, Buffers, FileAt, Offset};

/// What a call asks for: its [`Action`], with the values of its arguments filled in.
pub enum Request {
    Transfer(Transfer),
    Sync(RawFd),
    Close(RawFd),
    Map(Mapping),
    /// It sets a file's length.
    SetLength(RawFd, u64),
    /// It reserves room up to an offset, in one of the modes of `fallocate`.
    Allocate {
        fd: RawFd,
        mode: i32,
        end: u64,
    },
    SyncAll,
    ShareBlocks,
    SetUpIoUring,
    /// It goes by path, or changes attributes.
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
        Ok(match call.action {
            Action::Read { from, to } => {
                let (to, count) = memory(call, to)?;
                Self::Transfer(Transfer { from: file(call, from), to, count })
            }
            Action::Write { from, to } => {
                let (from, count) = memory(call, from)?;
                Self::Transfer(Transfer { from, to: file(call, to), count })
            }
            Action::Forward { from, to, count } => {
                Self::Transfer(Transfer { from: file(call, from), to: file(call, to), count: values[count] })
            }
            Action::Map { len, protection, flags, fd, offset } => Self::Map(Mapping {
                fd: call.fd(fd),
                bytes: values[offset]..values[offset].saturating_add(values[len]),
                writes: values[protection] as i32 & libc::PROT_WRITE != 0
                    && values[flags] as i32 & libc::MAP_SHARED != 0,
            }),
            Action::SetLength { fd, len } => Self::SetLength(call.fd(fd), values[len]),
            Action::Allocate { fd, mode, offset, len } => Self::Allocate {
                fd: call.fd(fd),
                mode: values[mode] as i32,
                end: values[offset].saturating_add(values[len]),
            },
            Action::Sync { fd } => Self::Sync(call.fd(fd)),
            Action::SyncAll => Self::SyncAll,
            Action::Close { fd } => Self::Close(call.fd(fd)),
            Action::ShareBlocks => Self::ShareBlocks,
            Action::SetUpIoUring => Self::SetUpIoUring,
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
fn read_buffer_list(call: &Call, address: u64, count: u64) -> io::Result<Vec<Buffer>> {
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
