//! The same bodies in codec 1, which only an earlier release writes.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::scene::{MOVING, RATE, Scene};
use crate::program::output_of;

const RELEASE: &str = "0ff00ca86b26898fc669d7591ac79bbefa1012d0";
const SOURCES: [&str; 5] =
    ["Cargo.toml", "Cargo.lock", "README.md", "crates/retake", "crates/retake-derive"];
const PROGRAM: &str = include_str!("../../codec1/main.rs");
const MANIFEST: &str = r#"
[package]
name = "codec1"
edition = "2024"

[[bin]]
name = "codec1"
path = "main.rs"

[dependencies]
retake = { path = "../crates/retake" }

[workspace]
"#;

pub fn record(scene: &Scene) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("crowd.retake");
    let mut child = Command::new(build().context("cannot build the release that wrote codec 1")?)
        .arg(&path)
        .args([MOVING.to_string(), RATE.to_string()])
        .stdin(Stdio::piped())
        .spawn()?;
    let mut input = child.stdin.take().context("the recorder has no input")?;
    for tick in scene.ticks() {
        let mut bytes = Vec::new();
        for body in scene.bodies(tick) {
            let parts = body.position.into_iter().chain(body.rotation).chain(body.velocity);
            bytes.extend(parts.flat_map(f32::to_le_bytes));
        }
        input.write_all(&bytes)?;
    }
    drop(input);
    ensure!(child.wait()?.success(), "the release failed to record");
    Ok(fs::read(path)?)
}

/// Builds the recorder beside this program, from the repository's history, and returns its path.
fn build() -> Result<PathBuf> {
    let release = std::env::current_exe()?.with_file_name(format!("release-{RELEASE}"));
    let package = release.join("codec1");
    fs::create_dir_all(&package)?;
    // Written last and only when it differs, so that later runs build nothing.
    let source = package.join("main.rs");
    if fs::read_to_string(&source).ok().as_deref() != Some(PROGRAM) {
        let repository = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
        let mut git = Command::new("git");
        let archive =
            output_of(git.args(["-C", repository, "archive", RELEASE]).args(SOURCES), &[])?;
        output_of(Command::new("tar").args(["-x", "-f", "-", "-C"]).arg(&release), &archive)?;
        fs::copy(release.join("Cargo.lock"), package.join("Cargo.lock"))?;
        fs::write(package.join("Cargo.toml"), MANIFEST)?;
        fs::write(&source, PROGRAM)?;
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--target-dir", "target"]).current_dir(&package);
    output_of(&mut cargo, &[])?;
    Ok(package.join("target/release/codec1"))
}
