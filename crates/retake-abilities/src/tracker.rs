//! Turns the cues in frames into notices, each given once.

mod compare;
mod notice;

use std::collections::BTreeMap;

use retake::{Audience, Change, Entity, Frame, World};

use crate::state::{Cue, Cues, LINGER_SECONDS, Parted, Phase, last_cues};
use compare::Comparison;
pub use notice::{CueKind, CueNotice};

/// A cue that a rollback moved by no more than this is still the same one.
const RETIME_SECONDS: f64 = 0.5;
/// No rollback reaches further back, and a cue that has been over for longer is no news.
const RECENT_SECONDS: f64 = LINGER_SECONDS - 1.0;

/// Says when to start and stop sounds and visuals, from any frames: a server's, a player's or a
/// client's predicted ones. Give it every frame from one of these.
#[derive(Debug, Default)]
pub struct CueTracker {
    owner: Option<u64>,
    last_tick: Option<u64>,
    shown: BTreeMap<Entity, Vec<Cue>>,
    /// Those whose cues changed and have not been looked at, with whether they have just come into view.
    changed: BTreeMap<Entity, bool>,
    /// A client hears of a despawn and of the entity's last cues apart, in either order.
    despawned: BTreeMap<Entity, Despawned>,
}

/// What was shown of an entity that is known to be despawned.
#[derive(Debug)]
struct Despawned {
    /// The tick of the frame that last told of it.
    tick: u64,
    shown: Vec<Cue>,
}

impl CueTracker {
    /// Makes one for a server or a replay.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes one for a client's predicted frames, where this player's wind-ups play whole.
    pub fn for_player(owner: u64) -> Self {
        Self { owner: Some(owner), ..Self::default() }
    }

    /// Takes the next frame, and gives its notices.
    ///
    /// The frame's schema must be one that a rulebook described. A debug build panics if it is not.
    pub fn update(&mut self, frame: Frame<'_>) -> Vec<CueNotice> {
        let world = frame.world();
        let tick = frame.tick();
        debug_assert!(
            world.schema().has_component::<Cues>(),
            "the schema has no cues: build it with `Rulebook::describe`"
        );
        let ticks = |seconds: f64| (seconds * world.schema().tick_rate()) as u64;
        let comparison = Comparison {
            tick,
            // Reverse play is a jump on every frame. A client's tick falls only by a little, if ever.
            jumped: frame.jumped() || (self.owner.is_none() && self.last_tick > Some(tick)),
            entered: self.last_tick.replace(tick).is_none(),
            is_veiled: false,
            is_client: self.owner.is_some(),
            retime: ticks(RETIME_SECONDS),
            recent: ticks(RECENT_SECONDS).max(1),
        };
        let linger = ticks(LINGER_SECONDS).max(1);
        self.despawned.retain(|_, it| !comparison.jumped && it.tick.abs_diff(tick) <= linger);
        if comparison.entered {
            self.changed.extend(world.entities().map(|info| (info.id, true)));
        }
        self.note_changes(frame);
        let mut notices = Vec::new();
        for (entity, last) in self.last_cues_in(frame, comparison.recent) {
            let old = self.take_shown(entity);
            tell(entity, comparison, [&old, &last], &mut notices);
            self.despawned.insert(entity, Despawned { tick, shown: last });
        }
        for change in frame.changes().iter().filter(|_| !comparison.jumped) {
            if let Change::Despawned(info) = change
                && let Some(old) = self.shown.remove(&info.id)
            {
                let mut last = old.clone();
                end_all(&mut last, tick);
                tell(info.id, comparison, [&old, &last], &mut notices);
                self.despawned.insert(info.id, Despawned { tick, shown: last });
            }
        }
        for (entity, entered) in std::mem::take(&mut self.changed) {
            self.look_at(world, entity, Comparison { entered, ..comparison }, &mut notices);
        }
        notices
    }

    /// The narrowest audience that is shown. A client may predict more than it would be sent.
    fn clearance(&self) -> Audience {
        if self.owner.is_some() { Audience::Owner } else { Audience::Server }
    }

    fn note_changes(&mut self, frame: Frame<'_>) {
        for change in frame.changes().iter() {
            match change {
                Change::Entered(info) | Change::Spawned(info) => {
                    // A rollback has undone its despawn, which a client predicts only of its own.
                    if (self.owner.is_none() || self.owner == info.owner)
                        && let Some(despawned) = self.despawned.remove(&info.id)
                    {
                        self.shown.insert(info.id, despawned.shown);
                        self.changed.entry(info.id).or_default();
                    }
                    if matches!(change, Change::Entered(_)) {
                        self.changed.insert(info.id, true);
                    }
                }
                Change::Added { entity, new: row }
                | Change::Changed { entity, new: row, .. }
                | Change::Removed { entity, old: row }
                    if row.name().starts_with("abilities:Cues") =>
                {
                    _ = self.changed.entry(entity).or_default()
                }
                _ => {}
            }
        }
    }

    /// The cues of the entities whose despawn the frame's events tell of. None is still running.
    fn last_cues_in(&self, frame: Frame<'_>, recent: u64) -> BTreeMap<Entity, Vec<Cue>> {
        let mut by_entity = BTreeMap::<_, Vec<_>>::new();
        for event in frame.events().iter().filter(|it| it.tick() - it.origin_tick() < recent) {
            if let Some((entity, (audience, mut cues))) = event.subject().zip(last_cues(event))
                && audience <= self.clearance()
            {
                end_all(&mut cues, event.origin_tick());
                // A prediction of the event and the server's own may share a frame.
                let known = by_entity.entry(entity).or_default();
                known.retain(|old: &Cue| cues.iter().all(|cue| cue.id != old.id));
                known.extend(cues);
            }
        }
        by_entity
    }

    /// Tells what has become of an entity's cues in the world.
    fn look_at(
        &mut self,
        world: &World,
        entity: Entity,
        comparison: Comparison,
        notices: &mut Vec<CueNotice>,
    ) {
        // Its last cues have been told, though the world may yet show earlier ones.
        if self.despawned.contains_key(&entity) {
            return;
        }
        let Some(info) = world.info(entity) else {
            let old = self.take_shown(entity);
            return tell(entity, Comparison { jumped: true, ..comparison }, [&old, &[]], notices);
        };
        let cues = Cues::seen_by(world, entity, self.clearance());
        if comparison.tick < cues.hold_until && self.owner.is_some() && info.owner == self.owner {
            self.changed.insert(entity, comparison.entered);
            return;
        }
        let old = self.take_shown(entity);
        let is_veiled = self.owner.is_some() && info.owner != self.owner;
        tell(entity, Comparison { is_veiled, ..comparison }, [&old, &cues.list], notices);
        self.shown.extend((!cues.list.is_empty()).then_some((entity, cues.list)));
    }

    fn take_shown(&mut self, entity: Entity) -> Vec<Cue> {
        let despawned = self.despawned.remove(&entity).map(|despawned| despawned.shown);
        despawned.or_else(|| self.shown.remove(&entity)).unwrap_or_default()
    }
}

fn tell(entity: Entity, comparison: Comparison, [old, new]: [&[Cue]; 2], out: &mut Vec<CueNotice>) {
    out.extend(comparison.compare(old, new).map(|(kind, cue)| CueNotice {
        kind,
        cue: cue.name.clone(),
        entity,
        source: cue.source,
        age: comparison.tick.saturating_sub(cue.started),
    }));
}

fn end_all(cues: &mut [Cue], tick: u64) {
    for cue in cues.iter_mut().filter(|cue| cue.phase == Phase::Running) {
        cue.phase = Phase::Ended;
        cue.ends = Some(tick);
    }
}
