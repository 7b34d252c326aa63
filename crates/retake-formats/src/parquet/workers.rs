//! Works through a list on several threads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use crate::Result;

/// Gives `consume` the result of `work` for each item, in order. No item is begun after it fails.
pub(super) fn map_in_order<I: Sync, T: Send>(
    items: &[I],
    threads: usize,
    work: impl Fn(&I) -> T + Sync,
    mut consume: impl FnMut(&I, T) -> Result<()>,
) -> Result<()> {
    let (taken, work) = (&AtomicUsize::new(0), &work);
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for _ in 0..threads.min(items.len()) {
            let sender = sender.clone();
            thread::Builder::new().spawn_scoped(scope, move || {
                loop {
                    let place = taken.fetch_add(1, Ordering::Relaxed);
                    if items.get(place).is_none_or(|item| sender.send((place, work(item))).is_err())
                    {
                        break;
                    }
                }
            })?;
        }
        drop(sender);
        let (mut early, mut next) = (BTreeMap::new(), 0);
        for (place, result) in results {
            early.insert(place, result);
            while let Some(result) = early.remove(&next) {
                consume(&items[next], result)?;
                next += 1;
            }
        }
        Ok(())
    })
}
