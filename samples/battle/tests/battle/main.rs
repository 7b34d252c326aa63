//! The rules, their replays and the command.

mod command;
mod replays;
mod rules;
