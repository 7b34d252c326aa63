//! When and how a recorder runs.

use retake::{Change, Entity, Frame, Mode, Replay, Result, Spawn};

use crate::game::{Game, assert_plays, assert_true_to_the_game, player};

#[test]
fn checkpoint_leaves_no_gap() -> Result<()> {
    let mut game = Game::new(5000);
    let mut recorder = game.recorder().mode(Mode::Background).start(Vec::new())?;
    game.run(&mut recorder, 100);
    assert_eq!(recorder.skipped_ticks(), 0);
    let replay = Replay::from_bytes(recorder.finish()?)?;
    assert!(replay.segments() >= 4);
    assert_plays(&replay, 5000, Some(0..100));

    // Going backwards, each seek starts afresh from a checkpoint.
    let mut player = player(&replay);
    for tick in [93, 62, 31, 30, 0] {
        assert_true_to_the_game(player.seek_tick(tick)?, 5000);
        let changes = player.step()?.unwrap().changes();
        assert!(changes.iter().all(|change| matches!(change, Change::Changed { .. })));
        assert_eq!(changes.iter().count(), 5000);
    }
    Ok(())
}

fn passages(frame: Frame) -> Vec<(&'static str, Entity)> {
    let passage = |change| match change {
        Change::Spawned(info) => Some(("spawned", info.id)),
        Change::Entered(info) => Some(("entered", info.id)),
        Change::Left(info) => Some(("left", info.id)),
        Change::Despawned(info) => Some(("despawned", info.id)),
        _ => None,
    };
    frame.changes().iter().filter_map(passage).collect()
}

#[test]
fn a_pause_is_a_gap_with_the_net_change() -> Result<()> {
    // After 31 ticks, the pause falls just before a checkpoint.
    for before in [5, 31] {
        let mut game = Game::new(3);
        let mut recorder = game.recorder().start(Vec::new())?;
        let [leaver, victim, returner, doomed] = ["a", "b", "c", "d"].map(|t| game.world.spawn(t));
        game.run(&mut recorder, before);

        recorder.pause();
        game.world.leave(leaver)?;
        game.world.despawn(victim)?;
        game.world.leave(returner)?;
        game.world.leave(doomed)?;
        let (born, brief) = (game.world.spawn("born"), game.world.spawn("brief"));
        game.run(&mut recorder, 10);
        let visitor = game.world.enter(Spawn::new("visitor"))?;
        game.world.enter(Spawn::new("c").id(returner))?;
        game.world.enter(Spawn::new("d").id(doomed))?;
        game.world.despawn(brief)?;
        game.run(&mut recorder, 10);
        assert!(recorder.is_paused());
        recorder.resume();
        game.world.despawn(doomed)?;
        game.run(&mut recorder, 5);

        assert_eq!(recorder.skipped_ticks(), 0);
        let replay = Replay::from_bytes(recorder.finish()?)?;
        assert_plays(&replay, 3, [0..before, before + 20..before + 25]);
        let mut player = player(&replay);
        assert_eq!(player.seek_tick(before + 10)?.tick(), before - 1);
        let expected = [
            ("spawned", born),
            ("entered", visitor),
            ("left", leaver),
            ("despawned", victim),
            ("despawned", doomed),
        ];
        assert_eq!(passages(player.step()?.unwrap()), expected);
    }
    Ok(())
}

#[test]
fn a_recording_can_start_in_mid_game() -> Result<()> {
    let mut game = Game::new(3);
    let level = game.world.spawn("level");
    let wall = game.world.spawn_with(Spawn::new("wall").parent(level).key("north"))?;
    game.tick();
    game.world.despawn(wall)?;
    (1..50).for_each(|_| _ = game.tick());
    let mut recorder = game.recorder().start(Vec::new())?;
    game.run(&mut recorder, 10);

    let replay = Replay::from_bytes(recorder.finish()?)?;
    assert_plays(&replay, 3, Some(50..60));
    assert_eq!((replay.start_time().as_millis(), replay.duration().as_millis()), (5000, 900));
    let mut player = player(&replay);
    let first = player.step()?.unwrap();
    assert_eq!(passages(first).len(), 4);
    assert!(first.changes().iter().any(|c| matches!(c, Change::KeyGone(k) if &*k.name == "north")));
    assert_eq!(*player.seek(replay.duration())?.world(), game.world);
    Ok(())
}

#[test]
fn several_recorders_share_one_world() -> Result<()> {
    let mut game = Game::new(3);
    let start = |mode| game.recorder().mode(mode).start(Vec::new());
    let [mut whole, mut late, mut patchy] =
        [start(Mode::Background)?, start(Mode::Blocking)?, start(Mode::Inline)?];
    for tick in 0..90 {
        let frame = game.tick();
        whole.record(frame)?;
        if tick >= 40 {
            late.record(frame)?;
        }
        if !(20..70).contains(&tick) {
            patchy.record(frame)?;
        }
    }
    assert_plays(&Replay::from_bytes(whole.finish()?)?, 3, Some(0..90));
    assert_plays(&Replay::from_bytes(late.finish()?)?, 3, Some(40..90));
    assert_plays(&Replay::from_bytes(patchy.finish()?)?, 3, [0..20, 70..90]);
    Ok(())
}

#[test]
fn every_mode_gives_the_same_bytes() -> Result<()> {
    let record = |mode, queue_bytes| {
        let mut game = Game::new(20);
        let builder = game.recorder().mode(mode).queue_bytes(queue_bytes);
        let mut recorder = builder.start(Vec::new())?;
        for round in 0..4 {
            game.run(&mut recorder, 45);
            recorder.set_meta("round", round)?;
            recorder.attach(&format!("shot {round}"), [round; 100])?;
            game.tick();
        }
        recorder.finish()
    };
    let inline = record(Mode::Inline, 1)?;
    assert!(record(Mode::Blocking, 1)? == inline);
    assert!(record(Mode::Background, 64 << 20)? == inline);
    Ok(())
}
