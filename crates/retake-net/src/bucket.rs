use std::time::Duration;

/// Fills at a steady rate, up to a capacity.
pub(crate) struct Bucket {
    pub level: f64,
    filled_at: Duration,
}

impl Bucket {
    pub fn full(now: Duration) -> Self {
        Self { level: f64::INFINITY, filled_at: now }
    }

    pub fn fill(&mut self, now: Duration, rate: f64, capacity: f64) {
        self.level =
            (self.level + now.saturating_sub(self.filled_at).as_secs_f64() * rate).min(capacity);
        self.filled_at = self.filled_at.max(now);
    }

    /// Takes one, if there is one.
    pub fn spend(&mut self, now: Duration, rate: f64, capacity: f64) -> bool {
        self.fill(now, rate, capacity);
        let enough = self.level >= 1.0;
        self.level -= f64::from(u8::from(enough));
        enough
    }
}
