//! Motion in frames, for a game whose ticks must be its fixed steps.
//!
//! A step comes at no fixed time after the last frame, so what that left in a `Transform` would
//! seem to move unevenly. Each step takes it from a steady delay ago instead, between two frames.

use std::collections::VecDeque;
use std::time::Duration;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, Virtual};
use bevy_transform::components::Transform;

use super::{LiveWorld, Pending};
use crate::{Recorded, Replayed};

/// A frame that takes longer is a hitch, which the players saw too.
const LONGEST_DELAY: Duration = Duration::from_millis(50);
/// The delay covers the longest frame of this much time, and of as much before.
const WINDOW: Duration = Duration::from_secs(2);
/// The delay moves by one part in this many of the time that passes, and speeds are off by as much.
const SLEW: u32 = 200;

#[derive(Default)]
pub(crate) struct Resampler {
    paths: EntityHashMap<Path>,
    /// What the running step records in place of each `Transform`.
    pub(super) values: EntityHashMap<Transform>,
    step_ended: Tick,
    last_frame: Duration,
    /// Zero while there are no paths.
    delay: Duration,
    window_start: Duration,
    longest_frames: [Duration; 2],
}

/// Where the last few frames left an entity, oldest first.
struct Path {
    parent: Option<Entity>,
    samples: VecDeque<(Duration, Transform)>,
}

impl Resampler {
    /// Has the entity's own `Transform` recorded next.
    pub fn forget(&mut self, entity: Entity) {
        self.paths.remove(&entity);
    }

    pub fn end_step(&mut self, now: Tick) {
        self.step_ended = now;
        self.values.clear();
    }

    fn steer_delay(&mut self, time: Duration, timestep: Duration) {
        let wanted = self.longest_frames[0].max(self.longest_frames[1]);
        let slewed = match self.delay {
            Duration::ZERO => wanted,
            delay => wanted.clamp(delay.saturating_sub(timestep / SLEW), delay + timestep / SLEW),
        };
        self.delay = slewed.max(time.saturating_sub(self.last_frame)).min(LONGEST_DELAY);
    }
}

impl Path {
    /// Also drops the samples that later times do not need.
    fn at(&mut self, time: Duration) -> Transform {
        while self.samples.get(1).is_some_and(|(next, _)| *next <= time) {
            self.samples.pop_front();
        }
        let (start, from) = self.samples[0];
        let Some(&(end, to)) = self.samples.get(1) else { return from };
        let share = time.saturating_sub(start).div_duration_f32(end - start);
        Transform {
            translation: from.translation.lerp(to.translation, share),
            rotation: from.rotation.slerp(to.rotation, share),
            scale: from.scale.lerp(to.scale, share),
        }
    }
}

type Moved = (Changed<Transform>, With<Recorded>, Without<Replayed>);

/// Runs at the end of each frame.
pub(crate) fn note_frame(
    moved: Query<(Entity, Ref<Transform>, Option<&ChildOf>), Moved>,
    live: ResMut<LiveWorld>,
    (fixed, game): (Res<Time<Fixed>>, Res<Time<Virtual>>),
    ticks: bevy_ecs::system::SystemChangeTick,
) {
    let LiveWorld { resampler, clock, mirror, .. } = live.into_inner();
    let time = clock.time_of_frame(fixed.overstep());
    if mirror.codecs.transform.is_none() || time <= resampler.last_frame {
        return;
    }
    let frame_before = std::mem::replace(&mut resampler.last_frame, time);
    let [longest, longest_before] = &mut resampler.longest_frames;
    if time - resampler.window_start > WINDOW {
        (resampler.window_start, *longest_before) = (time, std::mem::take(longest));
    }
    *longest = game.delta().max(*longest);
    for (entity, transform, child_of) in &moved {
        if !transform.last_changed().is_newer_than(resampler.step_ended, ticks.this_run()) {
            continue;
        }
        let parent = child_of.map(ChildOf::parent);
        let new = || Path { parent, samples: VecDeque::new() };
        let path = resampler.paths.entry(entity).or_insert_with(new);
        if path.parent != parent {
            *path = new();
        }
        if let Some(&(_, rested)) = path.samples.back().filter(|(at, _)| *at < frame_before) {
            path.samples.push_back((frame_before, rested));
        }
        path.samples.push_back((time, *transform));
    }
}

/// Works out the values for the step at `time`, and has them captured.
pub(crate) fn resample(world: &mut World, time: Duration, timestep: Duration) {
    let resampler = &mut world.resource_mut::<LiveWorld>().into_inner().resampler;
    if resampler.paths.is_empty() {
        resampler.delay = Duration::ZERO;
        return;
    }
    resampler.steer_delay(time, timestep);
    let (then, last_frame) = (time.saturating_sub(resampler.delay), resampler.last_frame);
    let mut paths = take_paths(world);
    let mut values = EntityHashMap::new();
    paths.retain(|&entity, path| {
        let Some(&(moved_at, newest)) = path.samples.back() else { return false };
        // What the step has moved is sampled at the step's own time.
        let is_moved_by_frames = world.get(entity) == Some(&newest)
            && world.get::<ChildOf>(entity).map(ChildOf::parent) == path.parent;
        let goes_on = is_moved_by_frames && (moved_at == last_frame || moved_at > then);
        if goes_on {
            values.insert(entity, path.at(then));
        }
        goes_on
    });
    let resampler = &mut world.resource_mut::<LiveWorld>().into_inner().resampler;
    (resampler.paths, resampler.values) = (paths, values);
}

/// Has each entity's own `Transform` captured next.
pub(crate) fn stop_resampling(world: &mut World) {
    take_paths(world);
}

/// The rows are captured next, whether or not they have changed.
fn take_paths(world: &mut World) -> EntityHashMap<Path> {
    let live = world.resource_mut::<LiveWorld>().into_inner();
    let paths = std::mem::take(&mut live.resampler.paths);
    if let Some(transform) = live.mirror.codecs.transform {
        world.resource_mut::<Pending>().rows.extend(paths.keys().map(|&it| (it, transform)));
    }
    paths
}
