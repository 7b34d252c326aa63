use retake::{Entity, Replicate};

/// A cue that is over stays this long, so that it is still seen after a lost packet or a rollback.
pub(crate) const LINGER_SECONDS: f64 = 3.0;

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
#[retake(name = "abilities:Cues")]
pub(crate) struct Cues {
    pub list: Vec<Cue>,
    /// The owner is shown no change before this tick, at which their own wind-up ends.
    #[retake(audience = "owner")]
    pub hold_until: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Cue {
    /// Tells it from the others in this list. A rollback may give it another.
    pub id: u32,
    pub name: String,
    pub source: Option<Entity>,
    pub started: u64,
    /// When it was over, or while it runs, when it will be.
    pub ends: Option<u64>,
    pub phase: Phase,
    /// Whether it ends with an ability of its source.
    pub held: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Replicate)]
pub(crate) enum Phase {
    #[default]
    Fired,
    Running,
    Ended,
    Cancelled,
}
