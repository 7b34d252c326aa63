//! Which entities a kill cam shows at which ticks, so that it gives away no more than the killer.

use foldhash::HashMap;
use retake::Entity;

use super::history::{History, TicksByEntity};
use super::ticks::Ticks;

/// For each entity, those that are next to it in the hierarchy, and when.
type Links<'a> = HashMap<Entity, Vec<(Entity, &'a Ticks)>>;

impl History {
    /// When each entity that has a record is in a kill cam, if its parent is.
    pub fn shown(&self, victim: u64, killer: u64, with_killer_view: bool) -> TicksByEntity {
        let never = Ticks::default();
        let private = |entity| self.records.get(&entity).map_or(&never, |record| &record.private);
        let seen = |player, entity| {
            self.seen.get(&player).and_then(|seen| seen.get(&entity)).unwrap_or(&never)
        };
        let relevant = |entity| {
            let restricted = self.records.get(&entity).map_or(&never, |record| &record.restricted);
            let ticks = Ticks::all().without(restricted).or(seen(victim, entity));
            if with_killer_view {
                ticks.or(&seen(killer, entity).without(private(entity)))
            } else {
                ticks
            }
        };
        let (mut parents, mut children) = (Links::default(), Links::default());
        for (&child, record) in &self.records {
            for (parent, ticks) in &record.parents {
                parents.entry(child).or_default().push((*parent, ticks));
                children.entry(*parent).or_default().push((child, ticks));
            }
        }
        let targets = self.view_targets.get(&killer).cloned().unwrap_or_default();
        let targets = targets.into_iter().map(|(id, ticks)| (id, ticks.without(private(id))));
        let targets: Vec<_> = targets.collect();
        let family = spread(targets.clone(), &children);
        // The target is placed by its ancestors, such as a vehicle, but their other children are not.
        let carriers = spread(targets, &parents);
        let unseen = carriers.iter().map(|(&id, ticks)| (id, ticks.without(&relevant(id))));
        let under_unseen = spread(unseen.collect(), &children);

        let shown = |entity: Entity| {
            if let Some(owner) = self.viewpoints.get(&entity) {
                let is_wanted = [victim, killer].contains(owner);
                return if is_wanted { Ticks::all() } else { Ticks::default() };
            }
            let [family, carriers, under_unseen] =
                [&family, &carriers, &under_unseen].map(|each| each.get(&entity).unwrap_or(&never));
            let of_killer = family.or(carriers).without(private(entity));
            relevant(entity).without(under_unseen).or(&of_killer)
        };
        self.records.keys().map(|&entity| (entity, shown(entity))).collect()
    }
}

/// When each entity is one of the `sources`, or linked to one through any number of others.
fn spread(mut sources: Vec<(Entity, Ticks)>, links: &Links<'_>) -> TicksByEntity {
    let mut reached = TicksByEntity::default();
    while let Some((entity, ticks)) = sources.pop() {
        let known = reached.entry(entity).or_default();
        let new = ticks.without(known);
        if !new.is_empty() {
            *known = known.or(&new);
            let next = links.get(&entity).into_iter().flatten();
            sources.extend(next.map(|(other, linked)| (*other, new.and(linked))));
        }
    }
    reached
}
