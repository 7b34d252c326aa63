use std::fmt;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_app::{App, FixedFirst, FixedLast, PostUpdate};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time};
use retake::{Frame, Replicate};
use retake_net::udp::ServerSocket;
use retake_net::{Server, ServerEvent, Viewpoint};

use crate::events::report;
use crate::{LiveWorld, RetakeSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedFirst, receive)
        .add_systems(PostUpdate, (receive, idle).chain().run_if(is_tick_overdue))
        .add_systems(
            FixedLast,
            (capture_viewpoints, capture_policies)
                .chain()
                .after(RetakeSystems::Rules)
                .before(RetakeSystems::Record),
        );
}

/// Sends the [`LiveWorld`] to players on each fixed step. Remove it to disconnect them.
///
/// It derefs to the [`Server`], for relevancy, teams, calls and kill cams. Its clock is
/// `Time<Real>::elapsed`, which a transport of your own must use too. While the game's clock is
/// paused or slow, it keeps its clients connected and goes on taking their calls.
#[derive(Resource)]
pub struct NetServer {
    server: Server,
    socket: Option<ServerSocket>,
    pub(super) local_player: Option<u64>,
    /// When the last tick was sent.
    sent_at: Duration,
}

impl fmt::Debug for NetServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NetServer")
            .field("server", &self.server)
            .field("has_socket", &self.socket.is_some())
            .field("local_player", &self.local_player)
            .finish_non_exhaustive()
    }
}

/// A client connected, left or made a call.
///
/// It is triggered in `FixedFirst`, or in `PostUpdate` while the game's clock is paused or slow.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct ServerNotice {
    /// What happened.
    pub event: ServerEvent,
}

impl NetServer {
    /// Takes a server that was made with [`LiveWorld::schema`].
    pub fn new(server: Server) -> Self {
        Self { server, socket: None, local_player: None, sent_at: Duration::ZERO }
    }

    /// Serves over UDP.
    #[must_use]
    pub fn socket(self, socket: ServerSocket) -> Self {
        Self { socket: Some(socket), ..self }
    }

    /// Gives this machine's [`PlayerInput`](super::PlayerInput) a turn under this owner number.
    #[must_use]
    pub fn local_player(self, owner: u64) -> Self {
        Self { local_player: Some(owner), ..self }
    }
}

impl Deref for NetServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl DerefMut for NetServer {
    fn deref_mut(&mut self) -> &mut Server {
        &mut self.server
    }
}

fn receive(mut net: If<ResMut<NetServer>>, time: Res<Time<Real>>, mut commands: Commands) {
    let NetServer { server, socket, .. } = &mut **net;
    if let Some(socket) = socket
        && let Err(error) = socket.receive(server, time.elapsed())
    {
        report(&mut commands, None, error);
    }
    while let Some(event) = server.poll_event() {
        commands.trigger(ServerNotice { event });
    }
}

fn is_tick_overdue(
    net: Option<Res<NetServer>>,
    real: Res<Time<Real>>,
    fixed: Res<Time<Fixed>>,
) -> bool {
    net.is_some_and(|net| real.elapsed().saturating_sub(net.sent_at) > 2 * fixed.timestep())
}

fn idle(mut net: If<ResMut<NetServer>>, time: Res<Time<Real>>) {
    let NetServer { server, socket, .. } = &mut **net;
    server.idle(time.elapsed());
    if let Some(socket) = socket {
        socket.send(server);
    }
}

fn capture_viewpoints(
    mut server: If<ResMut<NetServer>>,
    mut live: ResMut<LiveWorld>,
    mut is_wanted: Local<Option<bool>>,
    mut commands: Commands,
) {
    let is_in_schema = || live.schema().component(&Viewpoint::definition().name).is_ok();
    if *is_wanted.get_or_insert_with(is_in_schema)
        && let Err(error) = server.capture_viewpoints(&mut live.world)
    {
        report(&mut commands, None, error);
    }
}

fn capture_policies(
    mut server: If<ResMut<NetServer>>,
    mut live: ResMut<LiveWorld>,
    mut commands: Commands,
) {
    if server.is_resumable()
        && let Err(error) = server.capture_policies(&mut live.world)
    {
        report(&mut commands, None, error);
    }
}

pub(crate) fn send(world: &mut World, frame: Frame) {
    let now = world.resource::<Time<Real>>().elapsed();
    let Some(mut net) = world.get_resource_mut::<NetServer>() else { return };
    let NetServer { server, socket, sent_at, .. } = &mut *net;
    *sent_at = now;
    let sent = server.update(frame, now);
    if let Some(socket) = socket {
        socket.send(server);
    }
    if let Err(error) = sent {
        report(&mut world.commands(), None, error);
    }
}
