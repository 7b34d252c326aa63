//! A server that goes on from a replay hides what the first one hid.

use retake::{Entity, Filter, Player, Replay, Schema, Spawn, World};
use retake_net::{ErrorKind, Policy, Relevancy, Server, Turn, resumable};

use crate::game::*;

fn resumable_schema() -> Schema {
    resumable(describe()).build().unwrap()
}

fn foggy() -> Table {
    let (mut table, _) = Table::foggy_of(&resumable_schema(), |server| server);
    table.captures_policies = true;
    table
}

fn cast(table: &mut Table, source: Entity, template: &str) -> Entity {
    let turn = Turn::authority(table.server.next_tick());
    turn.spawn_for(&mut table.world, source, Spawn::new(template)).unwrap()
}

fn world_at(replay: &Replay, schema: &Schema, tick: u64) -> World {
    let mut player = Player::new(replay, schema);
    player.seek_tick(tick).unwrap();
    player.take_control().unwrap()
}

/// A new table that has gone on from a tick for long enough that both players are up to date.
fn resumed(replay: &Replay, tick: u64) -> Table {
    let schema = resumable_schema();
    let mut table = Table::of(&schema, fog);
    table.world = world_at(replay, &schema, tick);
    table.server.resume(&table.world, table.now).unwrap();
    table.captures_policies = true;
    [1, 2].into_iter().for_each(|owner| table.join(owner, lag(0)));
    table.run(5);
    table
}

#[test]
fn spawns_and_policies_are_as_hidden_from_their_first_tick_on() {
    let mut table = foggy();
    let mut entities = Vec::new();
    for (template, x) in [("near", 0.0), ("near", 100.0), ("fogged", 0.0), ("diary", 0.0)] {
        entities.push(table.spawn(Spawn::new(template).owner(1), x));
    }
    for relevancy in [Relevancy::Owner, Relevancy::Never, Relevancy::Within(10.0)] {
        let spy = table.spawn(Spawn::new("spy").owner(1), 0.0);
        table.server.set_policy(spy, Policy::new(relevancy)).unwrap();
        entities.push(spy);
    }
    let flare = table.spawn(Spawn::new("diary").owner(1), 0.0);
    table.server.set_policy(flare, Policy::default()).unwrap();
    entities.push(flare);
    for source in entities.clone() {
        let trap = cast(&mut table, source, "trap");
        entities.extend([trap, cast(&mut table, trap, "splinter")]);
    }
    for template in ["trigger", "diary", "tower"] {
        let bomb = table.spawn(Spawn::new(template).owner(1), 0.0);
        entities.push(cast(&mut table, bomb, "crater"));
        table.world.despawn(bomb).unwrap();
    }
    let first_tick = table.server.next_tick();
    table.run(5);

    let who_has = |table: &Table| entities.iter().map(|&it| table.who_has(it)).collect::<Vec<_>>();
    let expected = who_has(&table);
    for kind in [[true, false], [true, true], [false, false]] {
        assert!(expected.contains(&kind));
    }
    let replay = table.tape.take().unwrap().finish();
    for tick in first_tick..first_tick + 5 {
        assert_eq!(who_has(&resumed(&replay, tick)), expected, "from tick {tick}");
    }
}

#[test]
fn what_was_set_before_the_first_capture_is_saved_too() {
    let mut table = foggy();
    table.captures_policies = false;
    let spy = table.spawn(Spawn::new("spy").owner(1), 0.0);
    table.server.set_policy(spy, Policy::new(Relevancy::Owner)).unwrap();
    let trap = cast(&mut table, spy, "trap");
    table.run(3);
    table.captures_policies = true;
    let tick = table.server.next_tick();
    table.run(1);
    let table = resumed(&table.tape.take().unwrap().finish(), tick);
    assert_eq!([spy, trap].map(|it| table.who_has(it)), [[true, false]; 2]);
}

#[test]
fn teams_are_those_of_the_tick() {
    let mut table = foggy();
    let scout = table.spawn(Spawn::new("scout").owner(1), 0.0);
    table.world.set(scout, &Kit { plan: 7, ..Kit::default() }).unwrap();
    [1, 2].into_iter().for_each(|owner| table.server.set_team(owner, Some(4)));
    let allied = table.server.next_tick();
    table.run(1);
    table.server.set_team(2, Some(5));
    table.run(1);
    let replay = table.tape.take().unwrap().finish();
    let plan_seen = |tick| resumed(&replay, tick).seen(2).get::<Kit>(scout).unwrap().plan;
    assert_eq!([allied, allied + 1].map(plan_seen), [7, 0]);
}

#[test]
fn a_replay_that_does_not_say_who_sees_what_is_refused() {
    for schema in [schema(), resumable_schema()] {
        let (mut table, _) = Table::foggy_of(&schema, |server| server);
        let diary = table.spawn(Spawn::new("diary").owner(1), 0.0);
        cast(&mut table, diary, "page");
        let tick = table.server.next_tick();
        table.run(1);
        let world = world_at(&table.tape.take().unwrap().finish(), &schema, tick);
        let mut server = fog(Server::builder(&schema)).build().unwrap();
        let error = server.resume(&world, table.now).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::MissingState);
        assert!(error.to_string().contains("capture_policies"), "{error}");
        server.resume_without_policies(&world, table.now).unwrap();
        assert_eq!(server.next_tick(), tick + 1);
    }
}

#[test]
fn a_spawn_that_came_after_the_capture_is_refused_by_name() {
    let mut table = foggy();
    let diary = table.spawn(Spawn::new("diary").owner(1), 0.0);
    table.run(1);
    let page = cast(&mut table, diary, "page");
    let tick = table.server.next_tick();
    table.captures_policies = false;
    table.run(1);
    table.captures_policies = true;
    table.run(1);
    let replay = table.tape.take().unwrap().finish();
    let world = world_at(&replay, &resumable_schema(), tick);
    let mut server = fog(Server::builder(world.schema())).build().unwrap();
    let error = server.resume(&world, table.now).unwrap_err();
    assert!(error.to_string().contains(&format!("entity {page},")), "{error}");
    assert_eq!(resumed(&replay, tick + 1).who_has(page), [true, false]);
}

#[test]
fn a_saved_custom_relevancy_needs_a_rule() {
    let mut table = foggy();
    let mage = table.spawn(Spawn::new("fogged").owner(1), 0.0);
    cast(&mut table, mage, "curse");
    let tick = table.server.next_tick();
    table.run(1);
    let world = world_at(&table.tape.take().unwrap().finish(), &resumable_schema(), tick);
    let mut server = Server::builder(world.schema()).build().unwrap();
    let error = server.resume(&world, table.now).unwrap_err();
    assert!(error.to_string().contains("custom_rule"), "{error}");
}

#[test]
fn no_client_or_public_clip_holds_what_is_saved() {
    let mut table = foggy();
    let tower = table.spawn(Spawn::new("tower").owner(1), 0.0);
    table.server.set_policy(tower, Policy::default().priority(2.0)).unwrap();
    table.server.set_team(1, Some(4));
    cast(&mut table, tower, "arrow");
    table.run(5);
    let saved_rows = |world: &World| {
        let names = ["retake:Teams", "retake:Policy", "retake:Inheritance"];
        names.map(|name| world.iter_named(name).count())
    };
    assert_eq!(saved_rows(&table.world), [1; 3]);
    assert_eq!(saved_rows(table.seen(1)), [0; 3]);
    let clip = table.tape.take().unwrap().finish().clip().filter(Filter::new().public());
    let clip = Replay::from_bytes(clip.write(Vec::new()).unwrap()).unwrap();
    let mut player = Player::new(&clip, &resumable_schema());
    player.seek(clip.duration()).unwrap();
    assert_eq!(saved_rows(player.world()), [0; 3]);
}

#[test]
fn a_kill_cam_cannot_reach_back_before_the_resume() {
    let mut table = foggy();
    let tick = table.server.next_tick();
    table.run(1);
    let replay = table.tape.take().unwrap().finish();
    let mut table = resumed(&replay, tick);
    let error = table.server.send_kill_cam(2, 1, replay.clip()).unwrap_err();
    assert!(error.to_string().contains("who saw what"), "{error}");
    table.server.send_kill_cam(2, 1, replay.clip().from_tick(tick)).unwrap();
}
