//! State of which each audience has a component of its own, so that others get no trace of it.

use retake::{Audience, Entity, Replicate, SchemaBuilder, World};

/// The audiences that leave someone out, from the widest.
pub(crate) const RESTRICTED: [Audience; 3] = [Audience::Team, Audience::Owner, Audience::Server];

/// A component that holds the part for `all`, and has siblings for the other audiences.
pub(crate) trait Part: Replicate + Default + PartialEq {
    /// Adds the sibling for a restricted audience, if it has one.
    fn describe_part(schema: SchemaBuilder, audience: Audience) -> SchemaBuilder;

    /// The part for exactly this audience.
    fn part(world: &World, entity: Entity, audience: Audience) -> Option<Self>;

    /// Stores it as the part for exactly this audience.
    fn set_part(self, world: &mut World, entity: Entity, audience: Audience) -> retake::Result<()>;
}

/// One whose parts make a whole.
pub(crate) trait Parted: Part {
    /// Takes in the part of a narrower audience.
    fn merge(&mut self, part: Self);

    /// All the parts that someone in `audience` sees.
    fn seen_by(world: &World, entity: Entity, audience: Audience) -> Self {
        let mut whole = Self::part(world, entity, Audience::All).unwrap_or_default();
        for narrower in RESTRICTED.into_iter().filter(|each| *each <= audience) {
            if let Some(part) = Self::part(world, entity, narrower) {
                whole.merge(part);
            }
        }
        whole
    }
}

/// A schema has a sibling only if the rules use its audience.
pub(super) fn get_sibling<T: Replicate>(world: &World, entity: Entity) -> Option<T> {
    world.schema().has_component::<T>().then(|| world.get(entity))?
}

/// A component that holds nothing is removed, so that equal states are equal worlds.
pub(super) fn store<T: Replicate + Default + PartialEq>(
    world: &mut World,
    entity: Entity,
    value: &T,
) -> retake::Result<()> {
    if *value != T::default() {
        world.set(entity, value)
    } else if world.schema().has_component::<T>() {
        world.remove::<T>(entity)
    } else {
        Ok(())
    }
}

/// Declares the siblings of a component, and implements [`Part`].
///
/// The `details` of each part are stored beside it, and joined to it when it is read.
macro_rules! parted {
    ($whole:ident { $($audience:ident => $(#[$options:meta])* $sibling:ident,)* } $(, details: $details:ty)?) => {
        $(
            #[derive(Default, PartialEq, retake::Replicate)]
            $(#[$options])*
            pub(crate) struct $sibling {
                pub part: $whole,
            }
        )*

        impl super::Part for $whole {
            fn describe_part(
                schema: retake::SchemaBuilder,
                audience: retake::Audience,
            ) -> retake::SchemaBuilder {
                $(let schema = <$details as super::Part>::describe_part(schema, audience);)?
                match audience {
                    $(retake::Audience::$audience => schema.component::<$sibling>(),)*
                    _ => schema,
                }
            }

            fn part(
                world: &retake::World,
                entity: retake::Entity,
                audience: retake::Audience,
            ) -> Option<Self> {
                let part: Option<Self> = match audience {
                    retake::Audience::All => world.get(entity),
                    $(retake::Audience::$audience => {
                        Some(super::parts::get_sibling::<$sibling>(world, entity)?.part)
                    })*
                    _ => None,
                };
                $(
                    let mut part = part;
                    if let Some(part) = &mut part
                        && world.schema().has_component::<$details>()
                        && let Some(details) = <$details as super::Part>::part(world, entity, audience)
                    {
                        details.add_to(part);
                    }
                )?
                part
            }

            fn set_part(
                self,
                world: &mut retake::World,
                entity: retake::Entity,
                audience: retake::Audience,
            ) -> retake::Result<()> {
                $(super::Part::set_part(<$details>::of(&self), world, entity, audience)?;)?
                match audience {
                    $(retake::Audience::$audience => {
                        super::parts::store(world, entity, &$sibling { part: self })
                    })*
                    _ => super::parts::store(world, entity, &self),
                }
            }
        }
    };
}

pub(super) use parted;
