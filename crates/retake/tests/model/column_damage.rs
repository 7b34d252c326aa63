//! The format's promises hold for rows that are coded in columns.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use retake::{
    Definition, Error, ErrorKind, Field, Limits, Playback, Player, Replay, Schema, Type, Value,
};

use crate::crowd::{ENOUGH_FOR_COLUMNS, Recording};
use crate::dice::Dice;
use crate::files::seal;
use crate::records::{BLOCK, Record, SEGMENT, records, varint};

const TICKS: u64 = 12;

/// Three short segments, with one component in columns and one in rows.
fn sample() -> Recording {
    let at = Field::new("at", Type::Vec2).precision(0.5);
    let mover = [
        at.clone(),
        Field::new("v", Type::Vec2).precision(1.0).rate_of("at"),
        Field::new("ammo", Type::U64).range(0..=9),
        Field::new("code", Type::I64),
        Field::new("name", Type::String),
    ];
    let hero = [at, Field::new("heat", Type::F64), Field::new("was", Type::F32)];
    let schema = Schema::builder().define_component(Definition::new("Mover", mover));
    let schema = schema.define_component(Definition::new("Hero", hero)).tick_rate(10);
    let mut live = Vec::new();
    Recording::new(&schema.build().unwrap(), (TICKS as usize, 0.3), |world, tick| {
        if tick % 4 == 2 {
            world.despawn(live.remove(tick)).unwrap();
        }
        live.resize_with(ENOUGH_FOR_COLUMNS, || world.spawn("extra"));
        for (number, &entity) in live.iter().enumerate().filter(|(number, _)| *number != tick) {
            let (t, speed) = (tick as f32, (10 + entity.id() / 100 * 10) as f32);
            let at = ("at", Value::Vec2([speed * t / 10.0, t * t]));
            let mut fields = vec![at.clone(), ("v", Value::Vec2([speed, 0.0]))];
            fields.push(("ammo", (tick as u64 % 10).into()));
            if number < 3 {
                let heat = (tick * tick + number) as f64 / 100.0;
                let hero = [at, ("heat", heat.into()), ("was", (t % 3.0).into())];
                world.set_value(entity, "Hero", &Value::fields(hero)).unwrap();
                fields.push(("code", (Dice(tick as u64).bits() as i64).into()));
                fields.push(("name", format!("one door, {tick} doors").into()));
            }
            world.set_value(entity, "Mover", &Value::fields(fields)).unwrap();
        }
        world.end_tick();
    })
}

/// Each block, with the ticks from its first to the end of its segment.
fn stakes(file: &[u8]) -> Vec<(Record, Range<u64>)> {
    let (mut tick, mut end, mut stakes) = (TICKS, TICKS, Vec::new());
    for record in records(file).into_iter().rev() {
        if record.kind == BLOCK {
            tick -= varint(&file[record.payload.clone()]).0 as u64;
            stakes.push((record, tick..end));
        } else if record.kind == SEGMENT {
            end = tick;
        }
    }
    stakes
}

/// The ticks that play, and the errors. Each world must be the true one, unless it is `spoilt`.
fn play(player: &mut Player, sample: &Recording, spoilt: Range<u64>) -> (Vec<u64>, Vec<Error>) {
    let (mut ticks, mut errors) = (Vec::new(), Vec::new());
    while let Some(step) = player.step().transpose() {
        match step {
            Ok(frame) if spoilt.contains(&frame.tick()) => {}
            Ok(frame) => {
                sample.assert_has(frame.tick(), frame.world());
                ticks.push(frame.tick());
            }
            Err(error) => errors.push(error),
        }
        assert!(errors.len() < 100, "stuck at: {}", errors[99]);
    }
    (ticks, errors)
}

#[test]
fn any_prefix_plays_its_whole_blocks() {
    let sample = sample();
    for (block, ticks) in stakes(&sample.bytes) {
        let whole = ticks.start + varint(&sample.bytes[block.payload]).0 as u64;
        let cuts = block.bytes.clone().step_by(23).chain([block.bytes.end - 1, block.bytes.end]);
        for cut in cuts {
            let replay = Replay::from_bytes(sample.bytes[..cut].to_vec()).unwrap();
            let (played, errors) = play(&mut Player::untyped(&replay), &sample, 0..0);
            let end = if cut == block.bytes.end { whole } else { ticks.start };
            assert!(played.into_iter().eq(0..end) && errors.is_empty(), "cut at {cut}");
        }
    }
}

#[test]
fn a_flipped_bit_gives_an_error_and_no_wrong_value() {
    let sample = sample();
    for (block, lost) in stakes(&sample.bytes) {
        for at in block.bytes.step_by(19) {
            let mut file = sample.bytes.clone();
            file[at] ^= 1 << (at % 8);
            let mut player = Player::untyped(&Replay::from_bytes(file).unwrap());
            let (played, errors) = play(&mut player, &sample, 0..0);
            assert!(played.into_iter().eq((0..lost.start).chain(lost.end..TICKS)), "byte {at}");
            assert!(matches!(&errors[..], [error] if error.kind() == ErrorKind::Damaged));
        }
    }
}

/// Such a block may hold any world. The decoder that failed on it goes on to the other segments.
#[test]
fn an_altered_block_with_a_sound_checksum_spoils_only_its_segment() {
    let (sample, mut dice, mut reasons) = (sample(), Dice(1), BTreeSet::new());
    let mut limits = Limits::default();
    (limits.entities, limits.value_bytes, limits.world_bytes) = (2_000, 1 << 16, 1 << 20);
    for _ in 0..300 {
        let (block, spoilt) = dice.any(stakes(&sample.bytes)).unwrap();
        let mut file = sample.bytes.clone();
        // The head's ticks stay, so that the damage stays in its segment.
        let at = block.payload.start + 6 + dice.below(block.payload.len() - 6);
        match dice.below(6) {
            0 => file[at..block.payload.end].fill(dice.pick(&[0, 0xff])),
            1 => file[at] = dice.bits() as u8,
            _ => file[at] ^= 1 << dice.below(8),
        }
        seal(&mut file);
        let replay = Replay::builder().limits(limits).from_bytes(file).unwrap();
        let mut player = Player::untyped(&replay);
        let (_, errors) = play(&mut player, &sample, spoilt.clone());
        reasons.extend(errors.iter().map(Error::to_string));

        _ = player.seek_tick(spoilt.end - 1);
        let sound = (spoilt.end + 2) % TICKS;
        sample.assert_has(sound, player.seek_tick(sound).unwrap().world());

        let mut playback = Playback::new(player);
        playback.seek_tick(spoilt.start).unwrap();
        for speed in [0.0, 1.0, -1.0] {
            _ = playback.set_speed(speed);
            playback.play();
            _ = playback.advance(Duration::from_millis(250));
        }
    }
    for reason in ["a column's bits", "a column is guessed", "a table of lengths", "out of range"] {
        assert!(reasons.iter().any(|found| found.contains(reason)), "none said: {reason}");
    }
}

/// Passes on all cores try low limits first, and take damage as final.
#[test]
fn a_sound_file_past_a_limit_is_not_called_damaged() {
    let (sample, mut refused) = (sample(), 0);
    for (entities, world_bytes) in (8..18).map(|bits| (1 << 20, 1 << bits)).chain([(100, 1 << 20)])
    {
        let mut limits = Limits::default();
        (limits.entities, limits.world_bytes) = (entities, world_bytes);
        let errors = match Replay::builder().limits(limits).from_bytes(sample.bytes.clone()) {
            Ok(replay) => play(&mut Player::untyped(&replay), &sample, 0..0).1,
            Err(error) => vec![error],
        };
        assert!(errors.iter().all(|error| error.kind() == ErrorKind::Limit), "{errors:?}");
        refused += usize::from(!errors.is_empty());
    }
    assert!((8..11).contains(&refused), "{refused}");
}
