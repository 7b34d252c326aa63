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
