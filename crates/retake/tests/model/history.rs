//! Does random things to a world and to its model, and records them.

use std::collections::BTreeMap;
use std::time::Duration;

use retake::{Audience, Change, Entity, Key, Mode, Recorder, Schema, Spawn, Value, World};

use crate::dice::Dice;
use crate::mirror::{Mirror, Moment, Thing, exact, outline};
use crate::schemas::{self, AUDIENCES};
use crate::values::{self, assert_fields_kept, bits};

/// A recording, and what each of its frames must be.
pub struct History {
    pub bytes: Vec<u8>,
    pub schema: Schema,
    pub frames: Vec<Expected>,
}

pub struct Expected {
    pub world: Mirror,
    pub gone: Vec<(Key, Audience)>,
    pub moment: Moment,
    pub outline: Vec<String>,
    pub score: Option<u64>,
}

pub fn gone(world: &World) -> Vec<(Key, Audience)> {
    world.gone_keys().map(|(key, audience)| (key.clone(), audience)).collect()
}

impl History {
    /// `ticks` holds a seed for each action of each tick, so that proptest can drop any of them.
    pub fn new(seed: u64, ticks: &[Vec<u64>]) -> Self {
        let dice = &mut Dice(seed);
        let schema = schemas::schema(dice);
        let tick = Duration::from_secs_f64(1.0 / schema.tick_rate());
        let mut recorder = Recorder::builder(&schema)
            .mode(Mode::Inline)
            .block_duration(tick * dice.pick(&[0, 3, 60]))
            .max_segment_duration(tick * dice.pick(&[0, 7, 25, 10_000]))
            .start(Vec::new())
            .unwrap();
        let (model, moment, away, ids) = Default::default();
        let mut game = Game { world: World::new(&schema), model, moment, away, ids };
        let (mut host, mut frames) = (Mirror::default(), Vec::<Expected>::new());
        let uneven = dice.one_in(2);
        for actions in ticks {
            actions.iter().for_each(|&seed| game.act(&mut Dice(seed)));
            let score = dice.one_in(9).then(|| dice.bits());
            score.inspect(|score| recorder.set_meta("score", score).unwrap());
            let Game { world, model, moment, .. } = &mut game;
            let mut moment = std::mem::take(moment);
            moment.teleported.retain(|entity| model.things.contains_key(entity));
            moment.stale.retain(|entity| model.things.contains_key(entity));
            let last = frames.last().map(|last| (last.moment.tick + 1, last.moment.time));
            let (next, time) = last.unwrap_or_default();
            let frame = if uneven {
                moment.tick = next + dice.pick(&[0, 0, 0, 0, 1, 5, 1 << 33]);
                moment.time = time + Duration::from_micros(dice.pick(&[0, 1, 16_667, 40_000]));
                moment.time += Duration::from_secs(if dice.one_in(30) { 100_000 } else { 0 });
                world.end_tick_at(moment.tick, Some(moment.time)).unwrap()
            } else {
                let frame = world.end_tick();
                (moment.tick, moment.time) = (next, frame.time());
                assert!(
                    (frame.time().as_secs_f64() - next as f64 / schema.tick_rate()).abs() < 1e-6
                );
                frame
            };
            host.follow(frame);
            // Not in `follow`: an altered file may hold two fine steps that read as one `f32`.
            for change in frame.changes().iter() {
                if let Change::Changed { old, new, .. } = change {
                    assert_ne!(exact(old), exact(new));
                }
            }
            assert_eq!(Mirror::of(frame.world()), *model);
            assert_eq!(host, *model);
            assert_eq!(Moment::of(frame), moment);
            recorder.record(frame).unwrap();
            let (gone, outline) = (gone(frame.world()), outline(frame));
            frames.push(Expected { world: model.clone(), gone, moment, outline, score });
        }
        Self { bytes: recorder.finish().unwrap(), schema: game.world.schema().clone(), frames }
    }
}

struct Game {
    world: World,
    model: Mirror,
    moment: Moment,
    /// Those who left view, and may come back.
    away: BTreeMap<Entity, Thing>,
    ids: u64,
}

impl Game {
    fn act(&mut self, dice: &mut Dice) {
        let Some(entity) = self.anyone(dice) else { return self.arrive(dice) };
        let thing = self.model.things.get_mut(&entity).unwrap();
        match dice.below(60) {
            0..6 => self.arrive(dice),
            6..8 => self.depart(entity, false),
            8..10 => self.depart(entity, true),
            10..13 => self.reparent(entity, self.anyone(dice).filter(|_| !dice.one_in(4))),
            13 => {
                thing.owner = dice.pick(&[None, Some(0), Some(u64::MAX)]);
                self.world.set_owner(entity, thing.owner).unwrap();
            }
            14 => {
                thing.audience = dice.pick(&AUDIENCES);
                self.world.set_audience(entity, thing.audience).unwrap();
            }
            15..17 => {
                let name = dice.any(self.world.schema().components()).unwrap().name.clone();
                thing.rows.remove(&name);
                self.world.remove_named(entity, &name).unwrap();
            }
            17..19 => {
                self.moment.teleported.insert(entity);
                self.world.teleport(entity).unwrap();
            }
            19..22 => {
                self.moment.stale.insert(entity);
                self.world.mark_stale(entity).unwrap();
            }
            22 => {
                self.moment.gap = true;
                self.world.mark_gap();
            }
            23 if dice.one_in(3) => {
                self.world.extend(&schemas::extended(dice, self.world.schema())).unwrap()
            }
            24 => {
                let key = Key::new("never spawned", dice.pick(&[None, Some(entity)]));
                let gone = Some(dice.pick(&AUDIENCES)).filter(|_| !dice.one_in(3));
                self.model.gone.remove(&key);
                self.model.gone.extend(gone.map(|_| key.clone()));
                self.world.set_key_gone(key, gone).unwrap();
            }
            25..30 => self.emit(dice, entity),
            _ => self.set(dice, entity),
        }
    }

    fn anyone(&self, dice: &mut Dice) -> Option<Entity> {
        dice.any(self.model.things.keys().copied())
    }

    fn arrive(&mut self, dice: &mut Dice) {
        let parent = self.anyone(dice).filter(|_| dice.one_in(2));
        let mut thing = Thing {
            template: dice.pick(&["", "puppet", "hat", "größer"]).to_owned(),
            parent,
            owner: dice.pick(&[None, Some(0), Some(7), Some(u64::MAX)]),
            key: dice.one_in(3).then(|| Key::new(dice.pick(&["door", "wall"]), parent)),
            audience: dice.pick(&AUDIENCES),
            rows: BTreeMap::new(),
        };
        let back = dice.any(self.away.keys().copied()).filter(|_| dice.one_in(2));
        if let Some(old) = back.and_then(|id| self.away.remove(&id)) {
            (thing.template, thing.key) = (old.template, old.key);
        }
        self.ids += 1;
        let fresh = dice.pick(&[self.ids, self.ids, (1 << 40) + self.ids, (1 << 53) - self.ids]);
        let id = back.or(Entity::from_id(fresh)).unwrap();
        let mut spawn = Spawn::new(&*thing.template).id(id).audience(thing.audience);
        spawn = thing.parent.into_iter().fold(spawn, Spawn::parent);
        spawn = thing.owner.into_iter().fold(spawn, Spawn::owner);
        spawn = thing.key.clone().into_iter().fold(spawn, Spawn::key_in);
        let by_view = back.is_some() || dice.one_in(4);
        let arrived = if by_view { self.world.enter(spawn) } else { self.world.spawn_with(spawn) };
        assert_eq!(arrived.unwrap(), id);
        self.model.gone.retain(|key| Some(key) != thing.key.as_ref());
        self.model.things.insert(id, thing);
    }

    fn descends(&self, entity: Entity, from: Entity) -> bool {
        std::iter::successors(Some(entity), |each| self.model.things[each].parent)
            .any(|each| each == from)
    }

    fn depart(&mut self, entity: Entity, by_view: bool) {
        if by_view { self.world.leave(entity) } else { self.world.despawn(entity) }.unwrap();
        let ids = self.model.things.keys().copied();
        let going: Vec<_> = ids.filter(|&each| self.descends(each, entity)).collect();
        let Mirror { things, gone } = &mut self.model;
        let went: Vec<_> = things.extract_if(.., |id, _| going.contains(id)).collect();
        if by_view {
            self.away.extend(went);
        } else {
            let keys = went.into_iter().filter_map(|(_, thing)| thing.key);
            gone.extend(keys.filter(|key| things.values().all(|t| t.key.as_ref() != Some(key))));
        }
        gone.retain(|key| key.home.is_none_or(|home| things.contains_key(&home)));
    }

    fn reparent(&mut self, entity: Entity, parent: Option<Entity>) {
        let cycle = parent.is_some_and(|parent| self.descends(parent, entity));
        assert_eq!(self.world.set_parent(entity, parent).is_err(), cycle);
        if !cycle {
            self.model.things.get_mut(&entity).unwrap().parent = parent;
        }
    }

    fn set(&mut self, dice: &mut Dice, entity: Entity) {
        let part = dice.any(self.world.schema().components()).unwrap().clone();
        let whole = self.world.row(entity, &part.name).filter(|row| row.withheld().is_none());
        let old = whole.map_or(Value::Null, |row| row.to_value());
        let mut fields = values::fields(dice, &part.fields, None, &old);
        fields.retain(|_| old == Value::Null || !dice.one_in(3));
        let set = Value::Struct(fields);
        self.world.set_value(entity, &part.name, &set).unwrap();
        let got = self.world.row(entity, &part.name).unwrap().to_value();
        assert_fields_kept(&part.fields, None, &set, &got);
        for (name, got) in
            got.to_fields().unwrap().iter().filter(|(name, _)| set.get(name).is_none())
        {
            assert_eq!(bits(got), bits(old.get(name).unwrap()), "{name} was not named");
        }
        if dice.one_in(10) {
            let hide = Value::fields([(Value::WITHHELD, dice.pick(&AUDIENCES[1..]).name())]);
            self.world.set_value(entity, &part.name, &hide).unwrap();
        }
        let row = exact(self.world.row(entity, &part.name).unwrap());
        self.model.things.get_mut(&entity).unwrap().rows.insert(part.name, row);
    }

    fn emit(&mut self, dice: &mut Dice, entity: Entity) {
        let cue = dice.any(self.world.schema().events()).unwrap().clone();
        let set = Value::Struct(values::fields(dice, &cue.fields, None, &Value::Null));
        let subject = dice.pick(&[None, Some(entity), Entity::from_id(1 << 50)]);
        self.world.emit_value(&cue.name, subject, &set).unwrap();
        // An event cannot be read before its tick ends, so another world rounds it.
        let mut other = World::new(self.world.schema());
        other.emit_value(&cue.name, None, &set).unwrap();
        let row = other.end_tick().events()[0].row();
        assert_fields_kept(&cue.fields, None, &set, &row.to_value());
        self.moment.events.push((cue.name, subject, exact(row)));
    }
}
