//! Real Rocket League matches, held against what boxcars reads from them.

#[path = "../corpus/mod.rs"]
mod corpus;
mod oracle;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use retake::{Change, Entity, Meta, Player, Replay, Value, World};
use retake_formats::Importer;

use self::oracle::{Oracle, multiply};

const BODY: &str = "TAGame.RBActor_TA:ReplicatedRBState";

struct Match {
    name: String,
    original: Vec<u8>,
    replay: Replay,
}

impl Match {
    fn source(&self) -> boxcars::Replay {
        boxcars::ParserBuilder::new(&self.original).must_parse_network_data().parse().unwrap()
    }
}

/// Imported once for all tests.
static MATCHES: LazyLock<Vec<Match>> = LazyLock::new(|| {
    in_parallel(&paths().unwrap(), |path| {
        let original = std::fs::read(path).unwrap();
        let imported = Importer::new().import(&original[..], Vec::new()).unwrap();
        let name = path.file_name().unwrap().display().to_string();
        Match { name, original, replay: Replay::from_bytes(imported).unwrap() }
    })
});

fn paths() -> Option<Vec<std::path::PathBuf>> {
    corpus::files("rocket-league", "replay", 12)
}

fn matches() -> Option<&'static [Match]> {
    paths().map(|_| &MATCHES[..])
}

fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn every_property_at_every_frame_is_what_boxcars_reads() {
    let Some(matches) = matches() else { return };
    in_parallel(matches, |game| {
        let source = game.source();
        let frames = &source.network_frames.as_ref().unwrap().frames;
        let mut oracle = Oracle::new(&source);
        let mut player = Player::untyped(&game.replay);
        let mut time = 0.0;
        for (tick, sent) in frames.iter().enumerate() {
            let place = format!("{}, frame {tick}", game.name);
            let frame = player.step().unwrap().expect(&place);
            assert_eq!(frame.tick(), tick as u64, "{place}");
            assert_eq!(frame.follows_gap(), tick > 0 && sent.time - time > 1.0, "{place}");
            time = sent.time;
            assert!((frame.time().as_secs_f64() - f64::from(time)).abs() < 1e-6, "{place}");

            // A row that neither side has touched is still equal.
            let mut touched = oracle.apply(sent);
            let stale: BTreeSet<_> = frame.stale().iter().map(|entity| entity.id()).collect();
            assert_eq!(stale, oracle.awake_except(&touched), "{place}");
            for change in frame.changes().iter() {
                if let Change::Added { entity, new: row }
                | Change::Changed { entity, new: row, .. }
                | Change::Removed { entity, old: row } = change
                {
                    touched.insert((entity.id(), row.name().to_owned()));
                }
            }
            let world = frame.world();
            let actors = world.entities().map(|info| (info.id.id(), &*info.template));
            assert!(actors.eq(oracle.actors()), "{place}: the actors differ");
            if tick % 500 == 0 || tick + 1 == frames.len() {
                touched.extend(oracle.rows());
                for entity in world.entities().map(|info| info.id) {
                    touched.extend(world.rows(entity).map(|row| (entity.id(), row.name().into())));
                }
            }
            for (id, component) in touched {
                let row = world.row(Entity::from_id(id).unwrap(), &component);
                if let Err(difference) = oracle.check(id, &component, row.map(|row| row.to_value()))
                {
                    panic!("{place}, entity {id}, {component}: {difference}");
                }
            }
        }
        assert!(player.step().unwrap().is_none());
    });
}

#[test]
fn the_matches_take_under_half_their_original_size() {
    let Some(matches) = matches() else { return };
    let original: usize = matches.iter().map(|game| game.original.len()).sum();
    let imported: u64 = matches.iter().map(|game| game.replay.bytes()).sum();
    let ratio = original as f64 / imported as f64;
    println!("{original} bytes became {imported}, {ratio:.2} times smaller");
    assert!(ratio >= 2.0, "only {ratio:.2} times smaller");
}

/// Checks units and the conversion of Euler angles against physics, which owes nothing to us.
#[test]
fn bodies_move_and_turn_as_their_rates_say() {
    let Some(matches) = matches() else { return };
    in_parallel(matches, |game| {
        let mut player = Player::untyped(&game.replay);
        let (mut moves, mut turns) = (Fit::default(), Fit::default());
        let mut updated = std::collections::HashMap::new();
        for _ in 0..2000 {
            let frame = player.step().unwrap().unwrap();
            for change in frame.changes().iter() {
                let Change::Changed { entity, old, new } = change else { continue };
                if new.name() != BODY {
                    continue;
                }
                let Some(before) = updated.insert(entity, frame.time()) else { continue };
                let seconds = (frame.time() - before).as_secs_f64();
                let (old, new) = (old.to_value(), new.to_value());
                let both = |field| (parts(&old, field), parts(&new, field));
                let (from, to) = both("position");
                moves.add(|i| (to[i] - from[i]) / seconds, mean(both("velocity")), 500.0);
                let ([x, y, z, w], to) = both("rotation");
                let turn = multiply(to, [-x, -y, -z, w]);
                let rate = |i: usize| 2.0 * turn[i] * turn[3].signum() / seconds;
                turns.add(rate, mean(both("angular_velocity")), 3.0);
            }
        }
        for (what, Fit(mut errors)) in [("velocity", moves), ("angular velocity", turns)] {
            errors.sort_by(f64::total_cmp);
            let error = errors[errors.len() * 3 / 4];
            // A body is rarely sampled at its frame's time, so true rates are off by up to 0.5.
            // A roll with the wrong sign is off by 2.
            assert!(error < 0.6, "{}: {what} is off by {error:.2} of itself", game.name);
        }
    });
}

/// How far measured rates are from stated ones, as fractions of the stated ones.
#[derive(Default)]
struct Fit(Vec<f64>);

impl Fit {
    fn add(&mut self, measured: impl Fn(usize) -> f64, stated: [f64; 4], least: f64) {
        let length = |part: &dyn Fn(usize) -> f64| part(0).hypot(part(1)).hypot(part(2));
        let speed = length(&|i| stated[i]);
        if speed > least {
            self.0.push(length(&|i| measured(i) - stated[i]) / speed);
        }
    }
}

fn mean((a, b): ([f64; 4], [f64; 4])) -> [f64; 4] {
    std::array::from_fn(|i| a[i].midpoint(b[i]))
}

fn parts(body: &Value, field: &str) -> [f64; 4] {
    match *body.get(field).unwrap() {
        Value::Vec3([x, y, z]) => [x, y, z, 0.0].map(f64::from),
        Value::Quat(parts) => parts.map(f64::from),
        ref other => panic!("{field} is {other}"),
    }
}

#[test]
fn the_header_becomes_metadata_players_and_goals() {
    let Some(matches) = matches() else { return };
    in_parallel(matches, |game| {
        let (source, meta) = (game.source(), game.replay.meta());
        for (key, value) in &source.properties {
            let kept = meta.get(key).expect(key);
            if !matches!(value, boxcars::HeaderProp::Array(_)) {
                assert_eq!(*kept, serde_json::json!(value), "{key}");
            }
        }
        assert_eq!(meta.text(Meta::ID).unwrap(), meta.text("Id").unwrap());
        assert_eq!(meta.text(Meta::START_TIME).unwrap()[..10], meta.text("Date").unwrap()[..10]);

        let players = meta.players();
        let goals = meta.get("Goals").unwrap().as_array().unwrap();
        let events: Vec<_> = game.replay.events().map(Result::unwrap).collect();
        assert_eq!(events.len(), goals.len());
        let mut player = Player::untyped(&game.replay);
        for (event, goal) in events.iter().zip(goals) {
            assert_eq!((event.name(), Some(event.tick())), ("Goal", goal["frame"].as_u64()));
            let scorer = event.row().to_value().get("scorer").unwrap().to_entity().unwrap();
            let world = player.seek_tick(event.tick()).unwrap().world();
            let owner = world.info(scorer).unwrap().owner;
            let listed = players.iter().find(|each| Some(each.owner) == owner).unwrap();
            assert!(goal["PlayerName"] == listed.name, "{}: another scorer", game.name);
            assert_eq!(listed.team, goal["PlayerTeam"].as_u64());
            assert!(cars(world).any(|car| car == owner), "{}: the scorer has no car", game.name);
        }
    });
}

/// The owner of each car.
fn cars(world: &World) -> impl Iterator<Item = Option<u64>> {
    world.entities().filter(|info| info.template.ends_with("Car_Default")).map(|info| info.owner)
}

#[test]
fn a_match_that_is_cut_short_is_refused_in_one_line() {
    let Some(paths) = paths() else { return };
    let bytes = std::fs::read(&paths[0]).unwrap();
    for length in [60, 5000, bytes.len() / 2] {
        let error = Importer::new().import(&bytes[..length], Vec::new()).unwrap_err().to_string();
        assert!(error.contains("Rocket League") && !error.contains('\n'), "{error}");
    }
}

#[test]
fn a_match_past_the_limit_is_a_limit_error() {
    let mut limits = retake::Limits::default();
    limits.record_bytes = 30;
    let head = [&[0; 24][..], b"TAGame.Replay_Soccar_TA"].concat();
    let error = Importer::new().limits(limits).import(&head[..], Vec::new()).unwrap_err();
    assert_eq!(error.kind(), retake::ErrorKind::Limit, "{error}");
}
