//! The `retake` command, run as a user runs it.

mod comparing;
mod cutting;
mod damage;
mod datasets;
mod demo;
mod golden;
mod importing;
mod outputs;
mod reading;
mod tables;

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// Two seconds of play, from tick 30. Written as export writes it.
const SHOW: &str = concat!(
    r#"{"retake":1,"tick_rate":30,"components":{"Body":{"fields":{"health":{"type":"i64","default":100}}}},"#,
    r#""events":{"Kill":{"fields":{"killer":{"type":"entity"}}},"Bell":{"fields":{}}},"meta":{"title":"Théâtre"}}"#,
    "\n",
    r#"{"tick":30,"spawn":[{"id":7,"template":"puppet"}],"set":[{"id":7,"components":{"Body":{"health":100}}}]}"#,
    "\n",
    r#"{"tick":45,"set":[{"id":7,"components":{"Body":{"health":40}}}],"events":[{"name":"Bell","fields":{}}]}"#,
    "\n",
    r#"{"tick":90,"despawn":[7],"events":[{"name":"Kill","subject":7,"fields":{"killer":7}}]}"#,
    "\n",
);

/// A folder that starts with `show.jsonl` and `show.retake`.
struct Folder(TempDir);

struct Printed {
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("show.jsonl", SHOW);
        folder.ok("import show.jsonl -o show.retake");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn count_files(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    fn process(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_retake"));
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    fn command(&self, arguments: &str) -> Command {
        Command::from_std(self.process(arguments))
    }

    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> Printed {
        let done = self.command(arguments).assert().code(code);
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        Printed { out: text(&done.get_output().stdout), err: text(&done.get_output().stderr) }
    }

    /// Expects success with no warning, and returns the output.
    #[track_caller]
    fn ok(&self, arguments: &str) -> String {
        let Printed { out, err } = self.run(arguments, 0);
        assert_eq!(err, "");
        out
    }

    /// Expects one line of error that holds each of `parts`, with nothing written.
    #[track_caller]
    fn refuses(&self, arguments: &str, parts: &[&str]) {
        let before = self.count_files();
        let Printed { out, err } = self.run(arguments, 2);
        assert_eq!((&*out, err.lines().count(), self.count_files()), ("", 1, before), "{err}");
        assert!(parts.iter().all(|part| err.contains(part)), "{err}");
    }
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A replay with a change and an event at each tick, ten to a second.
fn long_script(ticks: u64) -> String {
    let start = SHOW
        .lines()
        .take(2)
        .collect::<Vec<_>>()
        .join("\n")
        .replace(r#""tick_rate":30"#, r#""tick_rate":10"#);
    let frame = r#"{"tick":@,"set":[{"id":7,"components":{"Body":{"health":#}}}],"events":[{"name":"Bell"}]}"#;
    let frames = (31..30 + ticks).map(|tick| {
        frame.replace('@', &tick.to_string()).replace('#', &(tick.pow(3) % 99_991).to_string())
    });
    std::iter::once(start).chain(frames).collect::<Vec<_>>().join("\n") + "\n"
}
