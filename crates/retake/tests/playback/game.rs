//! A small game's state, and ways to record it.

use std::time::Duration;

use retake::{
    Audience, Entity, Frame, Mode, Playback, Player, Recorder, RecorderBuilder, Replay, Replicate,
    Schema, Spawn, World,
};

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    #[retake(precision = 0.01)]
    pub x: f32,
    #[retake(blend = "angle")]
    pub heading: f32,
    pub grounded: bool,
    pub health: i32,
}

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Facing(#[retake(quat)] pub [f32; 4]);

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Smoke {
    pub since: u64,
}

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Kill {
    pub killer: Option<Entity>,
}

pub fn schema(tick_rate: u32) -> Schema {
    let components = Schema::builder().component::<Body>().component::<Facing>();
    components.component::<Smoke>().event::<Kill>().tick_rate(tick_rate).build().unwrap()
}

pub fn at(x: f32) -> Body {
    Body { x, ..Body::default() }
}

pub fn id(id: u64) -> Entity {
    Entity::from_id(id).unwrap()
}

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// The first entity of every game here.
pub fn hero() -> Entity {
    id(1)
}

/// Puts the hero at `x`, spawning it if need be.
pub fn place(world: &mut World, x: f32) {
    if !world.contains(hero()) {
        world.spawn_with(Spawn::new("hero").id(hero())).unwrap();
    }
    world.set(hero(), &at(x)).unwrap();
}

/// Has short segments, so that tests cross checkpoints.
pub fn recorder(schema: &Schema) -> RecorderBuilder {
    Recorder::builder(schema).mode(Mode::Inline).max_segment_duration(ms(3000))
}

/// Records a game. A tick for which it returns false is left out, which makes a gap.
pub fn record_bytes(
    schema: &Schema,
    builder: RecorderBuilder,
    ticks: u64,
    mut game: impl FnMut(&mut World, u64) -> bool,
) -> Vec<u8> {
    let (mut world, mut recorder) = (World::new(schema), builder.start(Vec::new()).unwrap());
    for tick in 0..ticks {
        let kept = game(&mut world, tick);
        let frame = world.end_tick();
        if kept {
            recorder.record(frame).unwrap();
        }
    }
    recorder.finish().unwrap()
}

pub fn record_with(
    schema: &Schema,
    builder: RecorderBuilder,
    ticks: u64,
    mut game: impl FnMut(&mut World, u64),
) -> Replay {
    let bytes = record_bytes(schema, builder, ticks, |world, tick| {
        game(world, tick);
        true
    });
    Replay::from_bytes(bytes).unwrap()
}

/// Records at 10 ticks a second.
pub fn record(ticks: u64, game: impl FnMut(&mut World, u64)) -> Replay {
    record_with(&schema(10), recorder(&schema(10)), ticks, game)
}

/// The hero is at `x` = tick, and kills at the given ticks.
pub fn walk(ticks: u64, kills: &[u64]) -> Replay {
    record(ticks, |world, tick| {
        place(world, tick as f32);
        if kills.contains(&tick) {
            world.emit_about(hero(), &Kill { killer: Some(hero()) }).unwrap();
        }
    })
}

pub fn player(replay: &Replay) -> Player {
    Player::new(replay, &schema(10))
}

/// Shows the first frame.
pub fn playback(replay: &Replay) -> Playback {
    let mut playback = Playback::new(player(replay));
    advance(&mut playback, 0);
    playback
}

pub fn advance(playback: &mut Playback, millis: u64) -> Frame<'_> {
    playback.advance(ms(millis)).unwrap();
    playback.frame().unwrap()
}

pub fn jump(playback: &mut Playback, millis: u64) -> Frame<'_> {
    playback.seek(ms(millis)).unwrap();
    advance(playback, 0)
}

pub fn fired(frame: Frame<'_>) -> Vec<u64> {
    frame.events().iter().map(|event| event.tick()).collect()
}

pub fn hero_x(playback: &Playback) -> f32 {
    playback.sample::<Body>(hero()).unwrap().x
}

#[track_caller]
pub fn assert_near(found: f32, expected: f32) {
    assert!((found - expected).abs() < 2e-3, "{found} is not near {expected}");
}

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) % bound
    }
}

/// A game in which everything happens, at random. It returns false now and then, for a gap.
pub fn brawl(seed: u64) -> impl FnMut(&mut World, u64) -> bool {
    let mut random = Random(seed);
    move |world, tick| {
        let live: Vec<Entity> = world.entities().map(|info| info.id).collect();
        for &entity in &live {
            match random.below(16) {
                0..6 => world.mark_stale(entity).unwrap(),
                6..13 => world.set(entity, &at(random.below(100_000) as f32 / 100.0)).unwrap(),
                _ => {}
            }
        }
        let mut pick = || live.get(random.below(live.len().max(1) as u64) as usize).copied();
        let (one, other) = (pick(), pick());
        match (random.below(24), one) {
            (0..2, _) | (_, None) => _ = world.spawn("crate"),
            (2, Some(parent)) => {
                let part = Spawn::new("hat").parent(parent).key(&format!("hat {tick}"));
                world.spawn_with(part).unwrap();
            }
            (3, Some(entity)) if live.len() > 6 => world.despawn(entity).unwrap(),
            (4, Some(entity)) if live.len() > 6 => world.leave(entity).unwrap(),
            // A cycle is refused, and the game goes on.
            (5, Some(entity)) => _ = world.set_parent(entity, other),
            (6, Some(entity)) => world.set_owner(entity, Some(random.below(3))).unwrap(),
            (7, Some(entity)) => world.set(entity, &Smoke { since: tick }).unwrap(),
            (8, Some(entity)) => world.remove::<Smoke>(entity).unwrap(),
            (9, Some(entity)) => world.teleport(entity).unwrap(),
            (10 | 11, Some(entity)) => world.emit_about(entity, &Kill { killer: other }).unwrap(),
            (12, Some(entity)) => {
                world
                    .set_audience(entity, [Audience::All, Audience::Owner][tick as usize % 2])
                    .unwrap();
            }
            _ => {}
        }
        !(90..97).contains(&(tick % 130))
    }
}

pub fn brawl_bytes(seed: u64, ticks: u64) -> Vec<u8> {
    record_bytes(&schema(10), recorder(&schema(10)), ticks, brawl(seed))
}
