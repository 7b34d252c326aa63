use std::hint::black_box;
use std::time::{Duration, Instant};

/// The times of repeated work.
#[derive(Default)]
pub struct Times(Vec<Duration>);

impl Times {
    /// Times `work`. Dropping its result is not counted.
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = black_box(work());
        self.0.push(start.elapsed());
        result
    }

    pub fn forget_last(&mut self) {
        self.0.pop();
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn mean(&self) -> Duration {
        self.0.iter().sum::<Duration>() / self.0.len() as u32
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    pub fn percentile(&self, percent: usize) -> Duration {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        sorted[(sorted.len() * percent).div_ceil(100) - 1]
    }
}
