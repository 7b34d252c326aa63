//! What a tracker tells the game.

use retake::Entity;

/// Something to do about a cue.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CueNotice {
    /// What to do.
    pub kind: CueKind,
    /// The cue's name.
    pub cue: String,
    /// The entity that it is on. It may be gone, or have lived for less than a tick.
    pub entity: Entity,
    /// Who caused it, unless the viewer does not see them.
    pub source: Option<Entity>,
    /// The ticks since it started.
    pub age: u64,
}

/// What happened to a cue. Each `Started` or `Running` is followed by one `Ended` or `Cancelled`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CueKind {
    /// An instant one happened.
    Fired,
    /// A lasting one began.
    Started,
    /// A lasting one was found under way, after a seek or on coming into view. Skip its opening.
    Running,
    /// It is over, or no longer in view.
    Ended,
    /// Its ability was stopped, or it was predicted and did not happen. This may follow `Fired`.
    Cancelled,
}
