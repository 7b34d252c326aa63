//! Components and events that are recorded through `Reflect`.

mod columns;
mod component;
mod converter;
mod decode;
mod encode;
mod event;
mod floats;
mod leaf;
mod numbers;
mod options;
mod plan;

pub(crate) use component::ReflectedComponent;
pub(crate) use event::ReflectedEvent;
pub use options::Options;
