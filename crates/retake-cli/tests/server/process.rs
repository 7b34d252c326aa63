use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::support::{Backend, WRITE_TOKEN};

/// The command, in the test's folder and with none of this machine's keys or tokens.
pub fn retake(backend: &Backend) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_retake"));
    let needed = std::env::vars_os().filter(|(name, _)| name.eq_ignore_ascii_case("SystemRoot"));
    command.current_dir(backend.path("")).env_clear().envs(needed).envs(backend.variables.clone());
    command
}

/// `retake serve`. Dropping it kills it.
pub struct Process {
    pub child: Child,
    pub url: String,
    log: PathBuf,
}

impl Process {
    pub fn serve(backend: &Backend) -> Self {
        let mut command = retake(backend);
        command.args(["serve", "--store", &backend.store, "--catalog", &backend.catalog]);
        Self::start(command.env("RETAKE_WRITE_TOKEN", WRITE_TOKEN), backend)
    }

    pub fn start(command: &mut Command, backend: &Backend) -> Self {
        let log = backend.path(&format!("{}.log", fastrand::u64(..)));
        command.args(["--listen", "127.0.0.1:0", "--log", "trace"]);
        let child =
            command.stdout(Stdio::piped()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let mut process = Self { child, url: String::new(), log };
        let line = BufReader::new(process.child.stdout.take().unwrap()).lines().next();
        process.url = line.unwrap_or_else(|| panic!("{}", process.log())).unwrap();
        process
    }

    pub fn address(&self) -> SocketAddr {
        self.url.trim_start_matches("http://").parse().unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}
