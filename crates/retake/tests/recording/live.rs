//! Playing a file that is still being written.

use std::io::Write;

use retake::{Definition, Field, Player, Replay, Result, Type, Value};

use crate::game::{Game, PATIENCE, assert_true_to_the_game, player};
use crate::records::records;

#[test]
fn a_player_follows_a_file_that_grows_byte_by_byte() -> Result<()> {
    let mut game = Game::new(3);
    let mut recorder = game.recorder().start(Vec::new())?;
    game.run(&mut recorder, 45);
    recorder.attach("thumbnail", [7; 20])?;
    recorder.set_meta("half", "second")?;
    game.run(&mut recorder, 45);
    let whole = recorder.finish()?;

    let (header, rest) = whole.split_at(records(&whole)[0].bytes.end);
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(header)?;
    let (mut player, mut ticks) = (player(&Replay::open(file.path())?), Vec::new());
    for byte in rest {
        assert!(!player.replay().is_complete());
        file.write_all(&[*byte])?;
        let (grew, before) = (player.refresh()?, ticks.len());
        while let Some(frame) = player.step()? {
            assert_true_to_the_game(frame, 3);
            assert!(!frame.follows_gap());
            ticks.push(frame.tick());
        }
        assert_eq!(grew, ticks.len() > before);
        assert!(player.replay().damage().is_empty());
    }
    assert!(ticks.into_iter().eq(0..90) && player.replay().is_complete());
    assert_eq!(player.replay().meta().text("half"), Some("second"));
    assert_eq!(player.replay().attachment("thumbnail").unwrap().to_vec()?, [7; 20]);
    Ok(())
}

#[test]
fn a_player_follows_a_schema_that_grows() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (mut game, path) = (Game::new(3), folder.path().join("live.retake"));
    let mut recorder = game.recorder().create(&path)?;
    let replay = Replay::open(&path)?;
    let (mut tool, mut old_build) = (Player::untyped(&replay), player(&replay));
    for round in 0..8 {
        let define = |kind| Definition::new(format!("{kind}{round}"), [Field::new("n", Type::I64)]);
        let schema = game.world.schema().extend().define_component(define("Part"));
        game.world.extend(&schema.define_event(define("Cue")).build()?)?;
        let (entity, value) = (game.world.spawn("mod"), Value::fields([("n", round)]));
        game.world.set_value(entity, &format!("Part{round}"), &value)?;
        game.world.emit_value(&format!("Cue{round}"), None, &value)?;
        game.run(&mut recorder, 9);
        recorder.flush(PATIENCE)?;

        assert!(tool.step()?.is_none() && tool.refresh()? && old_build.refresh()?);
        assert_eq!(tool.step()?.unwrap().events()[0].row().to_value(), value);
        while tool.step()?.is_some() {}
        assert_eq!(*tool.world(), game.world);
        for _ in 0..9 {
            assert_true_to_the_game(old_build.step()?.unwrap(), 3);
        }
    }
    recorder.finish()?;
    assert!(!tool.refresh()? && tool.replay().is_complete());
    assert_eq!(tool.seek_tick(0)?.world().len(), 4);
    Ok(())
}
