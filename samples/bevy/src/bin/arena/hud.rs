//! The text on the screen.

use std::cmp::Reverse;

use bevy::prelude::*;
use bevy_retake::abilities::Attributes;
use bevy_retake::abilities::retake_abilities::Abilities;
use bevy_retake::net::NetClient;
use bevy_retake::prelude::*;
use retake_arena::{Fighter, Host, Kill};
use retake_bevy_samples::label;

use crate::camera::Shot;
use crate::kill_cam::{KillCam, Shows};
use crate::lag::{LOSS_PERCENT, Lag, ROUND_TRIP};
use crate::news::News;
use crate::play::{BINDINGS, Mine, Start};

pub fn plugin(app: &mut App) {
    app.init_resource::<News>()
        .add_systems(Startup, spawn)
        .add_systems(Update, (show_status, show_scores, show_abilities))
        .add_observer(announce_kill)
        .add_observer(|_: On<ReplayJumped>, mut news: ResMut<News>| news.0.clear())
        .add_observer(|it: On<RetakeError>, mut news: ResMut<News>| news.0 = it.error.to_string());
}

#[derive(Component)]
struct Status;

#[derive(Component)]
struct Scores;

#[derive(Component)]
struct Kit;

fn spawn(mut commands: Commands) {
    commands.spawn((Status, label(14.0, Node { left: px(24), top: px(10), ..default() })));
    commands.spawn((Scores, label(13.0, Node { right: px(24), top: px(10), ..default() })));
    commands.spawn((Kit, label(14.0, Node { left: px(24), bottom: px(20), ..default() })));
}

fn announce_kill(
    kill: On<Played<Kill>>,
    all: Query<(&Replayed, &Synced<Fighter>)>,
    cams: Query<&Shows>,
    mut news: ResMut<News>,
) {
    let name = |id| Some(&all.iter().find(|(it, _)| Some(it.id) == id)?.1.name);
    if !kill.shown_by.is_some_and(|shown_by| cams.contains(shown_by))
        && let (Some(killer), Some(victim)) =
            (name(kill.event.killer), name(Some(kill.event.victim)))
    {
        news.0 = format!("{killer} killed {victim}");
    }
}

fn show_status(
    (connection, start): (Option<Single<(&NetClient, &Lag)>>, Option<Res<Start>>),
    (kill_cam, shot, news): (Option<Single<&KillCam>>, Single<&Shot>, Res<News>),
    mut text: Single<&mut Text, With<Status>>,
) {
    let client = connection.as_ref().and_then(|it| Some((it.0.client()?, it.1)));
    let status = match (client, kill_cam) {
        (_, Some(cam)) => format!("KILL CAM: as {} saw it", Host::name(cam.killer)),
        (Some((client, _)), _) if client.owner().is_none() => "Connecting...".into(),
        (Some((client, lag)), _) => {
            let lag = match lag.is_on() {
                true => format!("{} ms and {LOSS_PERCENT}% loss", ROUND_TRIP.as_millis()),
                false => "off".into(),
            };
            let corrections = client.stats().corrections;
            format!(
                "WASD walk   Mouse aim   Esc to the theatre\nL lag: {lag}   Corrections: {corrections}"
            )
        }
        (None, _) if start.is_some() => "Starting...".into(),
        (None, _) => {
            let camera =
                shot.follows.map_or("free".into(), |it| format!("following {}", Host::name(it)));
            format!("THEATRE   Camera: {camera}\nTab follow   WASD move freely   Wheel zoom")
        }
    };
    text.set_if_neq(Text(format!("{status}\n{}", news.0)));
}

fn show_scores(
    fighters: Query<(&Replayed, &Synced<Fighter>)>,
    cams: Query<&Shows>,
    mut text: Single<&mut Text, With<Scores>>,
) {
    let shown = fighters.iter().filter(|(it, _)| !cams.contains(it.shown_by));
    let mut ranking: Vec<&Fighter> = shown.map(|(_, fighter)| &**fighter).collect();
    ranking.sort_by_key(|it| (Reverse(it.kills), it.deaths, &it.name));
    let line =
        |it: &&Fighter| format!("{:<12} {:>2} kills {:>2} deaths", it.name, it.kills, it.deaths);
    text.set_if_neq(Text(ranking.iter().map(line).collect::<Vec<_>>().join("\n")));
}

fn show_abilities(
    me: Option<Single<(&Attributes, &Synced<Abilities>), With<Mine>>>,
    mut text: Single<&mut Text, With<Kit>>,
) {
    let Some((attributes, abilities)) = me.as_deref() else {
        text.set_if_neq(Text::default());
        return;
    };
    let slots = BINDINGS.map(|(ability, _, button)| {
        let spent = abilities.get(ability).map_or(0, |slot| slot.spent_charges());
        format!("{button} {}{}", ability.replace('_', " "), "*".repeat(spent as usize))
    });
    let [health, mana] = ["health", "mana"].map(|name| attributes.get(name).unwrap_or(0.0));
    text.set_if_neq(Text(format!(
        "Health {health}   Mana {mana}   (* recharging)\n{}",
        slots.join("   ")
    )));
}
