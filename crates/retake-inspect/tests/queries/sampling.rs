//! Dense samples.

use std::time::Duration;

use retake::{Entity, ErrorKind, Playback, Player, Replay, Result};
use retake_inspect::{SampleQuery, Sampler, Samples};
use serde_json::{Value, json};

use crate::{import, set};

fn query(features: &[&str], rate: f64) -> SampleQuery {
    let features = features.iter().map(|&name| name.to_owned()).collect();
    SampleQuery { features, rate: Some(rate), ..Default::default() }
}

fn sample(replay: &Replay, query: &SampleQuery) -> Result<Samples<f64>> {
    let mut sampler = Sampler::new(replay, query)?;
    let (reader, mut player) = (sampler.reader(), Player::untyped(replay));
    while let Some(frame) = player.step()? {
        sampler.push(&reader.read(frame)?)?;
    }
    sampler.finish()
}

/// The values of one column, with -1 for NaN.
fn column(samples: &Samples<f64>, index: usize) -> Vec<f64> {
    let cells = samples.values.chunks(samples.features.len()).skip(index);
    cells
        .step_by(samples.columns.len())
        .flatten()
        .map(|&it| if it.is_nan() { -1.0 } else { it })
        .collect()
}

/// Three bodies that move, rest, go stale for long or short, teleport, are carried, and lose their component.
fn chaos(seed: u64) -> Replay {
    let header = json!({"components": {"Body": {"fields": {
        "position": {"type": "vec2", "precision": 0.01},
        "turn": {"type": "quat"},
        "heading": {"type": "f64", "blend": "angle"},
        "dial": {"type": "i64", "blend": "angle", "range": [0, 359]},
        "health": {"type": "i64"},
        "held": {"type": "list", "of": {"type": "f32"}, "length": 2, "blend": "step"},
    }}}});
    let (mut dice, mut tick, mut stale_until) = (fastrand::Rng::with_seed(seed), 3, [0; 3]);
    let spawn = [1, 2, 3, 9].map(|id| json!({"id": id, "template": "body"}));
    let frames = (0..300).map(|index| {
        let [mut sets, mut stale, mut teleport, mut remove] = [const { Vec::<Value>::new() }; 4];
        tick += dice.u64(1..3);
        for id in 1..=3 {
            let until = &mut stale_until[id as usize - 1];
            if dice.u8(..12) == 0 {
                *until = tick + dice.u64(1..30);
            }
            stale.extend((tick < *until).then(|| json!(id)));
            teleport.extend((dice.u8(..40) == 0).then(|| json!(id)));
            if dice.u8(..40) == 0 {
                sets.push(json!({"id": id, "parent": dice.bool().then_some(9)}));
            }
            if dice.u8(..60) == 0 {
                remove.push(json!({"id": id, "components": ["Body"]}));
            } else if dice.u8(..20) < if tick < *until { 1 } else { 14 } {
                let [a, b] = [dice.f64() * 360.0, dice.f64()];
                let fields = json!({"position": [a, b], "turn": [0, a.sin(), 0, a.cos()], "heading": a, "dial": a as u64, "health": tick, "held": [a, b]});
                sets.push(set(id, fields));
            }
        }
        let (spawn, gap) = (&spawn[..if index == 0 { 4 } else { 0 }], index > 0 && dice.u8(..50) == 0);
        json!({"tick": tick, "gap": gap, "spawn": spawn, "set": sets, "stale": stale, "teleport": teleport, "remove": remove})
    });
    Replay::from_bytes(import(header, frames)).unwrap()
}

#[test]
fn samples_are_those_of_playback() {
    for (seed, rate) in [4, 10, 25, 40].into_iter().cycle().take(12).enumerate() {
        let replay = chaos(seed as u64);
        let samples = sample(&replay, &query(&["Body"], rate.into())).unwrap();
        assert_eq!(
            samples.times.len() as u128,
            replay.duration().as_millis() * u128::from(rate) / 1000 + 1
        );
        let body = replay.schema().component_handle("Body").unwrap();
        let mut playback = Playback::new(Player::untyped(&replay));
        let mut cells = samples.values.chunks(samples.features.len()).zip(&samples.entities);
        for (index, time) in samples.times.iter().enumerate() {
            playback.advance(Duration::from_secs(u64::from(index > 0)) / rate).unwrap();
            assert_eq!(playback.frame().unwrap().tick(), samples.ticks[index]);
            for (id, (cell, &present)) in (1..=3).zip(&mut cells) {
                let row = playback.sample_row(Entity::from_id(id).unwrap(), &body).unwrap();
                assert_eq!(present, if row.is_some() { id } else { 0 });
                let mut wanted = Vec::new();
                for (field, row) in body.fields().zip(row.iter().cycle()) {
                    let mut numbers = vec![0.0_f64; field.numbers().unwrap()];
                    row.row().read(&field, &mut numbers).unwrap();
                    wanted.extend(numbers);
                }
                let is_right = match row {
                    Some(_) => {
                        cell.len() == wanted.len()
                            && cell.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 1e-4)
                    }
                    None => cell.iter().all(|it| it.is_nan()),
                };
                assert!(is_right, "seed {seed}, entity {id} at {time}: {cell:?} is not {wanted:?}");
            }
        }
    }
}

/// Player 7 shoots, dies, and comes back as another class. Their mana is on an entity of its own.
fn duel() -> Replay {
    let header = json!({"components": {
        "Body": {"fields": {
            "x": {"type": "f32", "role": "position.x"},
            "aim": {"type": "vec2", "optional": true},
            "ammo": {"type": "i64", "audience": "owner"},
            "name": {"type": "string"},
        }},
        "Game.Pool": {"fields": {"mana": {"type": "i64"}, "ammo": {"type": "i64"}}},
    }});
    let spawn =
        |id, template, owner: Option<u64>| json!({"id": id, "template": template, "owner": owner});
    let at = |id, x| set(id, json!({"x": x}));
    let pool = json!({"id": 2, "components": {"Game.Pool": {"mana": 50}}});
    let frames = [
        json!({"tick": 0, "spawn": [spawn(1, "knight", Some(7)), spawn(2, "pool", Some(7)), spawn(3, "ball", None)], "set": [at(1, 10), pool, at(3, 30)]}),
        json!({"tick": 1, "spawn": [spawn(4, "arrow", Some(7))], "set": [at(4, 40), set(1, json!({"aim": [1, 2], "$withheld": "owner"}))]}),
        json!({"tick": 2}),
        json!({"tick": 3, "despawn": [1, 3]}),
        json!({"tick": 4, "despawn": [4], "spawn": [spawn(5, "mage", Some(7)), spawn(6, "ball", None)], "set": [at(5, 50), at(6, 60)]}),
    ];
    Replay::from_bytes(import(header, frames)).unwrap()
}

#[test]
fn a_column_follows_a_player_across_respawns() {
    let samples =
        sample(&duel(), &SampleQuery { by_owner: true, ..query(&["position.x", "mana"], 10.0) })
            .unwrap();
    let columns: Vec<_> = samples.columns.iter().map(|it| (&*it.template, it.owner)).collect();
    assert_eq!(columns, [("knight", Some(7)), ("ball", None)]);
    assert_eq!(samples.features, ["Body.x", "Game.Pool.mana"]);
    assert_eq!(samples.entities, [1, 3, 1, 3, 1, 3, 0, 0, 5, 6]);
    assert_eq!(column(&samples, 0), [10.0, 50.0, 10.0, 50.0, 10.0, 50.0, -1.0, 50.0, 50.0, 50.0]);
}

#[test]
fn what_is_null_or_withheld_is_nan() {
    let templates = vec!["kn*t".to_owned()];
    let end = Some(Duration::from_millis(100));
    let samples =
        sample(&duel(), &SampleQuery { templates, end, ..query(&["Body.aim.y", "ammo"], 10.0) })
            .unwrap();
    assert_eq!((samples.columns.len(), column(&samples, 0)), (1, vec![-1.0, 0.0, 2.0, -1.0]));
}

#[test]
fn a_query_that_cannot_be_met_says_why() {
    let replay = duel();
    for (feature, rate, cause) in [
        ("Bdy", 1.0, "the nearest is `Body`"),
        ("Body.amo", 1.0, "the nearest is `ammo`"),
        ("ammo", 1.0, "`Body.ammo` or `Game.Pool.ammo`"),
        ("Body.name", 1.0, "holds no numbers"),
        ("Body", f64::NAN, "rate above 0"),
    ] {
        let error = sample(&replay, &query(&[feature], rate)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let late = SampleQuery { start: Some(Duration::from_secs(1)), ..query(&["Body"], 1.0) };
    assert_eq!(sample(&replay, &late).unwrap_err().kind(), ErrorKind::OutOfRange);
    let mut limits = retake::Limits::default();
    limits.world_bytes = 20_000;
    let error = sample(&replay.with_limits(limits), &query(&["Body"], 1000.0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}
