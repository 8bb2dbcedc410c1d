//! Tells whether a process of ours listens or is connected, without connecting to anything.

use std::fs;
use std::net::SocketAddr;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;

use rustix::net::{SocketAddrUnix, getpeername, getsockname, sockopt};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

/// Whether a process accepts connections on a port. With no port, any socket will do.
pub fn listens(process: Pid, port: Option<u16>) -> bool {
    sockets(process).any(|socket| {
        sockopt::socket_acceptconn(&socket) == Ok(true)
            && port.is_none_or(|port| port_of(&socket) == Some(port))
    })
}

/// Whether a process has a connection open.
pub fn is_connected(process: Pid) -> bool {
    sockets(process).any(is_connection)
}

/// Whether a socket joins a client and a server. The pairs with which a program wakes itself have no address.
pub fn is_connection(socket: impl AsFd) -> bool {
    let Ok(Some(peer)) = getpeername(&socket) else { return false };
    let is_named = |address| !SocketAddrUnix::try_from(address).is_ok_and(|address| address.is_unnamed());
    is_named(peer) || getsockname(socket).is_ok_and(is_named)
}

/// Returns a duplicate of each of a process's sockets.
fn sockets(process: Pid) -> impl Iterator<Item = OwnedFd> {
    let handle = pidfd_open(process, PidfdFlags::empty()).ok();
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    let sockets =
        descriptors.filter(|fd| fd.path().metadata().is_ok_and(|found| found.file_type().is_socket()));
    sockets.filter_map(move |fd| {
        pidfd_getfd(handle.as_ref()?, fd.file_name().to_str()?.parse().ok()?, PidfdGetfdFlags::empty()).ok()
    })
}

fn port_of(socket: &OwnedFd) -> Option<u16> {
    Some(SocketAddr::try_from(getsockname(socket).ok()?).ok()?.port())
}
