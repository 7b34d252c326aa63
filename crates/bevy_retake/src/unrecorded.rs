//! The report of what recorded entities have that is not recorded.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::component::{ComponentId, ComponentInfo};
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use bevy_reflect::TypePathTable;
use bevy_transform::components::{GlobalTransform, TransformTreeChanged};
use retake::ErrorKind;

use crate::live::{NamedPart, is_live};
use crate::registry::Registry;
use crate::{Recorded, Replayed};

/// For each template, the components on its live entities that a replay will lack.
///
/// What Bevy works out by itself, such as `GlobalTransform`, is left out. A type that is not in the
/// type registry has its name only with Bevy's feature `debug`, and is else numbered.
pub fn unrecorded_components(world: &World) -> BTreeMap<String, BTreeSet<String>> {
    let named = |ids: BTreeSet<_>| ids.into_iter().map(|id| name(world, id)).collect();
    by_template(world).into_iter().map(|(template, ids)| (template, named(ids))).collect()
}

/// What the live game has that taking control would leave it without.
#[derive(Default)]
pub(crate) struct Losses {
    components: BTreeSet<ComponentId>,
    has_pivots: bool,
}

impl Losses {
    pub fn note(&mut self, world: &mut World) {
        self.components.extend(by_template(world).into_values().flatten());
        let mut children = world.query_filtered::<(Entity, &ChildOf), With<Recorded>>();
        self.has_pivots |= children.iter(world).any(|(child, child_of)| {
            let is_keyed = world.get::<Recorded>(child).is_some_and(|it| it.key.is_some());
            world.get::<Recorded>(child_of.parent()).is_none() && !is_keyed && is_live(world, child)
        });
    }

    /// Says what the game has not given back. Bevy gives back its own as it draws.
    pub fn remaining(self, world: &mut World) -> Option<retake::Error> {
        let mut kept = Self::default();
        kept.note(world);
        let is_of_bevy = |id| type_path(world, id).is_some_and(|it| it.path().starts_with("bevy_"));
        let lost = self.components.difference(&kept.components).filter(|&&id| !is_of_bevy(id));
        let mut lost: Vec<_> = lost.map(|&id| format!("`{}`", name(world, id))).collect();
        if self.has_pivots && !kept.has_pivots {
            lost.push("their parents that are not `Recorded`".to_owned());
        }
        let reason = format!(
            "control was taken, but the entities are now without {}: record what they need, or add \
             it on `ControlTaken`",
            lost.join(", ")
        );
        (!lost.is_empty()).then(|| retake::Error::new(ErrorKind::MissingState, reason))
    }
}

fn type_path(world: &World, id: ComponentId) -> Option<&'static TypePathTable> {
    let type_id = world.components().get_info(id)?.type_id()?;
    Some(world.get_resource::<AppTypeRegistry>()?.read().get_type_info(type_id)?.type_path_table())
}

fn name(world: &World, id: ComponentId) -> String {
    if let Some(path) = type_path(world, id) {
        return path.short_path().to_owned();
    }
    // Without the feature `debug`, Bevy gives every type one and the same remark for a name.
    let name = world.components().get_name(id).filter(|name| name.contains("::"));
    name.map_or_else(|| format!("component {}", id.index()), |name| name.shortname().to_string())
}

fn by_template(world: &World) -> BTreeMap<String, BTreeSet<ComponentId>> {
    let recorded = world.get_resource::<Registry>().map(|registry| &registry.0.types);
    let derived = derived_types();
    let is_known = |id| derived.contains(&id) || recorded.is_some_and(|it| it.contains(&id));
    let is_missing = |id: &ComponentId| {
        !world.components().get_info(*id).and_then(ComponentInfo::type_id).is_some_and(is_known)
    };
    let mut report = BTreeMap::<_, BTreeSet<_>>::new();
    for archetype in world.archetypes().iter() {
        let entities = archetype.entities().iter().map(|it| world.entity(it.id()));
        let live = entities.filter(|it| !it.contains::<Replayed>() && !it.contains::<IsResource>());
        let templates: BTreeSet<_> =
            live.filter_map(|it| Some(it.get::<Recorded>()?.template.clone())).collect();
        for template in templates {
            for id in archetype.components().iter().copied().filter(is_missing) {
                report.entry(template.to_string()).or_default().insert(id);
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
