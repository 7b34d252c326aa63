use std::time::Duration;

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub interpolation_delay: Duration,
    pub smoothing: Duration,
    pub timeout: Duration,
    pub always_roll_back: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            interpolation_delay: Duration::from_millis(50),
            smoothing: Duration::from_millis(50),
            timeout: Duration::from_secs(10),
            always_roll_back: false,
        }
    }
}
