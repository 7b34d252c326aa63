use boxcars::Replay;

/// A match's net version, which sets the units of its rigid bodies.
#[derive(Clone, Copy, Default)]
pub(super) struct Version(pub i32);

impl Version {
    pub fn of(replay: &Replay) -> Self {
        Self(replay.net_version.unwrap_or(0))
    }
}
