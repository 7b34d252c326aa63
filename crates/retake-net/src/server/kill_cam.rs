//! Sends a victim a clip that gives away no more than the killer.

use foldhash::{HashMap, HashSet};
use retake::{Clip, Entity, EntityInfo, Filter, Replay};

use super::Server;
use super::history::{History, TicksByEntity, hides_by_default};
use super::ticks::Ticks;
use crate::wire::kind;
use crate::{Error, Result, Viewpoint};

impl Server {
    /// Sends a clip to a victim, to be watched from the killer's [`Viewpoint`].
    ///
    /// Of what the clip's own filter keeps and the victim's audiences allow, it holds what was
    /// relevant to the victim at each tick, and the killer's view target with its descendants.
    /// [`killer_view_in_kill_cams`](crate::ServerBuilder::killer_view_in_kill_cams) widens that.
    /// It is coded within this call.
    ///
    /// In a game that uses [`Relevancy`](crate::Relevancy), a clip is refused if it has ticks from
    /// before the [history](crate::ServerBuilder::kill_cam_history), or after the last `update`.
    /// The history of a server that [resumed](Self::resume) a match starts there, in any game.
    /// With `Within` or `Custom`, it is also refused if it could not show the killer, because they
    /// had no [view target](Self::set_view_target) at any of its ticks.
    pub fn send_kill_cam(&mut self, victim: u64, killer: u64, clip: Clip) -> Result<()> {
        self.connection(victim)?;
        let clip = clip.filter(self.kill_cam_filter(victim, killer)).write(Vec::new())?;
        let message = [&[kind::KILL_CAM], &killer.to_le_bytes()[..], &clip].concat();
        if self.history.has_restricted || self.history.resumed_at.is_some() {
            let limits = *self.scene.wire.schema().limits();
            let clip = Replay::builder().limits(limits).from_bytes(clip)?;
            self.check_history_covers(&clip)?;
            if killer != victim {
                self.check_killer_is_shown(killer, &clip)?;
            }
        }
        let most = self.settings.backlog_bytes;
        let sender = &mut self.connection(victim)?.sender;
        if sender.backlog() + message.len() > most {
            return Err(Error::invalid(format_args!(
                "a kill cam of {} bytes is past the backlog of {most}",
                message.len()
            )));
        }
        sender.stream.push(&message);
        Ok(())
    }

    fn check_history_covers(&self, clip: &Replay) -> Result<()> {
        let known_from = self.history.first_tick();
        if let Some(first) = clip.first_tick().filter(|&first| first < known_from) {
            return Err(Error::invalid(format_args!(
                "the kill cam starts at tick {first}, but the server knows who saw what only from \
                 tick {known_from}: shorten the clip, or raise `kill_cam_history`"
            )));
        }
        if let Some(last) = clip.last_tick().filter(|&last| last >= self.next_tick()) {
            return Err(Error::invalid(format_args!(
                "the kill cam ends at tick {last}, which the server has not had: `update` it first"
            )));
        }
        Ok(())
    }

    /// Only a view target says which entity the killer is. All that they own would give away too much.
    fn check_killer_is_shown(&self, killer: u64, clip: &Replay) -> Result<()> {
        let Some((first, last)) = clip.first_tick().zip(clip.last_tick()) else { return Ok(()) };
        let targets = self.history.view_targets.get(&killer).into_iter().flat_map(HashMap::values);
        let had_target =
            targets.flat_map(Ticks::spans).any(|span| span.start <= last && first < span.end);
        if had_target || !self.history.has_fog || self.settings.killer_view_in_kill_cams {
            return Ok(());
        }
        Err(Error::invalid(format_args!(
            "the kill cam may lack the killer, as owner {killer} had no view target in ticks \
             {first} to {last}: call `set_view_target` for each player and bot when they spawn"
        )))
    }

    fn kill_cam_filter(&self, victim: u64, killer: u64) -> Filter {
        let team = self.teams.get(&victim);
        let teammates =
            self.teams.iter().filter(|(_, each)| Some(*each) == team).map(|(&owner, _)| owner);
        let shown = self.history.shown(victim, killer, self.settings.killer_view_in_kill_cams);
        let templates = self.scene.by_template.keys().map(String::as_str);
        let hidden: HashSet<String> = templates
            .chain(self.history.has_restricted.then_some(""))
            .filter(|&name| name != Viewpoint::TEMPLATE && hides_by_default(&self.scene, name))
            .map(str::to_owned)
            .collect();
        let spans = move |info: &EntityInfo| match shown.get(&info.id) {
            Some(ticks) => ticks.spans(),
            None if hidden.contains(&*info.template) => Vec::new(),
            None => Ticks::all().spans(),
        };
        Filter::new().seen_by(victim, teammates).only_during(spans)
    }
}

/// For each entity, those that are next to it in the hierarchy, and when.
type Links<'a> = HashMap<Entity, Vec<(Entity, &'a Ticks)>>;

impl History {
    /// When each entity that has a record is in a kill cam, if its parent is.
    fn shown(&self, victim: u64, killer: u64, with_killer_view: bool) -> TicksByEntity {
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
