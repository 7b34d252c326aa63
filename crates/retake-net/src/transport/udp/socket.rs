//! Reads a socket, past the errors that concern only one packet.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};

/// The most datagrams taken in one call, so that a flood cannot keep a game from its tick.
const MAX_DATAGRAMS: usize = 16_384;
/// An unknown error that comes this often in a row is the socket's own.
const MAX_ERRORS: usize = 256;

/// Windows' codes for a packet whose time to live ran out, and for one that did not fit.
const WSAENETRESET: i32 = 10052;
const WSAEMSGSIZE: i32 = 10040;

/// Hands the waiting datagrams to `take`.
pub(super) fn drain(socket: &UdpSocket, take: impl FnMut(SocketAddr, &mut [u8])) -> io::Result<()> {
    drain_with(|buffer| socket.recv_from(buffer), take)
}

fn drain_with(
    mut receive: impl FnMut(&mut [u8]) -> io::Result<(usize, SocketAddr)>,
    mut take: impl FnMut(SocketAddr, &mut [u8]),
) -> io::Result<()> {
    // One that fills this is too long to be ours.
    let mut buffer = [0; renetcode::NETCODE_MAX_PACKET_BYTES + 1];
    let mut errors = 0;
    for _ in 0..MAX_DATAGRAMS {
        match receive(&mut buffer) {
            Ok((length, from)) => {
                errors = 0;
                if length < buffer.len() {
                    take(from, &mut buffer[..length]);
                }
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(error) if concerns_one_packet(&error) => {}
            Err(error) if errors == MAX_ERRORS => return Err(error),
            Err(_) => errors += 1,
        }
    }
    Ok(())
}

/// Systems report the fate of a datagram that was sent earlier as an error of the next read.
fn concerns_one_packet(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(WSAENETRESET | WSAEMSGSIZE))
        || matches!(
            error.kind(),
            ErrorKind::ConnectionAborted
                | ErrorKind::ConnectionRefused
                | ErrorKind::ConnectionReset
                | ErrorKind::HostUnreachable
                | ErrorKind::Interrupted
                | ErrorKind::NetworkUnreachable
                | ErrorKind::TimedOut
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many datagrams are taken from a socket that fails `count` times before each of three.
    fn taken_amid(error: impl Fn() -> io::Error, count: usize) -> io::Result<usize> {
        let from = SocketAddr::from(([127, 0, 0, 1], 1));
        let each = || (0..count).map(|_| Err(error())).chain([Ok((20, from))]);
        let (mut script, mut taken) = (each().chain(each()).chain(each()), 0);
        let receive = |_: &mut [u8]| script.next().unwrap_or(Err(ErrorKind::WouldBlock.into()));
        drain_with(receive, |_, _| taken += 1).map(|()| taken)
    }

    #[test]
    fn errors_about_single_packets_end_nothing() {
        for code in [WSAENETRESET, WSAEMSGSIZE] {
            assert_eq!(taken_amid(|| io::Error::from_raw_os_error(code), 1000).unwrap(), 3);
        }
        for kind in [ErrorKind::ConnectionReset, ErrorKind::HostUnreachable] {
            assert_eq!(taken_amid(|| kind.into(), 1000).unwrap(), 3);
        }
    }

    #[test]
    fn an_unknown_error_is_reported_only_if_it_stays() {
        assert_eq!(taken_amid(|| io::Error::other("odd"), 200).unwrap(), 3);
        assert_eq!(taken_amid(|| io::Error::other("odd"), 1000).unwrap_err().to_string(), "odd");
    }
}
