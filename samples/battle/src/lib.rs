//! A card battle for two, to show `retake-lockstep` and `retake-abilities` at work.
//!
//! This is a sample: its API and its rules may change in any release.
//!
//! The [`rules`] know nothing of who plays or how a match is shown. The [`bot`] only gives them
//! commands, and the [`narrator`] only reads frames.

pub mod bot;
pub mod narrator;
pub mod rules;
