//! Lowers the number of bytes that a call asks for, so that the kernel itself gives a short count.

use std::io;
use std::mem::offset_of;

use super::decode::read_buffer_list;
use crate::supervisor::call::Call;
use crate::supervisor::ptrace::Tracee;
use crate::syscalls::{Action, Argument, Buffers};

/// What was changed in a caller, with the values to put back.
pub struct Shortened {
    argument: (Argument, u64),
    /// The address of a buffer's length, in a list of them.
    length: Option<(u64, u64)>,
}

impl Shortened {
    /// Has a call that is about to move data move at most `most` bytes.
    pub fn to(most: u64, tracee: Tracee, call: &Call) -> io::Result<Self> {
        let values = &call.arguments;
        let (argument, value, length) = match call.action {
            Action::Read { to: buffers, .. } | Action::Write { from: buffers, .. } => match buffers {
                Buffers::One { len, .. } => (len, most, None),
                Buffers::List { address, count } => {
                    let (kept, length) = shorten_list(most, tracee, call, values[address], values[count])?;
                    (count, kept, length)
                }
            },
            Action::Forward { count, .. } | Action::ListFolder { len: count, .. } => (count, most, None),
            _ => return Err(io::ErrorKind::InvalidInput.into()),
        };
        tracee.set_argument(argument, value)?;
        Ok(Self { argument: (argument, values[argument]), length })
    }

    /// Call it at the end of the call.
    pub fn undo(self, tracee: Tracee) -> io::Result<()> {
        if let Some((address, length)) = self.length {
            tracee.poke(address, length)?;
        }
        tracee.set_argument(self.argument.0, self.argument.1)
    }
}

/// Cuts the buffer in which `most` is reached. Returns how many buffers are left, and the length that was replaced.
fn shorten_list(
    mut most: u64,
    tracee: Tracee,
    call: &Call,
    list: u64,
    count: u64,
) -> io::Result<(u64, Option<(u64, u64)>)> {
    for (index, buffer) in read_buffer_list(call, list, count)?.into_iter().enumerate() {
        if buffer.len >= most {
            let address = list + (index * size_of::<libc::iovec>() + offset_of!(libc::iovec, iov_len)) as u64;
            tracee.poke(address, most)?;
            return Ok((index as u64 + 1, Some((address, buffer.len))));
        }
        most -= buffer.len;
    }
    Ok((count, None))
}
