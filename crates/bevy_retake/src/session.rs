//! Records a whole run of the game to a file, and shows it on demand.

use std::path::PathBuf;

use bevy_app::{App, First};
use bevy_ecs::prelude::*;
use retake::{Error, Recorder, Replay};

use crate::events::report;
use crate::startup::settle_tick_rate;
use crate::{LiveWorld, Recording, ReplayPlayer};

/// The file of [`RetakePlugin::record_to`](crate::RetakePlugin::record_to), and its recording.
#[derive(Component)]
struct Session(retake::Result<PathBuf>);

/// The player that [`toggle_replay`] started.
#[derive(Component)]
struct SessionPlayer;

pub(crate) fn record_to(app: &mut App, path: PathBuf) {
    let start = move |live: Res<LiveWorld>, mut commands: Commands| match Recorder::create(
        &path,
        live.schema(),
    ) {
        Ok(recorder) => _ = commands.spawn((Session(Ok(path.clone())), Recording::new(recorder))),
        Err(error) => {
            commands.spawn(Session(Err(error.clone())));
            report(&mut commands, None, error);
        }
    };
    app.add_systems(First, start.after(settle_tick_rate).run_if(run_once));
}

/// A system that shows all that was recorded so far [in place](ReplayPlayer::in_place) of the
/// game, or else goes back to the game. So does the replay's end.
///
/// It plays the file of [`RetakePlugin::record_to`](crate::RetakePlugin::record_to). Add it to
/// `First`, since `Update` does not run during the replay.
pub fn toggle_replay(world: &mut World) {
    let mut players = world.query_filtered::<Entity, (With<SessionPlayer>, With<ReplayPlayer>)>();
    if let Some(player) = players.iter(world).next() {
        world.despawn(player);
        return;
    }
    match open(world) {
        Ok(replay) => {
            world.spawn((SessionPlayer, ReplayPlayer::new(replay).in_place().despawn_at_end()));
        }
        Err(error) => report(&mut world.commands(), None, error),
    }
    world.flush();
}

fn open(world: &mut World) -> retake::Result<Replay> {
    let mut sessions = world.query::<(&Session, Option<&Recording>)>();
    let (Session(path), recording) = sessions.iter(world).next().ok_or_else(|| {
        Error::invalid("there is nothing to show without `RetakePlugin::record_to`")
    })?;
    if let Some(recording) = recording {
        recording.flush()?;
    }
    Replay::open(path.clone()?)
}
