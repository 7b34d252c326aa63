//! Abilities as a game uses them: alone, and over a simulated link.

mod activation;
mod attributes;
mod convergence;
mod credit;
mod cues;
mod effects;
mod holding;
mod loading;
mod passives;
mod policies;
mod prediction;
mod solo;
mod steps;
mod table;
