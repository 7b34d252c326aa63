//! Whole apps with no window, stepped by hand.

#![allow(unexpected_cfgs, reason = "deriving `Reflect` names targets that Rust 1.95 lacks")]

mod abilities;
mod assets;
mod clocks;
mod finishing;
mod game;
mod hierarchy;
mod http;
mod kill_cam;
mod net;
mod parts;
mod recording;
mod references;
mod replicon;
mod seeking;
mod subjects;
mod values;
