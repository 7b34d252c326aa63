//! Runs queries away from the runtime, within a bound on their memory.
//!
//! A file's size says little about its world's. So a query runs in a small share of the memory,
//! under limits to match, and is tried again in a larger share if it meets one.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use retake::ErrorKind;
use retake::stream::protocol::Code;
use retake_inspect::{Inspector, PlayerPool};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::task::AbortHandle;

use crate::refusal::Refusal;
use crate::routes::{Budget, Opened};

/// In sixteenths of the memory. The largest leaves room for the queries of small worlds.
const SHARES: [usize; 3] = [1, 4, 13];
/// The bytes that one permit stands for.
const UNIT: usize = 1024;

pub(crate) struct Workers {
    budget: Budget,
    turns: Arc<Semaphore>,
    /// What no query or answer holds. The kept players may fill it.
    memory: Arc<Semaphore>,
    players: PlayerPool,
    idle_timer: Mutex<Option<AbortHandle>>,
}

/// Memory that is set aside until this is dropped.
pub(crate) struct Reservation(OwnedSemaphorePermit);

/// An answer, which counts against the memory until it has been sent.
struct Held {
    bytes: Vec<u8>,
    _permit: OwnedSemaphorePermit,
}

impl Workers {
    pub fn new(mut budget: Budget) -> Self {
        budget.memory = budget.memory.min((u32::MAX as usize).saturating_mul(UNIT));
        Self {
            budget,
            turns: Arc::new(Semaphore::new(budget.workers.clamp(1, Semaphore::MAX_PERMITS))),
            memory: Arc::new(Semaphore::new(budget.memory / UNIT)),
            players: PlayerPool::new(16),
            idle_timer: Mutex::default(),
        }
    }

    pub async fn answer(
        self: &Arc<Self>,
        Opened { identity, replay }: Opened,
        name: &'static str,
        parameters: String,
    ) -> Result<Bytes, Refusal> {
        let needs_world = !matches!(name, "summary" | "events");
        let known = self.players.memory_of(&identity).filter(|_| needs_world).unwrap_or(0);
        let shares = SHARES.map(|share| self.budget.memory / 16 * share);
        let inspector = Inspector::pooled(replay, identity, &self.players);
        let parameters: Arc<str> = parameters.into();
        let time = if name == "clip" { self.budget.clip_time } else { self.budget.slice };
        let mut reason = String::new();
        for share in shares.into_iter().filter(|&share| share >= known) {
            let room = self.take(share).await?;
            let turn = self.wait(self.turns.clone().acquire_owned()).await?;
            let inspector = inspector.clone().within(share, self.spare_memory());
            let (workers, parameters) = (self.clone(), parameters.clone());
            // The permits go with the work, which runs on even if the client hangs up.
            let work = move || {
                let (_turn, began) = (turn, Instant::now());
                let answer = inspector.answer(name, &parameters, timer(time));
                (answer.map(|bytes| room.hold(bytes)), began.elapsed())
            };
            let running = tokio::spawn(async move {
                let outcome = on_own_thread(work).await;
                workers.restart_idle_timer();
                outcome
            });
            match running.await.map_err(|e| Refusal::new(Code::Internal, e))?? {
                (Err(error), took) if error.kind() == ErrorKind::Limit => {
                    // More memory would not help a clip that ran out of time.
                    if name == "clip" && took >= time {
                        return Err(error.into());
                    }
                    reason = error.to_string();
                }
                (answer, _) => return Ok(answer?),
            }
        }
        let megabytes = self.budget.memory / 1_000_000;
        let reason = format_args!("{reason}. The viewer has {megabytes} MB of memory here");
        Err(Refusal::new(Code::TooLarge, reason))
    }

    /// Sets memory aside for work that uses no player.
    pub async fn reserve(&self, bytes: usize) -> Result<Reservation, Refusal> {
        let room = self.take(bytes.min(self.budget.memory)).await?;
        self.players.shrink_to(self.spare_memory());
        Ok(room)
    }

    async fn take(&self, bytes: usize) -> Result<Reservation, Refusal> {
        let permits = self.memory.clone().acquire_many_owned((bytes / UNIT) as u32);
        self.wait(permits).await.map(Reservation)
    }

    async fn wait<T, E>(&self, permit: impl Future<Output = Result<T, E>>) -> Result<T, Refusal> {
        let permit = tokio::time::timeout(self.budget.patience, permit).await;
        let busy = || Refusal::new(Code::Busy, "the viewer is decoding as much as it can");
        permit.ok().and_then(Result::ok).ok_or_else(busy)
    }

    fn spare_memory(&self) -> usize {
        self.memory.available_permits() * UNIT
    }

    fn restart_idle_timer(&self) {
        let (players, idle_time) = (self.players.clone(), self.budget.idle_time);
        let timer = tokio::spawn(async move {
            tokio::time::sleep(idle_time).await;
            _ = on_own_thread(move || players.shrink_to(0)).await;
        });
        let mut current = self.idle_timer.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(earlier) = current.replace(timer.abort_handle()) {
            earlier.abort();
        }
    }
}

impl Reservation {
    /// Gives back all but what `bytes` takes, and that once they are dropped.
    pub fn hold(mut self, mut bytes: Vec<u8>) -> Bytes {
        bytes.shrink_to_fit();
        drop(self.0.split(self.0.num_permits().saturating_sub(bytes.len().div_ceil(UNIT))));
        Bytes::from_owner(Held { bytes, _permit: self.0 })
    }
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// An allocator keeps freed memory for each thread that lives on, so a pool would multiply it.
async fn on_own_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    let (sender, result) = oneshot::channel();
    let thread = std::thread::Builder::new().name("retake query".into());
    thread.spawn(move || _ = sender.send(work())).map_err(|e| Refusal::new(Code::Busy, e))?;
    result.await.map_err(|_| Refusal::new(Code::Internal, "the query failed"))
}

/// Says whether `time` has passed since it was first asked. A query first asks after its seek, so
/// a slow seek does not leave it with one frame to show.
fn timer(time: Duration) -> impl FnMut() -> bool {
    let mut start = None;
    move || start.get_or_insert_with(Instant::now).elapsed() >= time
}
