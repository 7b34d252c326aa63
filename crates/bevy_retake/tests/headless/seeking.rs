use bevy::prelude::*;
use bevy_retake::prelude::*;
use bevy_retake::retake::Ring;

use crate::game::*;

type Sight = Vec<(String, i32, Option<Health>, Option<String>, Option<String>)>;

/// Each ship with its place, health, parent and target.
fn look(app: &mut App) -> Sight {
    let world = app.world_mut();
    let mut ships =
        world.query::<(&Name, &Transform, Option<&Health>, Option<&ChildOf>, &Target)>();
    let name = |entity| world.get::<Name>(entity).map(Name::to_string);
    let describe = |(own, at, health, parent, target): (
        &Name,
        &Transform,
        Option<&Health>,
        Option<&ChildOf>,
        &Target,
    )| {
        let (parent, target) = (parent.and_then(|it| name(it.parent())), target.0.and_then(name));
        (own.to_string(), at.translation.x.round() as i32, health.copied(), parent, target)
    };
    let mut sight: Sight = ships.iter(world).map(describe).collect();
    sight.sort_by(|a, b| a.0.cmp(&b.0));
    sight
}

#[test]
fn any_seek_and_reverse_play_show_what_the_game_had() {
    let mut state = 1_u64;
    let mut roll = |sides: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % sides
    };
    let (mut live, mut ships, mut sights) = (game(), Vec::new(), Vec::new());
    for tick in 0..300 {
        let name = Name::new(format!("ship {tick}"));
        let speed = Speed(roll(3) as f32);
        ships.push(live.spawn((
            Recorded::new("ship"),
            name,
            Transform::default(),
            speed,
            Target(None),
        )));
        for _ in 0..3 {
            ships.retain(|&ship| live.world().get_entity(ship).is_ok());
            let Some(last) = ships.len().checked_sub(1) else { break };
            let (a, b) = (roll(last + 1), roll(last + 1));
            let mut ship = live.edit(ships[a]);
            match roll(7) {
                0 if last > 5 => ship.despawn(),
                1 if b < a => _ = ship.insert(ChildOf(ships[b])),
                2 => _ = ship.remove::<ChildOf>(),
                3 => _ = ship.insert(Health(tick)),
                4 => _ = ship.remove::<Health>(),
                _ => _ = ship.insert(Target(Some(ships[b]))),
            }
        }
        live.ticks(1);
        sights.push(look(&mut live));
    }

    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    for sight in &sights {
        assert_eq!(&look(&mut app), sight);
        app.ticks(1);
    }
    app.playback(player).set_speed(-1.0).unwrap();
    for sight in sights.iter().rev() {
        assert_eq!(&look(&mut app), sight);
        app.ticks(1);
    }
    for tick in std::iter::repeat_with(|| roll(300)).take(60) {
        app.seek(player, tick as u64);
        assert_eq!(look(&mut app), sights[tick], "at tick {tick}");
    }
    assert_eq!(app.errors(), [""; 0]);
}

#[test]
fn floats_blend_between_ticks_but_not_across_a_teleport() {
    let mut live = game();
    let ada = live.spawn((ship("Ada"), Speed(4.0)));
    live.ticks(1);
    live.edit(ada).insert(Health(50));
    live.ticks(1);
    live.edit(ada).insert(Transform::from_xyz(100.0, 0.0, 0.0));
    live.world_mut().resource_mut::<LiveWorld>().teleport(ada);
    live.ticks(1);

    let mut app = game();
    app.frame_time(TICK / 2);
    let player = app.play(ReplayPlayer::new(live.replay()));
    let ada = app.named(player, "Ada");
    for (x, health, tick) in [(6.0, 100, 0.5), (8.0, 50, 1.0), (8.0, 50, 1.5), (104.0, 50, 2.0)] {
        app.ticks(1);
        assert_eq!((app.x(ada), app.get(ada).copied()), (x, Some(Health(health))));
        assert_eq!(app.get::<ReplayPlayer>(player).unwrap().tick(), Some(tick));
    }
}

#[test]
fn a_reduced_rate_still_moves_smoothly() {
    let mut live = game();
    let ring = Ring::new(TICK * 1000, usize::MAX);
    let recorder = Recorder::builder(live.live().schema()).rate(10).ring(&ring).unwrap();
    live.spawn(Recording::new(recorder));
    live.spawn((ship("Ada"), Speed(1.0)));
    live.ticks(31);

    let mut app = game();
    let player = app.play(ReplayPlayer::new(ring.snapshot().wait().unwrap()));
    let ada = app.named(player, "Ada");
    for x in 1..30 {
        assert!((app.x(ada) - x as f32).abs() < 0.01, "{} is not {x}", app.x(ada));
        app.ticks(1);
    }
}

#[test]
fn what_stands_still_is_not_marked_as_changed() {
    let mut live = game();
    live.spawn((ship("Ada"), Speed(1.0)));
    live.spawn(ship("Bob"));
    live.ticks(20);

    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    let (ada, bob) = (app.named(player, "Ada"), app.named(player, "Bob"));
    let stamp = |app: &mut App, it| app.edit(it).get_ref::<Transform>().unwrap().last_changed();
    let before = (stamp(&mut app, ada), stamp(&mut app, bob));
    app.ticks(5);
    assert!(stamp(&mut app, ada) != before.0 && stamp(&mut app, bob) == before.1);
    app.playback(player).pause();
    let paused = stamp(&mut app, ada);
    app.ticks(5);
    assert_eq!(stamp(&mut app, ada), paused);
}

#[test]
fn templates_are_made_once_and_recorded_values_win() {
    let mut live = game();
    live.spawn((ship("Ada"), Speed(1.0)));
    live.ticks(20);

    let mut app = game();
    app.listen::<TemplateSpawned>();
    app.add_observer(
        |spawned: On<TemplateSpawned>, health: Query<&Health>, mut commands: Commands| {
            assert_eq!(health.get(spawned.entity), Ok(&Health(100)));
            commands.entity(spawned.entity).insert((Health(1), Speed(9.0)));
        },
    );
    let player = app.play(ReplayPlayer::new(live.replay()));
    let ada = app.named(player, "Ada");
    app.seek(player, 15);
    app.seek(player, 3);
    let [spawned] = &app.seen::<TemplateSpawned>()[..] else { panic!("one spawn was due") };
    assert_eq!((spawned.entity, &*spawned.template, spawned.shown_by), (ada, "ship", Some(player)));
    assert_eq!((app.x(ada), app.get(ada).copied()), (4.0, Some(Health(100))));
}

#[test]
fn events_and_messages_fire_once_per_pass_and_never_on_a_seek() {
    #[derive(Message, Reflect, Clone, Debug, PartialEq)]
    struct Chat(String);
    let game = || game_with(|app| _ = app.record_message::<Chat>());

    let mut live = game();
    let (ada, bob) = (live.spawn(ship("Ada")), live.spawn(ship("Bob")));
    live.ticks(10);
    live.world_mut().trigger(Killed { entity: bob, killer: ada });
    live.world_mut().write_message(Chat("gg".into()));
    live.edit(bob).despawn();
    live.ticks(10);

    let mut app = game();
    app.listen::<Played<Killed>>();
    app.listen::<Played<Chat>>();
    app.listen::<ReplayJumped>();
    app.listen::<ReplayEnded>();
    let player = app.play(ReplayPlayer::new(live.replay()));
    let (ada, bob) = (app.named(player, "Ada"), app.named(player, "Bob"));
    app.ticks(30);
    let [kill] = &app.seen::<Played<Killed>>()[..] else { panic!("one kill was due") };
    assert_eq!((kill.event.killer, kill.event.entity, kill.subject), (ada, bob, Some(bob)));
    assert_eq!((kill.tick, kill.shown_by), (10, Some(player)));
    assert_eq!(app.seen::<Played<Chat>>()[0].event, Chat("gg".into()));
    assert_eq!((app.seen::<ReplayEnded>().len(), app.seen::<ReplayJumped>().len()), (1, 0));

    [2, 15, 2].into_iter().for_each(|tick| app.seek(player, tick));
    assert_eq!((app.seen::<Played<Killed>>().len(), app.seen::<ReplayJumped>().len()), (0, 3));
    app.playback(player).set_speed(16.0).unwrap();
    app.playback(player).play();
    app.ticks(3);
    assert_eq!(app.seen::<Played<Killed>>().len(), 1);
}

#[test]
fn an_observer_can_control_or_stop_its_player() {
    let mut live = game();
    let ada = live.spawn(ship("Ada"));
    live.ticks(5);
    live.world_mut().trigger(Killed { entity: ada, killer: ada });
    live.ticks(10);

    let mut app = game();
    app.add_observer(|kill: On<Played<Killed>>, mut players: Query<&mut ReplayPlayer>| {
        players.get_mut(kill.shown_by.unwrap()).unwrap().playback_mut().unwrap().pause();
    });
    let player = app.play(ReplayPlayer::new(live.replay()));
    app.ticks(12);
    assert_eq!(app.playback(player).elapsed(), TICK * 5);

    app.edit(player).remove::<ReplayPlayer>();
    app.add_observer(|added: On<Add, Health>, all: Query<&Replayed>, mut commands: Commands| {
        commands.entity(all.get(added.entity).unwrap().shown_by).despawn();
    });
    let player = app.play(ReplayPlayer::new(live.replay()));
    assert!(app.world().get_entity(player).is_err());
    assert_eq!(app.count::<Replayed>(), 0);
}
