//! Abilities as a game uses them: alone, and over a simulated link.

mod activation;
mod attributes;
mod audiences;
mod control;
mod convergence;
mod credit;
mod cues;
mod effects;
mod fog;
mod giveaways;
mod holding;
mod hotfixes;
mod last_cues;
mod loading;
mod mistakes;
mod passives;
mod policies;
mod prediction;
mod solo;
mod stealth;
mod steps;
mod table;
