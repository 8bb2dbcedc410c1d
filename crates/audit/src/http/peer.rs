//! Asks the kernel how much the client has read from its end of one of our connections, as `ss` does.
//!
//! The layouts are those of `linux/inet_diag.h` and `linux/tcp.h`, which never change.

use std::net::{SocketAddr, TcpStream};

use rustix::net::{
    AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink, recv, send, socket_with,
};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const AF_INET: u8 = 2;
const IPPROTO_TCP: u8 = 6;
const INET_DIAG_INFO: u16 = 2;
const REQUEST_BYTES: u32 = 72;
/// Offsets in the reply, which begins with 16 bytes of netlink's own.
const RECEIVE_QUEUE_AT: usize = 16 + 56;
const ATTRIBUTES_AT: usize = 16 + 72;
/// The offset in `tcp_info`.
const BYTES_RECEIVED_AT: usize = 128;

/// Whether some of the `sent` bytes are yet to be read. `None` if the client's socket is gone, or the kernel does not
/// tell.
pub fn has_unread(stream: &TcpStream, sent: u64) -> Option<bool> {
    // The two numbers are not taken at one moment. Once all has arrived, though, the queue can only shrink.
    let first = look(stream)?;
    // Only a socket that was closed in order, with all of it read, lingers without its counters.
    if first.received.is_some_and(|received| received < sent) {
        return Some(true);
    }
    // The queue is as long as its bytes, since we have not closed our end.
    Some(first.queued > 0 || look(stream)?.queued > 0)
}

struct Socket {
    queued: u32,
    received: Option<u64>,
}

fn look(stream: &TcpStream) -> Option<Socket> {
    let (SocketAddr::V4(theirs), SocketAddr::V4(ours)) =
        (stream.peer_addr().ok()?, stream.local_addr().ok()?)
    else {
        return None;
    };
    let mut request = Vec::from(REQUEST_BYTES.to_ne_bytes());
    request.extend(SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    request.extend(NLM_F_REQUEST.to_ne_bytes());
    request.extend([0; 8]);
    request.extend([AF_INET, IPPROTO_TCP, 1 << (INET_DIAG_INFO - 1), 0]);
    // In any state.
    request.extend([0xFF; 4]);
    request.extend(theirs.port().to_be_bytes());
    request.extend(ours.port().to_be_bytes());
    for address in [theirs, ours] {
        request.extend(address.ip().octets());
        request.extend([0; 12]);
    }
    // On any interface, and with no cookie.
    request.extend([0; 4]);
    request.extend([0xFF; 8]);

    let kernel = socket_with(
        AddressFamily::NETLINK,
        SocketType::DGRAM,
        SocketFlags::CLOEXEC,
        Some(netlink::SOCK_DIAG),
    )
    .ok()?;
    send(&kernel, &request, SendFlags::empty()).ok()?;
    let mut reply = [0; 2048];
    let (len, _) = recv(&kernel, &mut reply, RecvFlags::DONTWAIT).ok()?;
    parse(&reply[..len])
}

fn parse(reply: &[u8]) -> Option<Socket> {
    if u16::from_ne_bytes(field(reply, 4)?) != SOCK_DIAG_BY_FAMILY {
        return None;
    }
    let queued = u32::from_ne_bytes(field(reply, RECEIVE_QUEUE_AT)?);
    let mut at = ATTRIBUTES_AT;
    while let (Some(len), Some(kind)) = (field(reply, at), field(reply, at + 2)) {
        if u16::from_ne_bytes(kind) == INET_DIAG_INFO {
            let received = u64::from_ne_bytes(field(reply, at + 4 + BYTES_RECEIVED_AT)?);
            return Some(Socket { queued, received: Some(received) });
        }
        at += usize::from(u16::from_ne_bytes(len)).max(4).next_multiple_of(4);
    }
    Some(Socket { queued, received: None })
}

fn field<const BYTES: usize>(reply: &[u8], at: usize) -> Option<[u8; BYTES]> {
    reply.get(at..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn bytes_are_unread_until_the_client_has_taken_the_last() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (mut ours, _) = listener.accept().unwrap();
        ours.write_all(b"abc").unwrap();
        assert_eq!(has_unread(&ours, 3), Some(true));
        client.read_exact(&mut [0; 2]).unwrap();
        assert_eq!(has_unread(&ours, 3), Some(true));
        client.read_exact(&mut [0; 1]).unwrap();
        assert_eq!(has_unread(&ours, 3), Some(false));
        assert_eq!(has_unread(&ours, 4), Some(true));
    }
}
