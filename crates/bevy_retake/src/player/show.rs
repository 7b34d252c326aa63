//! One player's replay, clock and mirror.

use std::any::TypeId;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use bevy_time::{Real, Time, Virtual};
use retake::{Error, ErrorKind, Playback};

use super::settings::Settings;
use super::{ReplayClock, ReplaySource};
use crate::LiveWorld;
use crate::events::report;
use crate::mirror::{Mirror, RowId, View};
use crate::registry::Registry;

pub(crate) struct Show {
    pub source: ReplaySource,
    /// There from the first frame.
    pub mirror: Option<Mirror>,
    /// Whether the clock waits for a part.
    pub is_held: bool,
    pub is_control_wanted: bool,
    /// The components that the game asked for beside those that draw. None if it asked for all.
    pub asked_for: Option<Vec<TypeId>>,
    held_for: Duration,
    /// The names of parts that did not come in time, and are not waited for again.
    given_up: HashSet<Arc<str>>,
    /// The rows that were last shown between two ticks.
    blended: Vec<RowId>,
    has_started: bool,
    is_failing: bool,
    was_at_end: bool,
}

impl Show {
    pub fn new(source: ReplaySource) -> Self {
        Self {
            source,
            mirror: None,
            is_held: false,
            is_control_wanted: false,
            asked_for: Some(Vec::new()),
            held_for: Duration::ZERO,
            given_up: HashSet::new(),
            blended: Vec::new(),
            has_started: false,
            is_failing: false,
            was_at_end: false,
        }
    }

    /// Moves the clock, and notes what is to be shown. Returns whether it jumped.
    pub(super) fn advance(
        &mut self,
        world: &mut World,
        entity: Entity,
        settings: Settings,
    ) -> bool {
        let codecs = world.resource::<Registry>().0.clone();
        let game = world.resource::<Time<Virtual>>();
        let real = world.resource::<Time<Real>>();
        let elapsed = match settings.clock {
            _ if self.is_held || !self.has_started => Duration::ZERO,
            ReplayClock::Game if !settings.in_place => game.delta(),
            _ => real.delta().min(game.max_delta()),
        };
        let schema = world.resource::<LiveWorld>().schema().clone();
        let moved = self.source.open(world, &schema).and_then(|()| {
            if let Some(playback) = self.source.playback_mut()
                && !mem::replace(&mut self.has_started, true)
            {
                log::debug!("{entity} plays {} frames", playback.player().replay().frames());
                start(playback, settings)?;
            }
            self.source.advance(elapsed)
        });
        // A fault that lasts is reported once.
        let was_failing = mem::replace(&mut self.is_failing, moved.is_err());
        if let Some(error) = moved.err().filter(|_| !was_failing) {
            report(&mut world.commands(), Some(entity), error);
        }
        let Some((playback, frame)) = self.source.playback().zip(self.source.frame()) else {
            return false;
        };
        let mirror = self.mirror.get_or_insert_with(|| {
            let is_beside_game = settings.alongside || settings.in_place;
            let asked_for = self.asked_for.as_ref().filter(|_| is_beside_game);
            Mirror::new(codecs, Some(entity)).showing(|traits| match traits.resource {
                Some(_) => !settings.alongside,
                None => {
                    let is_asked =
                        |types: &Vec<_>| traits.type_id.is_some_and(|it| types.contains(&it));
                    traits.draws || asked_for.is_none_or(is_asked)
                }
            })
        });
        mirror.touch_unsteady();
        mirror.parts.binds_level = settings.binds_level;
        mirror.note(frame);
        mirror.note_events(frame.events(), false);
        for row in self.blended.drain(..) {
            mirror.touch_row(row);
        }
        let blending: Vec<_> = playback.blending().collect();
        // They come a component at a time, whose name is thus looked up once.
        for rows in blending.chunk_by(|(_, a), (_, b)| std::ptr::eq(*a, *b)) {
            if let Some(&component) = mirror.codecs.indices.get(rows[0].1) {
                self.blended.extend(rows.iter().map(|&(id, _)| (id, component)));
            }
        }
        for &row in &self.blended {
            mirror.touch_row(row);
        }
        frame.jumped()
    }

    pub(super) fn cannot_be_opened(&self) -> bool {
        self.is_failing && self.source.playback().is_none()
    }

    pub(super) fn wait_for_parts(&mut self, world: &mut World, entity: Entity, timeout: Duration) {
        let (Some(playback), Some(mirror)) = (self.source.playback(), &self.mirror) else { return };
        let missing = mirror.missing_parts(View::Playback(playback)).map(|key| key.name.clone());
        let missing: Vec<_> = missing.filter(|name| !self.given_up.contains(name)).collect();
        if self.is_held && !missing.is_empty() {
            self.held_for += world.resource::<Time<Real>>().delta();
        } else {
            self.held_for = Duration::ZERO;
        }
        self.is_held = !missing.is_empty() && self.held_for < timeout;
        if let Some(name) = missing.first().filter(|_| !self.is_held) {
            let reason = format!(
                "playing on without {} part(s): no entity has the key or name `{name}`",
                missing.len()
            );
            report(&mut world.commands(), Some(entity), Error::new(ErrorKind::TimedOut, reason));
            self.given_up.extend(missing);
        }
    }

    pub(super) fn has_just_ended(&mut self) -> bool {
        let is_at_end = !self.is_held && self.source.is_at_end();
        let was_at_end = mem::replace(&mut self.was_at_end, is_at_end);
        is_at_end && !was_at_end
    }
}

fn start(playback: &mut Playback, settings: Settings) -> retake::Result<()> {
    if settings.looping {
        playback.set_looping(true);
    }
    if settings.speed != 1.0 {
        playback.set_speed(settings.speed)?;
    }
    match settings.last.or((settings.speed < 0.0).then_some(Duration::ZERO)) {
        Some(last) => playback.seek(playback.player().replay().duration().saturating_sub(last)),
        None => Ok(()),
    }
}
