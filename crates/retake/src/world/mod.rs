//! All entities at one tick, and what changed in it.

mod apply;
mod changes;
mod components;
mod copy;
mod emit;
mod entity;
mod event;
pub(crate) mod frame;
mod gone;
mod hierarchy;
pub(crate) mod ids;
mod journal;
mod last_rows;
mod origins;
mod past;
mod put;
pub(crate) mod reach;
mod replica;
mod row_changes;
mod row_journal;
mod rows;
mod snapshot;
mod sources;
pub(crate) mod state;
mod swap;
pub(crate) mod table;

use std::fmt;
use std::sync::Arc;

pub use changes::{Change, Changes};
pub use copy::CopyMode;
pub use emit::Emit;
pub use entity::{Entity, EntityInfo, Key, Spawn};
pub use event::Event;
pub use frame::Frame;
pub use ids::UsedIds;
pub use replica::FrameMark;
pub use snapshot::EntitySnapshot;

use crate::diff::delta::{Crossing, Delta, Moment};
use crate::meta::omissions::Omissions;
use crate::schema::layout::Word;
use crate::{Audience, Error, Result, RowBatch, Schema};
use journal::{Journal, Settled};
use last_rows::LastRows;
use past::Past;
use reach::Reaches;
use state::{State, absent};

/// The recorded state of a game: entities and their components, with numbers already quantised.
///
/// A game captures into it each tick, and [`end_tick`](Self::end_tick) gives the [`Frame`]. Setting
/// a value that is already there is no change, so a game need not track what moved. A call that
/// fails changes nothing.
pub struct World {
    pub(crate) state: State,
    journal: Journal,
    settled: Settled,
    pub(crate) open: Moment,
    ended: Moment,
    jumped: bool,
    /// Tells worlds apart, so that a recorder knows whether changes follow on from its last.
    pub(crate) identity: Arc<()>,
    /// Counts the ticks ended.
    pub(crate) serial: u64,
    used_ids: UsedIds,
    /// How it falls short of the game's whole state, for a recording of it to say.
    pub(crate) omissions: Omissions,
    open_rows: LastRows,
    ended_rows: LastRows,
    past: Past,
    sources: sources::Sources,
    reaches: Reaches,
    /// Shared by the entities spawned in a row from one template.
    last_template: Arc<str>,
    event_words: usize,
    scratch: Vec<Word>,
    /// Kept for its memory, from one copy of a small world to the next.
    spare_delta: Option<Box<Delta>>,
    /// By component, for `set_many`.
    batches: Vec<Option<Box<RowBatch>>>,
}

impl World {
    /// Makes an empty world.
    pub fn new(schema: &Schema) -> Self {
        Self {
            state: State::new(schema),
            journal: Journal::default(),
            settled: Settled::default(),
            open: Moment::default(),
            ended: Moment::default(),
            jumped: false,
            identity: Arc::new(()),
            serial: 0,
            used_ids: UsedIds::default(),
            omissions: Omissions::default(),
            open_rows: LastRows::default(),
            ended_rows: LastRows::default(),
            past: Past::default(),
            sources: sources::Sources::default(),
            reaches: Reaches::default(),
            last_template: Arc::default(),
            event_words: 0,
            scratch: Vec::new(),
            spare_delta: None,
            batches: Vec::new(),
        }
    }

    /// Its schema.
    pub fn schema(&self) -> &Schema {
        &self.state.schema
    }

    /// Takes on the components and events added through [`Schema::extend`]. Recorders follow.
    pub fn extend(&mut self, schema: &Schema) -> Result<()> {
        if !schema.extends(self.schema()) {
            return Err(Error::schema("a world's schema can only gain components and events"));
        }
        self.state.extend(schema);
        Ok(())
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        self.state.len()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether an entity is here.
    pub fn contains(&self, entity: Entity) -> bool {
        self.info(entity).is_some()
    }

    /// What an entity is, if it is here.
    pub fn info(&self, entity: Entity) -> Option<&EntityInfo> {
        self.state.info(entity)
    }

    /// Every entity, in order of id. Sorts on each call.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = &EntityInfo> {
        let mut infos: Vec<_> = self.state.infos().collect();
        infos.sort_unstable_by_key(|info| info.id);
        infos.into_iter()
    }

    /// An entity's children, in order of id.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.state.children(entity)
    }

    /// The entities of one owner, in order of id.
    pub fn owned_by(&self, owner: u64) -> impl Iterator<Item = Entity> {
        self.state.owned_by(owner)
    }

    /// The [gone keys](Self::gone_keys) that have this home, in order of name.
    pub fn gone_keys_of(&self, home: Option<Entity>) -> impl Iterator<Item = (&Key, Audience)> {
        self.state.gone_from(home)
    }

    /// The parts of templates that were despawned, each with the audience that it had.
    pub fn gone_keys(&self) -> impl Iterator<Item = (&Key, Audience)> {
        self.state.gone.iter().map(|(key, audience)| (key, *audience))
    }

    /// The audience that a part had, if it is among the [gone keys](Self::gone_keys).
    pub fn gone_key(&self, key: &Key) -> Option<Audience> {
        self.state.gone.get(key).copied()
    }

    /// Adds an entity with a new id. A world past its limits is refused when it is recorded.
    pub fn spawn(&mut self, template: &str) -> Entity {
        let shared = (*self.last_template == *template).then(|| self.last_template.clone());
        let info = EntityInfo::new(
            self.fresh_id(Audience::All),
            shared.unwrap_or_else(|| template.into()),
        );
        self.admit(info, false)
    }

    /// Adds an entity with a parent, an owner, a key, an audience or an id of its own.
    pub fn spawn_with(&mut self, spawn: Spawn) -> Result<Entity> {
        self.arrive(spawn, false)
    }

    /// Counts an id as used, though no entity here has it, so that no later spawn is given it.
    pub fn reserve_id(&mut self, entity: Entity) {
        self.used_ids.note(entity);
    }

    /// Counts all ids up to these as used, such as [those of a frame](Frame::used_ids).
    pub fn reserve_ids(&mut self, ids: UsedIds) -> Result<()> {
        if !ids.is_sound() {
            return Err(Error::invalid("the ids are too high to leave any for later spawns"));
        }
        self.used_ids.raise_to(ids);
        Ok(())
    }

    /// Adds an entity that existed before it came into view.
    pub fn enter(&mut self, spawn: Spawn) -> Result<Entity> {
        self.arrive(spawn, true)
    }

    /// Ends an entity and its descendants for good. Their keys are remembered as gone.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        self.emit_despawn_events(entity)?;
        self.depart(entity, false)
    }

    /// Takes an entity and its descendants out of view. They may [`enter`](Self::enter) again.
    pub fn leave(&mut self, entity: Entity) -> Result<()> {
        self.depart(entity, true)
    }

    /// Attaches an entity to a parent, or detaches it.
    pub fn set_parent(&mut self, entity: Entity, parent: Option<Entity>) -> Result<()> {
        if let Some(parent) = parent {
            self.check_parent(parent).map_err(|e| entity.blame(e))?;
            if self.state.is_within(parent, entity) {
                let reason =
                    format_args!("parent cycle: {parent} is this entity or its descendant");
                return Err(entity.blame(Error::invalid(reason)));
            }
        }
        self.relink(entity, |info| info.parent = parent)
    }

    /// Gives an entity to a player, or to none.
    pub fn set_owner(&mut self, entity: Entity, owner: Option<u64>) -> Result<()> {
        self.relink(entity, |info| info.owner = owner)
    }

    /// Sets who may see an entity.
    pub fn set_audience(&mut self, entity: Entity, audience: Audience) -> Result<()> {
        self.relink(entity, |info| info.audience = audience)
    }

    /// Remembers a part as gone, for that audience, though it was never spawned. `None` forgets it.
    pub fn set_key_gone(&mut self, key: Key, gone: Option<Audience>) -> Result<()> {
        if gone.is_some() {
            key.home.map(|home| self.live(home)).transpose()?;
            self.schema().limits().check_value_bytes(key.name.len() as u64)?;
        }
        self.state.set_gone(&key, gone, &mut self.journal);
        Ok(())
    }

    pub(crate) fn apply(&mut self, delta: &Delta) -> Result<()> {
        self.forget_reaches(delta);
        self.state.apply(delta, &mut self.journal)
    }

    /// Like `apply`, but quicker, for a delta whose arrivals and rows are not needed afterwards.
    pub(crate) fn absorb(&mut self, delta: &mut Delta) -> Result<()> {
        self.forget_reaches(delta);
        self.state.absorb(delta, &mut self.journal)
    }

    fn forget_reaches(&mut self, delta: &Delta) {
        delta.relinks.iter().for_each(|info| self.reaches.relinked(info.id));
        delta.departures.iter().for_each(|Crossing { entity, .. }| self.reaches.departed(*entity));
    }

    fn live(&self, entity: Entity) -> Result<&EntityInfo> {
        self.info(entity).ok_or_else(|| absent(entity))
    }

    fn check_parent(&self, parent: Entity) -> Result<()> {
        self.live(parent).map(drop).map_err(|e| e.within("parent"))
    }

    fn relink(&mut self, entity: Entity, edit: impl FnOnce(&mut EntityInfo)) -> Result<()> {
        let mut info = self.live(entity)?.clone();
        edit(&mut info);
        if Some(&info) != self.info(entity) {
            self.reaches.relinked(entity);
        }
        self.state.relink(info, &mut self.journal)
    }

    fn fresh_id(&mut self, audience: Audience) -> Entity {
        let highest = match audience {
            Audience::All => &mut self.used_ids.public,
            _ => &mut self.used_ids.hidden,
        };
        // A caller's own ids are not followed everywhere, so the next may be taken.
        let is_taken = |id| self.state.info(id).is_some() || self.past.knows(id);
        while *highest >= UsedIds::UNKNOWN.public && is_taken(Entity(*highest + 1)) {
            *highest += 1;
        }
        Entity(*highest + 1)
    }

    fn arrive(&mut self, spawn: Spawn, by_view: bool) -> Result<Entity> {
        let Spawn { mut info, id, key_in_parent } = spawn;
        info.id = id.unwrap_or_else(|| {
            let reach = self.reaches.of(&info, &self.state);
            self.fresh_id(reach.audience)
        });
        info.key = key_in_parent.map(|name| Key::new(name, info.parent)).or(info.key);
        self.check_arrival(&info, by_view).map_err(|e| info.id.blame(e))?;
        Ok(self.admit(info, by_view))
    }

    fn check_arrival(&self, info: &EntityInfo, by_view: bool) -> Result<()> {
        if info.id == Entity::PLACEHOLDER {
            return Err(Error::invalid("the placeholder cannot be spawned"));
        }
        if !self.contains(info.id) {
            self.past.check(info, by_view)?;
        }
        // After a rollback only the journal knows, and it cannot tell a host of another template.
        let another = |old: &EntityInfo| !old.is_same_thing(info);
        if self.contains(info.id) || self.journal.before(info.id).is_some_and(another) {
            return Err(Error::invalid("the id is already used"));
        }
        let limits = self.schema().limits();
        limits.check_entities(self.len() as u64 + 1)?;
        limits.check_value_words(info.words() as u64 + 1)?;
        info.parent.map_or(Ok(()), |parent| self.check_parent(parent))
    }

    fn admit(&mut self, mut info: EntityInfo, by_view: bool) -> Entity {
        let id = info.id;
        self.used_ids.note(id);
        if info.template == self.last_template {
            info.template = self.last_template.clone();
        } else {
            self.last_template = info.template.clone();
        }
        if let Some(key) = &info.key {
            self.state.set_gone(key, None, &mut self.journal);
        }
        self.state.insert(info, by_view, &mut self.journal);
        id
    }

    fn depart(&mut self, entity: Entity, by_view: bool) -> Result<()> {
        let info = self.state.info(entity).ok_or_else(|| absent(entity))?;
        let mut pending = smallvec::SmallVec::<[_; 8]>::new();
        pending.push((entity, self.reaches.of(info, &self.state)));
        while let Some((entity, reach)) = pending.pop() {
            self.open_rows.keep(entity, &self.state);
            let info = self.state.delete(entity, by_view, &mut self.journal)?;
            self.past.note(&info, reach, by_view, self.len());
            self.reaches.departed(entity);
            let children = self.state.children(entity).filter_map(|child| self.state.info(child));
            pending.extend(children.map(|child| (child.id, reach.of_child(child))));
            let parts = self.state.gone_from(Some(entity)).map(|(key, _)| key.clone());
            for key in parts.collect::<Vec<_>>() {
                self.state.set_gone(&key, None, &mut self.journal);
            }
            if let Some(key) = &info.key
                && !by_view
                && !self.state.is_held(key)
                && key.home.is_none_or(|home| self.contains(home))
            {
                // A hidden home hides its gone keys for as long as it is hidden itself.
                let audience = if key.home == info.parent { info.audience } else { reach.audience };
                self.state.set_gone(key, Some(audience), &mut self.journal);
            }
        }
        Ok(())
    }
}

/// Worlds are equal if they hold the same entities, components and gone keys, bit for bit.
impl PartialEq for World {
    fn eq(&self, other: &Self) -> bool {
        let same = |info: &EntityInfo| {
            other.info(info.id) == Some(info)
                && self.rows(info.id).count() == other.rows(info.id).count()
                && self.rows(info.id).all(|row| other.row(info.id, row.name()) == Some(row))
        };
        self.len() == other.len()
            && self.state.gone == other.state.gone
            && self.state.infos().all(same)
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 32;
        let entities = self.entities().map(|info| (info, self.rows(info.id).collect::<Vec<_>>()));
        write!(f, "World of {} entities ", self.len())?;
        let mut map = f.debug_map();
        map.entries(entities.take(SHOWN)).entries(self.gone_keys().take(SHOWN));
        let has_more = self.len() > SHOWN || self.gone_keys().nth(SHOWN).is_some();
        if has_more { map.finish_non_exhaustive() } else { map.finish() }
    }
}
