//! Events about entities that never reach a client, or that are in their last tick.

use retake::{Audience, Entity, Filter, Replay, Spawn};
use retake_net::{Policy, Relevancy};

use crate::game::*;

/// Spawns an entity, pings about it and despawns it.
fn flash(table: &mut Table, spawn: Spawn, x: f32, ping: u32) -> Entity {
    let entity = table.spawn(spawn, x);
    table.world.emit_about(entity, &Ping(ping)).unwrap();
    table.world.despawn(entity).unwrap();
    entity
}

fn pings(replay: &Replay, filter: Filter) -> Vec<String> {
    let clip = replay.clip().filter(filter).write(Vec::new()).unwrap();
    let events = Replay::from_bytes(clip).unwrap().events().map(Result::unwrap);
    events
        .filter(|it| it.name() == "Ping")
        .map(|it| it.row().values().next().unwrap().to_string())
        .collect()
}

#[test]
fn an_event_about_a_one_tick_entity_reaches_those_who_would_have_seen_it() {
    let (mut table, _) = Table::foggy(|server| server);
    flash(&mut table, Spawn::new("spark"), 50.0, 1);
    flash(&mut table, Spawn::new("spark").owner(1).audience(Audience::Owner), 100.0, 2);
    flash(&mut table, Spawn::new("diary").owner(2), 0.0, 3);
    flash(&mut table, Spawn::new("trigger").owner(1), 0.0, 4);
    let overridden = flash(&mut table, Spawn::new("spark").owner(1), 100.0, 5);
    table.server.set_policy(overridden, Policy::new(Relevancy::Owner)).unwrap();
    table.run(5);
    assert_eq!(table.pings(), [vec![1, 2, 5], vec![1, 3]]);
}

#[test]
fn a_one_tick_entity_is_judged_where_it_was() {
    for template in ["near", "fogged"] {
        let (mut table, [first, _]) = Table::foggy(|server| server);
        for (ping, x) in [(1, 5.0), (2, 50.0), (3, 95.0)] {
            flash(&mut table, Spawn::new(template), x, ping);
        }
        table.run(3);
        // The rule must be shown the world as it is by now.
        table.place(first, 50.0);
        table.run(3);
        flash(&mut table, Spawn::new(template), 5.0, 4);
        flash(&mut table, Spawn::new(template), 50.0, 5);
        table.run(3);
        assert_eq!(table.pings(), [vec![1, 5], vec![3]], "{template}");
    }
}

#[test]
fn a_one_tick_entity_is_hidden_by_its_ancestors() {
    for template in ["near", "fogged"] {
        let (mut table, _) = Table::foggy(|server| server);
        let tower = table.spawn(Spawn::new(template), 100.0);
        flash(&mut table, Spawn::new("spark").parent(tower), 0.0, 1);
        let blast = table.spawn(Spawn::new(template), 0.0);
        flash(&mut table, Spawn::new("spark").parent(blast), 100.0, 2);
        table.world.despawn(blast).unwrap();
        table.run(3);
        assert_eq!(table.pings(), [[2], [1]], "{template}");
    }
}

#[test]
fn an_entity_in_its_last_tick_is_judged_where_it_ended() {
    for template in ["near", "fogged"] {
        let (mut table, _) = Table::foggy(|server| server);
        let bullet = table.spawn(Spawn::new(template), 0.0);
        table.run(3);
        table.place(bullet, 100.0);
        table.world.emit_about(bullet, &Ping(1)).unwrap();
        table.world.despawn(bullet).unwrap();
        table.run(3);
        assert_eq!(table.pings(), [vec![], vec![1]], "{template}");
    }
}

#[test]
fn a_later_event_about_a_one_tick_entity_reaches_the_same_players() {
    let (mut table, [first, _]) = Table::foggy(|server| server);
    let spark = table.spawn(Spawn::new("near"), 100.0);
    table.world.despawn(spark).unwrap();
    table.run(3);
    table.place(first, 100.0);
    table.world.emit_about(spark, &Ping(1)).unwrap();
    table.run(3);
    assert_eq!(table.pings(), [vec![], vec![1]]);
}

#[test]
fn a_clients_recording_knows_the_subjects_that_it_never_held() {
    let mut table = Table::new();
    table.join(1, rough(100, 0.3));
    table.seat(1).tape = Some(Tape::new(&schema()));
    table.run(100);
    let gun = table.spawn(Spawn::new("gun"), 0.0);
    flash(&mut table, Spawn::new("spark").parent(gun), 0.0, 1);
    flash(&mut table, Spawn::new("mine").owner(1).audience(Audience::Owner), 0.0, 2);
    table.run(50);
    // Every packet that has this one is lost.
    table.cut(1, 5);
    let shell = table.spawn(Spawn::new("shell"), 0.0);
    table.world.emit_about(shell, &Ping(3)).unwrap();
    table.tick();
    table.world.despawn(shell).unwrap();
    table.run(100);
    assert!(table.seat(1).passages.iter().all(|(_, entity)| *entity != shell));

    let replay = table.seat(1).tape.take().unwrap().finish();
    let only = |name| Filter::new().only_entities(move |info| &*info.template == name);
    assert_eq!(pings(&replay, Filter::new()), ["1", "2", "3"]);
    assert_eq!(pings(&replay, Filter::new().public()), ["1", "3"]);
    assert_eq!(pings(&replay, Filter::new().seen_by(1, [])), ["1", "2", "3"]);
    assert_eq!(pings(&replay, only("spark")), ["1"]);
    assert_eq!(pings(&replay, only("shell")), ["3"]);
}
