//! Reads state whole, and stores each piece in the component of its audience.

use std::collections::BTreeSet;

use retake::{Audience, Entity};

use super::Run;
use crate::state::{Cues, Part, Parted, RESTRICTED};
use crate::{Abilities, Effects, Result};

impl Run<'_> {
    /// The entities that have anything for [`tick`](Self::tick) to do, in order of id.
    pub fn actors(&self) -> Vec<Entity> {
        let components = self.world.schema().components().filter(|it| is_ticked(&it.name));
        let rows = components.flat_map(|component| self.world.iter_named(&component.name));
        rows.map(|each| each.0).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub(super) fn get<T: Parted>(&self, entity: Entity) -> T {
        T::seen_by(self.world, entity, Audience::Server)
    }

    pub(super) fn edit_part<T: Parted, R>(
        &mut self,
        entity: Entity,
        audience: Audience,
        edit: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let mut part = T::part(self.world, entity, audience).unwrap_or_default();
        let result = edit(&mut part);
        self.put_part(entity, audience, part).map(|()| result)
    }

    pub(super) fn put_part<T: Parted>(
        &mut self,
        entity: Entity,
        audience: Audience,
        part: T,
    ) -> Result<()> {
        if self.world.contains(entity) {
            part.set_part(self.world, entity, audience)?;
        }
        Ok(())
    }

    pub(super) fn put_effects(&mut self, entity: Entity, mut effects: Effects) -> Result<()> {
        let definitions = &self.rules.effects;
        for audience in RESTRICTED {
            let active = effects.active.extract_if(.., |active| {
                definitions.get(&active.name).is_some_and(|effect| effect.audience == audience)
            });
            let mut part = Effects::default();
            part.active.extend(active);
            self.put_part(entity, audience, part)?;
        }
        self.put_part(entity, Audience::All, effects)
    }

    pub(super) fn put_abilities(&mut self, actor: Entity, mut abilities: Abilities) -> Result<()> {
        let mut unknown_to_owner = Abilities::default();
        abilities.slots.retain(|name, slot| {
            let ability = self.rules.abilities.get(name);
            let moves = ability.is_some_and(|it| it.audience == Some(Audience::Server));
            if moves && slot.is_needed() {
                unknown_to_owner.slots.insert(name.clone(), slot.clone());
            }
            !moves && slot.is_needed()
        });
        self.put_part(actor, Audience::Server, unknown_to_owner)?;
        self.put_part(actor, Audience::All, abilities)
    }

    /// Each part of an entity's cues that it has.
    pub(super) fn cue_parts(&self, entity: Entity) -> Vec<(Audience, Cues)> {
        let audiences = [Audience::All].into_iter().chain(RESTRICTED);
        audiences.filter_map(|it| Some((it, Cues::part(self.world, entity, it)?))).collect()
    }
}

/// Whether a component holds what [`Run::tick`] moves on, for any audience.
pub(crate) fn is_ticked(component: &str) -> bool {
    let mut words = component.split(':');
    words.next() == Some("abilities")
        && matches!(words.next(), Some("Abilities" | "Effects" | "Cues"))
}
