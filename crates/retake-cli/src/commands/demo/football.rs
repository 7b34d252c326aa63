use std::fmt::Write as _;

use anyhow::Result;
use retake_football::{Demo, PlayerSummary, TICK_RATE};

use super::{Args, Played};

pub fn play(args: &Args) -> Result<Played> {
    let mut demo = Demo::new(args.seed, args.link())?;
    args.run_ticks(TICK_RATE, || demo.tick())?;
    let [first, second] = demo.host().score().goals;
    let (server, players) = demo.finish()?;
    let mut played = Played {
        outcome: format!("A score of {first} to {second}"),
        table: "client     team  touches  corrections  bytes sent  replay bytes\n".into(),
        replays: vec![server],
        dropped: Vec::new(),
    };
    for player in players {
        let PlayerSummary { owner, team, touches, corrections, bytes, .. } = player;
        let (name, replay) = (format!("{owner} {}", player.name), player.replay.len());
        writeln!(
            played.table,
            "{name:9} {team:5} {touches:8} {corrections:12} {bytes:11} {replay:13}"
        )?;
        played.replays.push(player.replay);
        played.dropped.extend(player.dropped.map(|reason| (player.name, reason)));
    }
    Ok(played)
}
