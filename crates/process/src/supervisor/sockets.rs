//! Tells whether a process of ours listens, without connecting to anything.

use std::fs;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileTypeExt;

use rustix::net::{getsockname, sockopt};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

/// Whether a process accepts connections on a port. With no port, any socket will do.
pub fn listens(process: Pid, port: Option<u16>) -> bool {
    sockets(process).any(|socket| {
        sockopt::socket_acceptconn(&socket) == Ok(true)
            && port.is_none_or(|port| port_of(&socket) == Some(port))
    })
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
