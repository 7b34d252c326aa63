//! The recordings that others made.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use boxcars::{ParserBuilder, RigidBody};

pub struct Corpus(PathBuf);

impl Corpus {
    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn matches(&self) -> Result<Vec<Vec<u8>>> {
        self.read("rocket-league", "replay")
    }

    pub fn read(&self, folder: &str, extension: &str) -> Result<Vec<Vec<u8>>> {
        self.paths(folder, extension)?.iter().map(|path| Ok(std::fs::read(path)?)).collect()
    }

    pub fn paths(&self, folder: &str, extension: &str) -> Result<Vec<PathBuf>> {
        let folder = self.0.join(folder);
        let hint = || format!("cannot read {}: see `--corpus`", folder.display());
        let entries = folder.read_dir().with_context(hint)?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|each| each == extension));
        paths.sort();
        ensure!(!paths.is_empty(), "{} has no .{extension} file", folder.display());
        Ok(paths)
    }
}

pub fn import(source: &[u8]) -> Result<Vec<u8>> {
    Ok(retake_formats::Importer::new().import(source, Vec::new())?)
}

pub fn parse_match(source: &[u8]) -> Result<boxcars::Replay> {
    Ok(ParserBuilder::new(source).must_parse_network_data().parse()?)
}

pub fn frames(parsed: &boxcars::Replay) -> &[boxcars::Frame] {
    parsed.network_frames.as_ref().map_or(&[], |network| &network.frames)
}

/// The cars and balls that a frame moves, by actor.
pub fn bodies(frame: &boxcars::Frame) -> impl Iterator<Item = (i32, &RigidBody)> {
    frame.updated_actors.iter().filter_map(|update| match &update.attribute {
        boxcars::Attribute::RigidBody(body) => Some((update.actor_id.0, body)),
        _ => None,
    })
}
