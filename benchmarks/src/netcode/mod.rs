//! Replicating 2,000 moving entities, with each netcode on the same link.

mod interface;
mod link;
mod replicon;
mod retake;

use std::time::Duration;

use anyhow::{Result, ensure};

use self::replicon::{Floats, Quantised, Replicon};
use self::retake::Retake;
use crate::corpus::Corpus;
use crate::crowd::{Body, Crowd};
use crate::report::Measurement;
use crate::timing::Times;
use interface::Netcode;
use link::Pipe;

const RATE: u32 = 30;
const MOVING: usize = 2000;
const CLIENTS: usize = 64;
const WARM_UP_TICKS: u32 = RATE;
const TICKS: u32 = 3 * RATE;
/// The world stands still for so long at the end, so that all can catch up.
const STILL_TICKS: u32 = RATE;

/// Loss alone leaves 98%, so a netcode that skips entities or ticks to save bytes falls below this.
const LEAST_ON_TIME: f64 = 0.95;

struct Outcome {
    bytes_a_second: usize,
    tick: Duration,
}

pub fn run(corpus: &Corpus) -> Result<Vec<Measurement>> {
    let crowd = Crowd::new(corpus, RATE)?;
    let ours = play(Retake::new(&crowd.schema()?, MOVING, CLIENTS)?, &crowd)?;
    let quantised = play(Replicon::<Quantised>::new(MOVING, CLIENTS), &crowd)?;
    let floats = play(Replicon::<Floats>::new(MOVING, CLIENTS), &crowd)?;
    let bytes =
        || Measurement::new("Bytes a second to a client, 2,000 moving", ours.bytes_a_second);
    Ok(vec![
        bytes().less_than("`bevy_replicon`, quantised", quantised.bytes_a_second).target(1.3, 2.0),
        bytes().less_than("`bevy_replicon`, f32", floats.bytes_a_second),
        Measurement::new("Server's tick for those and 64 clients, median", ours.tick)
            .share_of("`bevy_replicon`, quantised", quantised.tick)
            .target(1.5, 0.5),
    ])
}

/// Clients run half a tick after the server, so that 50 ms each way is a whole number of turns.
fn play(mut netcode: impl Netcode, crowd: &Crowd) -> Result<Outcome> {
    let (mut up, mut down) = (Pipe::new(1), Pipe::new(2));
    let (mut bodies, mut times, mut bytes) = (vec![Body::default(); MOVING], Times::default(), 0);
    let (mut on_time, mut before) = (0, bodies.clone());
    let time_of = |turn: u32| Duration::from_secs(turn.into()) / (2 * RATE);
    for tick in 0..WARM_UP_TICKS + TICKS + STILL_TICKS {
        before.copy_from_slice(&bodies);
        crowd.place(&mut bodies, tick.min(WARM_UP_TICKS + TICKS).into());
        let (turn, inbox) = (2 * tick, up.arrivals(2 * tick));
        let sent = times.time(|| netcode.serve(inbox, &bodies, time_of(turn)))?;
        let is_measured = (WARM_UP_TICKS..WARM_UP_TICKS + TICKS).contains(&tick);
        if is_measured {
            bytes += sent.iter().map(|message| message.bytes.len()).sum::<usize>();
        } else {
            times.forget_last();
        }
        down.send(sent, turn);
        let mut arrived = down.arrivals(turn + 1);
        for client in 0..CLIENTS {
            let inbox = arrived.extract_if(.., |message| message.client == client).collect();
            up.send(netcode.run_client(client, inbox, time_of(turn + 1)), turn + 1);
        }
        if is_measured {
            let seen = netcode.seen_by(tick as usize % CLIENTS).into_iter().zip(&before);
            on_time += seen.filter(|(seen, body)| seen.is_some_and(|it| it.is_near(body))).count();
        }
    }
    let on_time = on_time as f64 / f64::from(TICKS) / MOVING as f64;
    ensure!(on_time >= LEAST_ON_TIME, "only {on_time:.2} of the bodies arrived with their tick");
    for client in 0..CLIENTS {
        for (seen, body) in netcode.seen_by(client).into_iter().zip(&bodies) {
            ensure!(seen.is_some_and(|it| it.is_near(body)), "{client} has {seen:?}, not {body:?}");
        }
    }
    let bytes_a_second = bytes * RATE as usize / TICKS as usize / CLIENTS;
    Ok(Outcome { bytes_a_second, tick: times.median() })
}
