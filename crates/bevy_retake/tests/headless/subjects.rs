//! An event reaches whoever would have seen its subject, even one that no capture saw.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_retake::net::NetServer;
use bevy_retake::net::retake_net::{Policy, Relevancy, Server};
use bevy_retake::prelude::*;
use bevy_retake::retake::{Audience, Filter};

use crate::game::*;
use crate::net::Pair;

fn secret(template: &'static str) -> Recorded {
    Recorded::new(template).owner(7).audience(Audience::Owner)
}

fn kill(app: &mut App, entity: Entity) {
    app.world_mut().trigger(Killed { entity, killer: entity });
}

fn events_through(app: &mut App, filter: Filter) -> usize {
    let clip = app.replay().clip().filter(filter).write(Vec::new()).unwrap();
    event_names(&Replay::from_bytes(clip).unwrap()).len()
}

#[track_caller]
fn assert_only_the_owner_is_told(app: &mut App) {
    app.ticks(1);
    assert_eq!(events_through(app, Filter::new().public()), 0);
    assert_eq!(events_through(app, Filter::new().seen_by(7, [])), 1);
}

#[test]
fn an_event_follows_the_audience_of_an_entity_that_no_capture_saw() {
    let mut app = game();
    let mine = app.spawn(secret("mine"));
    kill(&mut app, mine);
    app.edit(mine).despawn();
    assert_only_the_owner_is_told(&mut app);
    assert!(app.live().world().is_empty());
}

#[test]
fn so_does_one_that_comes_a_tick_later() {
    let mut app = game();
    let mine = app.spawn(secret("mine"));
    app.edit(mine).despawn();
    app.ticks(1);
    kill(&mut app, mine);
    assert_only_the_owner_is_told(&mut app);
}

#[test]
fn an_event_follows_the_audience_that_its_subject_went_with() {
    let mut app = game();
    let spy = app.spawn(Recorded::new("spy"));
    app.ticks(1);
    app.edit(spy).insert(secret("spy"));
    kill(&mut app, spy);
    app.edit(spy).despawn();
    assert_only_the_owner_is_told(&mut app);
}

#[test]
fn a_pooled_entity_has_the_audience_of_its_latest_use() {
    let mut app = game();
    let bullet = app.spawn(Recorded::new("bullet"));
    app.ticks(1);
    app.edit(bullet).insert(Disabled);
    app.ticks(1);
    app.edit(bullet).insert(secret("bullet")).remove::<Disabled>();
    kill(&mut app, bullet);
    app.edit(bullet).insert(Disabled);
    assert_only_the_owner_is_told(&mut app);
}

#[test]
fn an_event_about_a_part_is_as_hidden_as_the_whole() {
    for (is_recorded, despawns) in [(false, false), (false, true), (true, true)] {
        let mut app = game();
        let spy = app.spawn(secret("spy"));
        let arm = app.spawn(ChildOf(spy));
        let hand = app.spawn(ChildOf(arm));
        if is_recorded {
            app.edit(hand).insert(Recorded::new("hand").owner(7));
        }
        kill(&mut app, hand);
        if despawns {
            app.edit(spy).despawn();
        }
        assert_only_the_owner_is_told(&mut app);
    }
}

#[test]
fn a_filter_of_entities_judges_one_that_no_capture_saw() {
    let mut app = game();
    let spark = app.spawn(Recorded::new("spark"));
    kill(&mut app, spark);
    app.edit(spark).despawn();
    app.ticks(1);
    let without = |name| Filter::new().without_entities(move |info| &*info.template == name);
    assert_eq!(events_through(&mut app, without("ship")), 1);
    assert_eq!(events_through(&mut app, without("spark")), 0);
}

#[test]
fn a_client_is_told_only_of_the_short_lived_entities_that_were_near() {
    let mut pair = Pair::new(|app| app.listen::<Played<Killed>>());
    let server = Server::builder(pair.server.live().schema())
        .policy("spark", Policy::new(Relevancy::Within(10.0)));
    pair.server.insert_resource(NetServer::new(server.build().unwrap()));
    let eyes = pair.server.spawn(ship("Ada"));
    pair.ticks(30);
    let eyes = pair.server.live().id(eyes).unwrap();
    pair.server.world_mut().resource_mut::<NetServer>().set_view_target(1, Some(eyes));
    for (x, told) in [(5.0, 1), (50.0, 0)] {
        let spark = pair.server.spawn((Recorded::new("spark"), Transform::from_xyz(x, 0.0, 0.0)));
        kill(&mut pair.server, spark);
        pair.server.edit(spark).despawn();
        pair.ticks(30);
        assert_eq!(pair.client.seen::<Played<Killed>>().len(), told);
    }
}

#[test]
fn a_client_is_told_only_of_the_short_lived_entities_that_it_may_see() {
    let mut pair = Pair::new(|app| app.listen::<Played<Killed>>());
    pair.ticks(30);
    for (marker, told) in [(Recorded::new("spark"), 1), (secret("mine"), 0)] {
        let entity = pair.server.spawn(marker);
        kill(&mut pair.server, entity);
        pair.server.edit(entity).despawn();
        pair.ticks(30);
        assert_eq!(pair.client.seen::<Played<Killed>>().len(), told);
    }
}
