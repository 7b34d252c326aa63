//! A sink that a test can read, stall and fill.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex};

use retake::Replay;

#[derive(Clone, Debug, Default)]
pub struct Disk(Arc<(Mutex<State>, Condvar)>);

#[derive(Debug, Default)]
struct State {
    bytes: Vec<u8>,
    stalled: bool,
    capacity: Option<usize>,
}

impl Disk {
    pub fn stall(&self, stalled: bool) {
        self.0.0.lock().unwrap().stalled = stalled;
        self.0.1.notify_all();
    }

    pub fn fill_after(&self, bytes: usize) {
        let mut state = self.0.0.lock().unwrap();
        state.capacity = Some(state.bytes.len() + bytes);
    }

    /// What a crash at this moment would leave.
    pub fn replay(&self) -> Replay {
        Replay::from_bytes(self.0.0.lock().unwrap().bytes.clone()).unwrap()
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (state, changed) = &*self.0;
        let mut state = changed.wait_while(state.lock().unwrap(), |state| state.stalled).unwrap();
        match state.capacity.unwrap_or(usize::MAX) - state.bytes.len() {
            0 => Err(io::ErrorKind::StorageFull.into()),
            room => state.bytes.write(&bytes[..bytes.len().min(room)]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
