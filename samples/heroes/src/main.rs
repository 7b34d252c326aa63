//! Has bots play a minute at 100 ms and 2% loss, and prints how each fared.
//!
//! Given a path, it records the match there.

use std::time::Duration;

use retake::Recorder;
use retake_abilities::{Hit, Result, Team};
use retake_heroes::{HEROES, Skirmish, TICK_RATE};
use retake_net::sim::Conditions;

fn main() -> Result<()> {
    let link = Conditions::new().round_trip(Duration::from_millis(100)).loss(0.02);
    let mut skirmish = Skirmish::new(link, 1)?;
    let homes = [[-6.0, -2.0], [-6.0, 2.0], [6.0, -2.0], [6.0, 2.0]];
    for ((hero, team), home) in HEROES.iter().zip([1, 1, 2, 2]).zip(homes) {
        skirmish.join(hero, Team(team), home, false)?;
    }
    // A second mage practises out of everyone's reach.
    skirmish.join(&HEROES[1], Team(1), [200.0, 0.0], false)?;

    let path = std::env::args_os().nth(1);
    let mut recorder =
        path.map(|path| Recorder::builder(&skirmish.game.schema).create(path)).transpose()?;
    let mut hits: Vec<Hit> = Vec::new();
    for _ in 0..60 * TICK_RATE {
        let frame = skirmish.tick()?;
        hits.extend(frame.events().iter().filter_map(|event| event.get::<Hit>()));
        if let Some(recorder) = &mut recorder {
            recorder.record(frame)?;
        }
    }
    recorder.map(Recorder::finish).transpose()?;

    println!("hero    dealt  absorbed  kills  corrections  late inputs");
    for seat in &skirmish.seats {
        let struck = || hits.iter().filter(|hit| hit.source == Some(seat.entity));
        let taken = hits.iter().filter(|hit| hit.target == seat.entity);
        let dealt = struck().fold(0.0, |sum, hit| sum + hit.dealt);
        let absorbed = taken.fold(0.0, |sum, hit| sum + hit.absorbed);
        let kills = struck().filter(|hit| hit.killed).count();
        let corrections = seat.client.stats().corrections;
        println!(
            "{:6} {dealt:6.0} {absorbed:9.0} {kills:6} {corrections:12} {:12}",
            seat.hero.name,
            seat.late_inputs.len()
        );
    }
    Ok(())
}
