//! The entities that a client is to see and has never been sent, in the order that is worth most.
//!
//! Each template has a queue, and the queues take turns, so a storm of bullets holds up no other
//! kind. What has just been spawned goes newest first, as that has the most of its life left.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use retake::{Entity, EntityInfo};

/// The entities that a queue with priority 1 sends in one turn. Alike ones code best together.
const BATCH: f32 = 16.0;
const MAX_BATCH: f32 = 1024.0;
/// A queue that goes newest first gives one turn in so many to its oldest, so that none starves.
const TURNS_FOR_OLDEST: u32 = 8;
/// For how long a spawn counts as fresh, so that one who joins a storm is not sent its stale start.
const FRESH_TICKS: u64 = 16;
/// How many of a queue's latest entities say whether they last.
const MEMORY: u32 = 1024;
/// Spawns that outrun their queue in so many ticks running count as fleeting before any has gone.
const GROWING_TICKS: u32 = 4;

/// An entity that comes into view.
pub(super) struct Arrival<'a> {
    pub info: &'a EntityInfo,
    /// The ticks since it was spawned, if the server saw that.
    pub age: Option<u64>,
    pub priority: f32,
}

/// Whether a queue's entities mostly last until their turn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lifetime {
    Lasting,
    Fleeting,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct QueueId(u32);

/// A place in a queue. It stays behind if its entity goes, or is sent by another way.
#[derive(Clone, Copy)]
pub(super) struct Waiting<Id> {
    pub id: Id,
    pub entity: Entity,
    pub since: u64,
}

pub(super) struct Arrivals<Id> {
    queues: Vec<Queue<Id>>,
    /// By template, size of batch, and whether it goes newest first from the start.
    ids: HashMap<(Arc<str>, usize, bool), QueueId>,
    /// Those that have any places, by lifetime, in the order of their turns.
    turns: [VecDeque<QueueId>; 2],
    /// The last batch, with its queue and whether it came from the newest end.
    batch: Vec<Waiting<Id>>,
    batch_source: (QueueId, bool),
    /// The entities that wait, and the places that were made since they were last counted.
    count: usize,
    places: usize,
}

struct Queue<Id> {
    places: VecDeque<Waiting<Id>>,
    batch: usize,
    is_fresh: bool,
    has_turn: bool,
    turns: u32,
    admitted: u32,
    /// How many went before their turn came, and the longest that one of those had waited.
    missed: u32,
    longest_missed: u64,
    /// The last tick that added to it, its length before that, and in how many such it has grown.
    pushed_at: u64,
    length_then: usize,
    growing: u32,
}

impl<Id> Default for Arrivals<Id> {
    fn default() -> Self {
        Self {
            queues: Vec::new(),
            ids: HashMap::default(),
            turns: Default::default(),
            batch: Vec::new(),
            batch_source: (QueueId(0), false),
            count: 0,
            places: 0,
        }
    }
}

impl<Id: Copy> Arrivals<Id> {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn push(&mut self, id: Id, arrival: &Arrival<'_>, tick: u64) -> QueueId {
        let Arrival { info, age, priority } = *arrival;
        let batch = ((BATCH * priority).clamp(1.0, MAX_BATCH) as usize).next_power_of_two();
        // A child is of no use before its parent, which is mostly the older.
        let is_fresh = age.is_some_and(|age| age < FRESH_TICKS) && info.parent.is_none();
        let queue =
            *self.ids.entry((info.template.clone(), batch, is_fresh)).or_insert_with(|| {
                self.queues.push(Queue::new(batch, is_fresh));
                QueueId(self.queues.len() as u32 - 1)
            });
        self.queue(queue).push(Waiting { id, entity: info.id, since: tick });
        self.give_turn(queue);
        self.count += 1;
        self.places += 1;
        queue
    }

    pub fn note_admitted(&mut self, queue: QueueId) {
        self.count -= 1;
        let queue = self.queue(queue);
        queue.admitted += 1;
        queue.forget_old();
    }

    /// Takes an entity that went from view after it had `waited` so many ticks.
    pub fn note_missed(&mut self, queue: QueueId, waited: u64) {
        self.count -= 1;
        let queue = self.queue(queue);
        queue.missed += 1;
        queue.longest_missed = queue.longest_missed.max(waited);
        queue.forget_old();
    }

    /// Drops the places that were left behind, once they are most.
    pub fn tidy(&mut self, is_waiting: impl Fn(&Waiting<Id>) -> bool) {
        if self.count == 0 && self.places > 0 {
            *self = Self::default();
        } else if self.places > 2 * self.count + 1024 {
            self.queues.iter_mut().for_each(|queue| queue.places.retain(&is_waiting));
            self.places = self.count;
        }
    }

    /// Takes the next turn's entities out of their queue.
    pub fn next_batch(
        &mut self,
        lifetime: Lifetime,
        tick: u64,
        is_waiting: impl Fn(&Waiting<Id>) -> bool,
    ) -> Option<Vec<Id>> {
        self.batch.clear();
        while self.batch.is_empty() {
            let id = self.turns[lifetime as usize].pop_front()?;
            let queue = &mut self.queues[id.0 as usize];
            queue.has_turn = false;
            self.batch_source = (id, queue.take_turn(tick, &is_waiting, &mut self.batch));
            self.give_turn(id);
        }
        Some(self.batch.iter().map(|waiting| waiting.id).collect())
    }

    /// Returns to their queue those of the last batch that still wait.
    pub fn put_back(&mut self, is_waiting: impl Fn(&Waiting<Id>) -> bool) {
        let (id, is_newest) = self.batch_source;
        let Some(queue) = self.queues.get_mut(id.0 as usize) else { return };
        let unsent = self.batch.drain(..).filter(is_waiting);
        match is_newest {
            true => queue.places.extend(unsent),
            false => unsent.rev().for_each(|waiting| queue.places.push_front(waiting)),
        }
        self.give_turn(id);
    }

    fn give_turn(&mut self, id: QueueId) {
        let queue = &mut self.queues[id.0 as usize];
        if !queue.places.is_empty() && !std::mem::replace(&mut queue.has_turn, true) {
            self.turns[queue.lifetime() as usize].push_back(id);
        }
    }

    fn queue(&mut self, id: QueueId) -> &mut Queue<Id> {
        &mut self.queues[id.0 as usize]
    }
}

impl<Id: Copy> Queue<Id> {
    fn new(batch: usize, is_fresh: bool) -> Self {
        Self {
            places: VecDeque::new(),
            batch,
            is_fresh,
            has_turn: false,
            turns: 0,
            admitted: 0,
            missed: 0,
            longest_missed: 0,
            pushed_at: 0,
            length_then: 0,
            growing: 0,
        }
    }

    fn push(&mut self, waiting: Waiting<Id>) {
        if std::mem::replace(&mut self.pushed_at, waiting.since) != waiting.since {
            let before = std::mem::replace(&mut self.length_then, self.places.len());
            self.growing =
                if self.length_then > before { self.growing.saturating_add(1) } else { 0 };
        }
        self.places.push_back(waiting);
    }

    fn lifetime(&self) -> Lifetime {
        let is_outrun = self.is_fresh && self.growing >= GROWING_TICKS;
        if is_outrun || 4 * self.missed > self.admitted {
            Lifetime::Fleeting
        } else {
            Lifetime::Lasting
        }
    }

    fn forget_old(&mut self) {
        if self.admitted + self.missed > MEMORY {
            self.admitted /= 2;
            self.missed /= 2;
        }
    }

    /// Adds a batch to `out`, oldest first, and says whether it is of the newest.
    fn take_turn(
        &mut self,
        tick: u64,
        is_waiting: impl Fn(&Waiting<Id>) -> bool,
        out: &mut Vec<Waiting<Id>>,
    ) -> bool {
        if tick - self.pushed_at > u64::from(GROWING_TICKS) {
            self.growing = 0;
        }
        self.turns = (self.turns + 1) % TURNS_FOR_OLDEST;
        let favours_newest = self.is_fresh || self.missed > 0;
        if !favours_newest || self.turns == 0 {
            // Among those that go, the oldest is about to. Only one that outlives them all is due.
            let least_wait = if favours_newest { self.longest_missed * 5 / 4 } else { 0 };
            let is_due = |it: &mut Waiting<Id>| !is_waiting(it) || tick - it.since >= least_wait;
            let oldest = std::iter::from_fn(|| self.places.pop_front_if(is_due));
            out.extend(oldest.filter(&is_waiting).take(self.batch));
            if !out.is_empty() {
                return false;
            }
        }
        let newest = std::iter::from_fn(|| self.places.pop_back());
        out.extend(newest.filter(&is_waiting).take(self.batch));
        out.reverse();
        true
    }
}
