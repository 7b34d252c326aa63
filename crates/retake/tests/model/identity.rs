//! An id names one entity for good, and deep hierarchies cost what changes in them.

use retake::{Entity, Mode, Player, Recorder, Replay, Result, Schema, Spawn, World};

fn world() -> World {
    World::new(&Schema::builder().build().unwrap())
}

fn named(id: u64, template: &str) -> Spawn {
    Spawn::new(template).id(Entity::from_id(id).unwrap())
}

#[track_caller]
fn assert_used(result: Result<Entity>, cause: &str) {
    let line = result.unwrap_err().to_string();
    assert!(line.starts_with("entity ") && line.contains(cause), "{line}");
}

#[test]
fn an_id_keeps_its_template_and_key_and_ends_for_good() -> Result<()> {
    for ticks_between in [0, 3] {
        let mut world = world();
        let [dead, away] = [world.spawn("a"), world.spawn_with(Spawn::new("b").key("hat"))?];
        world.despawn(dead)?;
        world.leave(away)?;
        (0..ticks_between).for_each(|_| _ = world.end_tick());
        assert_used(world.spawn_with(named(1, "a")), "despawned");
        assert_used(world.enter(named(1, "a")), "despawned");
        assert_used(world.spawn_with(named(2, "b").key("hat")), "can enter");
        assert_used(world.enter(named(2, "c").key("hat")), "another template or key");
        assert_used(world.enter(named(2, "b")), "another template or key");
        assert_eq!(world.enter(named(2, "b").key("hat").owner(4))?, away);
    }
    Ok(())
}

#[test]
fn old_ids_stay_refused_and_sound_ones_never_are() -> Result<()> {
    let mut world = world();
    let away = world.spawn("away");
    world.leave(away)?;
    for round in 0..20_000 {
        let bullet = world.spawn("bullet");
        world.despawn(bullet)?;
        // Scattered ids overflow the ranges.
        let scattered = world.spawn_with(named((1 << 52) + round * 7919 % 20_011 * 2, "spark"))?;
        world.despawn(scattered)?;
        world.end_tick();
    }
    assert_used(world.spawn_with(named(1, "away")), "can enter");
    assert_used(world.enter(named(2, "bullet")), "despawned");
    world.enter(named(1, "away"))?;
    (0..1000).try_for_each(|odd| world.spawn_with(named((1 << 52) + 1 + odd * 2, "new")).map(drop))
}

#[test]
fn fresh_ids_are_fresh_after_a_caller_takes_the_highest() -> Result<()> {
    for top in [(1 << 51) - 1, 1 << 51, (1 << 51) + 2, (1 << 52) - 2, (1 << 52) - 1, (1 << 53) - 1]
    {
        let mut world = world();
        let mut seen = std::collections::BTreeSet::new();
        for id in [(1 << 51) + 1, top] {
            let own = world.spawn_with(named(id, "own"))?;
            world.despawn(own)?;
            seen.insert(own);
        }
        for _ in 0..10 {
            let fresh = world.spawn("fresh");
            assert!(seen.insert(fresh) && fresh.id() < 1 << 52, "{fresh} after {top}");
            world.despawn(fresh)?;
            world.end_tick();
        }
    }
    Ok(())
}

#[test]
fn a_rollback_forgets_what_was_despawned_since() -> Result<()> {
    let (mut confirmed, mut predicted) = (world(), world());
    let hero = confirmed.spawn("hero");
    for rerun in 0..4 {
        predicted.copy_with(&confirmed, retake::CopyMode::Rollback { by_view: &|_| true })?;
        assert_eq!(predicted, confirmed);
        let [shot, _] = [1, 2].map(|id| predicted.spawn_with(named(1 << 52 | id, "shot")).unwrap());
        assert_ne!(predicted.spawn("spark"), hero);
        predicted.despawn(shot)?;
        predicted.despawn(hero)?;
        if rerun % 2 == 1 {
            predicted.end_tick();
        }
    }
    Ok(())
}

/// Each step would take minutes if it walked the chain.
#[test]
fn a_deep_chain_is_built_joined_and_taken_apart_link_by_link() -> Result<()> {
    const LINKS: usize = 30_000;
    let mut world = world();
    let mut recorder = Recorder::builder(world.schema()).mode(Mode::Inline).start(Vec::new())?;
    let mut chain = vec![world.spawn("hook")];
    for _ in 0..LINKS {
        chain.push(world.spawn_with(Spawn::new("link").parent(chain[chain.len() - 1]))?);
        recorder.record(world.end_tick_at(chain.len() as u64, Some(Default::default()))?)?;
    }
    for _ in 0..LINKS {
        let link = world.spawn("link");
        let end = world.spawn_with(Spawn::new("link").parent(link))?;
        world.set_parent(link, chain.last().copied())?;
        chain.extend([link, end]);
    }
    assert!(world.set_parent(chain[1], chain.last().copied()).is_err());
    recorder.record(world.end_tick())?;
    chain.drain(1..).rev().try_for_each(|link| world.despawn(link))?;
    recorder.record(world.end_tick())?;

    let (mut player, mut most) = (Player::untyped(&Replay::from_bytes(recorder.finish()?)?), 0);
    while let Some(frame) = player.step()? {
        most = most.max(frame.world().len());
    }
    assert_eq!((most, player.world()), (3 * LINKS + 1, &world));
    Ok(())
}
