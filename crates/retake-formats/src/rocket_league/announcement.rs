//! The component that holds an actor's name and where it spawned.

use boxcars::{NewActor, Rotation, Vector3i};
use retake::{Definition, Entity, World};

use super::actors::Actors;
use super::convert::{Convert, record};
use super::version::Version;
use crate::Result;

const SPAWN: &str = "Spawn";

/// What is said of an actor when it first appears.
struct Announcement {
    name: Option<String>,
    channel: i32,
    position: Option<Vector3i>,
    rotation: Option<Rotation>,
}

record!(Announcement {
    name: Option<String>,
    channel: i32,
    position: Option<Vector3i>,
    rotation: Option<Rotation>,
});

pub(super) fn definition() -> Definition {
    Definition::new(SPAWN, Announcement::fields(Version::default()))
}

pub(super) fn set(
    world: &mut World,
    entity: Entity,
    actor: &NewActor,
    actors: &Actors,
) -> Result<()> {
    let announcement = Announcement {
        name: actor.name_id.map(|index| actors.name_or_number(index).into()),
        channel: actor.actor_id.0,
        position: actor.initial_trajectory.location,
        rotation: actor.initial_trajectory.rotation,
    };
    world.set_value(entity, SPAWN, &announcement.value(actors))
}
