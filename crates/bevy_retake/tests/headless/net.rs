use std::net::UdpSocket;
use std::time::Duration;

use bevy::prelude::*;
use bevy_retake::net::retake_net::sim::{Conditions, Link};
use bevy_retake::net::retake_net::udp::{ClientSocket, ServerSocket};
use bevy_retake::net::retake_net::{
    Client, ClientEvent, Policy, Relevancy, Server, ServerBuilder, ServerEvent, Turn,
};
use bevy_retake::net::{
    ClientNotice, NetClient, NetServer, PlayerInput, PredictAppExt, ServerNotice,
};
use bevy_retake::prelude::*;
use bevy_retake::retake::Ring;
use bevy_retake::retake::{self, Replicate, Spawn};

use crate::game::*;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Body {
    #[retake(precision = 0.01)]
    x: f32,
}

#[derive(Replicate, Clone, Default)]
struct Controls {
    walk: bool,
    fire: bool,
}

fn step(world: &mut retake::World, turn: &Turn, controls: Controls) -> Result {
    for id in turn.owned(world) {
        let Some(Body { x }) = world.get(id) else { continue };
        world.set(id, &Body { x: x + f32::from(controls.walk) })?;
        if controls.fire {
            turn.spawn(world, Spawn::new("shot"))?;
        }
    }
    Ok(())
}

/// A server and the player 1, on a link with a round trip of 8 ticks.
pub struct Pair {
    pub server: App,
    pub client: App,
    pub connection: Entity,
    link: Link,
}

impl Pair {
    pub fn new(register: impl Fn(&mut App)) -> Self {
        Self::with_server(register, |server| server)
    }

    pub fn with_server(
        register: impl Fn(&mut App),
        settings: impl FnOnce(ServerBuilder) -> ServerBuilder,
    ) -> Self {
        let (mut server, mut client) = (game_with(&register), game_with(&register));
        let net =
            NetServer::new(settings(Server::builder(server.live().schema())).build().unwrap());
        server.insert_resource(net);
        let net = NetClient::new(Client::new(client.live().schema()).unwrap());
        let connection = client.spawn(net);
        let link = Link::new(1, Conditions::new().round_trip(TICK * 8), 7);
        Self { server, client, connection, link }
    }

    pub fn ticks(&mut self, count: u32) {
        for _ in 0..count {
            self.server.update();
            self.client.update();
            let now = self.server.world().resource::<Time<Real>>().elapsed();
            let mut server = self.server.world_mut().resource_mut::<NetServer>();
            let mut client = self.client.world_mut().get_mut::<NetClient>(self.connection).unwrap();
            self.link.exchange(&mut server, client.client_mut().unwrap(), now);
        }
        assert_eq!([self.server.errors(), self.client.errors()].concat(), [""; 0]);
    }

    pub fn shown(&mut self, name: &str) -> Entity {
        self.client.named(self.connection, name)
    }
}

fn with_runners(app: &mut App) {
    app.sync::<Body>().predict(step).listen::<TemplateSpawned>();
    app.add_observer(|notice: On<ServerNotice>, mut commands: Commands| {
        if let ServerEvent::Connected { owner, .. } = notice.event {
            let marker = Recorded::new("runner").owner(owner);
            commands.spawn((marker, Name::new("runner"), Synced::new(Body::default())));
        }
    });
}

fn x(app: &mut App, runner: Entity) -> f32 {
    app.get::<Synced<Body>>(runner).unwrap().x
}

#[test]
fn marked_components_replicate_with_references_and_events() {
    let mut pair = Pair::new(|app| app.listen::<Played<Killed>>());
    let ada = pair.server.spawn((ship("Ada"), Speed(1.0)));
    let bob = pair.server.spawn((ship("Bob"), Target(Some(ada)), ChildOf(ada)));
    let ring = Ring::new(Duration::from_secs(60), usize::MAX);
    let recorder = Recorder::builder(pair.client.live().schema()).ring(&ring).unwrap();
    pair.client.spawn(Recording::new(recorder).of_client(pair.connection));
    pair.ticks(60);
    let (shown_ada, shown_bob) = (pair.shown("Ada"), pair.shown("Bob"));
    assert_eq!(pair.client.get::<Target>(shown_bob).unwrap().0, Some(shown_ada));
    assert_eq!(pair.client.parent(shown_bob), shown_ada);
    let behind = pair.server.x(ada) - pair.client.x(shown_ada);
    assert!((5.0..12.0).contains(&behind) && behind.fract() != 0.0, "{behind}");

    pair.server.world_mut().trigger(Killed { entity: bob, killer: ada });
    pair.server.edit(bob).despawn();
    pair.server.edit(ada).remove::<Speed>();
    pair.ticks(30);
    assert_eq!((pair.client.x(shown_ada), pair.client.count::<Replayed>()), (60.0, 1));
    let [kill] = &pair.client.seen::<Played<Killed>>()[..] else { panic!("one kill was due") };
    assert_eq!((kill.event.killer, kill.event.entity), (shown_ada, shown_bob));

    let mut viewer = game();
    let player = viewer.play(ReplayPlayer::new(ring.snapshot().wait().unwrap()));
    viewer.seek(player, 40);
    let ada = viewer.named(player, "Ada");
    assert_eq!(viewer.x(ada), 41.0);
}

#[test]
fn a_player_is_predicted_and_corrected_by_the_servers_systems() {
    let mut pair = Pair::new(with_runners);
    pair.ticks(60);
    let shown = pair.shown("runner");
    let id = pair.client.get::<Replayed>(shown).unwrap().id;
    let runner = pair.server.live().entity(id).unwrap();
    pair.client.insert_resource(PlayerInput(Controls { walk: true, fire: false }));
    pair.ticks(2);
    assert!(x(&mut pair.client, shown) > 0.0 && x(&mut pair.server, runner) == 0.0);

    pair.ticks(20);
    pair.server.edit(runner).get_mut::<Synced<Body>>().unwrap().x += 1000.0;
    pair.client.insert_resource(PlayerInput(Controls::default()));
    pair.ticks(30);
    assert!(x(&mut pair.server, runner) > 1015.0);
    assert_eq!(x(&mut pair.client, shown), x(&mut pair.server, runner));
}

#[test]
fn predicted_spawn_merges() {
    let mut pair = Pair::new(with_runners);
    pair.ticks(60);
    let shots = |app: &mut App| {
        app.seen::<TemplateSpawned>().iter().filter(|it| &*it.template == "shot").count()
    };
    pair.client.insert_resource(PlayerInput(Controls { walk: false, fire: true }));
    pair.ticks(2);
    pair.client.insert_resource(PlayerInput(Controls::default()));
    let predicted = shots(&mut pair.client);
    assert!(predicted > 0 && shots(&mut pair.server) == 0);
    pair.ticks(30);
    assert_eq!((shots(&mut pair.server), shots(&mut pair.client)), (predicted, 0));
    assert_eq!(pair.client.count::<Replayed>(), 1 + predicted);
}

#[test]
fn a_host_plays_with_the_same_step() {
    let mut app = game_with(with_runners);
    let server = Server::builder(app.live().schema()).build().unwrap();
    app.insert_resource(NetServer::new(server).local_player(9));
    app.insert_resource(PlayerInput(Controls { walk: true, fire: false }));
    let runner = app.spawn((Recorded::new("runner").owner(9), Synced::new(Body::default())));
    app.ticks(10);
    assert_eq!(x(&mut app, runner), 10.0);
}

#[test]
fn rules_may_change_the_live_world_at_any_time() {
    let mut app = game_with(with_runners);
    let edit = |app: &mut App, change: &dyn Fn(&mut retake::World)| {
        change(app.world_mut().resource_mut::<LiveWorld>().world_mut());
        app.ticks(1);
    };
    let id = app.world_mut().resource_mut::<LiveWorld>().world_mut().spawn("crate");
    for at in [1.0, 2.0, 3.0] {
        edit(&mut app, &|world| {
            world.set(id, &Body { x: at }).unwrap();
            world.set_owner(id, Some(at as u64)).unwrap();
        });
        let entity = app.live().entity(id).unwrap();
        assert_eq!(x(&mut app, entity), at);
        assert_eq!(app.live().world().info(id).unwrap().owner, Some(at as u64));
    }
    edit(&mut app, &|world| world.despawn(id).unwrap());
    assert_eq!(app.count::<Synced<Body>>(), 0);
}

#[test]
fn a_synced_type_that_is_not_registered_is_reported() {
    let mut app = game();
    app.spawn((Recorded::new("runner"), Synced::new(Body::default())));
    app.ticks(1);
    let [error] = &app.errors()[..] else { panic!("one error was due") };
    assert!(error.contains("Body") && error.contains("app.sync"), "{error}");
}

/// A server, a client that has joined it, and the client's connection.
fn joined_over_udp() -> (App, App, Entity) {
    let (mut server, mut client) = (game_with(with_runners), game_with(with_runners));
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    let net = NetServer::new(Server::builder(server.live().schema()).build().unwrap());
    server.insert_resource(net.socket(ServerSocket::insecure(socket, 2).unwrap()));
    let net = NetClient::new(Client::new(client.live().schema()).unwrap());
    let connection = client.spawn(net.socket(ClientSocket::insecure(address, 4).unwrap()));
    client.listen::<ClientNotice>();
    for _ in 0..200 {
        server.update();
        client.update();
    }
    (server, client, connection)
}

#[test]
fn a_client_joins_over_udp() {
    let (_server, mut client, connection) = joined_over_udp();
    assert!(matches!(
        client.seen::<ClientNotice>()[0].event,
        ClientEvent::Connected { owner: 4, .. }
    ));
    let runner = client.named(connection, "runner");
    assert_eq!(client.get::<Replayed>(runner).unwrap().owner, Some(4));
}

#[test]
fn a_resumable_servers_replay_holds_its_policies() {
    use bevy_retake::net::retake_net::resumable;

    let mut pair = Pair::new(|app| _ = app.describe(resumable));
    let [spy, scout] = ["spy", "scout"].map(|name| pair.server.spawn(ship(name)));
    pair.ticks(1);
    let [spy, scout] = [spy, scout].map(|entity| pair.server.live().id(entity).unwrap());
    let mut server = pair.server.world_mut().resource_mut::<NetServer>();
    server.set_policy(spy, Policy::new(Relevancy::Never)).unwrap();
    pair.ticks(2);

    let schema = pair.server.live().schema().clone();
    let mut player = retake::Player::new(&pair.server.replay(), &schema);
    player.seek_tick(2).unwrap();
    let mut world = player.take_control().unwrap();
    let mut server = Server::builder(&schema).build().unwrap();
    server.resume(&world, Duration::ZERO).unwrap();
    let mut client = Client::new(&schema).unwrap();
    let mut link = Link::new(1, Conditions::new(), 7);
    for tick in 1..10 {
        server.update(world.end_tick(), TICK * tick).unwrap();
        link.exchange(&mut server, &mut client, TICK * tick);
        client.update(TICK * tick);
    }
    assert_eq!([spy, scout].map(|id| client.world().contains(id)), [false, true]);
}

#[test]
fn pausing_or_slowing_either_clock_keeps_the_connection() {
    for speeds in [[0.0, 1.0], [1.0, 0.0], [0.0, 0.0], [0.001, 0.001]] {
        let (mut server, mut client, connection) = joined_over_udp();
        client.seen::<ClientNotice>();
        server.listen::<ServerNotice>();
        // Thirty seconds are past every timeout.
        for (speeds, frames) in [(speeds, 1500), ([1.0, 1.0], 200)] {
            for (app, speed) in [&mut server, &mut client].into_iter().zip(speeds) {
                let mut time = app.world_mut().resource_mut::<Time<Virtual>>();
                time.unpause();
                if speed == 0.0 { time.pause() } else { time.set_relative_speed(speed) }
            }
            for _ in 0..frames {
                server.update();
                client.update();
            }
            client.insert_resource(PlayerInput(Controls { walk: true, fire: false }));
        }
        let notices = (server.seen::<ServerNotice>(), client.seen::<ClientNotice>());
        assert!(notices.0.is_empty() && notices.1.is_empty(), "{speeds:?}: {notices:?}");
        let shown = client.named(connection, "runner");
        let id = client.get::<Replayed>(shown).unwrap().id;
        let runner = server.live().entity(id).unwrap();
        assert!(x(&mut server, runner) > 150.0, "{speeds:?}");
    }
}

#[test]
fn a_shared_entity_is_shown_as_predicted_and_the_default_policy_hides_the_rest() {
    let roll = |world: &mut retake::World, _, _: &[(Turn, Controls)]| {
        for (id, Body { x }) in world.iter::<Body>().collect::<Vec<_>>() {
            world.set(id, &Body { x: x + 1.0 })?;
        }
        Ok(())
    };
    let mut pair = Pair::with_server(
        |app| _ = app.sync::<Body>().predict_world(roll),
        |server| {
            let server = server.default_policy(Policy::new(Relevancy::Never));
            server.policy("ball", Policy::default().shared())
        },
    );
    let ball = (Recorded::new("ball"), Name::new("ball"), Synced::new(Body::default()));
    let ball = pair.server.spawn(ball);
    pair.server.spawn(ship("spy"));
    pair.ticks(60);
    let shown = pair.shown("ball");
    assert!(x(&mut pair.client, shown) > x(&mut pair.server, ball));
    assert_eq!(pair.client.count::<Replayed>(), 1);
}

#[test]
fn a_kill_cam_reaches_its_victim() {
    let mut pair = Pair::new(|app| app.listen::<ClientNotice>());
    pair.server.spawn((ship("Ada"), Speed(1.0)));
    pair.ticks(60);
    let clip = pair.server.replay().clip();
    pair.server.world_mut().resource_mut::<NetServer>().send_kill_cam(1, 1, clip).unwrap();
    pair.client.seen::<ClientNotice>();
    pair.ticks(60);
    let notice = pair.client.seen::<ClientNotice>().pop();
    let ClientEvent::KillCam { replay, .. } = notice.unwrap().event else { panic!("no kill cam") };
    assert_eq!(replay.duration(), TICK * 59);
}
