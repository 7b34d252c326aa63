//! A time line and keys for a replay.

use std::time::Duration;

use bevy::prelude::*;
use bevy::ui::RelativeCursorPosition;
use bevy_retake::prelude::*;

use crate::label::label;

const HELP: &str =
    "Space pause   R reverse   Up/Down speed   Left/Right skip   , . step   Click the bar to seek";
const SKIP: Duration = Duration::from_secs(5);

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (press_keys, scrub, mark_events, show).chain())
        .add_observer(open)
        .add_observer(
            |_: On<Remove, Theatre>, bar: Single<Entity, With<Bar>>, mut commands: Commands| {
                commands.entity(*bar).despawn();
            },
        );
}

/// Gives the `ReplayPlayer` on its entity a time line and keys.
#[derive(Component)]
pub struct Theatre {
    /// The event to mark on the time line.
    pub marks: &'static str,
}

#[derive(Component)]
#[require(Interaction, RelativeCursorPosition)]
struct Bar;

/// A bar whose events have not been read yet.
#[derive(Component)]
struct Unmarked;

#[derive(Component)]
struct Progress;

#[derive(Component)]
struct Caption;

fn open(_: On<Add, Theatre>, mut commands: Commands) {
    let (position_type, side) = (PositionType::Absolute, px(24));
    commands.spawn((
        (Bar, Unmarked),
        Node {
            position_type,
            left: side,
            right: side,
            bottom: px(20),
            height: px(16),
            ..default()
        },
        BackgroundColor(Color::srgba(1.0, 1.0, 1.0, 0.12)),
        children![
            (Progress, Node::default(), BackgroundColor(Color::srgb(0.3, 0.65, 1.0))),
            (Caption, label(14.0, Node { bottom: px(24), ..default() })),
        ],
    ));
}

fn press_keys(
    keys: Res<ButtonInput<KeyCode>>,
    mut player: Single<&mut ReplayPlayer, With<Theatre>>,
) -> Result {
    let Some(playback) = player.playback_mut() else { return Ok(()) };
    for key in keys.get_just_pressed() {
        let (speed, now, end) =
            (playback.speed(), playback.elapsed(), playback.player().replay().duration());
        match key {
            KeyCode::Space if playback.is_playing() => playback.pause(),
            KeyCode::Space => playback.play(),
            KeyCode::KeyR => playback.set_speed(-speed)?,
            KeyCode::ArrowUp if speed.abs() < 16.0 => playback.set_speed(speed * 2.0)?,
            KeyCode::ArrowDown if speed.abs() > 0.125 => playback.set_speed(speed / 2.0)?,
            KeyCode::ArrowLeft => playback.seek(now.saturating_sub(SKIP))?,
            KeyCode::ArrowRight => playback.seek((now + SKIP).min(end))?,
            KeyCode::Comma => playback.step_back(),
            KeyCode::Period => playback.step_forward(),
            _ => {}
        }
    }
    Ok(())
}

fn scrub(
    bar: Single<(&Interaction, &RelativeCursorPosition), With<Bar>>,
    mut player: Single<&mut ReplayPlayer, With<Theatre>>,
) -> Result {
    if let (Interaction::Pressed, RelativeCursorPosition { normalized: Some(at), .. }) = *bar
        && let Some(playback) = player.playback_mut()
    {
        playback.seek_progress(f64::from(at.x) + 0.5)?;
    }
    Ok(())
}

fn mark_events(
    bar: Single<Entity, With<Unmarked>>,
    player: Single<(&ReplayPlayer, &Theatre)>,
    mut commands: Commands,
) {
    let (player, theatre) = *player;
    let Some(player) = player.playback().map(|playback| playback.player()) else { return };
    let (start, length) = (player.replay().start_time(), player.replay().duration());
    let mut bar = commands.entity(*bar);
    for event in player.events().flatten().filter(|event| event.name() == theatre.marks) {
        let left = percent(100.0 * (event.time() - start).div_duration_f32(length));
        let position_type = PositionType::Absolute;
        let node = Node { position_type, left, width: px(3), height: percent(100), ..default() };
        bar.with_child((node, BackgroundColor(Color::srgb(1.0, 0.8, 0.3))));
    }
    bar.remove::<Unmarked>();
}

fn show(
    player: Single<&ReplayPlayer, With<Theatre>>,
    mut progress: Single<&mut Node, With<Progress>>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    let Some(playback) = player.playback() else { return };
    progress.width = percent(100.0 * playback.progress());
    let (now, end) = (playback.elapsed(), playback.player().replay().duration());
    let (now, end, speed) = (now.as_secs_f32(), end.as_secs_f32(), playback.speed());
    let paused = if playback.is_playing() { "" } else { "   paused" };
    caption.set_if_neq(Text(format!("{now:.1} / {end:.1} s   {speed}x{paused}\n{HELP}")));
}
