//! A length of time as an option's value.

use std::time::Duration;

/// Seconds, or a number with one of the units `s`, `m`, `h` and `d`.
pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("", 1.0)];
    let read = |(unit, seconds)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * seconds);
    let seconds = units.into_iter().find_map(read);
    (seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .ok_or("expected a length of time, such as 90, 90s, 2m, 12h or 30d")
}
