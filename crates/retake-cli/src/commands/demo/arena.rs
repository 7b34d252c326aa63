use std::fmt::Write as _;

use anyhow::Result;
use retake_arena::{Demo, Host, PlayerSummary, TICK_RATE};

use super::{Args, BOTS, Played};
use crate::terminal::count;

pub fn play(args: &Args) -> Result<Played> {
    let mut demo = Demo::new(BOTS, args.seed, args.link())?;
    args.run_ticks(TICK_RATE, || demo.tick())?;
    let (server, players) = demo.finish()?;
    let mut played = Played {
        outcome: count(players.iter().map(|player| u64::from(player.deaths)).sum(), "kill"),
        table: "client    kills  deaths  predictions  rejections  corrections  bytes sent  replay bytes\n"
            .into(),
        replays: vec![server],
        dropped: Vec::new(),
    };
    for player in players {
        let PlayerSummary {
            owner, kills, deaths, predictions, rejections, corrections, bytes, ..
        } = player;
        let (name, replay) = (format!("{owner} {}", Host::name(owner)), player.replay.len());
        writeln!(
            played.table,
            "{name:9} {kills:5} {deaths:7} {predictions:12} {rejections:11} {corrections:12} {bytes:11} {replay:13}"
        )?;
        played.replays.push(player.replay);
        played.dropped.extend(player.dropped.map(|reason| (Host::name(owner), reason)));
    }
    Ok(played)
}
