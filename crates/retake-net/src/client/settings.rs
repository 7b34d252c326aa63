use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub interpolation_delay: Duration,
    pub extrapolation: Duration,
    pub smoothing: Duration,
    pub smoothing_speed: f32,
    /// By the path of a component or a field.
    pub tolerances: BTreeMap<String, f32>,
    pub timeout: Duration,
    pub always_roll_back: bool,
    pub game_version: u64,
    pub min_server_version: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            interpolation_delay: Duration::from_millis(50),
            smoothing: Duration::from_millis(50),
            smoothing_speed: f32::INFINITY,
            timeout: Duration::from_secs(10),
            always_roll_back: false,
            extrapolation: Duration::ZERO,
            tolerances: BTreeMap::new(),
            game_version: 0,
            min_server_version: 0,
        }
    }
}
