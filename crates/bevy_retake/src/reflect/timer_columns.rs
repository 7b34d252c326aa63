//! The fields of one `Timer` or `Stopwatch` by handle, so that many are captured at once.

use std::time::Duration;

use bevy_reflect::PartialReflect;
use bevy_time::{Stopwatch, Timer, TimerMode};
use retake::{ComponentHandle, FieldHandle, Result, Row, RowBatch, Value};

use super::timers::{Anchored, SINCE, endless, micros, set_finished};
use crate::registry::Now;

/// The fields of a timer but for [`SINCE`], in the order of [`Numbers`]. A stopwatch has the first three.
const TIMER: [&str; 8] = [
    "stopwatch.elapsed.secs",
    "stopwatch.elapsed.nanos",
    "stopwatch.is_paused",
    "duration.secs",
    "duration.nanos",
    "mode",
    "finished",
    "times_finished_this_tick",
];

type Numbers = [u64; TIMER.len()];

/// What the timers of a batch go on from, with one item for each of its rows.
pub(super) struct Timing<'a> {
    pub now: Option<Now>,
    pub old_rows: Vec<Option<Row<'a>>>,
    pub is_running: Vec<bool>,
}

pub(super) struct TimerColumns {
    numbers: Vec<FieldHandle>,
    since: FieldHandle,
}

impl TimerColumns {
    pub fn new(component: &ComponentHandle, path: &str) -> Result<Self> {
        let field = |name: &str| component.field(&format!("{path}.{name}"));
        let of_stopwatch = TIMER.iter().filter_map(|name| name.strip_prefix("stopwatch."));
        let numbers = (TIMER.into_iter().map(field).collect::<Result<_>>())
            .or_else(|_| of_stopwatch.map(field).collect())?;
        Ok(Self { numbers, since: field(SINCE)? })
    }

    pub fn fill(
        &self,
        batch: &mut RowBatch,
        sources: &[&dyn PartialReflect],
        Timing { now, old_rows, is_running }: &mut Timing,
    ) -> Result<()> {
        let (mut numbers, mut sinces) = (Vec::new(), Vec::new());
        for ((source, old), is_running) in sources.iter().zip(old_rows).zip(is_running) {
            let timer = (source.try_downcast_ref::<Timer>().cloned())
                .or_else(|| source.try_downcast_ref().cloned().map(endless))
                .unwrap_or_default();
            let Anchored { timer, since } = match now.zip(*old) {
                Some((now, old)) => self.read(old)?.anchor(timer, now),
                None => Anchored { timer, since: None },
            };
            *is_running |= since.is_some();
            numbers.push(to_numbers(&timer));
            sinces.push(since.map_or(Value::Null, |since| Value::U64(micros(since))));
        }
        let mut column = Vec::new();
        for (index, field) in self.numbers.iter().enumerate() {
            column.clear();
            column.extend(numbers.iter().map(|row| row[index]));
            batch.set(field, &column)?;
        }
        batch.set_values(&self.since, &sinces)
    }

    fn read(&self, row: Row) -> Result<Anchored> {
        let mut numbers = to_numbers(&endless(Stopwatch::new()));
        for (field, number) in self.numbers.iter().zip(numbers.chunks_mut(1)) {
            row.read(field, number)?;
        }
        let since = match row.value(&self.since)? {
            Value::U64(micros) => Some(Duration::from_micros(micros)),
            _ => None,
        };
        Ok(Anchored { timer: from_numbers(numbers), since })
    }
}

fn to_numbers(timer: &Timer) -> Numbers {
    [
        timer.elapsed().as_secs(),
        timer.elapsed().subsec_nanos().into(),
        timer.is_paused().into(),
        timer.duration().as_secs(),
        timer.duration().subsec_nanos().into(),
        (timer.mode() == TimerMode::Repeating).into(),
        timer.is_finished().into(),
        timer.times_finished_this_tick().into(),
    ]
}

fn from_numbers(numbers: Numbers) -> Timer {
    let [secs, nanos, is_paused, total_secs, total_nanos, repeats, is_finished, times] = numbers;
    let mode = if repeats == 1 { TimerMode::Repeating } else { TimerMode::Once };
    let mut timer = Timer::new(Duration::new(total_secs, total_nanos as u32), mode);
    timer.set_elapsed(Duration::new(secs, nanos as u32));
    if is_paused == 1 {
        timer.pause();
    }
    if is_finished == 1 || times > 0 {
        set_finished(&mut timer, is_finished == 1, times as u32);
    }
    timer
}
