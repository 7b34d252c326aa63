use bevy::prelude::*;
use bevy_retake::prelude::*;

use crate::game::*;

#[test]
fn children_follow_their_parents_through_seeks() {
    let mut live = game();
    let (ada, bob) = (live.spawn(ship("Ada")), live.spawn(ship("Bob")));
    let drone = live.spawn((ship("drone"), ChildOf(ada)));
    live.ticks(5);
    live.edit(drone).insert(ChildOf(bob));
    live.edit(ada).despawn();
    live.ticks(5);
    live.edit(bob).despawn();
    live.ticks(5);

    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    let drone = app.named(player, "drone");
    for (tick, parent) in [(7, "Bob"), (2, "Ada"), (9, "Bob")] {
        app.seek(player, tick);
        let parent = app.named(player, parent);
        assert_eq!((app.parent(drone), app.parent(parent)), (parent, player));
    }
    app.seek(player, 12);
    assert_eq!(app.count::<Replayed>(), 0);
}

#[test]
fn a_parent_and_its_child_can_swap_in_one_tick() {
    let mut live = game();
    let ada = live.spawn(ship("Ada"));
    let bob = live.spawn((ship("Bob"), ChildOf(ada)));
    live.ticks(2);
    live.edit(bob).remove::<ChildOf>();
    live.edit(ada).insert(ChildOf(bob));
    live.ticks(2);

    let mut app = game();
    let player = app.play(ReplayPlayer::new(live.replay()));
    let (ada, bob) = (app.named(player, "Ada"), app.named(player, "Bob"));
    app.seek(player, 3);
    assert_eq!((app.parent(ada), app.parent(bob)), (bob, player));
    app.seek(player, 0);
    assert_eq!((app.parent(ada), app.parent(bob)), (player, ada));
}

#[test]
fn unrecorded_entities_in_between_are_passed_over() {
    let mut app = game();
    let (ada, bob) = (app.spawn(ship("Ada")), app.spawn(ship("Bob")));
    let pivot = app.spawn(ChildOf(ada));
    let gun = app.spawn((ship("gun"), ChildOf(pivot)));
    let parent = |app: &mut App| {
        app.ticks(1);
        let live = app.live();
        live.entity(live.world().info(live.id(gun).unwrap()).unwrap().parent?)
    };
    assert_eq!(parent(&mut app), Some(ada));
    app.edit(pivot).insert(ChildOf(bob));
    assert_eq!(parent(&mut app), Some(bob));
    app.edit(bob).remove::<Recorded>();
    assert_eq!(parent(&mut app), None);
    assert_eq!(app.parent(gun), pivot);
}
