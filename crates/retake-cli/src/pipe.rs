//! Reads a pipe in such a way that Ctrl-C ends the input, and not the process.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

const CHUNK_BYTES: usize = 64 << 10;
const POLL: Duration = Duration::from_millis(50);
/// Ctrl-C reaches the writer too, which gets this long to flush what it holds and exit.
const GRACE: Duration = Duration::from_secs(1);

/// A pipe that fails with `UnexpectedEof` if its end is owed to a signal.
pub struct Pipe {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    /// The signal that came, or 0.
    signal: Arc<AtomicUsize>,
    deadline: Option<Instant>,
    has_hung_up: Arc<AtomicBool>,
}

impl Pipe {
    pub fn new(mut input: impl Read + Send + 'static) -> io::Result<Self> {
        let signal = Arc::default();
        for number in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        // A hang-up does not end the input: under `nohup` the writer goes on, and otherwise it dies.
        let has_hung_up = Arc::default();
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&has_hung_up))?;
        // A read that waits cannot be called off, so it waits on a thread of its own.
        let (sender, chunks) = mpsc::sync_channel(4);
        std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                let chunk = match input.read(&mut buffer) {
                    Ok(0) => break,
                    read => read.map(|length| buffer[..length].to_vec()),
                };
                if sender.send(chunk).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { chunks, chunk: Cursor::default(), signal, deadline: None, has_hung_up })
    }

    /// Ends the process by the signal that came, if one did, so that a shell's loop stops too.
    pub fn pass_signal_on(&self) -> io::Result<()> {
        match self.signal.load(Ordering::SeqCst) {
            0 => Ok(()),
            number => signal_hook::low_level::emulate_default_handler(number as i32),
        }
    }

    fn is_interrupted(&self) -> bool {
        self.signal.load(Ordering::SeqCst) != 0
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            if self.is_interrupted()
                && *self.deadline.get_or_insert_with(|| Instant::now() + GRACE) < Instant::now()
            {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            match self.chunks.recv_timeout(POLL) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected)
                    if self.is_interrupted() || self.has_hung_up.load(Ordering::SeqCst) =>
                {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.chunk.read(buffer)
    }
}
