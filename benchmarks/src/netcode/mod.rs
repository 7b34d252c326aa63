//! Replicating many entities to many clients, with each netcode on the same links.

mod bullets;
mod interface;
mod late_join;
mod link;
mod movers;
mod replicon;
mod retake;

use anyhow::Result;

use self::replicon::{Floats, Quantised, Replicon};
use self::retake::Retake;
use crate::corpus::Corpus;
use crate::crowd::Crowd;
use crate::report::{Amount, Measurement};
use movers::{MOVING, Outcome, Scene};

const PEER: &str = "`bevy_replicon`, quantised";

/// The bytes to one client do not depend on how many there are.
const EQUAL: Scene = Scene { rate: 30, clients: 8, round_trips: 100..=100, measured_ticks: 90 };
const MIXED: Scene = Scene { rate: 30, clients: 64, round_trips: 20..=300, measured_ticks: 90 };
const FAST: Scene = Scene { rate: 60, clients: 100, round_trips: 20..=300, measured_ticks: 30 };

/// A third and a sixth of the first release's tick in [`FAST`], which was 1.2 times the peer's.
///
/// That is the least, and so the strictest, of three runs (1.20, 1.39 and 1.88) on two cores of an
/// AMD EPYC, with this scene and these adapters built against commit 0ff00ca.
const FAST_MUST: f64 = 0.4;
const FAST_GOAL: f64 = 0.2;

pub fn run(corpus: &Corpus) -> Result<Vec<Measurement>> {
    let crowd = Crowd::new(corpus, EQUAL.rate)?;
    let (equal, mixed) = (play_both(&EQUAL, &crowd)?, play_both(&MIXED, &crowd)?);
    let [floats] = EQUAL.play([&mut Replicon::<Floats>::new(MOVING, EQUAL.clients)], &crowd)?;
    let fast = play_both(&FAST, &Crowd::new(corpus, FAST.rate)?)?;
    let bytes = |work, [ours, peer]: [&Outcome; 2], name| {
        Measurement::new(work, ours.bytes_a_second).less_than(name, peer.bytes_a_second)
    };
    let tick = |work, [ours, peer]: &[Outcome; 2]| {
        Measurement::new(work, ours.tick).share_of(PEER, peer.tick)
    };
    let at_100_ms = "Bytes a second to a client, 2,000 moving, at 100 ms";
    Ok(vec![
        bytes(at_100_ms, equal.each_ref(), PEER).target(2.0, 3.0),
        bytes(at_100_ms, [&equal[0], &floats], "`bevy_replicon`, f32"),
        bytes("The same at 20 to 300 ms", mixed.each_ref(), PEER).target(2.0, 3.0),
        tick("Server's tick for those and 64 clients, median", &mixed).target(0.4, 0.2),
        tick("The same for 100 clients at 60 Hz", &fast).target(FAST_MUST, FAST_GOAL),
        Measurement::new(
            "Longest tick while 5 join 100,000 entities",
            late_join::longest_tick(&crowd)?,
        ),
        Measurement::new(
            "Share of a client's bullets that are alive, over budget",
            Amount::Share(bullets::share_alive()?),
        )
        .at_least(0.7, 0.9),
    ])
}

/// Ours, and then the peer's.
fn play_both(scene: &Scene, crowd: &Crowd) -> Result<[Outcome; 2]> {
    let mut ours = Retake::new(&crowd.schema()?, MOVING, scene.clients)?;
    scene.play([&mut ours, &mut Replicon::<Quantised>::new(MOVING, scene.clients)], crowd)
}
