use std::io::{Read, Seek};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use retake::{Limits, Replay};
use retake_formats::{Format, Importer};
use retake_viewer::Viewer;

use crate::commands::import;
use crate::exit::Exit;
use crate::input::Input;
use crate::output::print;
use crate::terminal;

/// A free port, so that several viewers can run at once.
pub const ANY_LOCAL_PORT: &str = "127.0.0.1:0";

#[derive(clap::Args)]
pub struct Args {
    /// The replay, anything that `import` takes, or - for standard input
    replay: PathBuf,
    /// The address to listen on. Port 0 is any that is free
    #[arg(long, value_name = "ADDR", default_value = ANY_LOCAL_PORT)]
    listen: String,
    /// Put a token in the link and serve nobody without it, as on any address but loopback
    #[arg(long)]
    require_token: bool,
    /// The most memory that decoding for the page takes [default: 512000000]
    #[arg(long, value_name = "BYTES")]
    memory: Option<usize>,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    let (mut viewer, name) = open(&args.replay, limits)?;
    if args.require_token {
        viewer = viewer.require_token();
    }
    if let Some(bytes) = args.memory {
        viewer = viewer.memory(bytes);
    }
    serve(viewer, &name, &args.listen, !args.no_open)
}

/// Serves the viewer until the process is stopped.
pub fn show(path: &Path, listen: &str, open_browser: bool, limits: Limits) -> Result<Exit> {
    let (viewer, name) = open(path, limits)?;
    serve(viewer, &name, listen, open_browser)
}

fn serve(mut viewer: Viewer, name: &str, listen: &str, open_browser: bool) -> Result<Exit> {
    let listener =
        TcpListener::bind(listen).with_context(|| format!("cannot listen on {listen}"))?;
    let address = listener.local_addr()?;
    let url = viewer.link(address)?;
    print(format!("{url}\n"))?;
    terminal::note(format_args!("Showing {name}. Press Ctrl+C to stop."));
    if address.ip().is_unspecified() {
        terminal::note("Others can open that link with this machine's name or address in it.");
    }
    if open_browser {
        // Some launchers return only when the browser closes.
        std::thread::spawn(move || {
            if open::that(&url).is_err() {
                terminal::warn(format_args!("could not start a browser: open {url} in one"));
            }
        });
    }
    viewer.serve(listener)?;
    Ok(Exit::Success)
}

/// The viewer, and the name that messages give its replay.
fn open(path: &Path, limits: Limits) -> Result<(Viewer, String)> {
    let input = Input::open(path)?;
    let name = input.name.clone();
    let viewer = match input.length {
        Some(length) => watch(path, name.clone(), length, limits),
        None => read_once(input, limits).map(Viewer::new),
    };
    let short_name =
        Path::new(&name).file_name().map_or(name.as_str().into(), |it| it.to_string_lossy());
    Ok((viewer.with_context(|| name.clone())?.name(short_name), name))
}

fn watch(path: &Path, name: String, length: u64, limits: Limits) -> Result<Viewer> {
    let is_first = AtomicBool::new(true);
    Ok(Viewer::open(path, limits, move |input, sink| {
        // Later conversions run behind the page, which says how they go.
        match is_first.swap(false, Ordering::Relaxed) {
            true => import::convert(input, &name, Some(length), sink, limits).map(drop),
            false => Importer::new().limits(limits).import(input, sink).map(drop),
        }
    })?)
}

/// For a pipe or a URL.
fn read_once(mut input: Input, limits: Limits) -> Result<Replay> {
    let (name, head) = (input.name.clone(), input.head()?);
    if Format::detect(&head).is_none() {
        return input.into_replay(head, limits);
    }
    // It has no name, so it goes with the process however that ends.
    let scratch = tempfile::tempfile().context("cannot make a temporary file")?;
    let mut file = import::convert(head.as_slice().chain(input), &name, None, scratch, limits)?;
    file.rewind()?;
    Ok(Replay::builder().limits(limits).from_reader(file)?)
}
