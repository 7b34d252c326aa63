//! Plays the football sample, and measures what each player is shown.

use std::time::Duration;

use retake::Entity;
use retake_football::{Body, Controls, Demo, Guest, Result, TICK_RATE, gap};
use retake_net::sim::Conditions;

pub const MATCH_SECONDS: u32 = 30;
/// A car is drawn touching the ball from this near, in metres.
const TOUCHING: f32 = 0.02;
/// A ball that is drawn this far from its spot has moved.
const MOVED: f32 = 0.02;

type Point = [f32; 2];

/// What the four players saw of a match, with a value for each frame of each.
#[derive(Default)]
pub struct Watched {
    /// From the drawn ball to the server's, at the moment that is drawn.
    pub ball_errors: Vec<f32>,
    /// How far the player's own car was drawn from where its driving and its collisions took it.
    pub car_jumps: Vec<f32>,
    /// The server's, for each tick.
    pub ball_speeds: Vec<f32>,
    pub car_speeds: Vec<f32>,
    pub touches: u64,
    pub input_changes: u64,
}

/// What one player drew in one frame.
struct Picture {
    /// The newest predicted tick, and the share of the way to it from the one before.
    tick: usize,
    overstep: f32,
    ball: Body,
    car: Body,
    car_motion: Point,
}

impl Picture {
    fn of((guest, car): (&Guest, Entity), ball: Entity) -> Option<Self> {
        Some(Self {
            tick: guest.client().predicted_frame()?.tick() as usize,
            overstep: guest.client().overstep(),
            ball: guest.drawn(ball)?,
            car: guest.drawn(car)?,
            car_motion: guest.motion(car),
        })
    }

    /// `truth` has the server's ball at each tick, and whether it was put back there.
    fn ball_error(&self, truth: &[(Point, bool)]) -> Option<f32> {
        let (before, _) = *truth.get(self.tick.checked_sub(1)?)?;
        let (after, is_teleported) = *truth.get(self.tick)?;
        let share = if is_teleported { 1.0 } else { self.overstep };
        Some(length(minus(self.ball.position, between(before, after, share))))
    }

    /// A frame spans the end of one tick and the start of the next, so any mix of their motions
    /// is smooth. What is left is from corrections, and from the clock running fast or slow.
    fn car_jump(&self, last: &Self) -> f32 {
        let moved = minus(self.car.position, last.car.position);
        let (way, off) = (minus(self.car_motion, last.car_motion), minus(moved, last.car_motion));
        let share = dot(off, way) / dot(way, way).max(f32::MIN_POSITIVE);
        length(minus(moved, between(last.car_motion, self.car_motion, share.clamp(0.0, 1.0))))
    }
}

fn link() -> Conditions {
    let round_trip = Conditions::new().round_trip(Duration::from_millis(100));
    round_trip.jitter(Duration::from_millis(10)).loss(0.02)
}

/// Has the bots play a match. The second in which they join comes before it, and is not measured.
pub fn watch(seed: u64, watched: &mut Watched) -> Result<()> {
    let mut demo = Demo::new(seed, link())?;
    let (ball, mut truth) = (demo.host().ball(), Vec::new());
    let mut films: Vec<Vec<Picture>> = demo.guests().map(|_| Vec::new()).collect();
    for tick in 0..(1 + MATCH_SECONDS) * TICK_RATE {
        demo.tick()?;
        let world = demo.host().world();
        let body = |entity| world.get::<Body>(entity).unwrap_or_default();
        let is_teleported = world.frame().is_some_and(|frame| frame.teleported().contains(&ball));
        truth.push((body(ball).position, is_teleported));
        if tick >= TICK_RATE {
            watched.ball_speeds.push(length(body(ball).velocity));
            for (film, (guest, car)) in films.iter_mut().zip(demo.guests()) {
                watched.car_speeds.push(length(body(car).velocity));
                film.extend(Picture::of((guest, car), ball));
            }
        }
    }
    for film in &films {
        watched.ball_errors.extend(film.iter().filter_map(|picture| picture.ball_error(&truth)));
        watched.car_jumps.extend(film.windows(2).map(|pair| pair[1].car_jump(&pair[0])));
    }
    for player in demo.finish()?.1 {
        watched.touches += player.touches;
        watched.input_changes += player.input_changes;
    }
    Ok(())
}

/// Player 1 drives at the resting ball. Gives the ticks from its drawing the touch to its drawing
/// the ball elsewhere, or nothing if it draws no such thing.
pub fn kick_off(seed: u64, controls: Controls) -> Result<Option<u32>> {
    let (mut demo, mut touched) = (Demo::new(seed, link())?, None);
    let ball = demo.host().ball();
    for tick in 0..10 * TICK_RATE {
        demo.tick_with(|owner, _| if owner == 1 { controls } else { Controls::default() })?;
        let Some(picture) = demo.guests().next().and_then(|it| Picture::of(it, ball)) else {
            continue;
        };
        // Against the spot, since a ball that leaves at once is never drawn touching.
        if gap(&picture.car, &Body::default()) <= TOUCHING {
            touched.get_or_insert(tick);
        }
        if let Some(touched) = touched.filter(|_| length(picture.ball.position) > MOVED) {
            return Ok(Some(tick - touched));
        }
    }
    Ok(None)
}

pub fn percentile(values: &[f32], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f32::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1].into()
}

fn minus([a, b]: Point, [c, d]: Point) -> Point {
    [a - c, b - d]
}

fn dot([a, b]: Point, [c, d]: Point) -> f32 {
    a * c + b * d
}

fn length([x, y]: Point) -> f32 {
    x.hypot(y)
}

fn between([a, b]: Point, [c, d]: Point, share: f32) -> Point {
    [a + (c - a) * share, b + (d - b) * share]
}
