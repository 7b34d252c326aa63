//! The components in which a replay keeps who may see what, for a server that resumes it.

use retake::{Entity, Replicate, SchemaBuilder};

/// Adds the components that [`Server::capture_policies`](crate::Server::capture_policies) writes.
///
/// They have the audience `server`, so no client, kill cam or public clip holds them.
pub fn resumable(schema: SchemaBuilder) -> SchemaBuilder {
    schema
        .component::<SavedTeams>()
        .component::<SavedPolicy>()
        .component::<SavedInheritance>()
        .component::<UnsavedInheritance>()
}

/// On an entity of its own, whose presence says that the others are saved too.
#[derive(Default, Replicate)]
#[retake(name = "retake:Teams", audience = "server")]
pub(crate) struct SavedTeams {
    /// In order of owner.
    pub members: Vec<Member>,
}

#[derive(Default, Replicate)]
pub(crate) struct Member {
    pub owner: u64,
    pub team: u64,
}

/// The policy that one entity was given in place of its template's.
#[derive(Default, Replicate)]
#[retake(name = "retake:Policy", audience = "server")]
pub(crate) struct SavedPolicy {
    pub relevancy: SavedRelevancy,
    pub interval: u32,
    pub priority: f32,
    pub shared: bool,
    pub gives_sight: bool,
}

#[derive(Default, Replicate)]
pub(crate) enum SavedRelevancy {
    Always,
    Within(f32),
    Owner,
    Custom,
    #[default]
    Never,
}

/// What an entity took from the one that it was spawned for.
#[derive(Default, Replicate)]
#[retake(name = "retake:Inheritance", audience = "server")]
pub(crate) struct SavedInheritance {
    pub never: bool,
    pub owner_only: bool,
    pub within: Option<f32>,
    pub custom: Vec<Entity>,
    pub position: Option<[f32; 3]>,
}

/// Marks a spawn until the next capture, so that a frame which ends before that cannot pass as whole.
#[derive(Default, Replicate)]
#[retake(name = "retake:UnsavedInheritance", audience = "server")]
pub(crate) struct UnsavedInheritance;
