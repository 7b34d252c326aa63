//! Where the predicted world differs from the confirmed one, so that a rollback costs only that.

use std::collections::{BTreeMap, BTreeSet};

use retake::{Change, CopyMode, Entity, Frame, Key, World};

use crate::Result;

#[derive(Default)]
pub(super) struct Divergence {
    /// With `outdated`, all that may differ.
    entities: BTreeSet<Entity>,
    keys: BTreeSet<Key>,
    /// Those whose values the server has changed since they were last brought up to date.
    outdated: BTreeSet<Entity>,
    /// Those that a step took out. The predicted world must forget that, even if neither has them.
    departed: BTreeSet<Entity>,
    /// Those that came or went since the last rollback, with whether they only entered or left.
    by_view: BTreeMap<Entity, bool>,
    /// Whether the server has changed more than values.
    restructured: bool,
    /// Whether a step has changed what is not predicted, which no comparison would undo.
    has_strays: bool,
}

impl Divergence {
    /// Whether only a rollback brings the predicted world up to date.
    pub fn needs_rollback(&self) -> bool {
        self.restructured || self.has_strays
    }

    pub fn note_confirmed(&mut self, frame: Frame<'_>, predicted: &World) {
        for change in frame.changes().iter() {
            match change {
                Change::Added { entity, .. }
                | Change::Changed { entity, .. }
                | Change::Removed { entity, .. } => {
                    self.outdated.extend(predicted.contains(entity).then_some(entity));
                    self.entities.extend((!predicted.contains(entity)).then_some(entity));
                    continue;
                }
                Change::Entered(info) | Change::Left(info) => {
                    self.by_view.insert(info.id, true);
                }
                Change::Spawned(info) | Change::Despawned(info) => {
                    self.by_view.insert(info.id, false);
                }
                _ => {}
            }
            self.note(change);
            self.restructured = true;
        }
        // Bounds them for a client that never predicts.
        let worlds = [frame.world(), predicted];
        if self.entities.len() > 2 * (worlds[0].len() + worlds[1].len()) + 1024 {
            let is_held = |entity: &Entity| worlds.iter().any(|world| world.contains(*entity));
            self.by_view.retain(|entity, _| is_held(entity));
            self.entities.retain(is_held);
            self.keys.retain(|key| worlds[0].gone_key(key) != worlds[1].gone_key(key));
        }
    }

    pub fn note_predicted(
        &mut self,
        frame: Frame<'_>,
        confirmed: &World,
        is_predicted: impl Fn(Entity) -> bool,
    ) {
        frame.changes().iter().for_each(|change| self.note(change));
        self.departed.extend(frame.departures());
        // Otherwise it holds changes that no frame has told of yet.
        if confirmed.frame().is_some() {
            self.entities.retain(|&entity| differs([frame.world(), confirmed], entity));
            self.keys.retain(|key| frame.world().gone_key(key) != confirmed.gone_key(key));
            self.has_strays = self.entities.iter().any(|&entity| !is_predicted(entity));
        }
    }

    fn note(&mut self, change: Change<'_>) {
        match change {
            Change::Added { entity, .. }
            | Change::Changed { entity, .. }
            | Change::Removed { entity, .. } => _ = self.entities.insert(entity),
            Change::Spawned(info)
            | Change::Entered(info)
            | Change::Relinked { new: info, .. }
            | Change::Left(info)
            | Change::Despawned(info) => _ = self.entities.insert(info.id),
            Change::KeyGone(key) | Change::KeyRestored(key) => _ = self.keys.insert(key.clone()),
            _ => {}
        }
    }

    /// Gives what is not predicted its confirmed values, and returns those entities.
    pub fn catch_up(
        &mut self,
        predicted: &mut World,
        confirmed: &World,
        is_predicted: impl Fn(&World, Entity) -> bool,
    ) -> Result<Vec<Entity>> {
        let mut changed = Vec::new();
        while let Some(entity) = self.outdated.pop_first() {
            let is_shown = |world: &World| world.contains(entity) && !is_predicted(world, entity);
            if is_shown(predicted) && is_shown(confirmed) {
                let rows: Vec<_> = confirmed.rows(entity).map(|row| row.to_owned_row()).collect();
                predicted.replace_rows(entity, &rows)?;
                changed.push(entity);
            } else {
                self.entities.insert(entity);
            }
        }
        Ok(changed)
    }

    /// Takes out the predicted spawns whose ids the server gave to other things, and returns them.
    ///
    /// A host must see them leave before it sees the server's, so the rollback waits a frame.
    pub fn withdraw_mistaken(&self, predicted: &mut World, confirmed: &World) -> Vec<Entity> {
        let is_mistaken = |entity: &Entity| {
            let infos = predicted.info(*entity).zip(confirmed.info(*entity));
            infos.is_some_and(|(ours, real)| ours.template != real.template || ours.key != real.key)
        };
        let mistaken: Vec<_> = self.entities.iter().copied().filter(is_mistaken).collect();
        // One may have left with its parent.
        mistaken.iter().for_each(|&entity| _ = predicted.leave(entity));
        mistaken
    }

    /// Makes the predicted world the confirmed one, and returns the entities that it looked at.
    ///
    /// If the predicted world's tick `is_open`, no frame has told what changed in it.
    pub fn roll_back(
        &mut self,
        predicted: &mut World,
        confirmed: &World,
        is_open: bool,
    ) -> Result<&BTreeSet<Entity>> {
        self.entities.append(&mut self.outdated);
        self.entities.append(&mut self.departed);
        let known = std::mem::take(&mut self.by_view);
        // What was only predicted leaves, so that the rerun may spawn it again.
        let by_view = |entity| known.get(&entity).copied().unwrap_or(!confirmed.contains(entity));
        if is_open {
            self.entities.extend(predicted.entities().chain(confirmed.entities()).map(|it| it.id));
            predicted.copy_with(confirmed, CopyMode::Rollback { by_view: &by_view })?;
        } else {
            predicted.roll_back_entities(confirmed, &self.entities, by_view)?;
        }
        for key in &self.keys {
            predicted.set_key_gone(key.clone(), confirmed.gone_key(key))?;
        }
        self.restructured = false;
        self.has_strays = false;
        Ok(&self.entities)
    }
}

fn differs([a, b]: [&World; 2], entity: Entity) -> bool {
    a.info(entity) != b.info(entity) || a.rows(entity).ne(b.rows(entity))
}
