//! Runs the predicted systems on a client: ahead of the server, and again after a correction.
//!
//! The client's predicted world is the truth. Before each step the Bevy entities are made to match
//! it, and afterwards what the systems did is captured into it.

use std::collections::BTreeSet;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::EntityIndexMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use retake::{Replicate, RowBatch};
use retake_net::{Client, Request, Step};

use super::PredictedTick;
use super::predict::submit_due_inputs;
use super::schedule::{run, spawn_in_turn, steered};
use crate::Id;
use crate::mirror::{Mirror, View};
use crate::registry::RowTarget;

/// The steps of one frame.
struct Rerun<'a> {
    world: &'a mut World,
    mirror: &'a mut Mirror,
    /// The components that are predicted, by their place among the codecs.
    components: Vec<usize>,
    /// The entities that are predicted at any of the steps.
    ids: BTreeSet<Id>,
    has_stepped: bool,
}

pub(super) fn predict<T: Replicate + Clone + Default + Send + Sync>(
    world: &mut World,
    client: &mut Client,
    mirror: &mut Mirror,
) -> Result {
    submit_due_inputs::<T>(world, client)?;
    let traits = mirror.codecs.traits.iter().enumerate();
    let predicted = traits.filter(|(_, it)| it.is_predicted && it.resource.is_none());
    let components = predicted.map(|(component, _)| component).collect();
    let frame_time = *world.resource::<Time>();
    let before = world.increment_change_tick();
    let mut rerun = Rerun { world, mirror, components, ids: BTreeSet::new(), has_stepped: false };
    let served = rerun.serve::<T>(client);
    if rerun.has_stepped {
        *rerun.world.resource_mut::<Time>() = frame_time;
        rerun.undo_side_effects(before);
    }
    // A correction glides on between ticks.
    for &id in &rerun.ids {
        rerun.components.iter().for_each(|&component| rerun.mirror.touch_row((id, component)));
    }
    Ok(served?)
}

impl Rerun<'_> {
    fn serve<T>(&mut self, client: &mut Client) -> retake::Result<()>
    where
        T: Replicate + Clone + Default + Send + Sync,
    {
        self.note_predicted(client);
        while let Some(request) = client.poll_request()? {
            match request {
                Request::Step(step) => self.step::<T>(step)?,
                Request::Restore { .. } => self.note_predicted(client),
                Request::Save { .. } => {}
            }
        }
        Ok(())
    }

    fn note_predicted(&mut self, client: &Client) {
        let ids = client.predicted().entities().map(|info| info.id);
        self.ids.extend(ids.filter(|&id| client.is_predicted(id)));
    }

    fn step<T>(&mut self, step: Step) -> retake::Result<()>
    where
        T: Replicate + Clone + Default + Send + Sync,
    {
        self.has_stepped = true;
        let turns = step.turns::<T>();
        let steered = steered(step.world, &turns);
        self.ids.extend(steered.iter().map(|(id, _)| id));
        let (present, absent): (Vec<_>, Vec<_>) =
            self.ids.iter().partition(|&&id| step.world.contains(id));
        self.show(step.world, &present);
        self.set_time(step.tick);

        let tick = PredictedTick { tick: step.tick, is_predicted: true, is_rerun: step.is_rerun };
        let inputs = steered.into_iter().filter_map(|(id, it)| Some((self.mirror.entity(id)?, it)));
        let inputs = inputs.collect();
        let unborn = self.disable(&absent);
        let spawned = run(self.world, tick, inputs);
        for entity in unborn {
            if let Ok(mut entity) = self.world.get_entity_mut(entity) {
                entity.remove::<Disabled>();
            }
        }

        let mut new_ids = EntityIndexMap::new();
        let admitted = spawned.iter().try_for_each(|&entity| {
            let id_of = |it| self.mirror.id(it).or(new_ids.get(&it).copied());
            let id = spawn_in_turn(self.world, entity, &turns, step.world, id_of).transpose()?;
            new_ids.extend(id.map(|id| (entity, id)));
            Ok(())
        });
        let captured = admitted.and_then(|()| self.capture(step.world, &present, &new_ids));
        // A spawn is shown from its recorded values alone, as it is to every other player.
        for entity in spawned {
            _ = self.world.try_despawn(entity);
        }
        captured
    }

    fn show(&mut self, predicted: &retake::World, ids: &[Id]) {
        let view = View::Live(predicted);
        self.mirror.add_stand_ins(self.world, view, ids);
        for &id in ids {
            for &component in &self.components {
                self.mirror.write_row(self.world, view, (id, component));
            }
        }
    }

    /// Makes `Time` what it is in the server's fixed step.
    fn set_time(&mut self, tick: u64) {
        let timestep = self.world.resource::<Time<Fixed>>().timestep();
        let mut time = Time::<()>::default();
        time.advance_by(timestep.saturating_mul(u32::try_from(tick).unwrap_or(u32::MAX)));
        time.advance_by(timestep);
        *self.world.resource_mut::<Time>() = time;
    }

    /// Hides from the systems what is shown, but was spawned only in a later step.
    fn disable(&mut self, ids: &[Id]) -> Vec<Entity> {
        let mut disabled = Vec::new();
        for entity in ids.iter().filter_map(|&id| self.mirror.entity(id)) {
            if let Ok(mut entity) = self.world.get_entity_mut(entity)
                && !entity.contains::<Disabled>()
            {
                disabled.push(entity.insert(Disabled).id());
            }
        }
        disabled
    }

    /// Takes the predicted components of those that were `present`, and all of the new ones.
    fn capture(
        &mut self,
        predicted: &mut retake::World,
        present: &[Id],
        new_ids: &EntityIndexMap<Id>,
    ) -> retake::Result<()> {
        let mut kept = Vec::new();
        for &id in present {
            let Some(entity) = self.mirror.entity(id) else { continue };
            if self.world.get_entity(entity).is_ok() {
                kept.push((entity, id));
            } else {
                self.mirror.remove(self.world, id);
                // It fails only for one that has gone already, with its parent.
                _ = predicted.despawn(id);
            }
        }
        let codecs = &self.mirror.codecs;
        for (index, (codec, component)) in codecs.components.iter().zip(&codecs.handles).enumerate()
        {
            let kept = kept.iter().copied().filter(|_| self.components.contains(&index));
            let rows = kept.chain(new_ids.iter().map(|(&entity, &id)| (entity, id)));
            let rows: Vec<_> = rows.filter(|(_, id)| predicted.contains(*id)).collect();
            if rows.is_empty() {
                continue;
            }
            let batch = &mut RowBatch::new(predicted.schema(), component)?;
            let mut id_of = |it| self.mirror.id(it).or(new_ids.get(&it).copied());
            for (entity, id) in rows {
                let Ok(mut entity) = self.world.get_entity_mut(entity) else { continue };
                let is_running = &mut false;
                let row =
                    RowTarget { world: predicted, id, component, batch, now: None, is_running };
                codec.capture(&mut entity, row, &mut id_of)?;
            }
        }
        Ok(())
    }

    /// The systems cannot tell what is predicted, so whatever else they did is shown anew.
    fn undo_side_effects(&mut self, since: Tick) {
        for (component, traits) in self.mirror.codecs.clone().traits.iter().enumerate() {
            let changed = traits.changed_since.map(|changed| changed(self.world, since));
            for entity in changed.unwrap_or_default() {
                if let Some(id) = self.mirror.id(entity) {
                    self.mirror.touch_row((id, component));
                }
            }
        }
        self.mirror.replace_despawned(self.world);
    }
}
