//! What is meant for a person: errors, warnings and progress.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn error(message: impl Display) {
    say("error", message);
}

pub fn warn(message: impl Display) {
    say("warning", message);
}

/// Says what is going on, where that is no result.
pub fn note(message: impl Display) {
    _ = writeln!(io::stderr(), "{}", escaped(message));
}

fn say(level: &str, message: impl Display) {
    // With standard error gone, there is nowhere left to complain.
    _ = writeln!(io::stderr(), "{level}: {}", escaped(message));
}

/// Text from a file must not move the cursor, start a line or reorder the text around it.
pub fn escaped(text: impl Display) -> String {
    let mut safe = String::new();
    for c in text.to_string().chars() {
        match c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            true => safe.extend(c.escape_default()),
            false => safe.push(c),
        }
    }
    safe
}

/// A time as the double that prints as its exact decimal.
pub fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}

/// A count with its noun, such as `1 frame` or `2 frames`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A bar that is drawn only if standard error is a terminal, and is wiped when dropped.
///
/// With no `total`, it counts bytes.
pub fn progress(verb: &'static str, total: Option<u64>) -> ProgressBar {
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style(total.is_some())).with_message(verb).with_finish(ProgressFinish::AndClear)
}

/// Turns a bar to another stage of the work.
pub fn restart(bar: &ProgressBar, verb: &'static str, total: u64) {
    bar.set_style(style(true));
    bar.set_message(verb);
    bar.set_length(total);
    bar.reset();
}

fn style(has_total: bool) -> ProgressStyle {
    let template = if has_total {
        "{msg} {wide_bar} {percent:>3}% {eta:>3}"
    } else {
        "{msg} {spinner} {decimal_bytes}"
    };
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
