//! Pauses between tries.

use std::time::Duration;

use crate::Result;
use crate::error::may_pass;

const FIRST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(5);

/// Doubles each time. Pauses are partly random, so that a server's clients do not return at once.
#[derive(Default)]
pub(crate) struct Backoff {
    failures: u32,
    paused: Duration,
}

impl Backoff {
    fn next(&mut self) -> Duration {
        let full = FIRST.saturating_mul(1 << self.failures.min(16)).min(LONGEST);
        let pause = full.mul_f64(0.5 + fastrand::f64() / 2.0);
        self.failures = self.failures.saturating_add(1);
        self.paused += pause;
        pause
    }

    pub fn sleep(&mut self) {
        std::thread::sleep(self.next());
    }

    /// The pauses so far, together.
    pub fn paused(&self) -> Duration {
        self.paused
    }
}

/// For a caller who waits: tries again through a brief failure, and reports any other.
pub(crate) fn briefly<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut backoff = Backoff::default();
    loop {
        match attempt() {
            Err(error) if may_pass(&error) && backoff.failures < 3 => backoff.sleep(),
            outcome => return outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_the_longest() {
        let mut backoff = Backoff::default();
        for millis in [100, 200, 400, 800, 1600, 3200].into_iter().chain([5000; 100]) {
            assert!((millis / 2..=millis).contains(&backoff.next().as_millis()));
        }
    }
}
