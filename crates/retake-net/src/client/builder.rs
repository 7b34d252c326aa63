use std::time::Duration;

use retake::Schema;

use super::settings::Settings;
use crate::{Client, Result};

/// Settings for a [`Client`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientBuilder {
    schema: Schema,
    settings: Settings,
}

impl Client {
    /// Starts on a client's settings.
    pub fn builder(schema: &Schema) -> ClientBuilder {
        ClientBuilder { schema: schema.clone(), settings: Settings::default() }
    }

    /// Makes a client with the default settings.
    pub fn new(schema: &Schema) -> Result<Self> {
        Self::builder(schema).build()
    }
}

impl ClientBuilder {
    /// Sets how far behind the newest state others are drawn. The default is 50 ms.
    ///
    /// It grows by itself with jitter. Make it longer than the longest update interval.
    pub fn interpolation_delay(mut self, interpolation_delay: Duration) -> Self {
        self.settings.interpolation_delay = interpolation_delay;
        self
    }

    /// Lets [`Client::sample`] go on for up to this long past an entity's last update. The default is 0.
    ///
    /// It applies to entities whose updates are further apart than the interpolation delay. They go
    /// on as they last moved, and ease back to their last value if the next update does not come.
    pub fn extrapolation(mut self, most: Duration) -> Self {
        self.settings.extrapolation = most;
        self
    }

    /// Lets predicted numbers be this far from the server's with no correction. The default is 0.
    ///
    /// The path is a component, such as `Body`, or a field, such as `Body.position`. It covers each
    /// float inside, unless a longer path does. An integer has a tolerance only by its own path.
    pub fn tolerance(mut self, path: &str, within: f32) -> Self {
        self.settings.tolerances.insert(path.to_owned(), within);
        self
    }

    /// Sets the game's own version, for a server's [minimum](crate::ServerBuilder::min_client_version).
    /// The default is 0.
    pub fn game_version(mut self, version: u64) -> Self {
        self.settings.game_version = version;
        self
    }

    /// Refuses a server whose [game version](crate::ServerBuilder::game_version) is lower.
    pub fn min_server_version(mut self, version: u64) -> Self {
        self.settings.min_server_version = version;
        self
    }

    /// Sets the time in which what is left of a [smoothed](Client::smoothed) correction halves. The default is 50 ms.
    pub fn smoothing(mut self, half_life: Duration) -> Self {
        self.settings.smoothing = half_life;
        self
    }

    /// Sets how far a corrected position may glide in a second. By default there is no limit.
    ///
    /// So that a large correction does not crawl, it may always glide at twice its length a second.
    pub fn smoothing_speed(mut self, units_per_second: f32) -> Self {
        self.settings.smoothing_speed = units_per_second;
        self
    }

    /// Sets how long the server may be silent. The default is 10 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// Rolls back on every tick, to expose a step that keeps state outside the world.
    pub fn always_roll_back(mut self, always_roll_back: bool) -> Self {
        self.settings.always_roll_back = always_roll_back;
        self
    }

    /// Makes the client, with its hello ready to send.
    pub fn build(self) -> Result<Client> {
        if self.settings.interpolation_delay > Duration::from_secs(60) {
            return Err(crate::Error::invalid("the interpolation delay must be a minute at most"));
        }
        if self.settings.smoothing_speed.is_nan() || self.settings.smoothing_speed <= 0.0 {
            return Err(crate::Error::invalid("the smoothing speed must be above 0"));
        }
        Client::with(&self.schema, self.settings)
    }
}
