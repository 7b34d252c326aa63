//! Shows a death as the killer saw it, while the match goes on.
//!
//! The killer saw their own entities at the present and everything else a little in the past. So
//! the clip plays twice at once, and each player shows its share.

use bevy::prelude::*;
use bevy_retake::net::retake_net::{ClientEvent, Viewpoint};
use bevy_retake::net::{ClientNotice, NetClient};
use bevy_retake::prelude::*;

/// The seconds in which the trailing player makes up an error in its delay.
const CATCH_UP: f64 = 0.25;

pub fn plugin(app: &mut App) {
    app.add_observer(start).add_systems(Update, (trail, hide_match));
}

/// The player that shows the killer's entities. The trailing one is its child.
#[derive(Component)]
pub struct KillCam {
    pub killer: u64,
}

/// Has a player show only what one owner has, or only the rest.
#[derive(Component, Clone, Copy)]
pub enum Shows {
    Only(u64),
    AllBut(u64),
}

impl Shows {
    pub fn includes(self, owner: Option<u64>) -> bool {
        match self {
            Self::Only(killer) => owner == Some(killer),
            Self::AllBut(killer) => owner != Some(killer),
        }
    }
}

fn start(notice: On<ClientNotice>, earlier: Query<Entity, With<KillCam>>, mut commands: Commands) {
    let ClientEvent::KillCam { killer, ref replay, .. } = notice.event else { return };
    earlier.iter().for_each(|cam| commands.entity(cam).despawn());
    let player = || ReplayPlayer::new(replay.clone()).alongside().with_all();
    commands.spawn((
        (KillCam { killer }, Shows::Only(killer), player().despawn_at_end()),
        children![(Shows::AllBut(killer), player())],
    ));
}

fn trail(
    lead: Single<(&KillCam, &ReplayPlayer)>,
    mut trailing: Single<&mut ReplayPlayer, (With<Shows>, Without<KillCam>)>,
) -> Result {
    let (cam, lead) = *lead;
    let Some((lead, trailing)) = lead.playback().zip(trailing.playback_mut()) else {
        return Ok(());
    };
    let Some(frame) = lead.frame() else { return Ok(()) };
    let Some(viewpoint) = Viewpoint::of(frame, cam.killer) else { return Ok(()) };
    let wanted = lead.elapsed().saturating_sub(frame.time() - viewpoint.time_seen(frame));
    let error = wanted.as_secs_f64() - trailing.elapsed().as_secs_f64();
    Ok(trailing.set_speed(if wanted.is_zero() {
        0.0
    } else {
        (1.0 + error / CATCH_UP).clamp(0.0, 2.0)
    })?)
}

fn hide_match(
    cams: Query<Entity, With<KillCam>>,
    client: Option<Single<&mut Visibility, With<NetClient>>>,
    mut commands: Commands,
) {
    match client {
        Some(mut shown) => {
            _ = shown.set_if_neq(if cams.is_empty() {
                Visibility::Inherited
            } else {
                Visibility::Hidden
            })
        }
        None => cams.iter().for_each(|cam| commands.entity(cam).try_despawn()),
    }
}
