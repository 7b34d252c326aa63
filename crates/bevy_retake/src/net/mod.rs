//! Replicates the live world to players, with prediction. It needs the feature `net`.
//!
//! Insert a [`NetServer`] on one end, and spawn a [`NetClient`] on the other. Both apps need the
//! same registrations and the same fixed step.

mod client;
mod predict;
mod rerun;
mod schedule;
mod server;
mod serving;

use bevy_app::App;
pub use retake_net;

pub(crate) use client::has_client;
pub use client::{ClientNotice, NetClient};
pub(crate) use predict::Predictor;
pub use predict::{PlayerInput, PredictAppExt};
pub use schedule::{PredictedTick, PredictedUpdate, TurnInput};
pub(crate) use server::send;
pub use server::{NetServer, ServerNotice};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((client::plugin, server::plugin));
}
