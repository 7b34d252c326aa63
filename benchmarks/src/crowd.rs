//! Any number of entities that move as the corpus's cars and balls did.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use retake::{Entity, Replicate, Schema, World};
use serde::{Deserialize, Serialize};

use crate::corpus::{self, Corpus};

/// The steps of the three fields.
pub const PRECISIONS: [f32; 3] = [0.01, 0.001, 0.01];

/// In metres and seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate, Serialize, Deserialize)]
pub struct Body {
    #[retake(precision = 0.01, role = "position")]
    pub position: [f32; 3],
    #[retake(precision = 0.001, role = "rotation", quat)]
    pub rotation: [f32; 4],
    #[retake(precision = 0.01, rate_of = "position")]
    pub velocity: [f32; 3],
}

/// A path ends where its body is not heard of for this long, and must have lasted this long.
const PAUSE_SECONDS: f32 = 0.25;
const LEAST_SECONDS: f32 = 10.0;

const BODIES_TO_A_TILE: usize = 8;
const TILE_METRES: f32 = 120.0;

/// Every path, end to end, with a body for each tick.
pub struct Crowd {
    reel: Vec<Body>,
    rate: u32,
}

type Path = Vec<(f32, Body)>;

impl Crowd {
    pub fn new(corpus: &Corpus, rate: u32) -> Result<Self> {
        let mut reel = Vec::new();
        for source in corpus.matches()? {
            let parsed = corpus::parse_match(&source)?;
            // Older versions have no quaternions.
            if parsed.net_version >= Some(7) {
                paths(&parsed).iter().for_each(|path| resample(path, rate, &mut reel));
            }
        }
        ensure!(!reel.is_empty(), "no match is of net version 7 or later");
        Ok(Self { reel, rate })
    }

    pub fn schema(&self) -> Result<Schema> {
        Ok(Schema::builder().component::<Body>().tick_rate(self.rate).build()?)
    }

    /// Where one of `count` is at a tick, on its own tile's pitch.
    pub fn on_pitch(&self, index: usize, count: usize, tick: u64) -> Body {
        self.reel[(index * self.reel.len() / count + tick as usize) % self.reel.len()]
    }

    /// Moves all to a tick.
    pub fn place(&self, bodies: &mut [Body], tick: u64) {
        let count = bodies.len();
        let side = count.div_ceil(BODIES_TO_A_TILE).isqrt();
        let offset = |tile: usize| (tile as f32 - (side / 2) as f32) * TILE_METRES;
        for (index, body) in bodies.iter_mut().enumerate() {
            *body = self.on_pitch(index, count, tick);
            body.position[0] += offset(index / BODIES_TO_A_TILE % side);
            body.position[1] += offset(index / BODIES_TO_A_TILE / side);
        }
    }
}

pub fn spawn(world: &mut World, count: usize) -> Vec<Entity> {
    (0..count).map(|_| world.spawn("car")).collect()
}

impl Body {
    /// Whether it is `truth`, to within the precisions.
    pub fn is_near(&self, truth: &Self) -> bool {
        let near = |ours: &[f32], truth: &[f32], bound: f32| {
            let rounding = |part: f32| part.abs() * f32::EPSILON;
            ours.iter().zip(truth).all(|(a, b)| (a - b).abs() <= bound + rounding(*b))
        };
        near(&self.position, &truth.position, PRECISIONS[0] * 0.501)
            && near(&self.rotation, &truth.rotation, PRECISIONS[1] * 2.0)
            && near(&self.velocity, &truth.velocity, PRECISIONS[2] * 0.501)
    }
}

/// Checks that a world holds these bodies.
pub fn check(world: &World, entities: &[Entity], bodies: &[Body]) -> Result<()> {
    for (&entity, body) in entities.iter().zip(bodies) {
        let found = world.get::<Body>(entity);
        ensure!(found.is_some_and(|it| it.is_near(body)), "{entity} is {found:?}, not {body:?}");
    }
    Ok(())
}

fn paths(parsed: &boxcars::Replay) -> Vec<Path> {
    let (mut open, mut paths) = (BTreeMap::<i32, Path>::new(), Vec::new());
    for frame in corpus::frames(parsed) {
        for (actor, state) in corpus::bodies(frame) {
            let (path, turn) = (open.entry(actor).or_default(), state.rotation);
            let metres = |it: boxcars::Vector3f| [it.x, it.y, it.z].map(|part| part / 100.0);
            let body = Body {
                position: metres(state.location),
                rotation: [turn.x, turn.y, turn.z, turn.w],
                velocity: state.linear_velocity.map_or([0.0; 3], metres),
            };
            if path.last().is_some_and(|(time, _)| frame.time - time > PAUSE_SECONDS) {
                paths.push(std::mem::take(path));
            }
            if body.rotation.iter().all(|part| part.is_finite()) {
                path.push((frame.time, body));
            }
        }
    }
    paths.extend(open.into_values());
    paths.retain(|path| path.last().is_some_and(|last| last.0 - path[0].0 >= LEAST_SECONDS));
    paths
}

fn resample(path: &Path, rate: u32, reel: &mut Vec<Body>) {
    let mut times = (0..).map(|tick| path[0].0 + tick as f32 / rate as f32).peekable();
    for [(start, from), (end, to)] in path.array_windows() {
        while let Some(time) = times.next_if(|time| time < end) {
            reel.push(between(from, to, (time - start) / (end - start)));
        }
    }
}

fn between(from: &Body, to: &Body, share: f32) -> Body {
    fn mix<const N: usize>(from: [f32; N], to: [f32; N], share: f32) -> [f32; N] {
        std::array::from_fn(|part| from[part] + (to[part] - from[part]) * share)
    }
    let dot = |a: [f32; 4], b: [f32; 4]| (0..4).map(|part| a[part] * b[part]).sum::<f32>();
    let side = dot(from.rotation, to.rotation).signum();
    let rotation = mix(from.rotation, to.rotation.map(|part| part * side), share);
    Body {
        position: mix(from.position, to.position, share),
        rotation: rotation.map(|part| part / dot(rotation, rotation).sqrt()),
        velocity: mix(from.velocity, to.velocity, share),
    }
}
