use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_retake::prelude::*;

use crate::game::*;

#[test]
fn reference_outlives_its_target() {
    #[derive(Component, Reflect)]
    struct Grenade {
        thrower: Entity,
        fuse: u8,
    }
    let game = || game_with(|app| _ = app.record::<Grenade>());
    let mut live = game();
    let thrower = live.spawn(ship("Ada"));
    let grenade = live.spawn((ship("grenade"), Grenade { thrower, fuse: 2 }));
    live.ticks(3);
    let id = live.live().id(thrower).unwrap();
    live.edit(thrower).despawn();
    live.ticks(1);
    live.spawn(ship("Cy"));
    live.edit(grenade).get_mut::<Grenade>().unwrap().fuse = 1;
    live.ticks(3);
    let recorded = live.live().id(grenade).unwrap();
    let row = live.live().world().row(recorded, "Grenade").unwrap().to_value();
    assert_eq!(row.get("thrower").unwrap().to_entity().unwrap(), id);

    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    let grenade = app.named(player, "grenade");
    for (tick, name) in [(0, Some("Ada")), (6, None), (1, Some("Ada")), (3, None), (2, Some("Ada"))]
    {
        app.seek(player, tick);
        let thrower = app.get::<Grenade>(grenade).unwrap().thrower;
        assert_eq!(app.get::<Name>(thrower).map(Name::as_str), name, "at tick {tick}");
    }
}

#[test]
fn a_target_that_is_marked_later_is_found() {
    let mut live = game();
    let rock = live.spawn(Name::new("rock"));
    live.spawn((ship("Ada"), Target(Some(rock))));
    live.ticks(2);
    live.edit(rock).insert(Recorded::default());
    live.ticks(2);

    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    let ada = app.named(player, "Ada");
    assert_eq!(app.get::<Target>(ada).unwrap().0, None);
    app.seek(player, 2);
    let rock = app.named(player, "rock");
    assert_eq!(app.get::<Target>(ada).unwrap().0, Some(rock));
}

#[test]
fn relationships_are_kept_on_both_sides() {
    #[derive(Component, Reflect)]
    #[relationship(relationship_target = Followers)]
    struct Follows(Entity);

    #[derive(Component)]
    #[relationship_target(relationship = Follows)]
    struct Followers(Vec<Entity>);

    let game = || game_with(|app| _ = app.record::<Follows>());
    let mut live = game();
    let (dog, ada, bob) =
        (live.spawn(ship("dog")), live.spawn(ship("Ada")), live.spawn(ship("Bob")));
    live.edit(dog).insert(Follows(ada));
    live.ticks(2);
    live.edit(dog).insert(Follows(bob));
    live.edit(ada).despawn();
    live.ticks(2);

    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    for (tick, leader) in [(0, "Ada"), (3, "Bob"), (1, "Ada")] {
        app.seek(player, tick);
        let (dog, leader) = (app.named(player, "dog"), app.named(player, leader));
        assert_eq!(app.get::<Followers>(leader).unwrap().0, [dog]);
        assert_eq!(app.count::<Followers>(), 1);
    }
}

#[test]
fn a_target_that_is_disabled_and_comes_back_is_found_again() {
    let mut live = game();
    let bob = live.spawn(ship("Bob"));
    live.spawn((ship("Ada"), Target(Some(bob))));
    for _ in 0..3 {
        live.ticks(1);
        live.edit(bob).insert(Disabled);
        live.ticks(1);
        live.edit(bob).remove::<Disabled>();
    }

    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    for tick in [2, 4, 0, 4] {
        app.seek(player, tick);
        let (ada, bob) = (app.named(player, "Ada"), app.named(player, "Bob"));
        assert_eq!(app.get::<Target>(ada).unwrap().0, Some(bob), "at tick {tick}");
    }
}
