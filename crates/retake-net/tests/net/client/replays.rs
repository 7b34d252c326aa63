use std::collections::BTreeMap;
use std::time::Duration;

use retake::{Entity, Filter, Playback, Player, Spawn, World};
use retake_net::{Client, ClientEvent, Policy, Relevancy, Viewpoint};

use crate::game::*;

/// A target that swerves, so that only the right tick gives the right place.
fn swerve(table: &mut Table, target: Entity) {
    let tick = table.server.next_tick() as f32;
    table.world.set(target, &Body { position: [(tick / 5.0).sin() * 20.0, tick] }).unwrap();
}

#[test]
fn shooter_view_matches_the_hit() {
    let mut table = Table::new();
    table.tape = Some(Tape::new(&schema()));
    table.join(1, lag(100));
    let (shooter, target) = (table.pawn(1), table.spawn(Spawn::new("target"), 0.0));
    let (mut aimed, mut hits) = (Vec::new(), Vec::new());
    for tick in 0..300 {
        swerve(&mut table, target);
        for (turn, _) in table.server.turns::<Controls>().filter(|(_, controls)| controls.fire) {
            hits.push((turn.tick(), turn.seen::<Body>(&table.world, target).unwrap()));
            assert_ne!(hits.last().map(|hit| hit.1), table.world.get(target));
        }
        table.seat(1).controls.fire = [150, 201, 252].contains(&tick);
        table.tick();
        let seat = table.seat(1);
        aimed.extend(seat.client.sample::<Body>(target).filter(|_| seat.controls.fire));
    }
    assert_eq!((aimed.len(), hits.iter().map(|hit| hit.1).collect::<Vec<_>>()), (3, aimed));

    let replay = table.tape.take().unwrap().finish();
    let (mut player, mut others) =
        (Player::new(&replay, &schema()), Playback::new(Player::new(&replay, &schema())));
    for (tick, seen) in hits {
        let frame = player.seek_tick(tick).unwrap();
        let viewpoint = Viewpoint::of(frame, 1).unwrap();
        others.seek(viewpoint.time_seen(frame)).unwrap();
        others.advance(Duration::ZERO).unwrap();
        let replayed = others.sample::<Body>(target).unwrap().position;
        assert_eq!(viewpoint.target, Some(shooter));
        assert!(
            (0..2).all(|axis| (replayed[axis] - seen.position[axis]).abs() < 0.001),
            "{replayed:?}, {seen:?}"
        );
    }
    assert!(table.seen(1).iter::<Viewpoint>().next().is_none());
}

#[test]
fn rewinding_stops_at_the_cap() {
    let mut table = Table::with(|server| server.max_rewind(Duration::from_millis(200)));
    table.join_with(
        1,
        lag(100),
        Client::builder(&schema()).interpolation_delay(Duration::from_secs(2)),
    );
    let target = table.spawn(Spawn::new("target"), 0.0);
    for tick in 0..200 {
        table.world.set(target, &at(tick as f32)).unwrap();
        table.tick();
    }
    let (turn, _) = table.server.turns::<Controls>().next().unwrap();
    assert_eq!((turn.view_tick(), turn.seen(&table.world, target)), (189.0, Some(at(189.0))));
}

#[test]
fn a_client_records_confirmed_state_under_the_servers_ticks() {
    let mut table = Table::new();
    table.join(1, rough(200, 0.2));
    (table.seat(1).tape, table.tape) = (Some(Tape::new(&schema())), Some(Tape::new(&schema())));
    let (pawn, mut truth) = (table.pawn(1), BTreeMap::new());
    table.seat(1).controls.walk = 1.0;
    table.run(100);
    for tick in 100..400 {
        (tick < 300).then(|| table.world.emit(&Ping(tick)).unwrap());
        table.tick();
        truth.insert(u64::from(tick), table.world.get::<Body>(pawn));
    }
    table.server.call(1, None, &Chat("for one client".into())).unwrap();
    table.run(50);
    let replay = table.seat(1).tape.take().unwrap().finish();
    let (mut player, mut pings) = (Player::new(&replay, &schema()), Vec::new());
    while let Some(frame) = player.step().unwrap() {
        assert!(truth.get(&frame.tick()).is_none_or(|body| *body == frame.world().get(pawn)));
        pings.extend(
            frame.events().iter().filter_map(|event| {
                Some((event.get::<Ping>()?, event.origin_tick(), event.tick()))
            }),
        );
    }
    assert!(
        pings
            .iter()
            .map(|ping| (ping.0, ping.1))
            .eq((100..300).map(|tick| (Ping(tick), tick.into())))
    );
    assert!(pings.iter().any(|ping| ping.2 > ping.1), "some came late");
    let names: Vec<_> = table
        .tape
        .take()
        .unwrap()
        .finish()
        .events()
        .map(|event| event.unwrap().name().to_owned())
        .collect();
    assert_eq!(names, ["Ping"; 200]);
}

#[test]
fn a_kill_cam_has_the_killers_view_and_none_of_their_secrets() {
    let mut table = Table::new();
    table.tape = Some(Tape::new(&schema()));
    [1, 2].into_iter().for_each(|owner| table.join(owner, rough(100, 0.1)));
    let [killer, victim] = [1, 2].map(|owner| table.pawn(owner));
    [killer, victim].into_iter().for_each(|pawn| {
        table.world.set(pawn, &Kit { score: 1, plan: 2, ammo: 3, suspicion: 4 }).unwrap()
    });
    table.run(300);
    let clip = table.tape.take().unwrap().finish().clip().last(Duration::from_secs(3));
    table.server.send_kill_cam(2, 1, clip).unwrap();
    table.run(50);
    let Some(ClientEvent::KillCam { killer: 1, replay, .. }) = table.seat(2).news.pop() else {
        panic!("no kill cam")
    };
    assert_eq!((replay.first_tick(), replay.last_tick()), (Some(149), Some(299)));
    let mut player = Player::new(&replay, &schema());
    let frame = player.seek_tick(299).unwrap();
    let viewpoint = Viewpoint::of(frame, 1).unwrap();
    assert!(viewpoint.target == Some(killer) && viewpoint.delay > 5.0, "{viewpoint:?}");
    assert_eq!(frame.world().get(killer), Some(Kit { score: 1, ..Kit::default() }));
    assert_eq!(frame.world().get(victim), Some(Kit { score: 1, plan: 2, ammo: 3, suspicion: 0 }));
}

#[test]
fn a_kill_cam_keeps_the_games_filter_and_lacks_what_is_never_sent() {
    let mut table = Table::with(|server| server.policy("diary", Policy::new(Relevancy::Owner)));
    table.tape = Some(Tape::new(&schema()));
    [1, 2].into_iter().for_each(|owner| table.join(owner, lag(0)));
    let [_, own_diary] = [1, 2].map(|owner| table.spawn(Spawn::new("diary").owner(owner), 0.0));
    let [trigger, _, crate_] =
        ["crate", "flanker", "crate"].map(|name| table.spawn(Spawn::new(name), 0.0));
    table.server.set_policy(trigger, Policy::new(Relevancy::Never)).unwrap();
    table.run(20);
    let filter = Filter::new().without_entities(|info| &*info.template == "flanker");
    let clip = table.tape.take().unwrap().finish().clip().filter(filter);
    table.server.send_kill_cam(2, 1, clip).unwrap();
    table.run(20);
    let Some(ClientEvent::KillCam { replay, .. }) = table.seat(2).news.pop() else {
        panic!("no kill cam")
    };
    let mut player = Player::new(&replay, &schema());
    let frame = player.seek_tick(19).unwrap();
    let mut shown: Vec<_> = frame.world().iter::<Body>().map(|(entity, _)| entity).collect();
    shown.sort_unstable();
    assert_eq!(shown, [own_diary, crate_]);
    assert!(Viewpoint::of(frame, 1).is_some());
}

#[test]
fn a_copy_of_a_clients_world_gives_no_id_that_the_server_has_used() {
    let (mut table, _) = Table::foggy(|server| server);
    table.seat(1).tape = Some(Tape::new(&schema()));
    let unseen = [Spawn::new("near"), Spawn::new("near"), Spawn::new("trigger")];
    let mut used: Vec<_> = unseen.map(|spawn| table.spawn(spawn, 50.0)).into();
    table.world.despawn(used[0]).unwrap();
    table.run(5);
    used.extend(table.world.entities().map(|info| info.id));
    let mut player = Player::new(&table.seat(1).tape.take().unwrap().finish(), &schema());
    for source in [table.seen(1), player.seek_tick(14).unwrap().world()] {
        let mut world = World::new(&schema());
        world.copy_from(source).unwrap();
        assert!((0..10).all(|_| !used.contains(&world.spawn("crate"))));
    }
}
