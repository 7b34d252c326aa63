//! Gathers frames into one track for each entity, with keys only where something changes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use retake::{Change, Entity, Frame, SamplePoint, Sampling, Value, World};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::look::Look;
use super::pose::{CHANNELS, Pose, pose};
use super::staging::Staging;
use crate::cursor::Cursor;

/// Entities past this many in one window are only counted.
const MOST_TRACKS: usize = 50_000;
/// Stands for the look of an entity that is not there.
const GONE: i64 = -1;
/// About how many numbers take as much room as a look.
const LOOK_WEIGHT: usize = 40;

/// Frames are named by their place in `ticks` and `times`.
#[derive(Default, Serialize)]
pub(super) struct Tracks {
    ticks: Vec<u64>,
    times: Vec<f64>,
    looks: Vec<Look>,
    #[serde(serialize_with = "in_order_of_id")]
    tracks: BTreeMap<Entity, Track>,
    /// Entities that did not fit.
    omitted: usize,
}

struct Track {
    id: u64,
    /// The frame, the look and the parent (or 0), at each change of either.
    states: Vec<[i64; 3]>,
    /// For each key: its frame, the frame that the move to it starts at, then its numbers.
    /// Those are null while the entity lacks the channel.
    channels: [Vec<f64>; CHANNELS.len()],
}

/// The changes of an entity that are not in its track yet.
#[derive(Clone, Copy)]
struct Pending {
    since: usize,
    frame: usize,
}

pub(super) struct Collector<'a> {
    staging: &'a Staging<'a>,
    step: f64,
    out: Tracks,
    /// The place of each look, by its JSON.
    looks: HashMap<String, usize>,
    styles: HashMap<Arc<str>, Value>,
    pending: BTreeMap<Entity, Pending>,
    /// The entities that are stale, each with the last frame at which it was not.
    stale: HashMap<Entity, usize>,
    sampled_at: f64,
    numbers: usize,
}

impl<'a> Collector<'a> {
    /// Starts with the whole world at the cursor.
    pub fn new(staging: &'a Staging<'a>, cursor: &Cursor, step: f64) -> Self {
        let mut this = Self {
            staging,
            step,
            out: Tracks::default(),
            looks: HashMap::new(),
            styles: HashMap::new(),
            pending: BTreeMap::new(),
            stale: HashMap::new(),
            sampled_at: cursor.moment().time,
            numbers: 0,
        };
        this.push_frame(cursor);
        for info in cursor.world().entities() {
            this.sample(cursor.world(), info.id, Pending { since: 0, frame: 0 });
        }
        this.numbers = 0;
        this
    }

    pub fn frames(&self) -> usize {
        self.out.ticks.len()
    }

    /// How much was added after the first frame.
    pub fn numbers(&self) -> usize {
        self.numbers
    }

    /// Whether something that is drawn has had no real sample since this time.
    pub fn awaits_samples(&self, time: f64) -> bool {
        let is_placed = |id| self.out.tracks.get(id).is_some_and(|it| !it.channels[0].is_empty());
        self.stale.iter().any(|(id, &since)| self.out.times[since] < time && is_placed(id))
    }

    /// Takes in the frame that the cursor has stepped to.
    pub fn add(&mut self, cursor: &Cursor) {
        let frame = cursor.frame();
        let world = cursor.world();
        let index = self.push_frame(cursor);
        let jump = Pending { since: index, frame: index };
        // These keep their own frames at any step, as nothing may blend across them.
        let mut at_once = frame.teleported().to_vec();
        for change in frame.changes().iter() {
            match change {
                Change::Spawned(info) | Change::Entered(info) => at_once.push(info.id),
                Change::Left(info) | Change::Despawned(info) => at_once.push(info.id),
                Change::Relinked { old, new } => {
                    let blends = self.try_blend(frame, new.id, old.parent);
                    if !blends {
                        at_once.push(new.id);
                    }
                }
                Change::Added { entity, new: row }
                | Change::Changed { entity, new: row, .. }
                | Change::Removed { entity, old: row }
                    if self.staging.roles.has_component(row.name()) =>
                {
                    // A change of parent comes as a change of its own.
                    let blends = self.try_blend(frame, entity, parent_of(world, entity));
                    if !blends {
                        at_once.push(entity);
                    }
                }
                _ => {}
            }
        }
        at_once.sort_unstable();
        at_once.dedup();
        for &entity in &at_once {
            self.pending.remove(&entity);
            self.stale.remove(&entity);
            self.sample(world, entity, jump);
        }

        let before = std::mem::take(&mut self.stale);
        let last_real = |entity| match self.pending.get(entity) {
            _ if at_once.binary_search(entity).is_ok() => index,
            Some(pending) if pending.frame == index => index,
            _ => before.get(entity).copied().unwrap_or(index - 1),
        };
        let stale =
            frame.stale().iter().filter(|&&entity| frame.sampling(entity) == Sampling::Stale);
        self.stale = stale.map(|entity| (*entity, last_real(entity))).collect();
        if cursor.moment().time - self.sampled_at >= self.step {
            self.sampled_at = cursor.moment().time;
            self.flush(world);
        }
    }

    pub fn finish(mut self, cursor: &Cursor) -> Tracks {
        self.flush(cursor.world());
        let untracked = |id: &Entity| !self.out.tracks.contains_key(id);
        if self.out.tracks.len() == MOST_TRACKS {
            self.out.omitted = cursor.world().entities().map(|it| it.id).filter(untracked).count();
        }
        self.out
    }

    fn push_frame(&mut self, cursor: &Cursor) -> usize {
        self.out.ticks.push(cursor.moment().tick);
        self.out.times.push(cursor.moment().time);
        self.frames() - 1
    }

    /// Notes a move to the newest frame. False if the entity holds until that frame instead.
    fn try_blend(&mut self, frame: Frame<'_>, entity: Entity, old_parent: Option<Entity>) -> bool {
        let index = self.frames() - 1;
        let since = match self.pending.get(&entity) {
            Some(pending) => pending.since,
            None => self.stale.get(&entity).copied().unwrap_or(index - 1),
        };
        let from = SamplePoint {
            time: self.out.times[since],
            parent: old_parent,
            sampling: Sampling::Sampled,
        };
        let next = SamplePoint {
            time: self.out.times[index],
            parent: parent_of(frame.world(), entity),
            sampling: frame.sampling(entity),
        };
        let blends = from.blends_to(next);
        if blends {
            self.pending.insert(entity, Pending { since, frame: index });
        }
        blends
    }

    fn flush(&mut self, world: &World) {
        for (entity, pending) in std::mem::take(&mut self.pending) {
            self.sample(world, entity, pending);
        }
    }

    /// Adds keys for whatever differs between an entity and the end of its track.
    fn sample(&mut self, world: &World, entity: Entity, when: Pending) {
        let Tracks { tracks, looks, .. } = &mut self.out;
        if tracks.len() == MOST_TRACKS && !tracks.contains_key(&entity) {
            return;
        }
        let track = tracks.entry(entity).or_insert_with(|| Track::new(entity));
        let Some(info) = world.info(entity) else {
            return track.set_state(when.frame, GONE, 0);
        };
        let Staging { roles, space, styles } = self.staging;
        let style = self.styles.entry(info.template.clone());
        let style = style.or_insert_with(|| styles.of(&info.template));
        let cast = roles.read(world, entity);

        let look = Look::new(info, &cast, style, space);
        let when = if look.steps { Pending { since: when.frame, ..when } } else { when };
        // Its own last look, and else the newest, is nearly always the one.
        let own = track.states.last().and_then(|&[_, look, _]| usize::try_from(look).ok());
        let likely =
            own.into_iter().chain(looks.len().checked_sub(1)).find(|&it| looks[it] == look);
        let index = likely.unwrap_or_else(|| {
            let json = serde_json::to_string(&look).unwrap_or_default();
            *self.looks.entry(json).or_insert_with(|| {
                self.numbers += LOOK_WEIGHT;
                looks.push(look);
                looks.len() - 1
            })
        });
        track.set_state(when.frame, index as i64, info.parent.map_or(0, Entity::id));
        self.numbers += track.set_pose(when, &pose(&cast, style, space));
    }
}

fn parent_of(world: &World, entity: Entity) -> Option<Entity> {
    world.info(entity)?.parent
}

impl Track {
    fn new(entity: Entity) -> Self {
        Self { id: entity.id(), states: Vec::new(), channels: Default::default() }
    }

    fn set_state(&mut self, frame: usize, look: i64, parent: u64) {
        let state = [frame as i64, look, parent as i64];
        if self.states.last().is_none_or(|last| last[1..] != state[1..]) {
            self.states.push(state);
        }
    }

    /// Returns how many numbers that took.
    fn set_pose(&mut self, when: Pending, pose: &Pose) -> usize {
        let mut added = 0;
        for ((keys, value), (_, width)) in self.channels.iter_mut().zip(pose).zip(CHANNELS) {
            let old = keys.len().checked_sub(width).map(|start| &keys[start..]);
            let old = old.filter(|numbers| !numbers[0].is_nan());
            if old != value.as_ref().map(|numbers| &numbers[..width]) {
                let since = if old.is_some() && value.is_some() { when.since } else { when.frame };
                keys.extend([when.frame as f64, since as f64]);
                keys.extend(&value.unwrap_or([f64::NAN; 4])[..width]);
                added += 2 + width;
            }
        }
        added
    }
}

impl Serialize for Track {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("id", &self.id)?;
        map.serialize_entry("states", self.states.as_flattened())?;
        for (keys, (name, _)) in self.channels.iter().zip(CHANNELS) {
            if !keys.is_empty() {
                map.serialize_entry(name, &Shortest(keys))?;
            }
        }
        map.end()
    }
}

/// Numbers in as few digits as their source had.
struct Shortest<'a>(&'a [f64]);

impl Serialize for Shortest<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(|&number| match number {
            _ if number.is_nan() => Value::Null,
            _ if number as i32 as f64 == number => Value::I64(number as i64),
            _ if number as f32 as f64 == number => Value::F32(number as f32),
            _ => Value::F64(number),
        }))
    }
}

fn in_order_of_id<S: Serializer>(
    tracks: &BTreeMap<Entity, Track>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(tracks.values())
}
