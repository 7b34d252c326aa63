//! What is too large fails its own call, and nothing else.

use retake::{
    ErrorKind, Filter, Limits, Mode, Player, Recorder, Replay, Replicate, Result, Schema, World,
};

use crate::disk::Disk;
use crate::game::{Game, PATIENCE, assert_plays};

#[derive(Replicate, Debug, Default, PartialEq)]
struct Blob(Vec<u8>);

fn noise(seed: u64, length: usize) -> Blob {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let states = std::iter::successors(Some(seed), next).skip(2);
    Blob(states.take(length).map(|state| (state >> 40) as u8).collect())
}

fn start(mode: Mode, lower: fn(&mut Limits)) -> (World, Recorder<Vec<u8>>) {
    let mut limits = Limits::default();
    lower(&mut limits);
    let schema = Schema::builder().limits(limits).component::<Blob>().event::<Blob>();
    let schema = schema.build().unwrap();
    (World::new(&schema), Recorder::builder(&schema).mode(mode).start(Vec::new()).unwrap())
}

/// Finishes, and reads back within the same limits. Returns the ticks too.
fn finish(world: &World, recorder: Recorder<Vec<u8>>) -> Result<(Replay, Vec<u64>)> {
    let replay =
        Replay::builder().limits(*world.schema().limits()).from_bytes(recorder.finish()?)?;
    let (mut player, mut ticks) = (Player::new(&replay, world.schema()), Vec::new());
    while let Some(frame) = player.step()? {
        ticks.push(frame.tick());
    }
    assert!(replay.is_complete() && replay.damage().is_empty() && player.world() == world);
    Ok((replay, ticks))
}

#[test]
fn metadata_past_the_limit_in_all_is_refused() -> Result<()> {
    let lowerings: [fn(&mut Limits); 2] = [|l| l.value_bytes = 1000, |l| l.record_bytes = 1000];
    for lower in lowerings {
        let (mut world, mut recorder) = start(Mode::Background, lower);
        recorder.set_meta("a", "x".repeat(600))?;
        recorder.record(world.end_tick())?;
        let error = recorder.set_meta("b", "x".repeat(600)).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("`b`"), "{error}");
        recorder.set_meta("a", "short")?;
        recorder.set_meta("c", "x".repeat(600))?;
        recorder.record(world.end_tick())?;
        let (replay, ticks) = finish(&world, recorder)?;
        assert!(replay.meta().iter().map(|(key, _)| key).eq(["a", "c"]) && ticks == [0, 1]);
    }
    Ok(())
}

#[test]
fn frame_with_an_oversized_template_is_refused() -> Result<()> {
    let (mut world, mut recorder) = start(Mode::Background, |limits| limits.value_bytes = 1000);
    recorder.record(world.end_tick())?;
    let giant = world.spawn(&"x".repeat(2000));
    for _ in 0..2 {
        assert_eq!(recorder.record(world.end_tick()).unwrap_err().kind(), ErrorKind::Limit);
    }
    world.despawn(giant)?;
    recorder.record(world.end_tick())?;
    assert_eq!(finish(&world, recorder)?.1, [0, 3]);
    Ok(())
}

#[test]
fn only_a_frame_past_the_record_limit_is_refused() -> Result<()> {
    for mode in [Mode::Background, Mode::Inline] {
        let (mut world, mut recorder) = start(mode, |limits| limits.record_bytes = 10_000);
        let hero = world.spawn("hero");
        for tick in 0..40 {
            let length =
                [(10, 20_000), (11, 8_000), (12, 8_000)].iter().find(|each| each.0 == tick);
            world.set(hero, &noise(tick, length.map_or(1_000, |each| each.1)))?;
            if tick == 30 {
                world.emit(&noise(1, 20_000))?;
            }
            let refusal = recorder.record(world.end_tick()).err().map(|error| error.kind());
            assert_eq!(
                refusal,
                [10, 30].contains(&tick).then_some(ErrorKind::Limit),
                "tick {tick}"
            );
        }
        assert_eq!(recorder.attach("big", [0; 20_000]).unwrap_err().kind(), ErrorKind::Limit);
        let expected = Vec::from_iter((0..40).filter(|tick| ![10, 30].contains(tick)));
        assert_eq!(finish(&world, recorder)?.1, expected);
    }
    Ok(())
}

#[test]
fn index_past_the_limit_is_left_out() -> Result<()> {
    let (mut world, mut recorder) = start(Mode::Inline, |limits| limits.value_bytes = 1000);
    recorder.record(world.end_tick())?;
    (0..20).try_for_each(|number| recorder.attach(&format!("{number:0100}"), [1]))?;
    assert_eq!(finish(&world, recorder)?.0.attachments().count(), 20);
    Ok(())
}

#[test]
fn frames_before_a_failure_of_the_writer_are_kept() {
    for mode in [Mode::Background, Mode::Inline] {
        let (mut game, disk) = (Game::new(3), Disk::default());
        let filter = Filter::new().without_entities(|info| {
            assert_ne!(&*info.template, "bomb");
            false
        });
        let mut recorder = game.recorder().mode(mode).filter(filter).start(disk.clone()).unwrap();
        game.run(&mut recorder, 5);
        game.world.spawn("bomb");
        recorder.record(game.tick()).and_then(|()| recorder.flush(PATIENCE)).unwrap_err();
        assert_plays(&disk.replay(), 3, Some(0..5));
    }
}
