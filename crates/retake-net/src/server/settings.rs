use std::fmt;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::admission::AdmissionSettings;
use super::interest::Rule;

pub(super) struct Settings {
    pub admission: AdmissionSettings,
    pub budget: f64,
    pub snapshots: bool,
    pub team_sight: bool,
    pub killer_view_in_kill_cams: bool,
    pub timeout: Duration,
    pub backlog_bytes: usize,
    /// The calls that clients may make, each with its rate.
    pub accepted: HashMap<String, f64>,
    pub unreliable: HashSet<String>,
    pub custom_rule: Option<Box<Rule>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            admission: AdmissionSettings::default(),
            budget: 128_000.0,
            snapshots: false,
            team_sight: false,
            killer_view_in_kill_cams: false,
            timeout: Duration::from_secs(10),
            backlog_bytes: 16 << 20,
            accepted: HashMap::default(),
            unreliable: HashSet::default(),
            custom_rule: None,
        }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("admission", &self.admission)
            .field("budget", &self.budget)
            .field("snapshots", &self.snapshots)
            .field("timeout", &self.timeout)
            .field("accepted", &self.accepted)
            .field("has_custom_rule", &self.custom_rule.is_some())
            .finish_non_exhaustive()
    }
}
