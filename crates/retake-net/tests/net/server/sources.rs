//! What is spawned for an entity is as hidden as that is.

use retake::{Audience, Entity, Spawn, World};
use retake_net::{Policy, Relevancy, Server, Turn};

use crate::game::*;

fn cast(table: &mut Table, source: Entity, template: &str) -> Entity {
    let turn = Turn::authority(table.server.next_tick());
    turn.spawn_for(&mut table.world, source, Spawn::new(template)).unwrap()
}

#[test]
fn a_spawn_takes_its_sources_owner_audience_and_relevancy() {
    let (mut table, _) = Table::foggy(|server| server);
    let mut hidden: Vec<_> =
        ["near", "fogged", "diary"].map(|name| table.spawn(Spawn::new(name).owner(1), 0.0)).into();
    hidden.push(table.spawn(Spawn::new("spy").owner(1).audience(Audience::Owner), 0.0));
    hidden.push(table.spawn(Spawn::new("spy").owner(1), 0.0));
    table.server.set_policy(hidden[4], Policy::new(Relevancy::Owner)).unwrap();
    for parent in hidden.clone() {
        hidden.push(table.spawn(Spawn::new("gun").owner(1).parent(parent), 0.0));
    }
    for source in hidden {
        let trap = cast(&mut table, source, "trap");
        let splinter = cast(&mut table, trap, "splinter");
        table.run(2);
        assert_eq!(table.world.info(splinter).unwrap().owner, Some(1));
        assert_eq!([trap, splinter].map(|it| table.who_has(it)), [[true, false]; 2], "{source}");
    }
    let tower = table.spawn(Spawn::new("tower"), 0.0);
    let arrow = cast(&mut table, tower, "arrow");
    table.run(2);
    assert_eq!(table.who_has(arrow), [true, true]);
}

#[test]
fn a_source_that_is_gone_counts_as_it_last_was() {
    for template in ["near", "fogged"] {
        for (ticks_alive, ticks_gone) in [(0, 0), (3, 0), (0, 3), (3, 3)] {
            let (mut table, _) = Table::foggy(|server| server);
            let bomb = table.spawn(Spawn::new(template), 100.0);
            table.run(ticks_alive);
            let fuse = cast(&mut table, bomb, "fuse");
            [bomb, fuse].into_iter().for_each(|entity| table.world.despawn(entity).unwrap());
            table.run(ticks_gone);
            let craters = [bomb, fuse].map(|source| cast(&mut table, source, "crater"));
            table.run(5);
            let case = (template, ticks_alive, ticks_gone);
            assert_eq!(craters.map(|it| table.who_has(it)), [[false, true]; 2], "{case:?}");
        }
    }
}

#[test]
fn a_spawn_comes_into_view_by_its_own_place_or_as_the_game_says() {
    let (mut table, _) = Table::foggy(|server| server);
    let [archer, mage] = ["near", "fogged"].map(|name| table.spawn(Spawn::new(name), 0.0));
    let shots = [(archer, "arrow"), (mage, "fogged"), (mage, "curse"), (mage, "flare")];
    let shots = shots.map(|(source, template)| cast(&mut table, source, template));
    table.server.set_policy(shots[3], Policy::default()).unwrap();
    shots.into_iter().for_each(|shot| table.place(shot, 95.0));
    table.run(2);
    let [only_first, only_second] = [[true, false], [false, true]];
    assert_eq!(
        shots.map(|it| table.who_has(it)),
        [only_second, only_second, only_first, [true; 2]]
    );
    table.place(mage, 100.0);
    table.run(2);
    assert_eq!(table.who_has(shots[2]), only_second);
}

#[test]
fn a_spawn_stays_hidden_in_a_copy_of_the_world_that_a_later_server_takes() {
    let mut earlier = World::new(&schema());
    let diary = earlier.spawn_with(Spawn::new("diary").owner(1)).unwrap();
    let page = Turn::authority(0).spawn_for(&mut earlier, diary, Spawn::new("page")).unwrap();
    earlier.end_tick();
    let mut table = Table::new();
    table.world.copy_from(&earlier).unwrap();
    table.world.end_tick();
    let server = Server::builder(&schema()).policy("diary", Policy::new(Relevancy::Owner));
    table.server = server.build().unwrap();
    [1, 2].into_iter().for_each(|owner| table.join(owner, lag(0)));
    table.run(5);
    assert_eq!(table.who_has(page), [true, false]);
}

#[test]
fn a_spawn_for_another_player_takes_none_of_the_turns_ids() {
    let (mut table, [own, other]) = Table::foggy(|server| server);
    let (turn, _) = table.server.turns::<Controls>().next().unwrap();
    let mut predicted = World::new(&schema());
    predicted.copy_from(&table.world).unwrap();
    let theirs = turn.spawn_for(&mut table.world, other, Spawn::new("thorn")).unwrap();
    let shoot = |world| turn.spawn_for(world, own, Spawn::new("shot")).unwrap();
    assert_eq!(shoot(&mut table.world), shoot(&mut predicted));
    assert_eq!(table.world.info(theirs).unwrap().owner, Some(2));
}
