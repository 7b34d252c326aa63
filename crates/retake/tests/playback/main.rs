//! What a game's replay feature does: the clock, blending, filters, rings, clips and updates.

mod attachments;
mod blending;
mod clips;
mod controls;
mod damage;
mod filters;
mod game;
mod gone;
mod host;
mod random_walk;
mod rate;
mod rerun;
mod reverse;
mod ring;
mod secrets;
mod seeking;
mod taking_over;
mod updates;
