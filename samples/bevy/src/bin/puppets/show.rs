//! Saves the show, and plays it.

use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy_retake::prelude::*;
use retake_bevy_samples::{Theatre, label};

use crate::control;
use crate::stage::Stage;

const FILE: &str = "show.retake";

pub fn plugin(app: &mut App) {
    let is_recording = any_with_component::<Recording>;
    app.init_resource::<News>()
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn((Caption, label(15.0, Node { left: px(24), top: px(16), ..default() })));
        })
        .add_systems(
            Update,
            (
                toggle_recording.run_if(input_just_pressed(KeyCode::Enter)).run_if(not(replaying)),
                load.run_if(input_just_pressed(KeyCode::KeyL))
                    .run_if(not(replaying))
                    .run_if(not(is_recording)),
                leave.run_if(input_just_pressed(KeyCode::Escape)),
                pause_game.run_if(input_just_pressed(KeyCode::KeyP)),
                update_screen,
            ),
        )
        .add_observer(
            |done: On<RecordingFinished>, mut news: ResMut<News>, mut commands: Commands| {
                news.0 = format!("Saved {FILE}");
                commands.entity(done.entity).despawn();
            },
        )
        .add_observer(|failure: On<RetakeError>, mut news: ResMut<News>| {
            news.0 = failure.error.to_string();
        });
}

/// How the last save or load went.
#[derive(Resource, Default)]
struct News(String);

#[derive(Component)]
struct Caption;

fn toggle_recording(
    recording: Option<Single<&mut Recording>>,
    live: Res<LiveWorld>,
    mut news: ResMut<News>,
    mut commands: Commands,
) {
    if let Some(mut recording) = recording {
        return recording.finish();
    }
    news.0.clear();
    match Recorder::create(FILE, live.schema()) {
        Ok(recorder) => _ = commands.spawn(Recording::new(recorder)),
        Err(error) => news.0 = error.to_string(),
    }
}

fn load(mut news: ResMut<News>, mut commands: Commands) {
    news.0.clear();
    match Replay::open(FILE) {
        Ok(replay) => _ = commands.spawn((ReplayPlayer::new(replay), Theatre { marks: "HatLost" })),
        Err(error) => news.0 = error.to_string(),
    }
}

fn leave(player: Single<Entity, With<ReplayPlayer>>, mut commands: Commands) {
    commands.entity(*player).despawn();
}

fn pause_game(mut time: ResMut<Time<Virtual>>) {
    time.toggle();
}

fn update_screen(
    (players, recordings): (Query<&ReplayPlayer>, Query<&Recording>),
    (news, time): (Res<News>, Res<Time<Virtual>>),
    mut stage: Single<&mut Visibility, With<Stage>>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    stage.set_if_neq(if players.is_empty() { Visibility::Inherited } else { Visibility::Hidden });
    let mode = match (players.is_empty(), recordings.is_empty()) {
        (false, _) => format!("PLAYING {FILE}   Esc back to the stage"),
        (_, false) => format!("RECORDING   Enter save\n{}", control::HELP),
        _ => format!("Enter record   L load and play\n{}", control::HELP),
    };
    let pause = if time.is_paused() { "GAME PAUSED   P resume" } else { "P pause the whole game" };
    caption.set_if_neq(Text(format!("{mode}\n{pause}\n{}", news.0)));
}
