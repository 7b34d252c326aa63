use crate::ServerBuilder;

impl ServerBuilder {
    /// Sets the game's own version, for a client's [minimum](crate::ClientBuilder::min_server_version).
    /// The default is 0.
    pub fn game_version(mut self, version: u64) -> Self {
        self.settings.admission.game_version = version;
        self
    }

    /// Refuses a client whose [game version](crate::ClientBuilder::game_version) is lower.
    pub fn min_client_version(mut self, version: u64) -> Self {
        self.settings.admission.min_client_version = version;
        self
    }
}
