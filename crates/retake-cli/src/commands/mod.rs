//! One module for each command, with its arguments and what it prints.

pub mod check;
pub mod events;
pub mod export;
pub mod import;
pub mod info;
pub mod state;
