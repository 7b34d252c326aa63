//! What the match has to tell the player.

use bevy::prelude::*;

/// The latest thing worth saying.
#[derive(Resource, Default)]
pub struct News(pub String);
