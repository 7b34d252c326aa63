//! A game whose every tick can be checked from the tick's number alone.

use std::ops::Range;
use std::time::Duration;

use retake::{
    Entity, Error, Frame, Mode, Player, Recorder, RecorderBuilder, Replay, Replicate, Schema, World,
};

pub const TICK_RATE: u64 = 10;
/// A time-out that only a hang reaches.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Replicate, Debug, Default, PartialEq)]
pub struct Body {
    pub position: [i64; 2],
}

#[derive(Replicate, Debug, Default, PartialEq)]
pub struct Chime {
    tick: u64,
}

fn body(entity: Entity, tick: u64) -> Body {
    Body { position: [entity.id() + tick, entity.id() * tick * tick % 97].map(|x| x as i64) }
}

fn chime(tick: u64) -> Option<Chime> {
    tick.is_multiple_of(7).then_some(Chime { tick })
}

pub struct Game {
    pub world: World,
    runners: Vec<Entity>,
    tick: u64,
}

impl Game {
    pub fn new(runners: usize) -> Self {
        let schema = Schema::builder().component::<Body>().event::<Chime>();
        let mut world = World::new(&schema.tick_rate(TICK_RATE as f64).build().unwrap());
        Self { runners: (0..runners).map(|_| world.spawn("runner")).collect(), world, tick: 0 }
    }

    /// Inline, with three blocks to a segment.
    pub fn recorder(&self) -> RecorderBuilder {
        let builder = Recorder::builder(self.world.schema());
        builder.mode(Mode::Inline).max_segment_duration(Duration::from_secs(3))
    }

    pub fn tick(&mut self) -> Frame<'_> {
        let bodies = self.runners.iter().map(|&runner| (runner, body(runner, self.tick)));
        self.world.set_many::<Body, _>(bodies).unwrap();
        chime(self.tick).inspect(|chime| self.world.emit(chime).unwrap());
        self.tick += 1;
        self.world.end_tick()
    }

    pub fn run<W>(&mut self, recorder: &mut Recorder<W>, ticks: u64) {
        (0..ticks).for_each(|_| recorder.record(self.tick()).unwrap());
    }
}

pub fn assert_true_to_the_game(frame: Frame, runners: usize) {
    let tick = frame.tick();
    let right = frame.world().iter::<Body>().filter(|(entity, got)| *got == body(*entity, tick));
    assert_eq!(right.count(), runners, "tick {tick}");
    let own = frame.events().iter().filter(|it| !frame.follows_gap() || it.origin_tick() == tick);
    let chimes: Vec<_> = own.filter_map(|event| event.get::<Chime>()).collect();
    assert_eq!(chimes, Vec::from_iter(chime(tick).filter(|_| !frame.jumped())));
}

/// Checks that every event of the first ticks is there once, and knows when it happened.
#[track_caller]
pub fn assert_has_each_chime(replay: &Replay, ticks: u64) {
    let mut player = player(replay);
    let mut found = Vec::new();
    while let Some(frame) = player.step().unwrap() {
        found.extend(frame.events().iter().map(|it| (it.origin_tick(), it.get::<Chime>())));
    }
    let expected = (0..ticks).map(|tick| (tick, chime(tick))).filter(|(_, it)| it.is_some());
    assert_eq!(found, Vec::from_iter(expected));
}

pub fn player(replay: &Replay) -> Player {
    Player::new(replay, Game::new(0).world.schema())
}

#[derive(Debug, Default)]
pub struct Played {
    pub ticks: Vec<u64>,
    /// The ticks that follow a gap.
    pub gaps: Vec<u64>,
    pub errors: Vec<Error>,
}

/// Plays to the end, past any damage, and checks each frame.
pub fn play(replay: &Replay, runners: usize) -> Played {
    let (mut player, mut played) = (player(replay), Played::default());
    while let Some(step) = player.step().transpose() {
        match step {
            // It only carries the events of dropped ticks.
            Ok(frame) if runners > 0 && frame.stale().len() == runners => {
                assert!(frame.follows_gap() && !frame.events().is_empty());
            }
            Ok(frame) => {
                assert_true_to_the_game(frame, runners);
                played.ticks.push(frame.tick());
                played.gaps.extend(frame.follows_gap().then_some(frame.tick()));
            }
            Err(error) => played.errors.push(error),
        }
        assert!(played.errors.len() < 100, "{played:?}");
    }
    played
}

/// Checks that exactly these runs of ticks play, with a marked gap between each two.
#[track_caller]
pub fn assert_plays(replay: &Replay, runners: usize, runs: impl IntoIterator<Item = Range<u64>>) {
    let runs: Vec<_> = runs.into_iter().collect();
    let Played { ticks, gaps, errors } = play(replay, runners);
    assert!(errors.is_empty() && replay.damage().is_empty(), "{errors:?} {:?}", replay.damage());
    assert_eq!(gaps, Vec::from_iter(runs.iter().skip(1).map(|run| run.start)));
    assert_eq!(ticks, Vec::from_iter(runs.into_iter().flatten()));
}
