//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;

use bevy::prelude::*;
use clap::Parser;

/// A top-down shooter, with kill cams and a replay theatre. By default, you play alone against bots.
#[derive(Parser, Resource)]
#[command(name = "arena")]
pub struct Arguments {
    /// Lets others join at this address, such as 0.0.0.0:7450. Anyone who reaches it can.
    #[arg(long, value_name = "ADDRESS", group = "mode")]
    pub host: Option<SocketAddr>,
    /// Joins the match at this address.
    #[arg(long, value_name = "ADDRESS", group = "mode")]
    pub join: Option<SocketAddr>,
    /// Opens a replay in the theatre, and plays no match.
    #[arg(long, value_name = "FILE", group = "mode")]
    pub watch: Option<PathBuf>,
    /// The number of bots.
    #[arg(long, default_value_t = 3, conflicts_with = "join", value_parser = clap::value_parser!(u64).range(..=7))]
    pub bots: u64,
    /// The length of the match.
    #[arg(long, default_value_t = 120, conflicts_with = "join")]
    pub seconds: u64,
    /// Starts with lag and loss on. L switches them in the match.
    #[arg(long)]
    pub lag: bool,
    /// Where the match is recorded. A file that is there is moved aside.
    #[arg(long, value_name = "FILE", default_value = "arena.retake")]
    pub output: PathBuf,
}
