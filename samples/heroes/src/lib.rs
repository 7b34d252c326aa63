//! Four heroes of a MOBA. Their abilities are in `rules/`, with one step and one damage stage in Rust.

mod bot;
mod game;
mod skirmish;

pub use bot::Bot;
pub use game::{Body, Controls, Game, HEROES, Hero, TICK_RATE};
pub use skirmish::{Seat, Skirmish};
