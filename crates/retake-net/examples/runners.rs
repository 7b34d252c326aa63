//! A whole networked game over UDP: each player's runner circles the field.
//!
//! `runners server` serves on loopback, and `runners client 1` joins it as player 1. With no arguments, it
//! runs a server and two clients on threads for two seconds.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use retake::{Replicate, Schema, Spawn, World};
use retake_net::udp::{ClientSocket, ServerSocket};
use retake_net::{Client, Error, Result, Server, ServerEvent, Turn};

const TICK: Duration = Duration::from_millis(20);

#[derive(Replicate, Default)]
struct Body {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 2],
}

#[derive(Replicate, Default)]
struct Controls {
    #[retake(precision = 0.01)]
    direction: [f32; 2],
}

fn schema() -> Result<Schema> {
    Schema::builder().component::<Body>().event::<Controls>().tick_rate(50).build()
}

/// The rules. The server runs them for every player, and each client ahead of time for its own.
fn step(world: &mut World, turn: &Turn<'_>, controls: Controls) -> Result<()> {
    // A client may send anything.
    let [dx, dy] = controls.direction.map(|part| part.clamp(-1.0, 1.0) * 0.1);
    for runner in turn.owned(world) {
        let [x, y] = world.get::<Body>(runner).unwrap_or_default().position;
        world.set(runner, &Body { position: [x + dx, y + dy] })?;
    }
    Ok(())
}

fn serve(socket: UdpSocket, duration: Duration) -> Result<()> {
    let schema = schema()?;
    let (mut world, mut server) = (World::new(&schema), Server::builder(&schema).build()?);
    let mut socket = ServerSocket::insecure(socket, 16)?;
    let (started, mut now) = (Instant::now(), Duration::ZERO);
    while now < duration {
        socket.receive(&mut server, started.elapsed())?;
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::Connected { owner, .. } => {
                    _ = world.spawn_with(Spawn::new("runner").owner(owner))?
                }
                ServerEvent::Disconnected { owner, reason, .. } => {
                    println!("player {owner} is gone: {reason}");
                    let runners = world.entities().filter(|info| info.owner == Some(owner));
                    let runners: Vec<_> = runners.map(|info| info.id).collect();
                    runners.into_iter().try_for_each(|runner| world.despawn(runner))?;
                }
                _ => {}
            }
        }
        for (turn, controls) in server.turns() {
            step(&mut world, &turn, controls)?;
        }
        server.update(world.end_tick(), started.elapsed())?;
        socket.send(&mut server);
        now += TICK;
        std::thread::sleep(now.saturating_sub(started.elapsed()));
    }
    Ok(())
}

fn play(server: SocketAddr, owner: u64) -> Result<()> {
    let (mut client, mut socket) =
        (Client::new(&schema()?)?, ClientSocket::insecure(server, owner)?);
    let started = Instant::now();
    while client.disconnect_reason().is_none() {
        let now = started.elapsed();
        socket.receive(&mut client, now)?;
        client.update(now);
        while let Some(tick) = client.input_due() {
            let angle = tick as f32 / 40.0 + owner as f32;
            client.submit(&Controls { direction: [angle.cos(), angle.sin()] })?;
            if tick % 50 == 0 {
                draw(&client, owner);
            }
        }
        client.predict(step)?;
        socket.send(&mut client);
        std::thread::sleep(TICK / 4);
    }
    println!(
        "player {owner} stops: {}",
        client.disconnect_reason().map_or(String::new(), ToString::to_string)
    );
    Ok(())
}

/// A player's own runner is drawn ahead of the server, and the others a little behind it.
fn draw(client: &Client, owner: u64) {
    for (runner, _) in client.predicted().iter::<Body>() {
        if client.is_predicted(runner) {
            let body = client.smoothed::<Body>(runner).unwrap_or_default();
            println!("player {owner} is at {:.2?}", body.position);
        } else if let Some(body) = client.sample::<Body>(runner) {
            println!("player {owner} sees a runner at {:.2?}", body.position);
        }
    }
}

fn main() -> Result<()> {
    let address = SocketAddr::from(([127, 0, 0, 1], 7450));
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let usage = || Error::invalid("usage: runners [server | client NUMBER]");
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["server"] => serve(UdpSocket::bind(address)?, Duration::MAX),
        ["client", owner] => play(address, owner.parse().map_err(|_| usage())?),
        [] => {
            let socket = UdpSocket::bind("127.0.0.1:0")?;
            let address = socket.local_addr()?;
            let clients = [1, 2].map(|owner| std::thread::spawn(move || play(address, owner)));
            serve(socket, Duration::from_secs(2))?;
            clients.into_iter().try_for_each(|client| client.join().expect("a client panicked"))
        }
        _ => Err(usage()),
    }
}
