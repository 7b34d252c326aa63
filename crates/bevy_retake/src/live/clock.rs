//! The live game's clock: its fixed steps, and the ticks of its recordings.
//!
//! A tick is taken at a fixed step or at the end of a frame, so the two counts may part.

use std::time::Duration;

use retake::{Definition, Field, Playback, Spawn, Type, Value};

use super::RESOURCE;
use crate::Id;

/// Says how time maps to fixed steps, once the step has differed from the tick rate.
const STEPS: &str = "bevy:FixedSteps";

pub(crate) fn steps_definition() -> Definition {
    let fields = [("step", Type::U64), ("seconds", Type::F64), ("rate", Type::F64)];
    let field = |(name, ty)| Field::new(name, ty).blend(retake::Blend::Step);
    Definition::new(STEPS, fields.map(field))
}

#[derive(Default)]
pub(crate) struct Clock {
    /// How many fixed steps have ended.
    pub steps: u64,
    pub open_tick: u64,
    step_time: Duration,
    tick_time: Duration,
    /// Whether a tick's time has ever differed from what its number and the tick rate give.
    pub has_own_times: bool,
    /// The entity that holds [`STEPS`], and the step that it tells of.
    strayed: Option<(Id, Duration)>,
}

impl Clock {
    /// The time of the fixed step that is running, or that is next.
    pub fn time_of_step(&self, timestep: Duration) -> Duration {
        let time = self.step_time + if self.steps == 0 { Duration::ZERO } else { timestep };
        time.max(self.tick_time)
    }

    /// The time of a frame that is `overstep` past the last fixed step.
    pub fn time_of_frame(&self, overstep: Duration) -> Duration {
        (self.step_time + overstep).max(self.tick_time)
    }

    /// Notes the length of the running step, in the world too if the tick rate does not give it.
    pub fn note_timestep(
        &mut self,
        world: &mut retake::World,
        timestep: Duration,
    ) -> retake::Result<()> {
        let id = match self.strayed {
            Some((_, noted)) if noted == timestep => return Ok(()),
            Some((id, _)) => id,
            None if is_at_rate(timestep, world.schema().tick_rate()) => return Ok(()),
            None => world.spawn_with(Spawn::new(RESOURCE))?,
        };
        self.strayed = Some((id, timestep));
        self.has_own_times = true;
        let fields = Value::fields([
            ("step", Value::U64(self.steps)),
            ("seconds", Value::F64(self.time_of_step(timestep).as_secs_f64())),
            ("rate", Value::F64(timestep.as_secs_f64().recip())),
        ]);
        world.set_value(id, STEPS, &fields)
    }

    /// Returns its time.
    pub fn end_step(&mut self, timestep: Duration) -> Duration {
        self.step_time = self.time_of_step(timestep);
        self.steps += 1;
        self.step_time
    }

    /// Returns its number, and its time unless that follows from the tick rate.
    pub fn end_tick(&mut self, time: Duration) -> (u64, Option<Duration>) {
        self.tick_time = time;
        self.open_tick += 1;
        (self.open_tick - 1, self.has_own_times.then_some(time))
    }
}

fn is_at_rate(timestep: Duration, rate: f64) -> bool {
    (timestep.as_secs_f64() * rate - 1.0).abs() <= 1e-4
}

/// The time that a playback shows, in the fixed steps of the game that was recorded.
pub(crate) fn steps_shown(playback: &Playback) -> Option<f64> {
    let (frame, replay) = (playback.player().frame()?, playback.player().replay());
    let now = replay.start_time() + playback.elapsed();
    if let Some((_, row)) = frame.world().iter_named(STEPS).next() {
        let fields = row.to_value();
        let number = |name| fields.get(name)?.to_f64().ok();
        return Some(number("step")? + (now.as_secs_f64() - number("seconds")?) * number("rate")?);
    }
    let (tick, rate) = (frame.tick() as f64, frame.world().schema().tick_rate());
    let by_time = frame.time().as_secs_f64() * rate;
    // In a replay whose schema lacks the component, every tick is a step.
    let is_step = (by_time - tick).abs() < 0.01 || replay.schema().component(STEPS).is_err();
    let since = now.saturating_sub(frame.time()).as_secs_f64() * rate;
    Some(since + if is_step { tick } else { by_time })
}
