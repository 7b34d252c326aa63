use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use retake::{Filter, Limits};
use tempfile::NamedTempFile;

use crate::exit::Exit;
use crate::input::{Input, Source};
use crate::output::print;
use crate::{remote, seconds, terminal};

#[derive(clap::Args)]
#[command(
    after_help = "The server's write token, or a signed token for the upload, is taken from RETAKE_TOKEN."
)]
pub struct Args {
    /// The replay, or - for standard input
    file: PathBuf,
    /// The server's URL, such as http://localhost:7420
    server: String,
    /// Name the replay, with a-z, 0-9, - and _. Sending a file again under its id resumes
    #[arg(long)]
    id: Option<String>,
    /// Keep it from viewers for this long after it arrives, such as 120 or 2m
    #[arg(long, value_name = "TIME", value_parser = seconds::parse)]
    delay: Option<Duration>,
    /// Send only what has the audience `all`, so that it can be read with no token
    #[arg(long)]
    public: bool,
}

pub fn run(args: &Args, limits: Limits) -> Result<Exit> {
    if args.file.to_str().is_some_and(remote::is_url) {
        bail!("expected a file, and then the server's URL");
    }
    let mut upload = remote::client(limits)?.upload(&args.server);
    if let Some(id) = &args.id {
        upload = upload.id(id);
    }
    if let Some(delay) = args.delay {
        upload = upload.delay(delay);
    }
    let mut input = Input::open(&args.file)?;
    let piped =
        input.length.is_none().then(|| scratch(|file| Ok(io::copy(&mut input, file).map(drop)?)));
    let piped = piped.transpose().with_context(|| input.name.clone())?;
    let path = piped.as_ref().map_or(args.file.as_path(), NamedTempFile::path);
    let public = args.public.then(|| public_part(path, limits)).transpose()?;
    let source = Source { name: input.name, ..Source::open(path, limits)? };
    _ = source.warn();
    if args.public {
        source.warn_of_hidden_attachments();
    }

    let path = public.as_ref().map_or(path, NamedTempFile::path);
    let bar = terminal::progress("Uploading", Some(path.metadata()?.len()));
    let sent = upload.send_file(path, |bytes| bar.set_position(bytes));
    drop(bar);
    let blame = || format!("cannot upload to {}", remote::shown(&args.server));
    let url = sent.map_err(remote::explain).with_context(blame)?;
    // Not on standard output, which scripts take whole as the URL.
    if let Some((server, id)) = url.rsplit_once("/v1/replays/") {
        terminal::note(format_args!("watch it at {server}/watch?replay={id}"));
    }
    print(url + "\n")?;
    Ok(Exit::Success)
}

fn public_part(path: &Path, limits: Limits) -> Result<NamedTempFile> {
    let Source { name, replay } = Source::open(path, limits)?;
    let clip = replay.clip().filter(Filter::new().public());
    scratch(|file| Ok(clip.write(BufWriter::new(file))?.flush()?)).context(name)
}

fn scratch(fill: impl FnOnce(&mut File) -> Result<()>) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new().context("cannot make a temporary file")?;
    fill(file.as_file_mut()).map(|()| file)
}
