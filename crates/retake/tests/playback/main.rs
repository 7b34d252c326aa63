//! What a game's replay feature does: the clock, blending, filters, rings, clips and updates.

mod blending;
mod clips;
mod controls;
mod damage;
mod filters;
mod game;
mod host;
mod random_walk;
mod rate;
mod reverse;
mod ring;
mod seeking;
mod updates;
