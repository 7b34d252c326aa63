//! Runs Retake and each peer on the same work, checks both answers, and prints a table.
//!
//! `docs/performance.md` has the method.

mod arena;
mod battles;
mod capture;
mod corpus;
mod crowd;
mod live;
mod long_replay;
mod matches;
mod mocap;
mod netcode;
mod puppets;
mod report;
mod timing;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use corpus::Corpus;
use report::Measurement;

/// Measures Retake beside its peers. Build it with `--release`.
#[derive(Parser)]
struct Arguments {
    /// The groups to run [default: all]
    groups: Vec<Group>,
    /// A folder that holds `rocket-league/*.replay` and `bvh/*.bvh`
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/corpus"))]
    corpus: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Seek in this replay and print the memory that it took, as `long-replay` does in a child
    #[arg(long, hide = true)]
    memory_of: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Group {
    Matches,
    Mocap,
    Puppets,
    Arena,
    Capture,
    LongReplay,
    Netcode,
    Live,
    Battles,
}

impl Group {
    fn run(self, corpus: &Corpus) -> Result<Vec<Measurement>> {
        match self {
            Self::Matches => matches::run(corpus),
            Self::Mocap => mocap::run(corpus),
            Self::Puppets => puppets::run(corpus),
            Self::Arena => arena::run(),
            Self::Capture => capture::run(corpus),
            Self::LongReplay => long_replay::run(corpus),
            Self::Netcode => netcode::run(corpus),
            Self::Live => live::run(corpus),
            Self::Battles => battles::run(),
        }
    }
}

fn main() -> Result<()> {
    let Arguments { groups, corpus, json, memory_of } = Arguments::parse();
    if let Some(path) = memory_of {
        return long_replay::print_memory(&path);
    }
    anyhow::ensure!(!cfg!(debug_assertions), "times mean nothing without `--release`");
    let (corpus, mut measurements) = (Corpus::at(corpus), Vec::new());
    for group in if groups.is_empty() { Group::value_variants() } else { &groups } {
        eprintln!("running {group:?}");
        measurements.extend(group.run(&corpus).with_context(|| format!("{group:?} failed"))?);
    }
    let text = if json { report::json(&measurements)? } else { report::table(&measurements) };
    println!("{text}");
    Ok(())
}
