//! Joins a match, steers a fighter in it, and moves on to the theatre when it ends.

use std::error::Error;
use std::net::Ipv4Addr;
use std::time::Duration;

use bevy::diagnostic::FrameCount;
use bevy::input::InputSystems;
use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy_retake::net::retake_net::udp::ClientSocket;
use bevy_retake::net::retake_net::{Client, ClientEvent};
use bevy_retake::net::{ClientNotice, NetClient, PlayerInput};
use bevy_retake::prelude::*;
use retake_arena::{Arena, Controls};
use retake_bevy_samples::{Theatre, axis, cursor};

use crate::arguments::Arguments;
use crate::host::{self, Hosting};
use crate::lag::Lag;
use crate::news::News;

/// Shaders compile in the first frames, which may stall for longer than a connection can.
const WARM_UP_FRAMES: u32 = 10;

pub fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, steer.after(InputSystems).before(RetakeSystems::Play))
        .add_systems(
            Update,
            (
                (|lag: Single<&Lag>| lag.toggle()).run_if(input_just_pressed(KeyCode::KeyL)),
                (|mut it: Single<&mut Recording>| it.finish())
                    .run_if(input_just_pressed(KeyCode::Escape)),
            ),
        )
        .add_systems(Update, begin.run_if(resource_exists::<Start>))
        .add_observer(note_connection)
        .add_observer(open_theatre);
}

#[derive(Clone, Copy)]
pub enum Button {
    Key(KeyCode),
    Mouse(MouseButton),
}

/// Each ability, with its button and what the screen calls that.
pub const BINDINGS: [(&str, Button, &str); 7] = [
    ("fireball", Button::Mouse(MouseButton::Left), "LMB"),
    ("dart", Button::Mouse(MouseButton::Right), "RMB"),
    ("beam", Button::Key(KeyCode::KeyQ), "Q"),
    ("freeze", Button::Key(KeyCode::KeyE), "E"),
    ("charged_shot", Button::Key(KeyCode::KeyF), "F"),
    ("shield", Button::Key(KeyCode::ShiftLeft), "Shift"),
    ("dash", Button::Key(KeyCode::Space), "Space"),
];

/// The fighter of the player at this machine.
#[derive(Component)]
pub struct Mine;

/// All that can fail at the start, done before a window opens.
#[derive(Resource)]
pub enum Start {
    Match(Box<(NetClient, Recording, Lag)>, Option<Hosting>),
    Theatre(Box<Replay>),
}

impl Start {
    pub fn prepare(arena: &Arena, arguments: &Arguments) -> Result<Self, Box<dyn Error>> {
        if let Some(path) = &arguments.watch {
            return Ok(Self::Theatre(Replay::open(path)?.into()));
        }
        let (server, owner, hosting) = match arguments.join {
            Some(server) => (server, fastrand::u64(100..100_000), None),
            None => {
                let at = arguments.host.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
                let length = Duration::from_secs(arguments.seconds);
                let hosting = Hosting::start(arena, at, arguments.bots, length)?;
                (hosting.address, host::OWNER, Some(hosting))
            }
        };
        let lag = Lag::start(server, arguments.lag)?;
        let socket = ClientSocket::insecure(lag.address, owner)?;
        let client = NetClient::new(Client::new(arena.schema())?).socket(socket);
        let recording = Recording::new(arena.recorder().create(&arguments.output)?);
        Ok(Self::Match(Box::new((client, recording, lag)), hosting))
    }

    fn spawn(self, commands: &mut Commands) {
        match self {
            Self::Theatre(replay) => {
                _ = commands.spawn((ReplayPlayer::new(*replay), Theatre { marks: "Kill" }))
            }
            Self::Match(parts, hosting) => {
                let (client, recording, lag) = *parts;
                let mut entity = commands.spawn((client, lag));
                entity.insert(recording.of_client(entity.id()));
                if let Some(hosting) = hosting {
                    entity.insert(hosting);
                }
            }
        }
    }
}

fn begin(world: &mut World) {
    if world.resource::<FrameCount>().0 >= WARM_UP_FRAMES
        && let Some(start) = world.remove_resource::<Start>()
    {
        start.spawn(&mut world.commands());
        world.flush();
    }
}

fn steer(
    (keys, mouse): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    me: Single<&Transform, With<Mine>>,
    mut input: ResMut<PlayerInput<Controls>>,
) {
    let walk =
        [axis(&keys, KeyCode::KeyA, KeyCode::KeyD), axis(&keys, KeyCode::KeyS, KeyCode::KeyW)];
    let aim = cursor(&window, *camera).map_or(Vec2::ZERO, |at| at - me.translation.truncate());
    input.0 = Controls { walk, aim: aim.normalize_or_zero().into(), ..default() };
    for (ability, button, _) in BINDINGS {
        // A tap may begin and end within one frame.
        let is_held = match button {
            Button::Key(key) => keys.pressed(key) || keys.just_pressed(key),
            Button::Mouse(button) => mouse.pressed(button) || mouse.just_pressed(button),
        };
        if is_held {
            input.0.hold(ability);
        }
    }
}

fn note_connection(
    notice: On<ClientNotice>,
    mut recording: Single<&mut Recording>,
    mut news: ResMut<News>,
) {
    if let ClientEvent::Disconnected(reason) = &notice.event {
        news.0 = format!("The match is over: {reason}");
        recording.finish();
    }
}

fn open_theatre(
    finished: On<RecordingFinished>,
    arguments: Res<Arguments>,
    mut news: ResMut<News>,
    mut commands: Commands,
) {
    commands.entity(finished.entity).despawn();
    match Replay::open(&arguments.output) {
        Ok(replay) => Start::Theatre(replay.into()).spawn(&mut commands),
        Err(error) => news.0 = error.to_string(),
    }
}
