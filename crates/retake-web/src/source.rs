//! The bytes that the worker holds of a file, as something that Rust can read.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom};

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    /// A file, of which only some parts may have arrived.
    pub type Source;

    #[wasm_bindgen(method, getter)]
    fn length(this: &Source) -> f64;

    /// Copies bytes from an offset on, and says how many. That is 0 if they have not arrived.
    #[wasm_bindgen(method)]
    fn read(this: &Source, offset: f64, into: &mut [u8]) -> usize;
}

thread_local! {
    /// A replay's reader must be `Send`, and no JavaScript object is. A worker has one file.
    static SOURCE: RefCell<Option<Source>> = const { RefCell::new(None) };
}

/// Reads the worker's file. It fails with `WouldBlock` where the bytes have not arrived.
pub(crate) struct Reader {
    position: u64,
}

impl Reader {
    /// Makes `source` the worker's file.
    pub fn new(source: Source) -> Self {
        SOURCE.set(Some(source));
        Self { position: 0 }
    }
}

fn length() -> u64 {
    SOURCE.with_borrow(|source| source.as_ref().map_or(0, |source| source.length() as u64))
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() || self.position >= length() {
            return Ok(0);
        }
        let read = |source: &Source| source.read(self.position as f64, buffer);
        match SOURCE.with_borrow(|source| source.as_ref().map_or(0, read)) {
            0 => Err(io::ErrorKind::WouldBlock.into()),
            count => {
                self.position += count as u64;
                Ok(count)
            }
        }
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => length().checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
