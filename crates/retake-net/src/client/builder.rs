use std::time::Duration;

use retake::Schema;

use crate::{Client, Result};

/// Settings for a [`Client`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientBuilder {
    pub(super) schema: Schema,
    pub(super) interpolation_delay: Duration,
    pub(super) smoothing: Duration,
    pub(super) timeout: Duration,
    pub(super) always_roll_back: bool,
}

impl ClientBuilder {
    pub(super) fn new(schema: &Schema) -> Self {
        let millis = Duration::from_millis;
        Self {
            schema: schema.clone(),
            interpolation_delay: millis(50),
            smoothing: millis(50),
            timeout: millis(10_000),
            always_roll_back: false,
        }
    }

    /// Sets how far behind the newest state others are drawn. The default is 50 ms.
    ///
    /// It grows by itself with jitter. Make it longer than the longest update interval.
    pub fn interpolation_delay(self, interpolation_delay: Duration) -> Self {
        Self { interpolation_delay, ..self }
    }

    /// Sets the time in which a [`Client::smoothing_offset`] halves. The default is 50 ms.
    pub fn smoothing(self, half_life: Duration) -> Self {
        Self { smoothing: half_life, ..self }
    }

    /// Sets how long the server may be silent. The default is 10 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Rolls back on every tick, to expose a step that keeps state outside the world.
    pub fn always_roll_back(self, always_roll_back: bool) -> Self {
        Self { always_roll_back, ..self }
    }

    /// Makes the client, with its hello ready to send.
    pub fn build(self) -> Result<Client> {
        if self.interpolation_delay > Duration::from_secs(60) {
            return Err(crate::Error::invalid("the interpolation delay must be a minute at most"));
        }
        Ok(Client::with(self))
    }
}
