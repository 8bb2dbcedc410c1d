//! The calls that are traced, and what each asks for. x86-64 and aarch64 pass their arguments alike.

use std::io;
use std::os::fd::RawFd;

use libc::{
    SYS_close, SYS_copy_file_range, SYS_fallocate, SYS_fdatasync, SYS_fsync, SYS_ftruncate,
    SYS_io_uring_setup, SYS_ioctl, SYS_mmap, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_pwrite64, SYS_pwritev,
    SYS_pwritev2, SYS_read, SYS_readv, SYS_sendfile, SYS_splice, SYS_sync, SYS_syncfs, SYS_write, SYS_writev,
    c_long,
};

use super::transfer::{Buffer, End, Position, Transfer};
use crate::supervisor::calls;
use crate::supervisor::seccomp::{Call, Watched, When};

const READS: [c_long; 5] = [SYS_read, SYS_pread64, SYS_readv, SYS_preadv, SYS_preadv2];
const WRITES: [c_long; 5] = [SYS_write, SYS_pwrite64, SYS_writev, SYS_pwritev, SYS_pwritev2];
const OTHERS: [c_long; 7] =
    [SYS_sendfile, SYS_splice, SYS_copy_file_range, SYS_fsync, SYS_fdatasync, SYS_close, SYS_io_uring_setup];

/// Only a writer's record needs these.
const OF_WRITERS: [c_long; 4] = [SYS_ftruncate, SYS_fallocate, SYS_sync, SYS_syncfs];

/// The calls to listen for.
pub fn watched() -> impl Iterator<Item = Watched> {
    let always = READS.into_iter().chain(WRITES).chain(OTHERS).chain(OF_WRITERS).chain(calls::opening());
    let of_a_file = When::NoneOf { argument: 3, bits: libc::MAP_ANONYMOUS as u32 };
    let clones = When::OneOf { argument: 1, values: &[libc::FICLONE as u32] };
    let some = [(SYS_mmap, of_a_file), (SYS_ioctl, clones)];
    always.map(|number| (number, When::Always)).chain(some).map(|(number, when)| Watched { number, when })
}

/// What a call asks for.
pub enum Request {
    Transfer(Transfer),
    Sync(RawFd),
    Close(RawFd),
    Map(Mapping),
    /// It sets a file's length.
    Truncate(RawFd, u64),
    /// It reserves room up to an offset, in some mode.
    Allocate {
        fd: RawFd,
        mode: i32,
        end: u64,
    },
    SyncAll,
    /// It makes one file share the blocks of another, which moves no bytes.
    Clone,
    IoUring,
    /// A call that goes by path.
    Other,
}

pub struct Mapping {
    pub fd: RawFd,
    pub bytes: std::ops::Range<u64>,
    /// Whether stores to it can change the file.
    pub writes: bool,
}

impl Request {
    #[expect(non_upper_case_globals, reason = "they are libc's names")]
    pub fn of(call: &Call) -> io::Result<Self> {
        let arguments = call.arguments;
        let fd = arguments[0] as RawFd;
        // The argument with a descriptor, and the one that may point to a position in it.
        let file = |fd: usize, pointer: usize| {
            let position =
                if arguments[pointer] == 0 { Position::Own } else { Position::Stored(arguments[pointer]) };
            End::File(arguments[fd] as RawFd, position)
        };
        Ok(match call.number {
            number if READS.contains(&number) => {
                let (memory, count) = memory(call)?;
                Self::Transfer(Transfer { from: End::File(fd, position(call)), to: memory, count })
            }
            number if WRITES.contains(&number) => {
                let (memory, count) = memory(call)?;
                Self::Transfer(Transfer { from: memory, to: End::File(fd, position(call)), count })
            }
            SYS_sendfile => Self::Transfer(Transfer {
                from: file(1, 2),
                to: End::File(fd, Position::Own),
                count: arguments[3],
            }),
            SYS_splice | SYS_copy_file_range => {
                Self::Transfer(Transfer { from: file(0, 1), to: file(2, 3), count: arguments[4] })
            }
            SYS_fsync | SYS_fdatasync => Self::Sync(fd),
            SYS_ftruncate => Self::Truncate(fd, arguments[1]),
            SYS_fallocate => Self::Allocate {
                fd,
                mode: arguments[1] as i32,
                end: arguments[2].saturating_add(arguments[3]),
            },
            SYS_sync | SYS_syncfs => Self::SyncAll,
            SYS_ioctl if arguments[1] as u32 == libc::FICLONE as u32 => Self::Clone,
            SYS_close => Self::Close(fd),
            SYS_io_uring_setup => Self::IoUring,
            SYS_mmap => {
                let [_, len, protection, flags, fd, offset] = arguments;
                let writes =
                    protection as i32 & libc::PROT_WRITE != 0 && flags as i32 & libc::MAP_SHARED != 0;
                Self::Map(Mapping { fd: fd as RawFd, bytes: offset..offset.saturating_add(len), writes })
            }
            _ => Self::Other,
        })
    }
}

/// The buffers of a read or a write, and their length together.
fn memory(call: &Call) -> io::Result<(End, u64)> {
    let [_, address, count, ..] = call.arguments;
    if [SYS_read, SYS_pread64, SYS_write, SYS_pwrite64].contains(&call.number) {
        return Ok((End::Memory(vec![Buffer { address, len: count }]), count));
    }
    let mut list = vec![0; count.min(libc::UIO_MAXIOV as u64) as usize * size_of::<libc::iovec>()];
    call.read(address, &mut list)?;
    let buffer = |[address, len]: &[[u8; 8]; 2]| Buffer {
        address: u64::from_ne_bytes(*address),
        len: u64::from_ne_bytes(*len),
    };
    let buffers: Vec<_> = list.as_chunks().0.as_chunks().0.iter().map(buffer).collect();
    let count = buffers.iter().map(|buffer| buffer.len).fold(0, u64::saturating_add);
    Ok((End::Memory(buffers), count))
}

fn position(call: &Call) -> Position {
    let has_none = [SYS_read, SYS_readv, SYS_write, SYS_writev].contains(&call.number);
    // To `preadv2` and `pwritev2`, -1 means the file's own position.
    if has_none || call.arguments[3] == u64::MAX { Position::Own } else { Position::Given(call.arguments[3]) }
}
