//! Marks the named descendants of those who asked for it.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use super::Pending;
use super::standing::{Standing, standing, with_descendants};
use crate::Recorded;
use crate::mirror::ancestors;

/// Has a marker that the plugin gave it, and whose owner is thus for the plugin to keep up.
#[derive(Component, Clone)]
pub(super) struct NamedPart;

pub(super) fn mark(world: &mut World) {
    let noted = with_descendants(world, &world.resource::<Pending>().entities);
    for entity in noted {
        let name = world.get::<Name>(entity).filter(|_| world.get::<Recorded>(entity).is_none());
        let Some(name) = name else { continue };
        let home = ancestors(world, entity).find_map(|it| Some((it, world.get::<Recorded>(it)?)));
        if let Some((home, marker)) = home.filter(|(_, marker)| marker.named_parts)
            && matches!(standing(world, home), Standing::Recorded(_))
        {
            let part = Recorded::new("part").key(name.as_str()).named_parts();
            let part = Recorded { owner: marker.owner, ..part };
            world.entity_mut(entity).insert((part, NamedPart));
        }
    }
}

/// Or a former owner would go on seeing what only the owner may. Each part passes it on in turn.
pub(super) fn pass_on_owner(
    marked: On<Insert, Recorded>,
    markers: Query<(&Recorded, Has<NamedPart>), Allow<Disabled>>,
    children: Query<&Children, Allow<Disabled>>,
    mut commands: Commands,
) {
    let Some((home, _)) = markers.get(marked.entity).ok().filter(|it| it.0.named_parts) else {
        return;
    };
    let below = |entity| children.get(entity).into_iter().flat_map(|it| it.iter());
    let mut pending: Vec<_> = below(marked.entity).collect();
    while let Some(entity) = pending.pop() {
        match markers.get(entity) {
            Ok((part, true)) if part.owner != home.owner => {
                commands.entity(entity).try_insert(Recorded { owner: home.owner, ..part.clone() });
            }
            Ok(_) => {}
            Err(_) => pending.extend(below(entity)),
        }
    }
}
