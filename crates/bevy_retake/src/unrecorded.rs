//! The report of what recorded entities have that is not recorded.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::component::ComponentInfo;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use bevy_transform::components::{GlobalTransform, TransformTreeChanged};

use crate::live::NamedPart;
use crate::registry::Registry;
use crate::{Recorded, Replayed};

/// For each template, the components on its live entities that a replay will lack.
///
/// What Bevy works out by itself, such as `GlobalTransform`, is left out. A type that is not in the
/// type registry has a name only with Bevy's feature `debug`.
pub fn unrecorded_components(world: &World) -> BTreeMap<String, BTreeSet<String>> {
    let recorded = world.get_resource::<Registry>().map(|registry| &registry.0.types);
    let types = world.get_resource::<AppTypeRegistry>().map(|types| types.read());
    let derived = derived_types();
    let is_missing = |info: &&ComponentInfo| {
        let is_known = |id| derived.contains(&id) || recorded.is_some_and(|it| it.contains(&id));
        !info.type_id().is_some_and(is_known)
    };
    let name = |info: &ComponentInfo| {
        let reflected = info.type_id().and_then(|id| types.as_ref()?.get_type_info(id));
        match reflected {
            Some(reflected) => reflected.type_path_table().short_path().to_owned(),
            None => info.name().shortname().to_string(),
        }
    };
    let mut report = BTreeMap::<_, BTreeSet<_>>::new();
    for archetype in world.archetypes().iter() {
        let entities = archetype.entities().iter().map(|it| world.entity(it.id()));
        let live = entities.filter(|it| !it.contains::<Replayed>() && !it.contains::<IsResource>());
        let templates: BTreeSet<_> =
            live.filter_map(|it| Some(it.get::<Recorded>()?.template.clone())).collect();
        for template in templates {
            let infos =
                archetype.components().iter().flat_map(|&id| world.components().get_info(id));
            for info in infos.filter(is_missing) {
                report.entry(template.to_string()).or_default().insert(name(info));
            }
        }
    }
    report
}

fn derived_types() -> Vec<TypeId> {
    vec![
        TypeId::of::<Recorded>(),
        TypeId::of::<NamedPart>(),
        TypeId::of::<ChildOf>(),
        TypeId::of::<Children>(),
        TypeId::of::<GlobalTransform>(),
        TypeId::of::<TransformTreeChanged>(),
        #[cfg(feature = "visibility")]
        TypeId::of::<bevy_camera::primitives::Aabb>(),
        #[cfg(feature = "visibility")]
        TypeId::of::<bevy_camera::visibility::InheritedVisibility>(),
        #[cfg(feature = "visibility")]
        TypeId::of::<bevy_camera::visibility::ViewVisibility>(),
        #[cfg(feature = "visibility")]
        TypeId::of::<bevy_camera::visibility::VisibilityClass>(),
    ]
}
