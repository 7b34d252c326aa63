//! Bridges and waypoints change how soon a frame is reached, and nothing else.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use retake::{
    Definition, ErrorKind, Field, Filter, Frame, Mode, Playback, Player, Recorder, Replay, Schema,
    Type, UsedIds, Value, World,
};

use crate::dice::Dice;
use crate::files::seal;
use crate::league;
use crate::mirror::{Mirror, Moment, outline};
use crate::openings::{Opening, openings};
use crate::records::{INDEX, SEGMENT, records};

const FRAMES: u64 = 1000;

/// All that a frame says, but its changes.
fn contents(frame: Frame) -> (Mirror, Moment, UsedIds) {
    (Mirror::of(frame.world()), Moment::of(frame), frame.used_ids())
}

fn play(file: &[u8]) -> Vec<(Mirror, Moment, UsedIds)> {
    let mut player = Player::untyped(&Replay::from_bytes(file.to_vec()).unwrap()).checking();
    std::iter::from_fn(|| player.step().unwrap().map(contents)).collect()
}

fn frames_with(file: &[u8], part: impl Fn(&Opening) -> &Option<Range<usize>>) -> Vec<u64> {
    let frames: Vec<_> =
        openings(file).iter().filter(|it| part(it).is_some()).map(|it| it.frame).collect();
    assert!(frames.len() >= 2, "{frames:?}");
    frames
}

#[test]
fn playing_over_them_gives_the_game_s_frames() {
    for seed in 0..3 {
        let mut game = Vec::new();
        let watch = |world: &retake::World| {
            let frame = world.frame().unwrap();
            game.push((contents(frame), outline(frame)));
        };
        let file = league::record_with(seed, FRAMES, |builder| builder, watch);
        frames_with(&file, |it| &it.bridge);
        frames_with(&file, |it| &it.waypoint);
        let replay = Replay::from_bytes(file).unwrap();
        for mut player in [Player::untyped(&replay), Player::untyped(&replay).checking()] {
            for (tick, expected) in game.iter().enumerate() {
                let frame = player.step().unwrap().unwrap();
                assert!((contents(frame), outline(frame)) == *expected, "tick {tick}");
            }
        }
        let events: usize = game.iter().map(|((_, moment, _), _)| moment.events.len()).sum();
        assert_eq!(replay.events().map(Result::unwrap).count(), events);
    }
}

#[test]
fn a_filter_or_a_rate_writes_sound_ones() {
    let public = league::record_with(4, FRAMES, |it| it.filter(Filter::new().public()), |_| {});
    let sampled = league::record_with(5, 2 * FRAMES, |it| it.rate(10), |_| {});
    for file in [public, sampled] {
        frames_with(&file, |it| &it.waypoint);
        assert!(play(&file).len() as u64 >= FRAMES);
    }
}

#[test]
fn seeking_by_them_equals_playing() {
    let file = league::record(6, FRAMES);
    let (played, mut dice) = (play(&file), Dice(7));
    let edges =
        [frames_with(&file, |it| &it.bridge), frames_with(&file, |it| &it.waypoint)].concat();
    let replay = Replay::from_bytes(file).unwrap();
    for mut player in [Player::untyped(&replay), Player::new(&replay, &league::schema())] {
        let mut host = Mirror::default();
        for _ in 0..200 {
            let tick = match dice.one_in(2) {
                true => dice.pick(&edges) as usize + dice.below(3) - 1,
                false => dice.below(FRAMES as usize - 1),
            };
            let (world, moment, used_ids) = &played[tick];
            let frame = match dice.one_in(2) {
                true => player.seek_tick(tick as u64).unwrap(),
                false => player.seek(moment.time - replay.start_time()).unwrap(),
            };
            host.follow(frame);
            assert!(host == *world && Mirror::of(frame.world()) == *world, "tick {tick}");
            assert_eq!((frame.tick(), frame.used_ids()), (tick as u64, *used_ids));
            assert_eq!(Moment::of(frame).stale, moment.stale);

            let frame = player.step().unwrap().unwrap();
            host.follow(frame);
            assert!(contents(frame) == played[tick + 1] && host == played[tick + 1].0, "{tick}");
        }
    }
}

#[test]
fn a_schema_may_grow_anywhere_between_them() {
    let (mut worlds, mut part) = (Vec::new(), None);
    let grow = |world: &mut World| {
        worlds.push(Mirror::of(world));
        let (tick, name) = (worlds.len(), format!("Part{}", worlds.len() / 20));
        if part.is_none() || tick % 20 == 0 {
            let definition = Definition::new(name.clone(), [Field::new("n", Type::U64)]);
            let schema = world.schema().extend().define_component(definition).build().unwrap();
            world.extend(&schema).unwrap();
            part = Some(world.spawn("part"));
        }
        world.set_value(part.unwrap(), &name, &Value::fields([("n", tick as u64)])).unwrap();
    };
    let file = league::record_into(Vec::new(), (20, FRAMES), |builder| builder, grow);
    assert!(play(&file).iter().map(|(world, ..)| world).eq(&worlds));
    let waypoints = frames_with(&file, |it| &it.waypoint);
    let replay = Replay::from_bytes(file).unwrap();
    for tick in waypoints {
        let mut player = Player::untyped(&replay);
        assert!(Mirror::of(player.seek_tick(tick).unwrap().world()) == worlds[tick as usize]);
    }
}

#[test]
fn reverse_play_crosses_them() {
    let file = league::record(8, FRAMES);
    let played = play(&file);
    let mut playback = Playback::new(Player::untyped(&Replay::from_bytes(file).unwrap()));
    playback.seek_tick(FRAMES - 1).unwrap();
    playback.set_speed(-1.0).unwrap();
    playback.play();
    let mut last = FRAMES;
    for _ in 0..FRAMES / 2 {
        playback.advance(Duration::from_millis(110)).unwrap();
        let frame = playback.frame().unwrap();
        assert!(Mirror::of(frame.world()) == played[frame.tick() as usize].0, "{}", frame.tick());
        last = frame.tick();
    }
    assert_eq!(last, 0);
}

/// 40 seconds of a thousand counters, of which so many `movers` change in each frame.
fn counters(movers: usize, longest_segment: Duration) -> Vec<u8> {
    let counter = Definition::new("Counter", [Field::new("count", Type::U64)]);
    let schema = Schema::builder().define_component(counter).build().unwrap();
    let builder = Recorder::builder(&schema).mode(Mode::Inline);
    let mut recorder = builder.max_segment_duration(longest_segment).start(Vec::new()).unwrap();
    let (mut world, mut dice) = (World::new(&schema), Dice(17));
    let counters: Vec<_> = (0..1000).map(|_| world.spawn("counter")).collect();
    for frame in 0..2400 {
        for &counter in &counters[..if frame == 0 { counters.len() } else { movers }] {
            let fields = Value::fields([("count", dice.bits() >> 24)]);
            world.set_value(counter, "Counter", &fields).unwrap();
        }
        recorder.record(world.end_tick()).unwrap();
    }
    recorder.finish().unwrap()
}

fn finish_seek(playback: &mut Playback, tick: u64) -> Frame<'_> {
    playback.seek_tick(tick).unwrap();
    for _ in 0..2000 {
        playback.advance(Duration::ZERO).unwrap();
        if !playback.is_seeking() {
            return playback.frame().unwrap();
        }
    }
    panic!("the seek to tick {tick} does not end");
}

/// Seeks to the end of the second segment, which has a bridge. Returns that segment's blocks.
fn seek_far_past_a_bridge(file: Vec<u8>, budgets: &[Option<u64>]) -> Vec<Opening> {
    let blocks: Vec<_> = openings(&file).into_iter().filter(|it| it.segment == 1).collect();
    let (replay, tick) = (Replay::from_bytes(file).unwrap(), blocks.last().unwrap().frame);
    assert!(blocks[0].bridge.is_some() && tick > blocks[0].frame + 600);
    let mut player = Player::untyped(&replay);
    let expected = player.seek_tick(tick).unwrap().world();
    for &budget in budgets {
        let mut playback = Playback::new(Player::untyped(&replay));
        playback.set_work_budget(budget);
        let frame = finish_seek(&mut playback, tick);
        assert!(frame.tick() == tick && frame.world() == expected);
    }
    blocks
}

#[test]
fn a_seek_on_a_budget_ends_where_no_waypoint_is_near() {
    let blocks = seek_far_past_a_bridge(counters(1, Duration::from_secs(12)), &[Some(1), Some(99)]);
    assert!(blocks.iter().all(|block| block.waypoint.is_none()));
}

/// In a large segment, a playback seeks frame by frame to keep the way back.
#[test]
fn a_seek_that_keeps_the_way_back_ends() {
    let blocks = seek_far_past_a_bridge(counters(20, Duration::from_secs(300)), &[None, Some(99)]);
    assert!(blocks.iter().map(|block| block.bytes.len()).sum::<usize>() > 128 << 10);
}

#[test]
fn a_seek_that_turns_to_the_frame_before_its_waypoint_gets_all_of_that_frame() {
    let file = league::record(18, FRAMES);
    let (played, waypoints) = (play(&file), frames_with(&file, |it| &it.waypoint));
    let replay = Replay::from_bytes(file).unwrap();
    for waypoint in waypoints {
        let mut playback = Playback::new(Player::untyped(&replay));
        playback.set_work_budget(Some(1));
        playback.seek_tick(waypoint + 1).unwrap();
        playback.advance(Duration::ZERO).unwrap();
        assert!(playback.is_seeking());
        let (world, moment, used_ids) = contents(finish_seek(&mut playback, waypoint - 1));
        let expected = &played[waypoint as usize - 1];
        assert!(world == expected.0);
        assert_eq!((&moment.stale, used_ids), (&expected.1.stale, expected.2));
    }
}

#[test]
fn a_seek_on_a_budget_ends_beside_damage() {
    let file = league::record(22, FRAMES);
    let played = play(&file);
    let blocks = openings(&file);
    for block in blocks.iter().filter(|it| it.waypoint.is_some()) {
        let mut flipped = file.clone();
        flipped[block.bytes.start + 40] ^= 4;
        let replay = Replay::from_bytes(flipped).unwrap();
        let next = blocks.iter().find(|it| it.segment > block.segment).map(|it| it.frame);
        let before = block.frame - 1;
        for (asked, nearest) in [(before, before), (block.frame, next.unwrap_or(before))] {
            let mut playback = Playback::new(Player::untyped(&replay));
            playback.set_work_budget(Some(1));
            let frame = finish_seek(&mut playback, asked);
            assert_eq!(frame.tick(), nearest);
            assert!(Mirror::of(frame.world()) == played[nearest as usize].0);
        }
    }
}

#[test]
fn a_waypoint_with_another_stamp_than_its_frame_is_damage() {
    let mut file = league::record(19, FRAMES);
    let block = openings(&file).into_iter().find(|it| it.waypoint.is_some()).unwrap();
    // Its time ends just before its streams.
    file[block.waypoint.unwrap().start - 1] -= 1;
    seal(&mut file);
    let replay = Replay::from_bytes(file).unwrap();
    assert_eq!(first_error(Player::untyped(&replay)).unwrap().kind(), ErrorKind::Damaged);
    let error = Player::untyped(&replay).seek_tick(block.frame).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged);
}

/// The file with the bytes of one way in turned over, and its checksums mended.
fn spoil(file: &[u8], part: &Range<usize>) -> Vec<u8> {
    let mut file = file.to_vec();
    // The last bytes are plain bits, so no length is touched.
    file[part.end - 6..part.end].iter_mut().for_each(|byte| *byte ^= 0x55);
    seal(&mut file);
    file
}

fn first_error(mut player: Player) -> Option<retake::Error> {
    std::iter::from_fn(|| player.step().map(|it| it.map(drop)).transpose()).find_map(Result::err)
}

#[test]
fn only_a_checking_player_decodes_what_playing_has_no_need_of() {
    let file = league::record(9, FRAMES);
    let openings = openings(&file);
    let checkpoint = openings.iter().find_map(|it| it.checkpoint.clone());
    let waypoint = openings.iter().find_map(|it| it.waypoint.clone());
    for part in [checkpoint.unwrap(), waypoint.unwrap()] {
        // Cut short, so that the next bridge still follows the block that it names.
        let segment = openings.iter().find(|it| it.bytes.contains(&part.start)).unwrap().segment;
        let end = openings.iter().rfind(|it| it.segment == segment).unwrap().bytes.end;
        let replay = Replay::from_bytes(spoil(&file[..end], &part)).unwrap();
        assert!(first_error(Player::untyped(&replay)).is_none());
        let error = first_error(Player::untyped(&replay).checking()).unwrap();
        assert_eq!(error.kind(), ErrorKind::Damaged);
    }
}

#[test]
fn a_seek_decodes_no_frame_between_the_checkpoint_and_its_waypoint() {
    let file = league::record(10, FRAMES);
    let (played, openings) = (play(&file), openings(&file));
    let place = openings.iter().position(|it| it.waypoint.is_some()).unwrap();
    let mut spoilt = file.clone();
    let end = openings[place - 1].bytes.end - 4;
    spoilt[end - 200..end].fill(0);
    seal(&mut spoilt);
    let mut player = Player::untyped(&Replay::from_bytes(spoilt).unwrap());
    let tick = openings[place].frame;
    assert!(Mirror::of(player.seek_tick(tick).unwrap().world()) == played[tick as usize].0);
    assert_eq!(player.seek_tick(tick - 1).unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_bridge_is_not_taken_from_another_block_than_its_own() {
    // Both have the same first ticks, and go on otherwise.
    let [ours, theirs] = [11, 12].map(|seed| {
        let short =
            |builder: retake::RecorderBuilder| builder.max_segment_duration(Duration::from_secs(2));
        league::record_with(seed, 200, short, |_| {})
    });
    let starts = |file: &[u8]| {
        let marks = records(file).into_iter().filter(|it| matches!(it.kind, SEGMENT | INDEX));
        marks.map(|record| record.bytes.start).collect::<Vec<_>>()
    };
    let (our_starts, their_starts) = (starts(&ours), starts(&theirs));
    let spliced = [&ours[..our_starts[1]], &theirs[their_starts[2]..their_starts[3]]].concat();
    let joint = openings(&theirs).into_iter().find(|it| it.segment == 2).unwrap();
    assert!(joint.bridge.is_some());
    let (played, expected) = (play(&spliced), play(&theirs));
    let first = played.iter().position(|(_, moment, _)| moment.tick == joint.frame).unwrap();
    assert!(played[first..] == expected[joint.frame as usize..][..played.len() - first]);
}

#[test]
fn damage_costs_the_rest_of_one_segment_and_any_prefix_plays() {
    let file = league::record(13, 700);
    let (played, openings) = (play(&file), openings(&file));
    for block in openings.iter().filter(|it| it.bridge.is_some() || it.frame % 7 == 0) {
        let next = openings.iter().find(|it| it.segment > block.segment);
        let end = next.map_or(played.len(), |next| next.frame as usize);
        let mut flipped = file.clone();
        flipped[block.bytes.start + 40] ^= 4;
        let mut player = Player::untyped(&Replay::from_bytes(flipped).unwrap());
        let mut ticks = Vec::new();
        while let Some(step) = player.step().transpose() {
            let Ok(frame) = step else { continue };
            assert!(
                frame.tick() % 16 != 0
                    || Mirror::of(frame.world()) == played[frame.tick() as usize].0
            );
            ticks.push(frame.tick() as usize);
        }
        assert!(ticks.into_iter().eq((0..block.frame as usize).chain(end..played.len())));

        let cut = Replay::from_bytes(file[..block.bytes.end - 1].to_vec()).unwrap();
        assert_eq!(cut.frames(), block.frame);
        if let Some(last) = cut.last_tick() {
            let mut player = Player::untyped(&cut);
            assert!(Mirror::of(player.seek_tick(last).unwrap().world()) == played[last as usize].0);
        }
    }
}

#[test]
fn an_altered_way_in_with_a_sound_checksum_never_makes_a_checked_replay_disagree() {
    let (file, mut dice) = (league::record(14, 330), Dice(15));
    let parts = openings(&file).into_iter().flat_map(|it| [it.bridge, it.checkpoint, it.waypoint]);
    let (parts, mut refused): (Vec<_>, _) = (parts.flatten().collect(), 0);
    assert!(parts.len() > 3);
    for _ in 0..100 {
        let (mut file, part) = (file.clone(), dice.pick(&parts));
        file[part.start + dice.below(part.len())] ^= 1 << dice.below(8);
        seal(&mut file);
        let replay = Replay::from_bytes(file).unwrap();
        let (mut checking, mut seeking) =
            (Player::untyped(&replay).checking(), Player::untyped(&replay));
        let sought = seeking.seek_tick(329).is_ok();
        if (0..330).all(|_| checking.step().is_ok()) {
            assert!(sought && seeking.world() == checking.world());
        } else {
            refused += 1;
        }
    }
    assert!(refused > 80, "{refused}");
}

/// Fails one read, when its count runs down to 1.
struct Flaky(Cursor<Vec<u8>>, Arc<AtomicUsize>);

impl Read for Flaky {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.1.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1))
        {
            Ok(1) => Err(io::Error::other("the line dropped")),
            _ => self.0.read(buffer),
        }
    }
}

impl Seek for Flaky {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn a_seek_whose_source_fails_on_the_way_can_be_tried_again() {
    let file = league::record(16, FRAMES);
    let played = play(&file);
    let (mut failures, countdown) = (0, Arc::new(AtomicUsize::new(0)));
    let replay = Replay::from_reader(Flaky(Cursor::new(file.clone()), countdown.clone())).unwrap();
    for waypoint in frames_with(&file, |it| &it.waypoint) {
        for failing_read in 1..8 {
            let (mut player, tick) = (Player::untyped(&replay), (waypoint + 45).min(FRAMES - 1));
            countdown.store(failing_read, Ordering::Relaxed);
            failures += usize::from(player.seek_tick(tick).is_err());
            countdown.store(0, Ordering::Relaxed);
            assert!(Mirror::of(player.seek_tick(tick).unwrap().world()) == played[tick as usize].0);
        }
    }
    assert!(failures > 20, "{failures}");
}
