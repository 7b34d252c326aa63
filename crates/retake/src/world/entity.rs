use std::fmt;
use std::sync::Arc;

use crate::Audience;

/// Names one thing in a world for good: in a recording, in playback, and after it is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity(pub(crate) u64);

/// What an entity is, apart from its components.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntityInfo {
    /// The entity.
    pub id: Entity,
    /// The prefab that a host creates for it.
    pub template: Arc<str>,
    /// The entity that it is attached to, and goes with.
    pub parent: Option<Entity>,
    /// The number of the player that it belongs to.
    pub owner: Option<u64>,
    /// Set if a template already contains it, so that a host binds it and does not create it.
    pub key: Option<Key>,
    /// Who may see it.
    pub audience: Audience,
}

/// Names a part of a template, such as the hat in a puppet or a wall in a level.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Key {
    /// The entity whose template holds the part. It stays if the part gets another parent.
    pub home: Option<Entity>,
    /// The part's name in that template.
    pub name: Arc<str>,
}

/// Describes an entity for [`World::spawn_with`](crate::World::spawn_with).
#[derive(Clone, Debug)]
#[must_use]
pub struct Spawn {
    pub(crate) info: EntityInfo,
    pub(super) id: Option<Entity>,
    pub(super) key_in_parent: Option<Arc<str>>,
}

impl Entity {
    /// Refers to nothing. It is the default, and is recorded as null.
    pub const PLACEHOLDER: Self = Self(0);

    /// The ids from here up are left for predicted spawns. A world hands out only lower ones.
    pub const FIRST_PREDICTED_ID: u64 = 1 << 52;

    /// The entity with this id, if it is from 1 to 2^53 - 1.
    #[inline]
    pub fn from_id(id: u64) -> Option<Self> {
        (1..crate::time::EXACT).contains(&id).then_some(Self(id))
    }

    /// Its id.
    #[inline]
    pub fn id(self) -> u64 {
        self.0
    }

    #[cold]
    pub(crate) fn blame(self, error: crate::Error) -> crate::Error {
        error.at(format_args!("entity {self}"))
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl EntityInfo {
    /// Describes a public entity with no parent, owner or key.
    pub fn new(id: Entity, template: Arc<str>) -> Self {
        Self { id, template, parent: None, owner: None, key: None, audience: Audience::All }
    }

    /// Whether both have the template and key that an id stands for.
    pub(crate) fn is_same_thing(&self, other: &Self) -> bool {
        self.template == other.template && self.key == other.key
    }

    /// What its names take, in words.
    pub(crate) fn words(&self) -> usize {
        (self.template.len() + self.key.as_ref().map_or(0, |key| key.name.len())) / 8
    }
}

impl Key {
    /// Names a part of the template of `home`.
    pub fn new(name: impl Into<Arc<str>>, home: Option<Entity>) -> Self {
        Self { home, name: name.into() }
    }
}

impl Spawn {
    /// Describes an entity made from `template`.
    pub fn new(template: impl Into<Arc<str>>) -> Self {
        let info = EntityInfo::new(Entity::PLACEHOLDER, template.into());
        Self { info, id: None, key_in_parent: None }
    }

    /// Its template, parent, owner and audience so far. The id and key are settled when it is spawned.
    pub fn info(&self) -> &EntityInfo {
        &self.info
    }

    /// Gives it an id of the caller's choosing, which must never have named another entity.
    ///
    /// A world refuses to spawn an id that it has held, and to let one enter that was despawned or
    /// had another template or key. So that its memory is bounded, it is sure of this only for the
    /// last 2,048 departures, plus one for each entity that it has held at once. Older ids are
    /// kept as ranges, which is enough to refuse spawning any that were handed out in order.
    pub fn id(mut self, id: Entity) -> Self {
        self.id = Some(id);
        self
    }

    /// Attaches it to a parent.
    pub fn parent(mut self, parent: Entity) -> Self {
        self.info.parent = Some(parent);
        self
    }

    /// Gives it to a player.
    pub fn owner(mut self, owner: u64) -> Self {
        self.info.owner = Some(owner);
        self
    }

    /// Marks it as the part of its parent's template with this name.
    pub fn key(mut self, name: &str) -> Self {
        self.key_in_parent = Some(name.into());
        self
    }

    /// Marks it as a part of a template other than its parent's.
    pub fn key_in(mut self, key: Key) -> Self {
        self.info.key = Some(key);
        self.key_in_parent = None;
        self
    }

    /// Sets who may see it.
    pub fn audience(mut self, audience: Audience) -> Self {
        self.info.audience = audience;
        self
    }
}

/// The same entity, with its id.
impl From<EntityInfo> for Spawn {
    fn from(info: EntityInfo) -> Self {
        Self { id: Some(info.id), info, key_in_parent: None }
    }
}
