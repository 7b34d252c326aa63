//! Goes through a whole replay on all cores, with the same results as on one.

mod plan;
mod queue;
mod sizes;
mod span;

use std::num::NonZero;
use std::thread;

use retake::{Error, ErrorKind, Frame, Player, Replay};

use self::queue::{Inbox, queue};
use self::span::Message;

const DEFAULT_MEMORY_BYTES: usize = 160 << 20;

/// Plays every frame of a replay, with its segments decoded side by side.
///
/// The frames, their order and the errors are those of an untyped [`Player`](retake::Player).
///
/// ```
/// # use retake::{Recorder, Replay, Schema, World};
/// # let mut world = World::new(&Schema::builder().build()?);
/// # let mut recorder = Recorder::new(Vec::new(), world.schema())?;
/// # (0..10).try_for_each(|_| recorder.record(world.end_tick()))?;
/// # let replay = Replay::from_bytes(recorder.finish()?)?;
/// let mut most = 0;
/// retake_formats::Pass::new().run(
///     &replay,
///     |frame| (frame.world().len(), 0),
///     |entities| entities.map(|entities| most = entities.max(most)),
/// )?;
/// # Ok::<(), retake::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Pass {
    threads: Option<usize>,
    memory_bytes: usize,
    is_checking: bool,
}

/// What a pass has for the calling thread.
pub(crate) enum Visit<'a, T> {
    /// A frame that was played on this thread, and need not be copied.
    Frame(Frame<'a>),
    /// What a worker made of a frame.
    Prepared(T),
    /// The pass goes on after this, unless it is stopped.
    Damage(Error),
}

/// How far the calling thread has got.
#[derive(Default)]
struct Place {
    span: usize,
    /// How many frames and errors of that span it has had.
    visits: u64,
}

enum Outcome {
    Ended,
    NeedsMemory,
    NeedsOneThread,
}

impl Default for Pass {
    fn default() -> Self {
        Self { threads: None, memory_bytes: DEFAULT_MEMORY_BYTES, is_checking: false }
    }
}

impl Pass {
    /// Makes a pass with a thread for each core.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the most threads that decode. With one, all is done on the calling thread.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets about how much memory the threads' worlds and results take. The default is 160 MiB.
    ///
    /// Large worlds get fewer threads. One that is too large for two is played on the calling thread.
    pub fn memory_bytes(self, bytes: usize) -> Self {
        Self { memory_bytes: bytes, ..self }
    }

    /// Has it play as a [checking](retake::Player::checking) player does.
    pub fn checking(self) -> Self {
        Self { is_checking: true, ..self }
    }

    fn player(self, replay: &Replay) -> Player {
        let player = Player::untyped(replay);
        if self.is_checking { player.checking() } else { player }
    }

    /// Calls `prepare` for each frame on any thread, and gives its results to `consume` in order.
    ///
    /// `prepare` also says how many bytes its result holds on the heap. It may see a frame twice.
    /// Damage goes to `consume` as an error, and the pass goes on after it unless `consume` fails.
    pub fn run<T: Send, E: From<Error>>(
        self,
        replay: &Replay,
        prepare: impl Fn(Frame<'_>) -> (T, usize) + Sync,
        mut consume: impl FnMut(Result<T, Error>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.visit(replay, &prepare, |visit| match visit {
            Visit::Frame(frame) => consume(Ok(prepare(frame).0)),
            Visit::Prepared(prepared) => consume(Ok(prepared)),
            Visit::Damage(error) => consume(Err(error)),
        })
    }

    /// Gives what [`Replay::sizes`] does.
    pub fn sizes(self, replay: &Replay) -> Result<Vec<(String, u64)>, Error> {
        sizes::sizes(replay, self.workers(replay), self.memory_bytes)
    }

    fn workers(self, replay: &Replay) -> usize {
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        self.threads.unwrap_or_else(cores).min(replay.segments()).max(1)
    }

    pub(crate) fn visit<T: Send, E: From<Error>>(
        self,
        replay: &Replay,
        prepare: impl Fn(Frame<'_>) -> (T, usize) + Sync,
        mut visit: impl FnMut(Visit<'_, T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut workers = self.workers(replay);
        let (starts, mut place) = (plan::span_starts(replay, workers), Place::default());
        while workers > 1 {
            match self.share_out(replay, &starts, workers, &mut place, &prepare, &mut visit)? {
                Outcome::Ended => return Ok(()),
                Outcome::NeedsMemory if workers > 2 => workers = workers.div_ceil(2),
                Outcome::NeedsMemory | Outcome::NeedsOneThread => break,
            }
        }
        let mut player = span::go_to(self.player(replay), &starts, place.span)?;
        loop {
            let next = match player.step() {
                Ok(Some(frame)) => Visit::Frame(frame),
                Ok(None) => return Ok(()),
                Err(error) if error.kind() == ErrorKind::Damaged => Visit::Damage(error),
                Err(error) => return Err(error.into()),
            };
            match place.visits.checked_sub(1) {
                Some(left_to_skip) => place.visits = left_to_skip,
                None => visit(next)?,
            }
        }
    }

    /// Deals the spans from `place` on to the workers in turn, and visits what they send.
    fn share_out<T: Send, E>(
        self,
        replay: &Replay,
        starts: &[u64],
        workers: usize,
        place: &mut Place,
        prepare: &(impl Fn(Frame<'_>) -> (T, usize) + Sync),
        visit: &mut impl FnMut(Visit<'_, T>) -> Result<(), E>,
    ) -> Result<Outcome, E> {
        let share = self.memory_bytes / workers;
        let for_results = share / 3;
        let limits = plan::limits_within(*replay.schema().limits(), share - for_results);
        let (replay, first) = (&replay.with_limits(limits), place.span);
        thread::scope(|scope| {
            // A worker ends once its inbox is dropped.
            let mut inboxes = Vec::new();
            for worker in 0..workers {
                let (mut outbox, inbox) = queue(for_results);
                let mut spans = (first + worker..starts.len()).step_by(workers);
                let work = move || {
                    _ = spans.try_for_each(|it| {
                        span::play(self.player(replay), starts, it, prepare, &mut outbox)
                    });
                };
                if thread::Builder::new().spawn_scoped(scope, work).is_err() {
                    return Ok(Outcome::NeedsOneThread);
                }
                inboxes.push(inbox);
            }
            collect(&mut inboxes, place, visit)
        })
    }
}

/// Visits the spans' messages in order. Any failure is left for one thread to meet and report.
fn collect<T, E>(
    inboxes: &mut [Inbox<Message<T>>],
    place: &mut Place,
    visit: &mut impl FnMut(Visit<'_, T>) -> Result<(), E>,
) -> Result<Outcome, E> {
    let mut to_skip = place.visits;
    for (worker, span) in (0..inboxes.len()).cycle().zip(place.span..) {
        // A span that an earlier one ran past counts for nothing.
        let counts = span == place.span;
        loop {
            let next = match inboxes[worker].next() {
                None => return Ok(Outcome::NeedsOneThread),
                Some(Message::Frame(prepared)) => Visit::Prepared(prepared),
                Some(Message::Damage(error)) => Visit::Damage(error),
                Some(_) if !counts => break,
                Some(Message::Reached(span)) => {
                    *place = Place { span, visits: 0 };
                    break;
                }
                Some(Message::Ended) => return Ok(Outcome::Ended),
                Some(Message::Failed(error)) if error.kind() == ErrorKind::Limit => {
                    return Ok(Outcome::NeedsMemory);
                }
                Some(Message::Failed(_)) => return Ok(Outcome::NeedsOneThread),
            };
            if counts && to_skip > 0 {
                to_skip -= 1;
            } else if counts {
                place.visits += 1;
                visit(next)?;
            }
        }
    }
    Ok(Outcome::Ended)
}
