//! What a recording or a clip keeps.

use retake::{Audience, Filter, Player, RecorderBuilder, Replay, Replicate, Schema, Spawn, World};

use crate::game::*;
use crate::host::{Host, told, worlds};

#[derive(Replicate, Default)]
struct Kit {
    skin: u8,
    #[retake(audience = "team")]
    health: u64,
    #[retake(audience = "owner")]
    ammo: u64,
}

#[derive(Replicate, Default)]
#[retake(audience = "server")]
struct Suspicion(u64);

fn secretive() -> Schema {
    let schema = Schema::builder().component::<Kit>().component::<Suspicion>().event::<Kill>();
    schema.event::<Kit>().meta_audience("seed", Audience::Server).tick_rate(10).build().unwrap()
}

/// A game that differs with `secret` only in what strangers may not see.
fn secret_game(secret: u64, filter: Filter) -> Vec<u8> {
    secret_game_into(recorder(&secretive()), secret, filter)
}

fn secret_game_into(builder: RecorderBuilder, secret: u64, filter: Filter) -> Vec<u8> {
    let (schema, mut random) = (secretive(), Random(secret));
    let builder = builder.meta("seed", secret).meta("title", "duel").filter(filter);
    record_bytes(&schema, builder, 100, |world: &mut World, tick| {
        if tick == 0 {
            world.spawn_with(Spawn::new("hero").id(hero()).owner(1)).unwrap();
        }
        if tick == 50 {
            world.set_owner(hero(), Some(2)).unwrap();
        }
        let kit = Kit { skin: tick as u8 / 20, health: random.below(3), ammo: random.below(99) };
        world.emit_about(hero(), &kit).unwrap();
        if tick % 10 == 0 || tick == 49 || random.below(2) == 0 {
            world.set(hero(), &kit).unwrap();
            world.set(hero(), &Suspicion(random.below(9))).unwrap();
        }
        if random.below(5) == 0 {
            let trap = Spawn::new("trap").parent(hero()).key(&format!("slot {tick}"));
            let trap = world.spawn_with(trap.owner(1).audience(Audience::Owner)).unwrap();
            let wire = world.spawn_with(Spawn::new("wire").parent(trap).key("wire")).unwrap();
            world.set(wire, &kit).unwrap();
            world.teleport(wire).unwrap();
            world.emit_about(wire, &Kill::default()).unwrap();
            match random.below(3) {
                0 => world.despawn(trap).unwrap(),
                1 => world.despawn(wire).unwrap(),
                _ => {}
            }
        }
        true
    })
}

#[test]
fn runs_that_differ_in_hidden_data_give_the_same_bytes() {
    assert_ne!(secret_game(1, Filter::new()), secret_game(2, Filter::new()));
    for filter in [Filter::new().public(), Filter::new().seen_by(3, [4])] {
        let recorded = [1, 2].map(|secret| secret_game(secret, filter.clone()));
        let clipped = [1, 2].map(|secret| {
            let whole = Replay::from_bytes(secret_game(secret, Filter::new())).unwrap();
            whole.clip().from_tick(17).filter(filter.clone()).write(Vec::new()).unwrap()
        });
        for [one, other] in [recorded, clipped] {
            assert!(one == other);
            let replay = Replay::from_bytes(one).unwrap();
            assert_eq!(
                (replay.meta().get("seed"), replay.meta().text("title")),
                (None, Some("duel"))
            );
        }
    }
}

#[test]
fn reduced_rate_does_not_tell_when_hidden_data_changed() {
    let game =
        |secret| secret_game_into(recorder(&secretive()).rate(2), secret, Filter::new().public());
    assert!(game(1) == game(2));
}

#[test]
fn hidden_fields_follow_the_owner() {
    let ammo = |filter, tick| {
        let replay = Replay::from_bytes(secret_game(1, filter)).unwrap();
        let mut player = Player::new(&replay, &secretive());
        let kit = player.seek_tick(tick).unwrap().world().row(hero(), "Kit").unwrap();
        (kit.withheld(), kit.get::<Kit>().unwrap().ammo)
    };
    let (before, after) = (ammo(Filter::new(), 49), ammo(Filter::new(), 50));
    assert!(before.1 > 0 && after.1 > 0);
    let view = |owner, team: &[u64]| {
        [49, 50].map(|t| ammo(Filter::new().seen_by(owner, team.to_vec()), t))
    };
    assert_eq!(view(1, &[]).map(|seen| seen.1), [before.1, 0]);
    assert_eq!(view(2, &[]).map(|seen| seen.1), [0, after.1]);
    assert_eq!(view(3, &[1]), [(Some(Audience::Owner), 0), (Some(Audience::Team), 0)]);
}

#[test]
fn hidden_entity_enters_and_leaves_with_its_owner() {
    let builder = recorder(&schema(10)).filter(Filter::new().seen_by(2, []));
    let replay = record_with(&schema(10), builder, 3, |world, tick| match tick {
        0 => {
            world
                .spawn_with(Spawn::new("bag").id(id(1)).owner(1).audience(Audience::Owner))
                .unwrap();
            world.spawn_with(Spawn::new("gem").id(id(2)).parent(id(1))).unwrap();
        }
        _ => world.set_owner(id(1), Some(tick + 1)).unwrap(),
    });
    let mut player = player(&replay);
    for expected in ["", "enter 1, enter 2", "leave 2, leave 1"] {
        assert_eq!(told(player.step().unwrap().unwrap()).join(", "), expected);
    }
}

/// Expects a filter to give, at every tick of a brawl, the whole world after `cut`.
fn assert_cuts(filter: Filter, cut: impl FnMut(&mut Host) + Clone) {
    for seed in 0..4 {
        let whole = Replay::from_bytes(brawl_bytes(seed, 300)).unwrap();
        let builder = recorder(&schema(10)).filter(filter.clone());
        let recorded = record_bytes(&schema(10), builder, 300, brawl(seed));
        let clipped = whole.clip().filter(filter.clone()).write(Vec::new()).unwrap();
        for bytes in [recorded, clipped] {
            let found = worlds(player(&Replay::from_bytes(bytes).unwrap()));
            let mut cut = cut.clone();
            for (tick, mut expected) in worlds(player(&whole)) {
                cut(&mut expected);
                assert_eq!(found[&tick].entities, expected.entities, "tick {tick}");
                assert_eq!(found[&tick].rows, expected.rows, "tick {tick}");
            }
        }
    }
}

/// Keeps the entities that do, or do not, have `mark` on themselves or an ancestor.
fn keep_families(host: &mut Host, marked: bool, mark: impl Fn(&retake::EntityInfo) -> bool) {
    let all = host.entities.clone();
    let line = |id| std::iter::successors(all.get(&id), |info| all.get(&info.parent?));
    let kept = |id| line(id).any(&mark) == marked;
    host.entities.retain(|&id, _| kept(id));
    host.entities.values_mut().for_each(|info| info.parent = info.parent.filter(|&id| kept(id)));
    host.rows.retain(|&(id, _), _| kept(id));
}

#[test]
fn components_are_kept_or_dropped_by_name() {
    let smoke_only = |host: &mut Host| host.rows.retain(|(_, name), _| name == "Smoke");
    assert_cuts(Filter::new().only_components(["Smoke"]), smoke_only);
    assert_cuts(Filter::new().without_components(["Body"]), smoke_only);
    let misspelt = recorder(&schema(10)).filter(Filter::new().only_components(["Smok"]));
    assert!(misspelt.start(Vec::new()).err().unwrap().to_string().contains("`Smoke`"));
}

#[test]
fn entities_are_kept_or_dropped_with_their_descendants() {
    let owned = |info: &retake::EntityInfo| info.owner == Some(1);
    assert_cuts(Filter::new().only_entities(owned), |host| keep_families(host, true, owned));
    assert_cuts(Filter::new().without_entities(owned), |host| keep_families(host, false, owned));
    let mut first_keys = std::collections::BTreeMap::new();
    assert_cuts(Filter::new().seen_by(1, []), move |host| {
        keep_families(host, false, |info| info.audience != Audience::All && !owned(info));
        let seen = host.entities.clone();
        for info in host.entities.values_mut() {
            let key =
                info.key.take().filter(|key| key.home.is_none_or(|home| seen.contains_key(&home)));
            info.key = first_keys.entry(info.id).or_insert(key).clone();
        }
    });
}

#[test]
fn a_later_filter_never_lets_back_what_an_earlier_one_hid() {
    let public = secret_game(1, Filter::new().public());
    for wider in [Filter::new(), Filter::new().seen_by(1, [2])] {
        let builder = recorder(&secretive()).filter(Filter::new().public());
        assert!(secret_game_into(builder, 1, wider.clone()) == public);

        let clip = Replay::from_bytes(secret_game(1, Filter::new())).unwrap().clip();
        let clip = clip.filter(Filter::new().public());
        assert!(clip.write(Vec::new()).unwrap() == clip.filter(wider).write(Vec::new()).unwrap());
    }
    assert!(secret_game(1, Filter::new().public().seen_by(1, [2])) == public);
}

#[test]
fn two_choices_of_entities_keep_what_both_would() {
    let named = |name: &'static str| move |info: &retake::EntityInfo| &*info.template == name;
    let traps = Filter::new().only_entities(named("trap"));
    let traps_of_heroes = traps.clone().only_entities(named("hero"));
    assert!(secret_game(1, traps_of_heroes) == secret_game(1, traps.clone()));
    assert!(secret_game(1, traps.clone().only_entities(named("nobody"))) != secret_game(1, traps));
}

#[test]
fn a_filter_leaves_out_that_some_keys_are_gone() {
    let schema = retake::Schema::builder().build().unwrap();
    let filter = Filter::new().without_gone_keys(|key| &*key.name == "far wall");
    let builder = retake::Recorder::builder(&schema).filter(filter);
    let (mut recorder, mut world) =
        (builder.start(Vec::new()).unwrap(), retake::World::new(&schema));
    let walls = ["near wall", "far wall"]
        .map(|key| world.spawn_with(retake::Spawn::new("wall").key(key)).unwrap());
    recorder.record(world.end_tick()).unwrap();
    walls.into_iter().for_each(|wall| world.despawn(wall).unwrap());
    recorder.record(world.end_tick()).unwrap();
    let replay = retake::Replay::from_bytes(recorder.finish().unwrap()).unwrap();
    let mut player = retake::Player::untyped(&replay);
    let world = player.seek_tick(1).unwrap().world();
    assert!(world.gone_keys().map(|(key, _)| &*key.name).eq(["near wall"]) && world.is_empty());
}
