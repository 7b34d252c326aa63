//! What holds for every schema and every history.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use retake::{ErrorKind, Player, Replay, Value, World};

use crate::dice::Dice;
use crate::history::{History, gone};
use crate::mirror::{Mirror, Moment, cue, outline};
use crate::{schemas, values};

fn ticks() -> impl Strategy<Value = Vec<Vec<u64>>> {
    vec(vec(any::<u64>().no_shrink(), 0..10), 1..60)
}

fn seed() -> impl Strategy<Value = u64> {
    any::<u64>().no_shrink()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn stepping_gives_every_frame_back(seed in seed(), ticks in ticks(), own in any::<bool>()) {
        let History { bytes, schema, frames } = History::new(seed, &ticks);
        let replay = Replay::from_bytes(bytes).unwrap();
        assert!(replay.is_complete() && replay.damage().is_empty());
        assert_eq!(replay.frames(), frames.len() as u64);
        assert!(replay.schema().components().eq(schema.components()));
        let mut player =
            if own { Player::untyped(&replay) } else { Player::new(&replay, &schema) };
        let mut host = Mirror::default();
        for expected in &frames {
            let frame = player.step().unwrap().unwrap();
            host.follow(frame);
            assert_eq!(Moment::of(frame), expected.moment);
            assert_eq!(Mirror::of(frame.world()), expected.world);
            assert_eq!(host, expected.world);
            assert_eq!(gone(frame.world()), expected.gone);
            assert_eq!(outline(frame), expected.outline);
            assert_eq!(frame.meta().get("score").and_then(|x| x.as_u64()), expected.score);
            assert!(!frame.jumped());
        }
        assert!(player.step().unwrap().is_none());

        let score = frames.iter().rev().find_map(|frame| frame.score);
        assert_eq!(replay.meta().get("score").and_then(|x| x.as_u64()), score);
        let listed = replay.events().map(Result::unwrap).map(|e| (e.tick(), e.time(), cue(&e)));
        let emitted = frames.iter().map(|frame| &frame.moment).flat_map(|moment| {
            moment.events.iter().map(|cue| (moment.tick, moment.time, cue.clone()))
        });
        assert_eq!(listed.collect::<Vec<_>>(), emitted.collect::<Vec<_>>());
    }

    #[test]
    fn seeking_gives_any_frame_back(seed in seed(), ticks in ticks()) {
        let History { bytes, frames, .. } = History::new(seed, &ticks);
        let mut player = Player::untyped(&Replay::from_bytes(bytes).unwrap());
        let (mut host, mut dice) = (Mirror::default(), Dice(seed));
        let (first, last) = (&frames[0].moment, &frames[frames.len() - 1].moment);
        for _ in 0..20 {
            let near = &frames[dice.below(frames.len())].moment;
            let (frame, at) = if dice.one_in(2) {
                let tick = last.tick.min(near.tick + dice.below(3) as u64);
                (player.seek_tick(tick), frames.partition_point(|f| f.moment.tick <= tick))
            } else {
                let at = frames.partition_point(|f| f.moment.time <= near.time);
                (player.seek(near.time - first.time), at)
            };
            let (frame, expected) = (frame.unwrap(), &frames[at - 1]);
            host.follow(frame);
            assert!(frame.jumped());
            assert_eq!(Moment::of(frame), Moment { events: Vec::new(), ..expected.moment.clone() });
            assert_eq!(Mirror::of(frame.world()), expected.world);
            assert_eq!(host, expected.world);
            assert_eq!(gone(frame.world()), expected.gone);

            assert_eq!(player.seek_tick(last.tick + 1).unwrap_err().kind(), ErrorKind::OutOfRange);
            for expected in frames[at..].iter().take(dice.below(3)) {
                let frame = player.step().unwrap().unwrap();
                host.follow(frame);
                assert_eq!(Moment::of(frame), expected.moment);
                assert_eq!(outline(frame), expected.outline);
                assert_eq!(host, expected.world);
            }
        }
    }

    #[test]
    fn setting_what_was_read_changes_nothing(seed in seed()) {
        let dice = &mut Dice(seed);
        let schema = schemas::schema(dice);
        let mut world = World::new(&schema);
        let entity = world.spawn("thing");
        for part in schema.components() {
            let mut read = Value::Null;
            for _ in 0..40 {
                let set = Value::Struct(values::fields(dice, &part.fields, None, &read));
                world.set_value(entity, &part.name, &set).unwrap();
                read = world.end_tick().world().row(entity, &part.name).unwrap().to_value();
                world.set_value(entity, &part.name, &read).unwrap();
                let changes = world.end_tick().changes();
                assert!(changes.is_empty(), "{changes:?}");
            }
        }
    }
}
