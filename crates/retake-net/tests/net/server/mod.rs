//! What a server sends, and to whom.

mod abuse;
mod budget;
mod calls;
mod convergence;
mod distances;
mod fog;
mod gone;
mod kill_cams;
mod load;
mod patches;
mod pauses;
mod relevancy;
mod resuming;
mod sources;
mod state;
