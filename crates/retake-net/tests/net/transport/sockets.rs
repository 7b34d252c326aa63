//! Sockets on loopback.

use std::net::{SocketAddr, UdpSocket};

/// The port stays bound until the process ends, so that no last words reach another program.
pub fn bind() -> (UdpSocket, SocketAddr) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    std::mem::forget(socket.try_clone().unwrap());
    let address = socket.local_addr().unwrap();
    (socket, address)
}

/// The datagrams that have come, each with its sender.
pub fn waiting(socket: &UdpSocket) -> Vec<(Vec<u8>, SocketAddr)> {
    let mut buffer = [0; 2000];
    let next = || {
        socket.recv_from(&mut buffer).ok().map(|(length, from)| (buffer[..length].to_vec(), from))
    };
    std::iter::from_fn(next).collect()
}
