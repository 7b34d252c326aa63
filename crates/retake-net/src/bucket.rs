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

/// How long a client was last unheard. What it sent meanwhile comes all at once, and is no flood.
pub(crate) struct Silence {
    heard_at: Duration,
    length: Duration,
    ended_at: Duration,
}

impl Silence {
    /// The time in which a transport sends again what it had to hold.
    const CATCH_UP: Duration = Duration::from_secs(2);

    pub fn new(now: Duration) -> Self {
        Self { heard_at: now, length: Duration::ZERO, ended_at: now }
    }

    pub fn hear(&mut self, now: Duration) {
        let length = now.saturating_sub(std::mem::replace(&mut self.heard_at, now));
        if length >= self.length || now.saturating_sub(self.ended_at) > Self::CATCH_UP {
            self.length = length;
            self.ended_at = now;
        }
    }

    pub fn seconds(&self) -> f64 {
        self.length.as_secs_f64()
    }
}
