//! Where the command writes a replay. A file appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use retake_lockstep::Fallible;

use crate::blame::about;

#[derive(clap::Args)]
pub struct Destination {
    /// The replay to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace FILE if it exists
    #[arg(short, long)]
    force: bool,
}

impl Destination {
    pub fn write(&self, bytes: &[u8]) -> Fallible {
        if self.output == Path::new("-") {
            let mut out = io::stdout();
            if out.is_terminal() {
                return Err("a replay is binary, so name a file with -o".into());
            }
            return Ok(out.write_all(bytes).and_then(|()| out.flush())?);
        }
        match self.write_file(bytes) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Err(format!("{} exists: pass --force to replace it", self.output.display()).into())
            }
            written => written.map_err(about(&self.output)),
        }
    }

    fn write_file(&self, bytes: &[u8]) -> io::Result<()> {
        // A rename would put a file in place of a device, a pipe or a link.
        if fs::metadata(&self.output).is_ok_and(|old| !old.is_file()) {
            return fs::write(&self.output, bytes);
        }
        let target = fs::canonicalize(&self.output).unwrap_or_else(|_| self.output.clone());
        let folder = target.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        let kept = if self.force { file.persist(&target) } else { file.persist_noclobber(&target) };
        kept.map(drop).map_err(|refusal| refusal.error)
    }
}
