//! Finds what a line must say because an import would not work it out.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use retake::{Audience, Change, EntityInfo, Key, Player, Replay, UsedIds, Value, World};

use super::outline::Outline;
use super::structure::{self, Arrival, Arrivals, LifecycleChange};
use crate::Result;

/// The world, less its components, that an import has after the lines so far.
///
/// Applying a line to it shows what is implied, with no second copy of the world's rules.
pub(super) struct Mirror {
    world: World,
    /// The replay's own gone keys.
    gone_keys: BTreeMap<Key, Audience>,
    /// Finds the replay's world, in the rare case that the mirror has to start again.
    player: Player,
}

#[derive(Default)]
pub(super) struct Unimplied {
    /// In order, each with its audience if it is gone.
    pub keys: Vec<(Key, Option<Audience>)>,
    /// For each event, whether its subject's audience must be given.
    pub subjects: Vec<bool>,
    /// What the subjects that are not in the world were, and their ancestors.
    pub gone: Vec<EntityInfo>,
    /// The highest id used in the public range and in the hidden one.
    pub used_ids: [Option<u64>; 2],
}

impl Mirror {
    pub fn new(replay: &Replay) -> Self {
        let (world, player) = (World::new(replay.schema()), Player::untyped(replay));
        Self { world, gone_keys: BTreeMap::new(), player }
    }

    /// `world` is the frame's own, if that is at hand.
    pub fn follow(
        &mut self,
        frame: &Outline<impl Borrow<EntityInfo>>,
        world: Option<&World>,
    ) -> Result<Unimplied> {
        if self.apply(frame).is_err() {
            // An id came back against the rules, as it may after damage. The export goes on.
            self.world = without_components(match world {
                Some(world) => world,
                None => self.player.seek_tick(frame.tick)?.world(),
            })?;
        }
        for (key, gone) in &frame.keys {
            match gone {
                Some(audience) => self.gone_keys.insert(key.clone(), *audience),
                None => self.gone_keys.remove(key),
            };
        }
        for event in &frame.events {
            self.world.emit_value(event.name(), event.subject(), &Value::Struct(Vec::new()))?;
        }
        frame.gone.keys().chain(&frame.named).for_each(|&id| self.world.reserve_id(id));
        let implied = self.world.end_tick();
        let used = frame.used_ids;
        let counted = implied.used_ids();
        let used_ids = [(used.public, counted.public), (used.hidden, counted.hidden)].map(
            |(highest, counted)| (used != UsedIds::UNKNOWN && highest > counted).then_some(highest),
        );
        let pairs = frame.events.iter().zip(implied.events());
        let subjects = pairs.map(|(a, b)| {
            (a.subject_audience(), a.subject_owner()) != (b.subject_audience(), b.subject_owner())
        });
        let implied_keys = implied.changes().iter().filter_map(|change| match change {
            Change::KeyGone(key) | Change::KeyRestored(key) => Some(key),
            _ => None,
        });
        let keys = frame.keys.iter().map(|(key, _)| key).chain(implied_keys).filter_map(|key| {
            let gone = self.gone_keys.get(key).copied();
            (gone != implied.world().gone_key(key)).then(|| (key.clone(), gone))
        });
        let gone = frame.gone.values().map(Borrow::<EntityInfo>::borrow);
        let gone = gone.filter(|info| implied.gone_info(info.id) != Some(*info)).cloned().collect();
        let mut unimplied =
            Unimplied { keys: keys.collect(), subjects: subjects.collect(), gone, used_ids };
        if used != UsedIds::UNKNOWN {
            self.world.reserve_ids(used)?;
        }
        unimplied.keys.sort_unstable();
        unimplied.keys.dedup();
        if !unimplied.keys.is_empty() {
            for (key, gone) in &unimplied.keys {
                self.world.set_key_gone(key.clone(), *gone)?;
            }
            // Or the next frame's changes could cancel these out.
            self.world.end_tick();
        }
        Ok(unimplied)
    }

    fn apply(&mut self, frame: &Outline<impl Borrow<EntityInfo>>) -> Result<()> {
        for (info, lifecycle) in &frame.arrivals {
            Arrival::of(info.borrow(), *lifecycle).apply(&mut self.world)?;
        }
        structure::relink(&mut self.world, &frame.relinks)?;
        structure::depart(&mut self.world, &frame.despawn, &frame.leave).map(drop)
    }
}

fn without_components(whole: &World) -> Result<World> {
    let (mut world, mut arrivals) = (World::new(whole.schema()), Arrivals::default());
    for info in whole.entities() {
        arrivals.add(&mut world, Arrival::of(info, LifecycleChange::View))?;
    }
    arrivals.finish(&mut world)?;
    for (key, audience) in whole.gone_keys() {
        world.set_key_gone(key.clone(), Some(audience))?;
    }
    Ok(world)
}
