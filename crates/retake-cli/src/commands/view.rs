use std::io::{Read, Seek};
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use retake::{Limits, Replay};
use retake_formats::Format;
use retake_viewer::Viewer;

use crate::commands::import;
use crate::exit::Exit;
use crate::input::{Input, Source};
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
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    show(&args.replay, &args.listen, !args.no_open, limits)
}

/// Serves the viewer until the process is stopped.
pub fn show(path: &Path, listen: &str, open_browser: bool, limits: Limits) -> Result<Exit> {
    let Source { name, replay } = open_or_import(path, limits)?;
    let listener =
        TcpListener::bind(listen).with_context(|| format!("cannot listen on {listen}"))?;
    let mut address = listener.local_addr()?;
    if !address.ip().is_loopback() {
        terminal::warn(format_args!("anyone who can reach {address} can read all of {name}"));
    }
    if address.ip().is_unspecified() {
        address.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
    }
    let url = format!("http://{address}/");
    print(format!("{url}\n"))?;
    terminal::note(format_args!("Showing {name}. Press Ctrl+C to stop."));
    if open_browser {
        // Some launchers return only when the browser closes.
        std::thread::spawn(move || {
            if open::that(&url).is_err() {
                terminal::warn(format_args!("could not start a browser: open {url} in one"));
            }
        });
    }
    let short_name =
        Path::new(&name).file_name().map_or(name.as_str().into(), |it| it.to_string_lossy());
    Viewer::new(replay).name(short_name).serve(listener)?;
    Ok(Exit::Success)
}

fn open_or_import(path: &Path, limits: Limits) -> Result<Source> {
    let mut input = Input::open(path)?;
    let name = input.name.clone();
    let head = input.head()?;
    let length = input.length;
    let open = || {
        if Format::detect(&head).is_none() {
            return input.into_replay(head, limits);
        }
        // It has no name, so it goes with the process however that ends.
        let scratch = tempfile::tempfile().context("cannot make a temporary file")?;
        let mut file =
            import::convert(head.as_slice().chain(input), &name, length, scratch, limits)?;
        file.rewind()?;
        Ok(Replay::builder().limits(limits).from_reader(file)?)
    };
    Ok(Source { replay: open().with_context(|| name.clone())?, name })
}
