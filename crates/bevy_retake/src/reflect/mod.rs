//! Components and events that are recorded through `Reflect`.

mod columns;
mod component;
mod converted;
mod converter;
mod custom;
mod decode;
mod encode;
mod event;
mod floats;
mod leaf;
mod numbers;
mod options;
mod plan;
mod rows;
mod timer_columns;
mod timers;

pub(crate) use component::ReflectedComponent;
pub(crate) use converted::ConvertedComponent;
pub use event::RecordableTrigger;
pub(crate) use event::ReflectedEvent;
pub use options::Options;
