//! The rows of a component that changed lately, and which of them change in a frame.

use std::ops::Range;

use crate::codec::number::Number;
use crate::codec::range::{Coder, Flag};
use crate::{Entity, Error, Result};

/// How many frames are remembered. A member that has been still for longer is dropped.
const HORIZON: u32 = 32;

/// Numbers the frames, and knows the times of the latest.
pub(super) struct Frames {
    number: u32,
    seconds: [f64; 2 * HORIZON as usize],
}

/// The frames of a member's last two changes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Changes {
    last: u32,
    before: u32,
}

/// Those of a member that has left the world. It keeps its place until the next sweep.
const GONE: Changes = Changes { last: 0, before: 0 };

#[derive(Default)]
pub(super) struct Members {
    /// In order.
    pub entities: Vec<Entity>,
    changes: Vec<Changes>,
    /// Whether any may have gone since the last sweep.
    has_gone: bool,
    /// The frame of the last sweep.
    swept: u32,
    by_habit: Flag,
    exceptions: Number,
    gap: Number,
}

/// Neighbours that change in this frame, and last did so together.
#[derive(Clone)]
pub(super) struct Run {
    pub members: Range<usize>,
    /// The time since then, and that as a multiple of the time between the two changes before.
    pub seconds: f32,
    pub stretch: f32,
}

/// Where a stretch of members goes, when others are put between them or taken out.
pub(super) struct Shift {
    pub from: Range<usize>,
    pub to: usize,
}

impl Frames {
    pub fn starting(before: f64, now: f64) -> Self {
        let mut frames = Self { number: 4 * HORIZON, seconds: [before; _] };
        frames.advance(now);
        frames
    }

    pub fn advance(&mut self, now: f64) {
        self.number = self.number.wrapping_add(1);
        self.seconds[(self.number % (2 * HORIZON)) as usize] = now;
    }

    fn age(&self, frame: u32) -> u32 {
        self.number.wrapping_sub(frame)
    }

    /// The seconds from one frame to a later one.
    fn between(&self, from: u32, to: u32) -> f32 {
        let [from, to] = [from, to].map(|frame| self.seconds[(frame % (2 * HORIZON)) as usize]);
        (to - from).max(0.0) as f32
    }

    /// Whether a member has waited as many frames as it did last time.
    #[inline(always)]
    fn is_due(&self, Changes { last, before }: Changes) -> bool {
        self.age(last) == last.wrapping_sub(before)
    }

    fn run(&self, members: Range<usize>, Changes { last, before }: Changes) -> Run {
        let from = if self.age(last) < HORIZON { last } else { self.number.wrapping_sub(1) };
        let seconds = self.between(from, self.number);
        let is_known = self.age(last) < HORIZON && self.age(before) < 2 * HORIZON;
        let stretch = match seconds / self.between(before, last) {
            // Even ticks must predict exactly, whatever the rounding of their times.
            stretch if is_known && (stretch - 1.0).abs() < 1e-6 => 1.0,
            stretch if is_known && stretch <= 4.0 => stretch,
            _ => 0.0,
        };
        Run { members, seconds, stretch }
    }
}

impl Members {
    pub fn restart(&mut self) {
        let Self { mut entities, mut changes, .. } = std::mem::take(self);
        entities.clear();
        changes.clear();
        *self = Self { entities, changes, ..Self::default() };
    }

    /// Drops them all, if none can have changed within the horizon. Says whether it did.
    pub fn release_lapsed(&mut self, frames: &Frames) -> bool {
        // A change comes less than a horizon after a sweep.
        let have_lapsed = !self.entities.is_empty() && frames.age(self.swept) > 2 * HORIZON;
        if have_lapsed {
            self.entities = Vec::new();
            self.changes = Vec::new();
        }
        have_lapsed
    }

    pub fn evict(&mut self, entity: Entity) {
        if let Ok(place) = self.entities.binary_search(&entity) {
            self.changes[place] = GONE;
            self.has_gone = true;
        }
    }

    /// Every so often, drops those that have gone or been still. Says how the others move.
    pub fn sweep(&mut self, frames: &Frames) -> Option<Vec<Shift>> {
        if frames.age(self.swept) < HORIZON {
            return None;
        }
        self.swept = frames.number;
        self.has_gone = false;
        let stays = |changes: &Changes| frames.age(changes.last) <= HORIZON;
        let (mut shifts, mut from, mut to) = (Vec::new(), 0, 0);
        for alike in self.changes.chunk_by(|a, b| stays(a) == stays(b)) {
            if stays(&alike[0]) {
                shifts.push(Shift { from: from..from + alike.len(), to });
                to += alike.len();
            }
            from += alike.len();
        }
        self.shift(&shifts, to);
        Some(shifts)
    }

    /// Cuts a writer's entities into stretches that are neighbours here too, and gives the places
    /// of each. An entity that is no member is an error of its own.
    fn find<'a>(
        &'a self,
        mut given: &'a [Entity],
    ) -> impl Iterator<Item = Result<Range<usize>, Entity>> {
        let mut place = 0;
        std::iter::from_fn(move || {
            let &first = given.first()?;
            place += self.entities[place..].iter().take_while(|&&member| member < first).count();
            let count = common_length(&self.entities[place..], given);
            given = &given[count.max(1)..];
            place += count;
            Some(if count == 0 { Err(first) } else { Ok(place - count..place) })
        })
    }

    /// Which of a writer's entities have to be admitted.
    pub fn strangers(&self, given: &[Entity]) -> Vec<Entity> {
        let mut strangers = Vec::new();
        for found in self.find(given) {
            match found {
                Err(entity) => strangers.push(entity),
                Ok(places) if self.has_gone => {
                    let gone = places.filter(|&place| self.changes[place] == GONE);
                    strangers.extend(gone.map(|place| self.entities[place]));
                }
                Ok(_) => {}
            }
        }
        strangers
    }

    /// Admits entities, in order, as if they had changed in both frames before. Gives the place
    /// of each, and says how the others move.
    pub fn admit(&mut self, newcomers: &[Entity], frames: &Frames) -> (Vec<usize>, Vec<Shift>) {
        let (mut places, mut shifts) = (Vec::with_capacity(newcomers.len()), Vec::new());
        let (mut from, mut added) = (0, 0);
        for entity in newcomers {
            let found = self.entities[from..].binary_search(entity);
            let place = from + found.unwrap_or_else(|place| place);
            if place > from {
                shifts.push(Shift { from: from..place, to: from + added });
            }
            places.push(place + added);
            added += usize::from(found.is_err());
            from = place;
        }
        shifts.push(Shift { from: from..self.entities.len(), to: from + added });
        // They move towards the end, so the last must go first.
        shifts.reverse();
        self.shift(&shifts, self.entities.len() + added);
        let [last, before] = [1, 2].map(|age| frames.number.wrapping_sub(age));
        for (&place, &entity) in places.iter().zip(newcomers) {
            self.entities[place] = entity;
            self.changes[place] = Changes { last, before };
        }
        (places, shifts)
    }

    fn shift(&mut self, shifts: &[Shift], count: usize) {
        shift_items(&mut self.entities, 1, shifts, count);
        shift_items(&mut self.changes, 1, shifts, count);
    }

    /// Codes which members change, and fills `runs` with them. A writer gives their entities.
    ///
    /// The exceptions are named: to those that are due, or to none changing.
    pub fn code_runs<C: Coder>(
        &mut self,
        c: &mut C,
        frames: &Frames,
        given: &[Entity],
        runs: &mut Vec<Run>,
    ) -> Result<()> {
        let (by_habit, mut exceptions) =
            if C::READS { Default::default() } else { self.find_exceptions(frames, given) };
        let by_habit = c.flag(&mut self.by_habit, by_habit);
        let (count, mut next) = (self.exceptions.count(c, exceptions.len()), 0);
        let absent = || Error::damaged("a row changes that is not in the world");
        for index in 0..count.min(self.entities.len() as u64 + 1) as usize {
            let gap = self.gap.count(c, exceptions.get(index).map_or(0, |place| place - next));
            if gap >= (self.entities.len() - next) as u64 {
                return Err(absent());
            }
            next += gap as usize + 1;
            exceptions.extend(C::READS.then_some(next - 1));
        }
        runs.clear();
        let (mut exceptions, mut start) = (exceptions.into_iter().peekable(), 0);
        while let Some(&changes) = self.changes.get(start) {
            let mut end =
                start + alike(&self.changes[start..], exceptions.peek().map(|it| it - start));
            let is_exception = end == start;
            while is_exception
                && self.changes.get(end) == Some(&changes)
                && exceptions.next_if_eq(&end).is_some()
            {
                end += 1;
            }
            if is_exception != (by_habit && frames.is_due(changes)) {
                if changes == GONE {
                    return Err(absent());
                }
                runs.push(frames.run(start..end, changes));
                self.changes[start..end]
                    .fill(Changes { last: frames.number, before: changes.last });
            }
            start = end;
        }
        c.check()
    }

    /// Whether habit is the better rule, and the places of the members that break that rule.
    fn find_exceptions(&self, frames: &Frames, given: &[Entity]) -> (bool, Vec<usize>) {
        let (mut exceptions, mut next) = (Vec::new(), 0);
        let end = self.entities.len()..self.entities.len();
        for present in self.find(given).flatten().chain([end]) {
            for (mut places, is_present) in [(next..present.start, false), (present.clone(), true)]
            {
                while !places.is_empty() {
                    let count = alike(&self.changes[places.clone()], None);
                    if is_present != frames.is_due(self.changes[places.start]) {
                        exceptions.extend(places.start..places.start + count);
                    }
                    places.start += count;
                }
            }
            next = present.end;
        }
        if exceptions.len() <= given.len() {
            return (true, exceptions);
        }
        (false, self.find(given).flatten().flatten().collect())
    }
}

/// How many entities both lists begin with. Long runs are passed 8 at a time.
fn common_length(ours: &[Entity], theirs: &[Entity]) -> usize {
    let chunks = ours.as_chunks::<8>().0.iter().zip(theirs.as_chunks::<8>().0);
    let whole = 8 * chunks
        .take_while(|(ours, theirs)| {
            (0..8).fold(0, |bits, at| bits | (ours[at].0 ^ theirs[at].0)) == 0
        })
        .count();
    whole
        + ours[whole..]
            .iter()
            .zip(&theirs[whole..])
            .take_while(|(ours, theirs)| ours == theirs)
            .count()
}

/// How many are the same as the first, up to a limit. Long runs are passed 8 at a time.
fn alike(changes: &[Changes], limit: Option<usize>) -> usize {
    let (first, changes) = (changes[0], &changes[..limit.unwrap_or(changes.len())]);
    let differs = |other: &Changes| (other.last ^ first.last) | (other.before ^ first.before);
    let chunks = changes.as_chunks::<8>().0.iter();
    let whole = 8 * chunks
        .take_while(|chunk| chunk.iter().fold(0, |bits, it| bits | differs(it)) == 0)
        .count();
    whole + changes[whole..].iter().take_while(|&&other| other == first).count()
}

/// Moves members' items, `width` to each, and leaves room for `count` members.
pub(super) fn shift_items<T: Copy + Default>(
    items: &mut Vec<T>,
    width: usize,
    shifts: &[Shift],
    count: usize,
) {
    items.resize(items.len().max(count * width), T::default());
    for Shift { from, to } in shifts.iter().filter(|shift| shift.from.start != shift.to) {
        items.copy_within(from.start * width..from.end * width, to * width);
    }
    items.truncate(count * width);
}
