//! `#[derive(Replicate)]`. Use it through the `retake` crate.

mod attributes;
mod describe;
mod expand;
mod model;

use proc_macro::TokenStream;

/// Makes a struct or an enum a component, an event, or a field of one.
///
/// ```
/// use retake::{Entity, Replicate};
///
/// #[derive(Replicate, Default)]
/// #[retake(was = "Pawn")]
/// struct Body {
///     #[retake(precision = 0.01, role = "position")]
///     position: [f32; 3],
///     #[retake(precision = 0.01, rate_of = "position")]
///     velocity: [f32; 3],
///     #[retake(was = "hp", default = 100, audience = "team")]
///     health: u8,
///     target: Option<Entity>,
/// }
///
/// assert_eq!(Body::definition().fields[2].was, ["hp"]);
/// ```
///
/// # Types
///
/// | Rust | Recorded as |
/// |---|---|
/// | `bool`, `f32`, `f64` | the same |
/// | integers up to 64 bits, `usize`, `isize` | `i64` or `u64`, with the type's range |
/// | `[f32; 2]` to `[f32; 4]`, and `mint`'s vectors, points and quaternion | `vec2` to `vec4`, `quat` |
/// | `String`, `Box<str>`, `Arc<str>` | `string` |
/// | `Vec<u8>`, `Box<[u8]>` | `bytes` |
/// | other arrays, `Vec`, `Box<[T]>`, `VecDeque` | `list` |
/// | `HashMap`, `BTreeMap` | `map` |
/// | `HashSet`, `BTreeSet` | `map` to an empty struct |
/// | `Option<Entity>`, `Entity` | `entity`; null is `None` or `Entity::PLACEHOLDER` |
/// | `Option<T>` | an optional `T` |
/// | `Box<T>`, a derived newtype | `T` |
/// | tuples up to eight, derived structs | `struct`; unnamed fields are `0`, `1` and so on |
/// | derived enums | `enum` |
/// | `Duration` | `struct` of `secs` and `nanos` |
///
/// As a component or an event, a newtype or an enum has one field, `value`. The name of a generic
/// type leaves out its parameters, so wrap it to have two of its kind in one schema.
///
/// Unions, references, empty enums, recursive types and `Option<Option<_>>` do not compile. A type
/// that contains itself by way of another is reported as a cycle of constants:
///
/// ```compile_fail,E0391
/// #[derive(retake::Replicate)]
/// struct Room(Vec<Door>);
///
/// #[derive(retake::Replicate)]
/// struct Door(Option<Box<Room>>);
/// ```
///
/// # Attributes
///
/// All go in `#[retake(...)]`.
///
/// | On | Attribute | Meaning |
/// |---|---|---|
/// | anything | `name = "Body"` | The name that replays know it by, if not its name in Rust. |
/// | anything | `was = "Pawn"` | A former name. May be repeated. |
/// | type, field | `audience = "owner"` | Who may see it: `all`, `team`, `owner` or `server`. A type keeps its audience inside another. |
/// | type | `version = 2` | Raised when the meaning of a field changes. Starts at 1. |
/// | field | `precision = 0.01` | The step that it is rounded to. Also serves the floats inside that have none. |
/// | field | `role = "position"` | What it means to tools. `rotation` implies `quat` where that fits. |
/// | field | `quat` | Its `[f32; 4]`, also in an `Option`, list or map, is a quaternion: x, y, z, w. |
/// | field | `blend = "angle"` | How it moves between ticks: `step`, `linear`, `angle`, `radians` or `rotation`. |
/// | field | `rate_of = "position"` | It is the change per second of the field with this recorded name. |
/// | field | `default = 100` | Its value in replays that lack it, and where it is withheld. |
/// | field | `skip` | It is not recorded, and reads as its `default` attribute or its own type's `Default`. |
/// | field | `via = "[f32; 3]"` | It is cloned and recorded as this type, through `Into` both ways. For foreign types. |
///
/// # Defaults
///
/// A field with no `default` takes its value in the type's `Default`, if there is one that holds
/// for all generic parameters. An enum starts at its `#[default]` variant. A quaternion of zeros
/// is taken to mean no rotation.
#[proc_macro_derive(Replicate, attributes(retake))]
pub fn derive_replicate(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    match model::Container::parse(&input) {
        Ok(container) => expand::implement(&container).into(),
        Err(error) => error.into_compile_error().into(),
    }
}
