use std::hint::black_box;
use std::time::{Duration, Instant};

/// How long a group runs for.
#[derive(Clone, Copy)]
pub enum Effort {
    Full,
    Brief,
}

impl Effort {
    pub fn choose<T>(self, full: T, brief: T) -> T {
        match self {
            Self::Full => full,
            Self::Brief => brief,
        }
    }
}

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

    pub fn push(&mut self, time: Duration) {
        self.0.push(time);
    }

    /// The least time that each piece of work took, over rounds that did the same pieces.
    pub fn least_of_each(rounds: &[Self]) -> Self {
        let least = |piece: usize| rounds.iter().filter_map(|round| round.0.get(piece)).min();
        Self((0..).map_while(least).copied().collect())
    }

    pub fn forget_last(&mut self) {
        self.0.pop();
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn total(&self) -> Duration {
        self.0.iter().sum()
    }

    pub fn mean(&self) -> Duration {
        self.total() / self.0.len() as u32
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
