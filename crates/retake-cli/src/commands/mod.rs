//! One module for each command, with its arguments and what it prints.

pub mod check;
pub mod clip;
pub mod compat;
pub mod completions;
pub mod demo;
pub mod diff;
pub mod events;
pub mod export;
pub mod history;
pub mod import;
pub mod info;
pub mod repair;
#[cfg(feature = "serve")]
pub mod serve;
pub mod state;
#[cfg(feature = "serve")]
pub mod token;
pub mod upload;
pub mod view;
