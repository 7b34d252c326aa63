use bevy::prelude::*;
use bevy_retake::prelude::*;

use crate::game::*;

/// How far a replay, and the live game beside it, go in ten frames.
fn distances(app: &mut App, player: Entity) -> (u128, u64) {
    // A change to the game's clock takes effect in the frame after it is made.
    app.ticks(1);
    let before = (app.playback(player).elapsed(), app.live().tick());
    app.ticks(10);
    ((app.playback(player).elapsed() - before.0).as_millis() / 20, app.live().tick() - before.1)
}

fn playing(clock: ReplayClock) -> (App, Entity) {
    let mut app = game();
    app.ticks(100);
    let replay = app.replay();
    let player = app.play(ReplayPlayer::new(replay).clock(clock));
    (app, player)
}

#[test]
fn the_replay_pauses_alone_or_with_the_game() {
    let (mut app, player) = playing(ReplayClock::Game);
    app.playback(player).pause();
    assert_eq!(distances(&mut app, player), (0, 10));
    app.playback(player).play();
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    assert_eq!(distances(&mut app, player), (0, 0));
}

#[test]
fn a_replay_on_real_time_plays_over_a_paused_game() {
    let (mut app, player) = playing(ReplayClock::Real);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    assert_eq!(distances(&mut app, player), (10, 0));
}

#[test]
fn a_leading_replay_takes_the_game_clock_along_and_gives_it_back() {
    let (mut app, player) = playing(ReplayClock::Leading);
    app.playback(player).set_speed(2.0).unwrap();
    assert_eq!(distances(&mut app, player), (20, 20));
    app.playback(player).pause();
    assert_eq!(distances(&mut app, player), (0, 0));
    app.edit(player).despawn();
    app.ticks(1);
    let time = app.world().resource::<Time<Virtual>>();
    assert_eq!((time.is_paused(), time.relative_speed()), (false, 1.0));
}
