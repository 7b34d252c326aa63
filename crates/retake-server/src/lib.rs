//! The Retake replay server, and the browser viewer that it embeds.

mod viewer;

pub use viewer::Viewer;
