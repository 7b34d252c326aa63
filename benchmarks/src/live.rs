//! The bytes to replicate a Rocket League match, beside Unreal's stream for it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use retake::{Player, Replay};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Server};

use crate::corpus::{self, Corpus};
use crate::report::Measurement;

pub fn run(corpus: &Corpus) -> Result<Vec<Measurement>> {
    let (sources, mut ours, mut theirs) = (corpus.matches()?, 0, 0);
    for source in &sources {
        ours += replicate(&Replay::from_bytes(corpus::import(source)?)?)?;
        theirs += stream_bytes(source).context("a match has no network stream")?;
    }
    Ok(vec![
        Measurement::new("Bytes to replicate a match live", ours / sources.len())
            .share_of("Unreal's stream in its file", theirs / sources.len()),
    ])
}

fn replicate(replay: &Replay) -> Result<usize> {
    let (schema, mut player) = (replay.schema(), Player::untyped(replay));
    let (mut server, mut client) =
        (Server::builder(schema).budget(u32::MAX).build()?, Client::new(schema)?);
    let conditions = Conditions::new().round_trip(Duration::from_millis(100)).loss(0.02);
    let (mut link, mut now) = (Link::new(1, conditions, 1), Duration::ZERO);
    let step = Duration::from_secs_f64(1.0 / schema.tick_rate());
    let mut send = |frame: retake::Frame<'_>| {
        now += step;
        server.update(frame, now)?;
        link.exchange(&mut server, &mut client, now);
        client.update(now);
        while client.poll_event().is_some() {}
        anyhow::Ok(server.stats(1).map_or(0, |stats| stats.bytes) as usize)
    };
    // A player's world cannot stand still at the end, so a copy of it is what is sent.
    let mut world = retake::World::new(schema);
    while let Some(frame) = player.step()? {
        world.copy_with(frame.world(), retake::CopyMode::Correction)?;
        for event in frame.events() {
            world.emit_value(event.name(), event.subject(), &event.row().to_value())?;
        }
        send(world.end_tick())?;
    }
    let bytes = (0..60).try_fold(0, |_, _| send(world.end_tick()))?;
    ensure!(client.world() == player.world(), "the client ends with another world");
    Ok(bytes)
}

/// The stream follows the header, the names of the levels and the keyframes.
fn stream_bytes(mut file: &[u8]) -> Option<usize> {
    fn number(file: &mut &[u8]) -> Option<i32> {
        Some(i32::from_le_bytes(file.split_off(..4)?.try_into().ok()?))
    }
    let header = usize::try_from(number(&mut file)?).ok()?;
    // The header's checksum, and the body's length and checksum.
    file.split_off(..header + 12)?;
    for _ in 0..number(&mut file)? {
        let length = number(&mut file)?;
        file.split_off(..length.unsigned_abs() as usize * if length < 0 { 2 } else { 1 })?;
    }
    let keyframes = usize::try_from(number(&mut file)?).ok()?;
    file.split_off(..12 * keyframes)?;
    usize::try_from(number(&mut file)?).ok()
}
