//! Carries one worker's results to the calling thread, with a bound on the bytes that wait.

use std::sync::mpsc::{Receiver, Sender, channel};

/// Results go in batches of about this size, as waking a thread costs more than a small frame.
const BATCH_BYTES: usize = 32 << 10;

struct Batch<T> {
    items: Vec<T>,
    bytes: usize,
}

pub(super) struct Outbox<T> {
    open: Batch<T>,
    batches: Sender<Batch<T>>,
    /// The sizes of the batches that have been used up.
    receipts: Receiver<usize>,
    waiting_bytes: usize,
    most_bytes: usize,
}

pub(super) struct Inbox<T> {
    open: std::vec::IntoIter<T>,
    open_bytes: usize,
    batches: Receiver<Batch<T>>,
    receipts: Sender<usize>,
}

/// The other end has gone.
pub(super) struct Closed;

pub(super) fn queue<T>(most_bytes: usize) -> (Outbox<T>, Inbox<T>) {
    let ((send_batch, batches), (send_receipt, receipts)) = (channel(), channel());
    let open = Batch { items: Vec::new(), bytes: 0 };
    (
        Outbox { open, batches: send_batch, receipts, waiting_bytes: 0, most_bytes },
        Inbox { open: Vec::new().into_iter(), open_bytes: 0, batches, receipts: send_receipt },
    )
}

impl<T> Outbox<T> {
    /// Adds an item that owns `bytes` besides its own size.
    pub fn push(&mut self, item: T, bytes: usize) -> Result<(), Closed> {
        self.open.items.push(item);
        self.open.bytes += size_of::<T>() + bytes;
        if self.open.bytes < BATCH_BYTES.min(self.most_bytes) { Ok(()) } else { self.flush() }
    }

    /// Sends what has been pushed, and waits until there is room for more.
    pub fn flush(&mut self) -> Result<(), Closed> {
        let batch = std::mem::replace(&mut self.open, Batch { items: Vec::new(), bytes: 0 });
        self.waiting_bytes += batch.bytes;
        self.batches.send(batch).map_err(|_| Closed)?;
        self.waiting_bytes -= self.receipts.try_iter().sum::<usize>();
        while self.waiting_bytes > self.most_bytes {
            self.waiting_bytes -= self.receipts.recv().map_err(|_| Closed)?;
        }
        Ok(())
    }
}

impl<T> Iterator for Inbox<T> {
    type Item = T;

    /// Waits for the next item. There is none once the worker has ended.
    fn next(&mut self) -> Option<T> {
        while self.open.len() == 0 {
            // A worker that has ended needs no receipt.
            _ = self.receipts.send(std::mem::take(&mut self.open_bytes));
            let Batch { items, bytes } = self.batches.recv().ok()?;
            self.open = items.into_iter();
            self.open_bytes = bytes;
        }
        self.open.next()
    }
}
