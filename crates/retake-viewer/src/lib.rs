//! The browser viewer for Retake replays: its pages, and a local server for them.
//!
//! A [`Viewer`] shows one replay on this machine, as `retake view` does. [`embed`] puts the same
//! pages into a server that has many. The answers come from `retake-inspect`, which runs in the
//! browser if this build has its WebAssembly module, and else on the server.

mod local;
mod origin;
mod pages;
mod refusal;
mod routes;
mod workers;

pub use local::{Serving, Viewer};

pub mod embed {
    //! The viewer as part of an `axum` server. `retake-server` is one.
    //!
    //! The pages use relative addresses. `watch?replay=ID` asks `v1/replays/ID/view/`, with a
    //! session's cookie if it has one, so that is where to nest the [`routes()`].

    pub use crate::origin::Origin;
    pub use crate::pages::{Home, pages};
    pub use crate::refusal::Refusal;
    pub use crate::routes::{Budget, Opened, routes};
}
