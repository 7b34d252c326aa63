use battle::rules::Card::{self, *};
use battle::rules::{Battle, Command, DECK_SIZE, Outcome, Setup, hero};
use retake::Entity;
use retake_lockstep::{Simulation, Tick};

fn deck(cards: [Card; 7]) -> Vec<Card> {
    cards.repeat(3)[..DECK_SIZE].to_vec()
}

/// At Red's turn, once both have drawn all but their last few cards.
fn late_game() -> Battle {
    let red = deck([Wolf, Berserker, Squire, Bless, Shield, Mend, Sentinel]);
    let blue = deck([Firebolt, Venom, Freeze, Sentinel, Squire, Ogre, Wolf]);
    let mut battle = Battle::start(1, &Setup { decks: [red, blue] }).unwrap();
    pass(&mut battle, 28);
    battle
}

fn act(battle: &mut Battle, command: Command) {
    let (player, mut tick) = (battle.active_player(), Tick::unwatched(0));
    battle.check(player, &command).unwrap();
    battle.apply(player, &command, &mut tick).unwrap();
    battle.advance(&mut tick).unwrap();
}

fn pass(battle: &mut Battle, turns: usize) {
    (0..turns).for_each(|_| act(battle, Command::EndTurn));
}

fn summon(battle: &mut Battle, card: Card) -> Entity {
    act(battle, Command::Play { card, target: None });
    *battle.fighters().last().unwrap()
}

fn cast(battle: &mut Battle, card: Card, target: Entity) {
    act(battle, Command::Play { card, target: Some(target) });
}

fn refusal(battle: &Battle, command: Command) -> String {
    battle.check(battle.active_player(), &command).unwrap_err().to_string()
}

#[test]
fn a_blessing_stacks_and_wears_off() {
    let battle = &mut late_game();
    let wolf = summon(battle, Wolf);
    (0..2).for_each(|_| cast(battle, Bless, wolf));
    pass(battle, 2);
    assert_eq!(battle.stat(wolf, "attack"), 7);
    pass(battle, 1);
    assert_eq!(battle.stat(wolf, "attack"), 3);
}

#[test]
fn poison_bites_each_turn_until_it_is_cured() {
    let battle = &mut late_game();
    pass(battle, 1);
    (0..2).for_each(|_| cast(battle, Venom, hero(0)));
    pass(battle, 3);
    assert_eq!(battle.stat(hero(0), "health"), 18);
    cast(battle, Mend, hero(0));
    pass(battle, 1);
    assert_eq!(battle.stat(hero(0), "health"), 22);
}

#[test]
fn a_ward_keeps_harm_off_for_one_enemy_turn() {
    let battle = &mut late_game();
    cast(battle, Shield, hero(0));
    pass(battle, 1);
    cast(battle, Firebolt, hero(0));
    assert_eq!(battle.stat(hero(0), "health"), 24);
    pass(battle, 2);
    cast(battle, Firebolt, hero(0));
    assert!((20..=22).contains(&battle.stat(hero(0), "health")));
}

#[test]
fn a_berserker_rages_after_the_blow_that_hurts_it() {
    let battle = &mut late_game();
    let attacker = summon(battle, Berserker);
    pass(battle, 1);
    let target = summon(battle, Sentinel);
    pass(battle, 1);
    act(battle, Command::Attack { attacker, target });
    assert_eq!((battle.stat(attacker, "attack"), battle.stat(target, "health")), (4, 3));
}

#[test]
fn an_attack_waits_for_rest_frost_and_guards() {
    let battle = &mut late_game();
    let attacker = summon(battle, Wolf);
    let at_hero = Command::Attack { attacker, target: hero(1) };
    assert_eq!(refusal(battle, at_hero), "Red Wolf #3 has attacked or arrived in this turn");
    pass(battle, 1);
    cast(battle, Freeze, attacker);
    let target = summon(battle, Sentinel);
    pass(battle, 1);
    assert_eq!(refusal(battle, at_hero), "Red Wolf #3 is frozen");
    pass(battle, 2);
    assert_eq!(refusal(battle, at_hero), "a guard is in the way");
    act(battle, Command::Attack { attacker, target });
    assert_eq!(refusal(battle, at_hero), "entity 3 is not on the table");
}

#[test]
fn a_play_needs_the_turn_the_card_the_mana_and_a_target() {
    let battle = &mut late_game();
    let play = |card, target| Command::Play { card, target };
    assert!([1, 2, u64::MAX].iter().all(|&n| battle.check(n, &play(Wolf, None)).is_err()));
    assert_eq!(refusal(battle, play(Ogre, None)), "Ogre is not in their hand");
    assert_eq!(refusal(battle, play(Wolf, Some(hero(1)))), "Wolf takes no target");
    assert_eq!(refusal(battle, play(Mend, None)), "Mend needs a target");
    assert_eq!(refusal(battle, play(Mend, Some(hero(1)))), "entity 2 is not on their side");
    for card in [Berserker, Sentinel, Squire] {
        summon(battle, card);
    }
    assert_eq!(refusal(battle, play(Wolf, None)), "Wolf costs 2 mana, and they have 1");
    pass(battle, 2);
    (0..2).for_each(|_| _ = summon(battle, Wolf));
    assert_eq!(refusal(battle, play(Squire, None)), "their row is full");
}

#[test]
fn a_stacked_deck_is_refused() {
    let refused = |deck: Vec<Card>| {
        Battle::start(1, &Setup { decks: [deck.clone(), deck] }).err().unwrap().to_string()
    };
    assert_eq!(refused(vec![Ogre; 20]), "Red's deck has more than 3 of Ogre");
    assert_eq!(refused(Vec::new()), "Red's deck has 0 cards, not 20");
}

#[test]
fn a_match_ends_by_fatigue_or_by_conceding() {
    let battle = &mut late_game();
    pass(battle, 18);
    assert_eq!(battle.outcome(), Some(Outcome { winner: Some(1), score: 3, turns: 47 }));
    let battle = &mut late_game();
    act(battle, Command::Concede);
    assert_eq!(battle.outcome(), Some(Outcome { winner: Some(1), score: 24, turns: 29 }));
}
