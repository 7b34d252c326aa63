//! The `retake` command: argument parsing and printing only.
//!
//! It is a library too, so that a binding can bring the command along.

mod commands;
mod exit;
mod folder;
mod input;
mod interrupt;
mod limit;
mod output;
mod pipe;
mod position;
mod remote;
mod seconds;
mod terminal;
mod threads;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};
use retake::{ErrorKind, Limits};

use commands::{
    check, clip, compat, demo, diff, events, export, history, import, info, repair, state, view,
};
use exit::Exit;
use limit::Limit;

/// Import, export, inspect, cut and check game replays.
#[derive(Parser)]
#[command(name = "retake", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Change a limit: entities, events, fields, depth, value_bytes, world_bytes or record_bytes
    #[arg(long, global = true, value_name = "NAME=VALUE", display_order = 100)]
    limit: Vec<Limit>,
}

#[derive(Subcommand)]
enum Command {
    /// Convert JSON Lines, a Rocket League match or BVH to a replay
    Import(import::Args),
    /// Write a replay as JSON Lines or Parquet tables, or a folder of them as one dataset
    Export(export::Args),
    /// Show a replay's metadata, schema, length and size
    Info(info::Args),
    /// Print the world at some moments, one JSON line for each
    State(state::Args),
    /// Print the events, one JSON line for each
    Events(events::Args),
    /// Decode everything, and exit with 1 if a part is damaged or the recording is unfinished
    Check(check::Args),
    /// Print each change of one entity, one JSON line for each
    History(history::Args),
    /// Write all that is readable of a damaged or unfinished replay as a whole one
    Repair(repair::Args),
    /// Write a span of a replay as a replay of its own
    Clip(clip::Args),
    /// Print the first difference in frames, ignoring metadata and attachments; exit with 1 if any
    Diff(diff::Args),
    /// Show how one schema reads through another, and exit with 1 if a field cannot be converted
    Compat(compat::Args),
    /// Have bots play a networked match, record it and open the viewer
    Demo(demo::Args),
    /// Watch and inspect a replay in the browser
    View(view::Args),
    /// Send a replay to a server, and print its URL
    Upload(commands::upload::Args),
    /// Print a script that completes these commands in a shell
    Completions(commands::completions::Args),
    /// Run the replay server: uploads, live viewing and a searchable library
    #[cfg(feature = "serve")]
    Serve(Box<commands::serve::Args>),
    /// Print a signed token that lets a player upload, read or delete one replay
    #[cfg(feature = "serve")]
    Token(commands::token::Args),
    /// Make a server's catalogue again from its store
    #[cfg(feature = "serve")]
    RebuildCatalog(commands::serve::Storage),
}

/// Runs the command, and returns its exit code. The first argument is the program's name.
///
/// It takes over the process: it may install signal handlers, and may exit.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    dispatch(arguments.into_iter().collect()) as u8
}

fn dispatch(arguments: Vec<OsString>) -> Exit {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => return refuse_arguments(&error),
    };
    let limits = cli.limit.iter().fold(Limits::default(), |limits, limit| limit.apply(limits));
    let result = match cli.command {
        Command::Import(args) => import::run(&args, limits),
        Command::Export(args) => export::run(&args, limits),
        Command::Info(args) => info::run(&args, limits),
        Command::State(args) => state::run(&args, limits),
        Command::Events(args) => events::run(&args, limits),
        Command::Check(args) => check::run(&args, limits),
        Command::History(args) => history::run(&args, limits),
        Command::Repair(args) => repair::run(&args, limits),
        Command::Clip(args) => clip::run(&args, limits),
        Command::Diff(args) => diff::run(&args, limits),
        Command::Compat(args) => compat::run(&args, limits),
        Command::Demo(args) => demo::run(&args, limits),
        Command::View(args) => view::run(&args, limits),
        Command::Upload(args) => commands::upload::run(&args, limits),
        Command::Completions(args) => commands::completions::run(&args, Cli::command()),
        #[cfg(feature = "serve")]
        Command::Serve(args) => commands::serve::run(*args, &cli.limit),
        #[cfg(feature = "serve")]
        Command::Token(args) => commands::token::run(args),
        #[cfg(feature = "serve")]
        Command::RebuildCatalog(args) => commands::serve::rebuild(args, &cli.limit),
    };
    result.unwrap_or_else(|error| fail(&error))
}

/// Prints clap's complaint on one line, like every other error. Help is printed as it is.
fn refuse_arguments(error: &clap::Error) -> Exit {
    let text = error.to_string();
    let Some(text) = text.strip_prefix("error: ") else { error.exit() };
    let parts = text
        .split("\n\n")
        .filter(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
    let parts: Vec<_> =
        parts.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    terminal::error(format_args!("{} (see --help)", parts.join("; ")));
    Exit::Unusable
}

fn fail(error: &anyhow::Error) -> Exit {
    // The reader has all that it wants, as in `retake events m.retake | head`.
    if error.chain().any(output::is_closed_pipe) {
        return Exit::Success;
    }
    let kind = error.downcast_ref().map(retake::Error::kind);
    let hint =
        if kind == Some(ErrorKind::Limit) { "; --limit NAME=VALUE changes a limit" } else { "" };
    // One of Retake's own errors has the words of its source already.
    let own = error.chain().position(|cause| cause.is::<retake::Error>());
    let causes = error.chain().take(own.map_or(usize::MAX, |index| index + 1));
    let line = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    terminal::error(format_args!("{line}{hint}"));
    Exit::Unusable
}
