//! What `retake-net` needs of the model's insides. It is no part of the public API: the two crates
//! are released together, and this may change with any version.

mod gone;
mod pose;
mod sources;
mod veil;

use std::sync::Arc;

use smallvec::SmallVec;

pub use crate::codec::Packet;
use crate::codec::Patch;
use crate::play::blend::blend;
use crate::row::rows::{RowId, RowRef};
use crate::schema::layout::{Layout, Node, Shape, Word};
use crate::time::{self, Stamp};
use crate::{
    Audience, Entity, EntityInfo, Error, Event, Frame, Key, Replicate, Result, Schema, Spawn,
    World, typed,
};
pub use gone::{RevivedWorld, departures, describe_gone, last_info, set_subject_audience};
pub use pose::Pose;
use pose::Roles;
pub use sources::{on_behalf_of, set_source, source_of};
pub use veil::{Onlooker, Veil, own_audience, veiled_event};

/// The ids from here up are left for predicted spawns. `World::spawn` keeps below it.
pub const FIRST_PREDICTED_ID: u64 = 1 << 52;

/// One component, apart from any world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedRow {
    component: usize,
    words: SmallVec<[Word; 12]>,
}

/// A change to the numbers in an entity's rows, which can be copied into any packet.
pub struct RowsPatch {
    patch: Patch,
    /// Each component that changed, with the bits that it takes.
    shares: SmallVec<[(u32, u32); 2]>,
}

/// A schema with its components and events numbered by name, so that two builds agree.
pub struct Wire {
    schema: Schema,
    /// From the wire's numbers to the schema's.
    components: Vec<usize>,
    events: Vec<usize>,
    /// From the schema's numbers to the wire's.
    component_numbers: Vec<usize>,
    event_numbers: Vec<usize>,
    unquantised: Vec<Arc<Layout>>,
    roles: Roles,
}

impl OwnedRow {
    /// Its component's number on the wire.
    pub fn component(&self) -> usize {
        self.component
    }
}

impl RowsPatch {
    /// Adds it to a packet, and tells `spent` each changed component and its bits.
    #[inline]
    pub fn write(&self, packet: &mut Packet, mut spent: impl FnMut(usize, usize)) {
        packet.write_patch(&self.patch);
        self.shares.iter().for_each(|&(component, bits)| spent(component as usize, bits as usize));
    }
}

impl Wire {
    /// Numbers a schema.
    pub fn new(schema: &Schema) -> Self {
        fn by_name(layouts: &[Arc<Layout>]) -> (Vec<usize>, Vec<usize>) {
            let (mut order, mut numbers): (Vec<_>, Vec<_>) =
                (0..layouts.len()).map(|index| (index, index)).unzip();
            order.sort_by_key(|&index| layouts[index].name());
            numbers.sort_by_key(|&number| order[number]);
            (order, numbers)
        }
        let (components, component_numbers) = by_name(&schema.0.components.layouts);
        let (events, event_numbers) = by_name(&schema.0.events.layouts);
        let unquantised: Vec<_> =
            components.iter().map(|&index| schema.layout(index).unquantised().clone()).collect();
        Self {
            schema: schema.clone(),
            components,
            events,
            component_numbers,
            event_numbers,
            roles: Roles::new(&unquantised),
            unquantised,
        }
    }

    /// The schema.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Whether a world's components and events have the numbers that this expects.
    pub fn fits(&self, world: &World) -> bool {
        self.schema.is(world.schema()) || self.schema == *world.schema()
    }

    fn layout(&self, component: usize) -> &Layout {
        self.schema.layout(self.components[component])
    }

    /// A component's name.
    pub fn name(&self, component: usize) -> &str {
        self.layout(component).name()
    }

    /// An entity's components, in order.
    pub fn rows(&self, world: &World, entity: Entity) -> Vec<OwnedRow> {
        self.own_rows(world.state.rows(entity).map(|(index, row)| (index, row.source)))
    }

    fn own_rows<'a>(&self, rows: impl Iterator<Item = (usize, RowRef<'a>)>) -> Vec<OwnedRow> {
        let own = |(index, row): (usize, RowRef<'_>)| {
            let mut words = SmallVec::new();
            row.append_to(&mut words);
            OwnedRow { component: self.component_numbers[index], words }
        };
        let mut rows: Vec<_> = rows.map(own).collect();
        rows.sort_unstable_by_key(OwnedRow::component);
        rows
    }

    /// Makes `rows` the components of an entity.
    pub fn set_rows(&self, world: &mut World, entity: Entity, rows: &[OwnedRow]) -> Result<()> {
        let kept = |index: usize| {
            rows.binary_search_by_key(&self.component_numbers[index], OwnedRow::component).is_ok()
        };
        let lost = world.state.rows(entity).map(|(index, _)| index).filter(|&index| !kept(index));
        for component in lost.collect::<SmallVec<[_; 8]>>() {
            world.remove_at(RowId { component, entity })?;
        }
        rows.iter().try_for_each(|row| {
            world.set_words(RowId { component: self.components[row.component], entity }, &row.words)
        })
    }

    /// Whether everyone may see all of a row.
    pub fn is_public(&self, row: &OwnedRow) -> bool {
        let layout = self.layout(row.component);
        layout.definition.audience == Audience::All && !layout.root.restricts
    }

    /// What of a row may be seen with this clearance.
    pub fn visible_row(&self, row: &OwnedRow, clearance: Audience) -> Option<OwnedRow> {
        Some(OwnedRow {
            words: visible(self.layout(row.component), &row.words, clearance)?.into(),
            ..*row
        })
    }

    /// Codes a row of `component` against an old one. A reader gives no `new`.
    pub fn code_row(
        &self,
        packet: &mut Packet,
        component: usize,
        old: Option<&OwnedRow>,
        new: Option<&OwnedRow>,
    ) -> Result<OwnedRow> {
        self.components
            .get(component)
            .ok_or_else(|| Error::damaged("a component is not in the schema"))?;
        let words = packet.row(
            self.layout(component),
            old.map(|row| &row.words[..]),
            new.map_or(&[], |row| &row.words),
        )?;
        Ok(OwnedRow { component, words: words.into() })
    }

    /// The patch from one set of rows to another, if they differ in numbers alone.
    pub fn patch(&self, old: &[OwnedRow], new: &[OwnedRow]) -> Option<RowsPatch> {
        let (mut patch, mut shares) = (Patch::default(), SmallVec::new());
        let mut add = |(old, new): (&OwnedRow, &OwnedRow)| {
            let (root, start) = (&self.layout(old.component).root, patch.bits());
            let fits = old.component == new.component && patch.add(root, &old.words, &new.words);
            if patch.bits() > start + 1 {
                shares.push((old.component as u32, patch.bits() - start));
            }
            fits
        };
        (old.len() == new.len() && old.iter().zip(new).all(&mut add))
            .then_some(RowsPatch { patch, shares })
    }

    /// Reads a patch, and gives what it makes of `old`.
    pub fn read_patch(&self, packet: &mut Packet, old: &[OwnedRow]) -> Result<Vec<OwnedRow>> {
        let mut rows = old.to_vec();
        for row in &mut rows {
            packet.read_patch(self.layout(row.component), &mut row.words)?;
        }
        Ok(rows)
    }

    /// The `T` that is `share` of the way between two sets of rows, by its fields' blend rules.
    #[track_caller]
    pub fn blend<T: Replicate>(&self, from: &[OwnedRow], to: &[OwnedRow], share: f64) -> Option<T> {
        let component = self.component_numbers[self.schema.0.components.expect_type::<T>()?];
        Some(typed::read_row(
            &self.unquantised[component],
            &self.blend_words(component, from, to, share)?,
        ))
    }

    /// Like [`blend`](Self::blend), by the component's name.
    pub fn blend_value(
        &self,
        name: &str,
        from: &[OwnedRow],
        to: &[OwnedRow],
        share: f64,
    ) -> Option<crate::Value> {
        let component = self.component_numbers[self.schema.0.components.find(name)?];
        Some(self.unquantised[component].to_value(&self.blend_words(component, from, to, share)?))
    }

    fn blend_words(
        &self,
        component: usize,
        from: &[OwnedRow],
        to: &[OwnedRow],
        share: f64,
    ) -> Option<Vec<Word>> {
        let layout = self.layout(component);
        let from = &from.iter().find(|row| row.component == component)?.words;
        let to = to.iter().find(|row| row.component == component).map(|row| &row.words);
        let to = to.filter(|to| layout.withheld(to) == layout.withheld(from)).unwrap_or(from);
        let mut words = Vec::with_capacity(from.len());
        blend(&layout.root, from, to, share, &mut words);
        Some(words)
    }

    /// Checks that the schema has `T` as an event.
    pub fn check_event<T: Replicate>(&self) -> Result<()> {
        self.schema.0.events.of_type::<T>().map(drop)
    }

    /// Whether an event is of a kind that a despawn emits by itself.
    pub fn is_despawn_event(&self, event: &Event) -> bool {
        let mut hooks = self.schema.0.despawn_events.iter();
        hooks.any(|hook| (hook.find)(&self.schema.0).is_ok_and(|(_, kind)| kind == event.kind))
    }

    /// The entities that some rows refer to, in order.
    pub fn references(&self, rows: &[OwnedRow]) -> Vec<Entity> {
        fn collect(node: &Node, words: &[Word], out: &mut Vec<Entity>) {
            match node.shape {
                Shape::Entity => out.extend(Entity::from_id(words[0] as u64)),
                _ => node.parts(words).for_each(|(part, words)| collect(part, words, out)),
            }
        }
        let mut out = Vec::new();
        rows.iter().for_each(|row| collect(&self.layout(row.component).root, &row.words, &mut out));
        out.sort_unstable();
        out.dedup();
        out
    }

    /// Makes an event that is in no world.
    pub fn event<T: Replicate>(&self, subject: Option<Entity>, value: &T) -> Result<Event> {
        let kind = self.schema.0.events.of_type::<T>()?;
        let (layout, mut words) = (self.schema.0.events.layouts[kind].clone(), Vec::new());
        typed::write_row(value, &layout, &mut words, self.schema.limits())?;
        Ok(Event {
            layout,
            kind,
            stamp: Stamp::default(),
            late: 0,
            subject,
            reach: None,
            words: words.into(),
        })
    }

    /// What of an event may be seen with this clearance.
    pub fn visible_event(&self, event: &Event, clearance: Audience) -> Option<Event> {
        Some(Event {
            words: visible(&event.layout, &event.words, clearance)?.into(),
            ..event.clone()
        })
    }

    /// Codes an event of `tick` against an old one, with the two slots from `slot` on.
    pub fn code_event(
        &self,
        packet: &mut Packet,
        slot: usize,
        tick: u64,
        old: Option<&Event>,
        new: Option<&Event>,
    ) -> Result<Event> {
        let number =
            packet.number(slot, new.map_or(0, |event| self.event_numbers[event.kind] as u64))?;
        let kind = usize::try_from(number).ok().and_then(|number| self.events.get(number));
        let kind = *kind.ok_or_else(|| Error::damaged("an event is not in the schema"))?;
        let subject = Entity::from_id(
            packet.number(slot + 1, new.and_then(Event::subject).map_or(0, Entity::id))?,
        );
        let (layout, old) =
            (self.schema.0.events.layouts[kind].clone(), old.filter(|old| old.kind == kind));
        let words = packet.row(
            &layout,
            old.map(|old| &old.words[..]),
            new.map_or(&[], |new| &new.words),
        )?;
        Ok(Event {
            layout,
            kind,
            stamp: stamp(&self.schema, tick),
            late: 0,
            subject,
            reach: None,
            words: words.into(),
        })
    }
}

fn visible(layout: &Layout, row: &[Word], clearance: Audience) -> Option<Vec<Word>> {
    layout.seen_with(row, clearance, &mut Vec::new()).map(<[Word]>::to_vec)
}

fn stamp(schema: &Schema, tick: u64) -> Stamp {
    Stamp { tick, time: time::of_tick(tick, schema.tick_rate()) }
}

/// Where a frame stands among those of its world.
pub struct Place {
    world: Arc<()>,
    serial: u64,
}

impl Place {
    /// The place of this frame.
    pub fn of(frame: Frame<'_>) -> Self {
        Self { world: frame.world().identity.clone(), serial: frame.world().serial }
    }

    /// How many frames lie between it and a later one, if that is of the same world.
    pub fn frames_until(&self, frame: Frame<'_>) -> Option<u64> {
        let world = frame.world();
        Arc::ptr_eq(&self.world, &world.identity)
            .then(|| world.serial.saturating_sub(self.serial + 1))
    }
}

/// Describes an entity.
pub fn info(id: Entity, template: Arc<str>) -> EntityInfo {
    EntityInfo::new(id, template)
}

/// Whether anyone is outside the audience of what would be spawned, or of one of its ancestors.
pub fn is_hidden(world: &World, spawn: &Spawn) -> bool {
    std::iter::successors(Some(&spawn.info), |info| world.info(info.parent?))
        .any(|info| info.audience != Audience::All)
}

/// The player that what would be spawned belongs to.
pub fn owner_of(spawn: &Spawn) -> Option<u64> {
    spawn.info.owner
}

/// The gone keys of one home.
pub fn gone_keys(world: &World, home: Option<Entity>) -> impl Iterator<Item = (&Key, Audience)> {
    world.state.gone_from(home)
}

/// Makes the state of `world` that of `other`, which has the same schema.
/// `by_view` says which of those that come or go do so by entering or leaving.
pub fn restore(world: &mut World, other: &World, by_view: impl Fn(Entity) -> bool) -> Result<()> {
    world.restore(other, by_view)
}

/// Forgets the events of the open tick, as a rerun must.
pub fn discard_events(world: &mut World) {
    world.open.events.clear();
}

/// Ends a tick that need not rise, with events that may be from earlier ones.
pub fn end_tick(world: &mut World, tick: u64, received: impl Iterator<Item = Event>) -> Frame<'_> {
    let stamp = stamp(world.schema(), tick);
    world.open.events.iter_mut().for_each(|event| event.stamp = stamp);
    world.open.events.extend(received.map(|event| event.moved_to(stamp)));
    world.finish_tick(stamp, false)
}

/// Puts a client's fresh ids above all that its server may have given to entities that it never saw.
pub fn pass_unseen_ids(world: &mut World) {
    world.pass_unseen_ids();
}

/// The tick that a world ended last.
pub fn last_frame(world: &World) -> Frame<'_> {
    Frame { world }
}

/// The entities of one owner, in order of id.
pub fn owned_by(world: &World, owner: u64) -> impl Iterator<Item = Entity> {
    world.state.owned_by(owner)
}
