//! What a kill cam holds in a game with fog. Player 1 is the victim, and 2 the killer.

use std::collections::BTreeMap;
use std::time::Duration;

use retake::{Audience, Clip, Entity, Event, Player, Replay, Spawn};
use retake_net::{ClientEvent, DisconnectReason, Policy, Relevancy, ServerEvent, Viewpoint};

use crate::game::*;

fn whole_tape(table: &mut Table) -> Clip {
    table.tape.take().unwrap().finish().clip()
}

fn kill_cam(table: &mut Table, killer: u64) -> Replay {
    let clip = whole_tape(table);
    table.server.send_kill_cam(1, killer, clip).unwrap();
    table.run(50);
    match table.seat(1).news.pop() {
        Some(ClientEvent::KillCam { replay, .. }) => replay,
        other => panic!("no kill cam: {other:?}"),
    }
}

fn ticks_with(replay: &Replay, entity: Entity) -> Vec<u64> {
    let (mut player, mut ticks) = (Player::new(replay, &schema()), Vec::new());
    while let Some(frame) = player.step().unwrap() {
        ticks.extend(frame.world().contains(entity).then_some(frame.tick()));
    }
    ticks
}

/// The killer's pawn becomes one that is seen only from nearby.
fn hide(table: &mut Table, pawn: Entity) {
    table.server.set_policy(pawn, Policy::new(Relevancy::Within(10.0))).unwrap();
}

#[test]
fn a_kill_cam_holds_what_the_victim_was_sent_at_each_tick() {
    for seed in 0..8 {
        let (mut table, _) = Table::foggy(|server| server);
        let mut dice = fastrand::Rng::with_seed(seed);
        let (mut entities, mut live) = (Vec::<Entity>::new(), BTreeMap::new());
        let mut last_ticks = BTreeMap::new();
        for ping in 0..150 {
            let template = ["near", "fogged", "diary", "trigger", "rock"][dice.usize(..5)];
            let spawn = Spawn::new(template).owner(dice.u64(1..4));
            entities.push(table.spawn(spawn, dice.f32() * 20.0));
            let tick = table.server.next_tick();
            last_ticks.extend(table.world.entities().map(|info| (info.id, tick)));
            for _ in 0..4 {
                let [entity, other] = [(); 2].map(|()| entities[dice.usize(..entities.len())]);
                let relevancy = [Relevancy::Always, Relevancy::Never, Relevancy::Custom];
                // Each may be refused, as the entity may be gone.
                match dice.u8(..8) {
                    0 => _ = table.world.despawn(entity),
                    1 => _ = table.world.set_parent(entity, dice.bool().then_some(other)),
                    2 => table
                        .server
                        .set_policy(entity, Policy::new(relevancy[dice.usize(..3)]))
                        .unwrap(),
                    3..6 => _ = table.world.set(entity, &at(dice.f32() * 20.0)),
                    _ => _ = table.world.emit_about(entity, &Ping(ping)),
                }
            }
            table.tick();
            let held: Vec<_> = table.seen(1).entities().map(|info| info.id).collect();
            live.insert(table.seat(1).frame.unwrap(), held);
        }
        let heard = table.seat(1).events.clone();
        let mut player = Player::new(&kill_cam(&mut table, 2), &schema());
        let mut compared = 0;
        while let Some(frame) = player.step().unwrap() {
            let Some(held) = live.get(&frame.tick()) else { continue };
            let world = frame.world();
            let shown = world.entities().map(|info| info.id);
            let shown: Vec<_> = shown.filter(|&it| world.get::<Viewpoint>(it).is_none()).collect();
            assert_eq!(&shown, held, "seed {seed}, tick {}", frame.tick());
            // A clip also drops an event about what went earlier if its parent is out of view now.
            let is_recent = |it: &Entity| last_ticks[it] >= frame.tick();
            let subjects = |events: &[Event]| -> Vec<_> {
                let pings = events.iter().filter(|it| it.name() == "Ping");
                pings.filter(|it| it.tick() == frame.tick()).filter_map(Event::subject).collect()
            };
            let (mut heard, mut replayed) = (subjects(&heard), subjects(frame.events()));
            assert!(replayed.iter().all(|it| heard.contains(it)), "seed {seed}, {frame:?}");
            heard.retain(is_recent);
            replayed.retain(is_recent);
            assert_eq!(replayed, heard, "seed {seed}, tick {}", frame.tick());
            compared += 1;
        }
        assert_eq!(compared, 150);
    }
}

#[test]
fn a_kill_cam_adds_the_killers_view_target_with_its_descendants() {
    let (mut table, [_, killer]) = Table::foggy(|server| server);
    hide(&mut table, killer);
    let part = |table: &mut Table, spawn: Spawn| table.spawn(spawn.owner(2), 0.0);
    let arm = part(&mut table, Spawn::new("arm").parent(killer));
    let gun = part(&mut table, Spawn::new("near").parent(arm));
    let diary = part(&mut table, Spawn::new("diary").parent(killer));
    let plan = part(&mut table, Spawn::new("plan").parent(killer).audience(Audience::Owner));
    let [ward, ally] = ["fogged", "near"].map(|name| table.spawn(Spawn::new(name).owner(2), 100.0));
    table.world.emit_about(gun, &Ping(1)).unwrap();
    table.world.emit_about(ward, &Ping(2)).unwrap();
    table.server.submit(3, &Controls::default()).unwrap();
    table.run(5);
    table.world.set_parent(gun, None).unwrap();
    table.place(gun, 100.0);
    table.run(5);

    let replay = kill_cam(&mut table, 2);
    assert_eq!(ticks_with(&replay, killer), Vec::from_iter(0..20));
    assert_eq!(ticks_with(&replay, arm), Vec::from_iter(10..20));
    assert_eq!(ticks_with(&replay, gun), Vec::from_iter(10..15));
    assert_eq!([diary, plan, ward, ally].map(|it| ticks_with(&replay, it).len()), [0; 4]);
    let subjects: Vec<_> = replay.events().map(|event| event.unwrap().subject()).collect();
    assert_eq!(subjects, [Some(gun)]);
    let mut player = Player::new(&replay, &schema());
    let frame = player.seek_tick(10).unwrap();
    assert_eq!([1, 2, 3].map(|owner| Viewpoint::of(frame, owner).is_some()), [true, true, false]);
}

#[test]
fn a_killers_vehicle_is_shown_without_its_passengers() {
    let (mut table, [_, killer]) = Table::foggy(|server| server);
    let truck = table.spawn(Spawn::new("near"), 100.0);
    let passenger = table.spawn(Spawn::new("soldier").parent(truck), 0.0);
    table.run(5);
    table.world.set_parent(killer, Some(truck)).unwrap();
    table.run(5);
    table.place(truck, 5.0);
    table.run(5);
    let replay = kill_cam(&mut table, 2);
    assert_eq!(ticks_with(&replay, killer), Vec::from_iter(0..25));
    assert_eq!(ticks_with(&replay, truck), Vec::from_iter(15..25));
    assert_eq!(ticks_with(&replay, passenger), Vec::from_iter(20..25));
}

#[test]
fn a_kill_cam_keeps_events_about_one_tick_entities_that_the_victim_would_have_seen() {
    let (mut table, _) = Table::foggy(|server| server);
    let sparks = [("near", 0.0), ("fogged", 0.0), ("near", 100.0), ("fogged", 100.0)];
    let sparks = sparks.map(|(template, x)| table.spawn(Spawn::new(template), x));
    for spark in sparks {
        table.world.emit_about(spark, &Ping(0)).unwrap();
        table.world.despawn(spark).unwrap();
    }
    table.run(5);
    let subjects = kill_cam(&mut table, 2).events().map(|it| it.unwrap().subject().unwrap());
    assert_eq!(subjects.collect::<Vec<_>>(), sparks[..2]);
}

#[test]
fn a_victim_saw_nothing_while_away() {
    let (mut table, _) = Table::foggy(|server| server);
    let scout = table.spawn(Spawn::new("near"), 0.0);
    table.run(5);
    table.server.disconnect(1, DisconnectReason::TimedOut);
    table.seats.remove(&1);
    table.run(5);
    table.place(scout, 50.0);
    table.join(1, lag(0));
    table.run(5);
    assert_eq!(ticks_with(&kill_cam(&mut table, 2), scout), Vec::from_iter(10..15));
}

#[test]
fn a_game_can_widen_a_kill_cam_to_what_the_killer_saw() {
    // The second is a bot.
    for killer in [2, 3] {
        let (mut table, [_, pawn]) = Table::foggy(|server| server.killer_view_in_kill_cams(true));
        table.world.set_owner(pawn, Some(killer)).unwrap();
        table.server.set_view_target(killer, Some(pawn));
        let [ward, far] = [95.0, 50.0].map(|x| table.spawn(Spawn::new("fogged"), x));
        let diary = table.spawn(Spawn::new("diary").owner(killer), 100.0);
        let plan = table.spawn(Spawn::new("near").owner(killer).audience(Audience::Owner), 100.0);
        for tick in 10..20 {
            table.place(ward, if tick < 15 { 95.0 } else { 50.0 });
            table.server.submit(3, &Controls::default()).unwrap();
            table.tick();
        }
        let replay = kill_cam(&mut table, killer);
        assert_eq!(ticks_with(&replay, ward), Vec::from_iter(10..15), "killer {killer}");
        assert_eq!([far, diary, plan].map(|it| ticks_with(&replay, it).len()), [0; 3]);
    }
}

#[test]
fn a_kill_cam_that_the_history_does_not_cover_is_refused() {
    let (mut table, _) = Table::foggy(|server| server.kill_cam_history(Duration::from_secs(1)));
    let [old, spy] = [0.0, 100.0].map(|x| table.spawn(Spawn::new("near"), x));
    table.run(190);
    let clip = whole_tape(&mut table);
    let error = table.server.send_kill_cam(1, 2, clip.clone()).unwrap_err().to_string();
    assert!(error.contains("from tick 149") && error.contains("`kill_cam_history`"), "{error}");
    table.server.send_kill_cam(1, 2, clip.from_tick(149)).unwrap();
    table.run(20);
    let Some(ClientEvent::KillCam { replay, .. }) = table.seat(1).news.pop() else { panic!() };
    assert_eq!([old, spy].map(|it| ticks_with(&replay, it).len()), [51, 0]);

    let mut tape = Tape::new(&schema());
    tape.record(table.world.end_tick());
    let error = table.server.send_kill_cam(1, 2, tape.finish().clip()).unwrap_err().to_string();
    assert!(error.contains("`update` it first"), "{error}");
}

#[test]
fn a_kill_cam_that_fog_could_leave_without_its_killer_is_refused() {
    let (mut table, _) = Table::foggy(|server| server);
    let bot = table.spawn(Spawn::new("fogged").owner(3), 100.0);
    table.run(5);
    table.server.set_view_target(3, Some(bot));
    table.run(5);
    let clip = whole_tape(&mut table);
    let error = table.server.send_kill_cam(1, 3, clip.clone().to_tick(14)).unwrap_err();
    assert!(error.to_string().contains("`set_view_target`"), "{error}");
    table.server.send_kill_cam(1, 3, clip).unwrap();
    table.run(50);
    let Some(ClientEvent::KillCam { replay, .. }) = table.seat(1).news.pop() else { panic!() };
    assert_eq!(ticks_with(&replay, bot), Vec::from_iter(15..20));
}

#[test]
fn without_fog_a_killer_needs_no_view_target() {
    let mut table = Table::with(|server| server.policy("diary", Policy::new(Relevancy::Owner)));
    table.tape = Some(Tape::new(&schema()));
    table.join(1, lag(0));
    let [bot, _] = ["bot", "diary"].map(|name| table.spawn(Spawn::new(name).owner(3), 0.0));
    table.run(10);
    assert_eq!(ticks_with(&kill_cam(&mut table, 3), bot).len(), 10);
}

#[test]
fn a_kill_cam_is_coded_on_another_thread_while_the_game_goes_on() {
    let (mut table, [_, killer]) =
        Table::foggy(|server| server.default_policy(Policy::new(Relevancy::Within(10.0))));
    let [near, far] = [5.0, 50.0].map(|x| table.spawn(Spawn::new("novel"), x));
    table.run(10);
    let clip = whole_tape(&mut table);
    let job = table.server.kill_cam(1, 2, clip);
    let coder = std::thread::spawn(|| job.code());
    table.place(far, 0.0);
    table.run(10);
    table.server.send_coded_kill_cam(coder.join().unwrap().unwrap()).unwrap();
    table.run(10);
    let Some(ClientEvent::KillCam { replay, killer: 2, .. }) = table.seat(1).news.pop() else {
        panic!("no kill cam");
    };
    assert_eq!([killer, near, far].map(|entity| ticks_with(&replay, entity).len()), [20, 10, 0]);
}

/// A table whose server has just been given a kill cam of 100 frames and 600 entities.
fn with_a_large_kill_cam(backlog: usize) -> Table {
    let mut table = Table::with(|server| server.backlog_bytes(backlog));
    table.tape = Some(Tape::new(&schema()));
    table.join(1, lag(0));
    (0..600).for_each(|x| _ = table.spawn(Spawn::new("crate"), x as f32));
    table.run(100);
    let clip = whole_tape(&mut table);
    table.server.send_kill_cam(1, 1, clip).unwrap();
    table
}

fn kill_cam_of(table: &Table) -> Option<&Replay> {
    table.seats[&1].news.iter().find_map(|event| match event {
        ClientEvent::KillCam { replay, .. } => Some(replay),
        _ => None,
    })
}

#[test]
fn a_kill_cam_of_a_large_world_is_coded_eight_frames_a_tick() {
    let mut table = with_a_large_kill_cam(1 << 20);
    let ticks = table.run_until(20, |table| kill_cam_of(table).is_some());
    assert!(ticks >= 13, "100 frames took {ticks} ticks");
    let replay = kill_cam_of(&table).unwrap();
    assert_eq!((replay.first_tick(), replay.last_tick()), (Some(0), Some(99)));
}

#[test]
fn a_kill_cam_that_proves_too_large_is_reported_and_drops_nobody() {
    let mut table = with_a_large_kill_cam(200);
    table.run(20);
    let Some(ServerEvent::KillCamFailed { victim: 1, reason, .. }) = table.news.last() else {
        panic!("{:?}", table.news);
    };
    assert!(reason.contains("past the backlog of 200"), "{reason}");
    assert!(table.server.is_connected(1) && kill_cam_of(&table).is_none());
}

#[test]
fn a_kill_cam_ends_with_its_victims_connection() {
    let mut table = with_a_large_kill_cam(1 << 20);
    table.server.disconnect(1, DisconnectReason::TimedOut);
    table.join(1, lag(0));
    table.run(40);
    assert!(table.server.is_connected(1) && kill_cam_of(&table).is_none());
}
