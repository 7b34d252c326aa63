//! Moves each player on, once a frame.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use bevy_app::{App, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use bevy_time::{Real, Time, Virtual};
use retake::Playback;

use super::{ReplayClock, ReplayPlayer, ReplaySource, Settings};
use crate::events::report;
use crate::mirror::{Holder, Mirror, RowId, View, settle, stop, with_state};
use crate::registry::Registry;
use crate::{ReplayEnded, ReplayJumped, RetakeSystems};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, (play, lead_game_clock).chain().in_set(RetakeSystems::Play))
        .add_observer(stop::<Despawn, ReplayPlayer>)
        .add_observer(stop::<Discard, ReplayPlayer>);
}

pub(crate) struct Show {
    pub source: ReplaySource,
    /// There from the first frame.
    pub mirror: Option<Mirror>,
    /// Whether the clock waits for a part.
    pub is_held: bool,
    held_for: Duration,
    /// The names of parts that did not come in time, and are not waited for again.
    given_up: HashSet<Arc<str>>,
    /// The rows that were last shown between two ticks.
    blended: Vec<RowId>,
    has_started: bool,
    is_failing: bool,
    was_at_end: bool,
}

impl Holder for ReplayPlayer {
    type State = Show;

    fn state(&mut self) -> &mut Option<Box<Show>> {
        &mut self.show
    }

    fn mirror(show: &mut Show) -> &mut Option<Mirror> {
        &mut show.mirror
    }
}

impl Show {
    pub fn new(source: ReplaySource) -> Self {
        let (mirror, is_held, held_for, given_up, blended, has_started, is_failing, was_at_end) =
            Default::default();
        Self {
            source,
            mirror,
            is_held,
            held_for,
            given_up,
            blended,
            has_started,
            is_failing,
            was_at_end,
        }
    }

    /// Moves the clock, and notes what is to be shown. Returns whether it jumped.
    fn advance(&mut self, world: &mut World, entity: Entity, settings: Settings) -> bool {
        let codecs = world.resource::<Registry>().0.clone();
        let (game, real) = (world.resource::<Time<Virtual>>(), world.resource::<Time<Real>>());
        let elapsed = match settings.clock {
            _ if self.is_held || !self.has_started => Duration::ZERO,
            ReplayClock::Game => game.delta(),
            _ => real.delta().min(game.max_delta()),
        };
        let moved = self.source.open(world, &codecs.schema).and_then(|()| {
            if let Some(playback) = self.source.playback_mut()
                && !mem::replace(&mut self.has_started, true)
            {
                start(playback, settings)?;
            }
            self.source.advance(elapsed)
        });
        // A fault that lasts is reported once.
        let was_failing = mem::replace(&mut self.is_failing, moved.is_err());
        if let Some(error) = moved.err().filter(|_| !was_failing) {
            report(&mut world.commands(), Some(entity), error);
            if self.source.playback().is_none() {
                world.commands().entity(entity).try_remove::<ReplayPlayer>();
            }
        }
        let Some((playback, frame)) = self.source.playback().zip(self.source.frame()) else {
            return false;
        };
        let mirror = self.mirror.get_or_insert_with(|| Mirror::new(codecs, Some(entity)));
        mirror.parts.binds_level = settings.binds_level;
        mirror.note(frame);
        mirror.note_events(frame.events(), false);
        self.blended.drain(..).for_each(|row| mirror.touch_row(row));
        self.blended.extend(playback.blending().filter_map(|(id, name)| mirror.touch(id, name)));
        frame.jumped()
    }

    fn wait_for_parts(&mut self, world: &mut World, entity: Entity, timeout: Duration) {
        let (Some(playback), Some(mirror)) = (self.source.playback(), &self.mirror) else { return };
        let missing = mirror.missing_parts(View::Playback(playback)).map(|key| key.name.clone());
        let missing: Vec<_> = missing.filter(|name| !self.given_up.contains(name)).collect();
        self.held_for = match self.is_held && !missing.is_empty() {
            true => self.held_for + world.resource::<Time<Real>>().delta(),
            false => Duration::ZERO,
        };
        self.is_held = !missing.is_empty() && self.held_for < timeout;
        if let Some(name) = missing.first().filter(|_| !self.is_held) {
            let reason = format!(
                "playing on without {} part(s): no entity has the key or name `{name}`",
                missing.len()
            );
            report(&mut world.commands(), Some(entity), reason);
            self.given_up.extend(missing);
        }
    }

    fn has_just_ended(&mut self) -> bool {
        let is_at_end = !self.is_held && self.source.is_at_end();
        is_at_end & !mem::replace(&mut self.was_at_end, is_at_end)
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

fn play(world: &mut World, players: &mut QueryState<Entity, With<ReplayPlayer>>) {
    for entity in players.iter(world).collect::<Vec<_>>() {
        let Some(settings) = world.get::<ReplayPlayer>(entity).map(|it| it.settings) else {
            continue;
        };
        if with_state::<ReplayPlayer, _>(world, entity, |world, show| {
            show.advance(world, entity, settings)
        }) {
            world.trigger(ReplayJumped { entity });
        }
        settle(world, &|world, step| {
            with_state::<ReplayPlayer, _>(world, entity, |world, show| {
                if let (Some(playback), Some(mirror)) = (show.source.playback(), &mut show.mirror) {
                    step(world, mirror, View::Playback(playback));
                }
            });
        });
        let has_ended = with_state::<ReplayPlayer, _>(world, entity, |world, show| {
            show.wait_for_parts(world, entity, settings.part_timeout);
            show.has_just_ended()
        });
        if has_ended {
            world.trigger(ReplayEnded { entity });
            if settings.despawns_at_end {
                world.commands().entity(entity).try_despawn();
            }
        }
        world.flush();
    }
}

fn lead_game_clock(
    players: Query<&ReplayPlayer>,
    mut time: ResMut<Time<Virtual>>,
    mut own: Local<Option<(bool, f64)>>,
) {
    let leader = players.iter().find(|player| player.settings.clock == ReplayClock::Leading);
    let wanted = match leader.and_then(|player| Some((player, player.playback()?))) {
        Some((player, playback)) => {
            own.get_or_insert((time.is_paused(), time.relative_speed_f64()));
            let stands = playback.is_at_end() || playback.is_buffering() || player.is_loading();
            Some((stands || !playback.is_playing(), playback.speed().abs()))
        }
        None => own.take(),
    };
    if let Some((is_paused, speed)) = wanted {
        time.set_relative_speed_f64(speed);
        if is_paused { time.pause() } else { time.unpause() }
    }
}
