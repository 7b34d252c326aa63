//! Marks the named descendants of those who asked for it.

use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use super::Pending;
use super::standing::{is_live, with_descendants};
use crate::Recorded;
use crate::mirror::ancestors;

/// Has a marker that the plugin gave it, and whose owner is thus for the plugin to keep up.
#[derive(Component, Clone)]
pub(crate) struct NamedPart;

/// A named descendant with this component is a part, even if its home did not ask for any.
#[derive(Resource)]
#[cfg_attr(not(feature = "animation"), allow(dead_code))]
pub(crate) struct PartsWith(pub ComponentId);

pub(super) fn mark(world: &mut World) {
    let noted = with_descendants(world, &world.resource::<Pending>().entities);
    for entity in noted {
        let name = world.get::<Name>(entity).filter(|_| world.get::<Recorded>(entity).is_none());
        let Some(name) = name else { continue };
        let home = ancestors(world, entity).find_map(|it| Some((it, world.get::<Recorded>(it)?)));
        let Some((_, marker)) = home.filter(|(home, _)| is_live(world, *home)) else { continue };
        let part = Recorded::new("part").key(name.as_str());
        let always = world.get_resource::<PartsWith>();
        if marker.named_parts {
            let part = Recorded { owner: marker.owner, ..part.named_parts() };
            world.entity_mut(entity).insert((part, NamedPart));
        } else if always.is_some_and(|it| world.entity(entity).contains_id(it.0)) {
            world.entity_mut(entity).insert(part);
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
