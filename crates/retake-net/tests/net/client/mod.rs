//! Joining, predicting and drawing.

mod extrapolation;
mod handshake;
mod load;
mod prediction;
mod replays;
mod time;
mod turns;
