//! A game that keeps its own netcode.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::test_app::ServerTestAppExt;
use bevy_retake::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::*;

#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[require(Recorded::new("runner"))]
struct Runner {
    laps: u32,
    #[entities]
    chasing: Option<Entity>,
}

fn peer() -> App {
    game_with(|app| {
        app.add_plugins((StatesPlugin, RepliconPlugins.set(ServerPlugin::new(PostUpdate))));
        app.replicate::<Runner>().record::<Runner>();
    })
}

fn exchange(server: &mut App, client: &mut App) {
    server.update();
    server.exchange_with_client(client);
    client.update();
    server.exchange_with_client(client);
}

/// Each replayed runner's laps, and those of the one that it chases.
fn standings(app: &mut App) -> Vec<(u32, Option<u32>)> {
    let world = app.world_mut();
    let runners = world.query_filtered::<&Runner, With<Replayed>>();
    let laps = |entity| runners.get_manual(world, entity).unwrap().laps;
    let all = runners.iter_manual(world).map(|it| (it.laps, it.chasing.map(laps)));
    let mut all: Vec<_> = all.collect();
    all.sort();
    all
}

#[test]
fn both_ends_record_and_a_kill_cam_is_not_replicated() {
    let (mut server, mut client) = (peer(), peer());
    server.connect_client(&mut client);
    let hare = server.spawn((Replicated, Runner { laps: 0, chasing: None }));
    server.spawn((Replicated, Runner { laps: 0, chasing: Some(hare) }));
    for laps in 1..=10 {
        server.edit(hare).get_mut::<Runner>().unwrap().laps = laps;
        exchange(&mut server, &mut client);
    }

    for replay in [server.replay(), client.replay()] {
        let mut viewer = peer();
        let last = replay.last_tick().unwrap();
        let player = viewer.play(ReplayPlayer::new(replay));
        viewer.seek(player, last - 4);
        assert_eq!(standings(&mut viewer), [(0, Some(6)), (6, None)]);
    }

    for app in [&mut server, &mut client] {
        let replay = app.replay();
        app.spawn(ReplayPlayer::new(replay).last(TICK * 5));
    }
    (0..3).for_each(|_| exchange(&mut server, &mut client));
    for app in [&mut server, &mut client] {
        assert_eq!(standings(app), [(0, Some(7)), (7, None)]);
        assert_eq!((app.count::<Runner>(), app.live().world().len()), (4, 2));
    }
}
