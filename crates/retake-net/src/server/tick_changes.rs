use foldhash::HashMap;
use retake::Entity;

/// What one tick did.
#[derive(Default)]
pub(super) struct TickChanges {
    /// In order.
    pub changed: Vec<Entity>,
    /// Those that may have come into or gone out of some client's view, other than by moving.
    pub doubtful: Vec<Entity>,
    /// Those that are gone, and whether they only left.
    pub departed: HashMap<Entity, bool>,
    /// The scene's ghosts, parents first.
    pub ghosts: Vec<Entity>,
    /// Those that were given a grave.
    pub buried: Vec<Entity>,
    /// Why each policy that cannot work as the game has set it up does not.
    pub faults: Vec<String>,
}
