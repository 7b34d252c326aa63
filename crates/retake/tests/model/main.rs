//! Holds the world, the recorder and the player against a plain map of maps.

mod bodies;
mod bulk;
mod coding;
mod column_damage;
mod columns;
mod comparing;
mod crowd;
mod descriptions;
mod dice;
mod emitting;
mod files;
mod history;
mod identity;
mod league;
mod mirror;
mod number_sizes;
mod openings;
mod preface_promises;
mod properties;
#[path = "../recording/records.rs"]
mod records;
mod refusals;
mod schemas;
mod seeking;
mod shortcuts;
mod sizes;
mod subjects;
#[cfg(debug_assertions)]
mod unknown_types;
mod values;
