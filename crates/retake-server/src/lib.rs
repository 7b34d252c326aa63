//! The Retake replay server, and the browser viewer that it embeds.
//!
//! The server is behind the feature `hosting`.

#[cfg(feature = "hosting")]
mod hosting;
mod origin;
mod viewer;

#[cfg(feature = "hosting")]
pub use hosting::{Error, Rebuilt, Server, ServerBuilder};
pub use viewer::Viewer;
