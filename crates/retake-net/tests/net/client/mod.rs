//! Joining, predicting and drawing.

mod handshake;
mod prediction;
mod replays;
mod time;
mod turns;
