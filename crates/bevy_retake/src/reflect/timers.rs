//! `Timer` and `Stopwatch`. One that runs is recorded as how it stood at some time, and that time.

use std::time::Duration;

use bevy_platform::collections::HashMap;
use bevy_reflect::structs::GetField;
use bevy_time::{Stopwatch, Timer, TimerMode};
use retake::{Field, Type, Value, Variant};

use super::leaf::{Whole, part};
use crate::registry::Now;

pub(super) const SINCE: &str = "running_since_micros";
const REPEATING: &str = "Repeating";

fn stopwatch_fields() -> Vec<Field> {
    vec![Duration::field().named("elapsed"), bool::field().named("is_paused")]
}

fn stopwatch_values(elapsed: Duration, is_paused: bool) -> Vec<(String, Value)> {
    vec![("elapsed".into(), elapsed.to_value()), ("is_paused".into(), is_paused.into())]
}

fn with_since(mut fields: Vec<Field>) -> Field {
    fields.push(Field::new(SINCE, Type::U64).optional());
    Type::Struct(fields).into()
}

impl Whole for Stopwatch {
    fn field() -> Field {
        with_since(stopwatch_fields())
    }

    fn to_value(&self) -> Value {
        let mut fields = stopwatch_values(self.elapsed(), self.is_paused());
        fields.push((SINCE.into(), Value::Null));
        Value::Struct(fields)
    }

    fn from_value(value: &Value) -> Self {
        let mut stopwatch = Self::new();
        stopwatch.set_elapsed(part(value, "elapsed"));
        if part(value, "is_paused") {
            stopwatch.pause();
        }
        stopwatch
    }
}

impl Whole for Timer {
    fn field() -> Field {
        let modes = ["Once", REPEATING].map(|name| Variant::new(name, Vec::new()));
        with_since(vec![
            Field::new("stopwatch", Type::Struct(stopwatch_fields())),
            Duration::field().named("duration"),
            Field::new("mode", Type::Enum(modes.into())),
            bool::field().named("finished"),
            u32::field().named("times_finished_this_tick"),
        ])
    }

    fn to_value(&self) -> Value {
        let mode = if self.mode() == TimerMode::Repeating { REPEATING } else { "Once" };
        Value::fields([
            ("stopwatch", Value::Struct(stopwatch_values(self.elapsed(), self.is_paused()))),
            ("duration", self.duration().to_value()),
            ("mode", Value::Enum(mode.into(), Vec::new())),
            ("finished", self.is_finished().into()),
            ("times_finished_this_tick", self.times_finished_this_tick().to_value()),
            (SINCE, Value::Null),
        ])
    }

    fn from_value(value: &Value) -> Self {
        let repeats = matches!(
            value.get("mode"),
            Some(Value::Enum(mode, _) | Value::String(mode)) if mode == REPEATING
        );
        let mode = if repeats { TimerMode::Repeating } else { TimerMode::Once };
        let mut timer = timer_with(part(value, "stopwatch"), part(value, "duration"), mode);
        set_finished(&mut timer, part(value, "finished"), part(value, "times_finished_this_tick"));
        timer
    }
}

fn timer_with(stopwatch: Stopwatch, duration: Duration, mode: TimerMode) -> Timer {
    let mut timer = Timer::new(duration, mode);
    timer.set_elapsed(stopwatch.elapsed());
    if stopwatch.is_paused() {
        timer.pause();
    }
    timer
}

/// Only reflection can set these.
pub(super) fn set_finished(timer: &mut Timer, is_finished: bool, times: u32) {
    if let Some(field) = timer.get_field_mut::<bool>("finished") {
        *field = is_finished;
    }
    if let Some(field) = timer.get_field_mut::<u32>("times_finished_this_tick") {
        *field = times;
    }
}

fn read(value: &Value) -> Timer {
    match value.get("stopwatch") {
        Some(_) => Timer::from_value(value),
        None => endless(Stopwatch::from_value(value)),
    }
}

/// A stopwatch, as a timer that never runs out.
pub(super) fn endless(stopwatch: Stopwatch) -> Timer {
    timer_with(stopwatch, Duration::MAX, TimerMode::Once)
}

fn running_since(value: &Value) -> Option<Duration> {
    value.get(SINCE)?.to_integer().ok().map(Duration::from_micros)
}

/// The timer after it has been ticked for `passed`, the last time by `step`.
fn advanced(mut timer: Timer, passed: Duration, step: Duration) -> Timer {
    let (total, duration) = (timer.elapsed().saturating_add(passed), timer.duration());
    if passed.is_zero() || duration.is_zero() {
        return timer;
    }
    let laps = |time: Duration| time.as_nanos() / duration.as_nanos();
    let earlier = total.saturating_sub(step.min(passed));
    if timer.mode() == TimerMode::Repeating {
        let times = u32::try_from(laps(total) - laps(earlier)).unwrap_or(u32::MAX);
        timer.set_elapsed(Duration::from_nanos_u128(total.as_nanos() % duration.as_nanos()));
        set_finished(&mut timer, times > 0, times);
    } else {
        let is_finished = total >= duration;
        timer.set_elapsed(total.min(duration));
        set_finished(&mut timer, is_finished, u32::from(is_finished && earlier < duration));
    }
    timer
}

/// Records the timers in `new` that are running as such. Returns whether there are any.
///
/// One that still goes as `old` foretells takes that value, so that its row does not change.
pub(super) fn anchor(new: &mut Value, old: &Value, now: Now) -> bool {
    if new.get(SINCE).is_some() {
        return old.get(SINCE).is_some() && anchor_one(new, old, now);
    }
    let mut any = false;
    match (new, old) {
        (Value::Struct(new), Value::Struct(old)) | (Value::Enum(_, new), Value::Enum(_, old)) => {
            for ((_, new), (_, old)) in new.iter_mut().zip(old) {
                any |= anchor(new, old, now);
            }
        }
        (Value::List(new), Value::List(old)) => {
            for (new, old) in new.iter_mut().zip(old) {
                any |= anchor(new, old, now);
            }
        }
        (Value::Map(new), Value::Map(old)) => {
            // A value cannot be hashed, and the two maps are in different orders.
            let old: HashMap<_, _> = old.iter().map(|(key, it)| (format!("{key:?}"), it)).collect();
            for (key, new) in new {
                any |= old.get(&format!("{key:?}")).is_some_and(|old| anchor(new, old, now));
            }
        }
        _ => {}
    }
    any
}

fn anchor_one(new: &mut Value, old: &Value, now: Now) -> bool {
    let before = Anchored { timer: read(old), since: running_since(old) };
    let Some(since) = before.anchor(read(new), now).since else { return false };
    if running_since(old).is_some() {
        new.clone_from(old);
    } else if let Value::Struct(fields) = new {
        fields.pop();
        fields.push((SINCE.into(), Value::U64(micros(since))));
    }
    true
}

pub(super) fn micros(time: Duration) -> u64 {
    ((time.as_nanos() + 500) / 1000) as u64
}

/// A timer as it is recorded.
pub(super) struct Anchored {
    pub timer: Timer,
    /// When it stood so, if it has been running since.
    pub since: Option<Duration>,
}

impl Anchored {
    /// What to record next, now that the game has `timer`. It is the same while that holds true.
    pub fn anchor(self, timer: Timer, Now { time, slack }: Now) -> Self {
        let (before, repeats) = (&self.timer, timer.mode() == TimerMode::Repeating);
        // In a lap this short, the slack would hide that it had stopped.
        let cannot_run = if repeats { timer.duration() <= 4 * slack } else { timer.is_finished() };
        let is_another = (timer.duration(), timer.mode()) != (before.duration(), before.mode());
        if cannot_run || is_another || timer.is_paused() {
            return Self { timer, since: None };
        }
        let Some(since) = self.since else {
            return Self { since: (timer.elapsed() > before.elapsed()).then_some(time), timer };
        };
        let foretold = before.elapsed().saturating_add(time.saturating_sub(since));
        let error = if repeats {
            let lap = timer.duration().as_nanos();
            let error = foretold.abs_diff(timer.elapsed()).as_nanos() % lap;
            Duration::from_nanos_u128(error.min(lap - error))
        } else {
            foretold.min(timer.duration()).abs_diff(timer.elapsed())
        };
        // Times are rounded to a microsecond, and a whole step missed must not pass for less.
        let holds = error.saturating_add(Duration::from_micros(2)) < slack;
        if holds { self } else { Self { timer, since: None } }
    }
}

/// Brings the timers in a recorded value that were running up to `time`.
pub(super) fn advance(value: &mut Value, time: Duration, step: Duration) {
    if let Some(since) = running_since(value) {
        let timer = advanced(read(value), time.saturating_sub(since), step);
        *value = match value.get("stopwatch") {
            Some(_) => timer.to_value(),
            None => Value::Struct(stopwatch_values(timer.elapsed(), false)),
        };
        return;
    }
    match value {
        Value::Struct(fields) | Value::Enum(_, fields) => {
            fields.iter_mut().for_each(|(_, field)| advance(field, time, step));
        }
        Value::List(items) => items.iter_mut().for_each(|item| advance(item, time, step)),
        Value::Map(pairs) => pairs.iter_mut().for_each(|(_, item)| advance(item, time, step)),
        _ => {}
    }
}
