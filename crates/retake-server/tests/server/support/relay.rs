use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

/// A load balancer: its address stays while servers come and go. It can lose answers too.
pub struct Relay {
    pub url: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    target: Mutex<Option<SocketAddr>>,
    connections: Mutex<Vec<TcpStream>>,
    answers_to_lose: AtomicU64,
    bytes_answered: AtomicU64,
}

impl Relay {
    pub fn new(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        relay.point_at(Some(target));
        let state = relay.state.clone();
        thread::spawn(move || listener.incoming().flatten().for_each(|it| _ = connect(it, &state)));
        relay
    }

    /// Also breaks every connection.
    pub fn point_at(&self, target: Option<SocketAddr>) {
        let mut current = self.state.target.lock().unwrap();
        *current = target;
        self.state
            .connections
            .lock()
            .unwrap()
            .drain(..)
            .for_each(|it| _ = it.shutdown(Shutdown::Both));
    }

    /// The server does what is asked, and the client never hears of it.
    pub fn lose_answers(&self, count: u64) {
        self.state.answers_to_lose.store(count, Ordering::SeqCst);
    }

    pub fn bytes_answered(&self) -> u64 {
        self.state.bytes_answered.load(Ordering::SeqCst)
    }
}

fn connect(mut client: TcpStream, state: &Arc<State>) -> io::Result<()> {
    let target = state.target.lock().unwrap();
    let mut server = TcpStream::connect(target.ok_or(io::ErrorKind::NotConnected)?)?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    state.connections.lock().unwrap().push(client.try_clone()?);
    let (mut asking, mut asked, state) = (client.try_clone()?, server.try_clone()?, state.clone());
    thread::spawn(move || (io::copy(&mut asking, &mut asked), asked.shutdown(Shutdown::Both)));
    thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(count @ 1..) = server.read(&mut buffer) {
            let lost =
                state
                    .answers_to_lose
                    .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |n| n.checked_sub(1));
            state.bytes_answered.fetch_add(count as u64, Ordering::SeqCst);
            if lost.is_ok() || client.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        client.shutdown(Shutdown::Both)
    });
    Ok(())
}
