//! A server that runs the documented loop, while one of its players goes away.

use std::time::Duration;

use retake::{Replicate, Schema, Spawn, World};
use retake_abilities::{Effects, Rulebook, Turn, attribute};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, DisconnectReason, Server};

const TICK: Duration = Duration::from_millis(20);

const RULES: &str = r#"
[attributes]
health = { base = 100 }

[effects.poison]
duration = 4
period = 1
modifiers = [{ attribute = "health", add = -10 }]
"#;

#[derive(Default, Replicate)]
struct Controls {
    cast: bool,
}

/// Poisons a player at 1 s. Returns their health at 3.5 s and at 10.5 s, and their effects then.
///
/// They are silent from 1.2 s on, when `leave` is called.
fn poisoned(timeout: Duration, leave: impl Fn(&mut Server)) -> (Vec<f64>, usize) {
    let rules = Rulebook::builder().toml("rules.toml", RULES).build().unwrap();
    let schema = rules.describe(Schema::builder().event::<Controls>().tick_rate(50));
    let schema = schema.build().unwrap();
    let mut server = Server::builder(&schema).timeout(timeout).build().unwrap();
    let (mut client, mut link) =
        (Client::new(&schema).unwrap(), Link::new(1, Conditions::new(), 0));
    let mut world = World::new(&schema);
    let pawn = world.spawn_with(Spawn::new("pawn").owner(1)).unwrap();
    rules.run(&mut world, Turn::authority(0)).add_attribute(pawn, "health").unwrap();

    let mut healths = Vec::new();
    for tick in 0..=525 {
        let now = TICK * tick;
        match tick {
            50 => {
                let mut run = rules.run(&mut world, Turn::authority(server.next_tick()));
                assert!(run.apply(pawn, "poison", None, &[]).unwrap());
            }
            60 => leave(&mut server),
            175 | 525 => healths.push(attribute(&world, pawn, "health").unwrap().current),
            _ => {}
        }
        for (turn, _) in server.turns::<Controls>() {
            for actor in turn.owned(&world) {
                rules.run(&mut world, turn).tick(actor, &[]).unwrap();
            }
        }
        server.update(world.end_tick(), now).unwrap();
        if tick < 60 {
            link.exchange(&mut server, &mut client, now);
            client.update(now);
        }
    }
    assert!(!server.is_connected(1));
    (healths, world.get::<Effects>(pawn).map_or(0, |effects| effects.iter().count()))
}

#[test]
fn the_effects_of_a_player_who_quit_go_on() {
    let quit = |server: &mut Server| server.disconnect(1, DisconnectReason::Closed("quit".into()));
    assert_eq!(poisoned(Duration::from_secs(10), quit), (vec![80.0, 60.0], 0));
}

#[test]
fn the_effects_of_a_player_who_timed_out_go_on() {
    assert_eq!(poisoned(Duration::from_secs(1), |_| {}), (vec![80.0, 60.0], 0));
}
