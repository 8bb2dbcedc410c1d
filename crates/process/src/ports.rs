//! Finds free ports on the loopback address.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::ops::Range;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::net::{AddressFamily, SocketFlags, SocketType, bind, socket_with};

/// These lie below the ports that Linux gives to clients, one of which could take ours before the server has it.
const PORTS: Range<u32> = 20_000..32_000;

/// A port that no other run of any scathe is given, until this is dropped.
pub struct Port {
    pub number: u16,
    /// Has a name that is made from the number. The kernel frees it even after a kill.
    _claim: UnixDatagram,
}

impl Port {
    pub fn claim() -> io::Result<Self> {
        static TRIED: AtomicU32 = AtomicU32::new(0);
        let mut error = io::ErrorKind::AddrInUse.into();
        for _ in PORTS {
            // Each process starts elsewhere, and goes on from there, since a port stays in use for a while.
            let turn =
                std::process::id().wrapping_mul(977).wrapping_add(TRIED.fetch_add(1, Ordering::Relaxed));
            match Self::claim_number((PORTS.start + turn % PORTS.len() as u32) as u16) {
                Err(taken) if taken.kind() == io::ErrorKind::AddrInUse => error = taken,
                claimed => return claimed,
            }
        }
        Err(error)
    }

    fn claim_number(number: u16) -> io::Result<Self> {
        let _claim =
            UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!("scathe-port-{number}"))?)?;
        // `TcpListener` would set SO_REUSEADDR, and so take a port that a server without that could not.
        let socket = socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        bind(&socket, &SocketAddrV4::new(Ipv4Addr::LOCALHOST, number))?;
        Ok(Self { number, _claim })
    }
}
