//! Stealth from a tag, and what a client may know of chance.

use retake::{Audience, Filter};
use retake_abilities::{CueKind, Hit, Team};

use crate::fog::{ALLY, CASTER, ENEMY, Fog};
use crate::solo::{Place, Solo};
use crate::table::{got, kinds};

const RULES: &str = r#"
tags = ["stealthed", "revealed"]
cues = ["heads"]
stealth = { hidden_by = ["stealthed"], revealed_by = ["revealed"] }
damage.stages = [{ do = "multiply", by = 2, if = { chance = 0.5, predictable = true } }, { do = "shields" }, { do = "deal", attribute = "health" }]

[effects]
veil = { duration = 6, grants_tags = ["stealthed"] }
ward = { duration = 1, shield.amount = 5 }
lamp = { duration = "endless", aura = { effect = "lit", radius = 10, side = "enemies" } }
lit = { duration = "endless", grants_tags = ["revealed"] }

[abilities]
vanish.steps = [{ do = "apply", effect = "veil" }]
plot.steps = [{ do = "apply", effect = "ward" }, { do = "hit", amount = 1, to = "self" }, { do = "cue", cue = "heads" }]
snipe.steps = [{ do = "targets", side = "enemies" }, { do = "hit", amount = 1 }]
fair.steps = [{ do = "cue", cue = "heads", if = { chance = 0.5, predictable = true } }]
blind.steps = [{ do = "cue", cue = "heads", if = { chance = 0.5 } }]
"#;

fn game() -> Fog {
    let mut fog = Fog::new(RULES, &["vanish", "plot", "snipe", "fair", "blind"]);
    for (seat, team) in [(CASTER, 1), (ALLY, 1), (ENEMY, 2)] {
        let pawn = fog.pawn(seat);
        fog.world.set(pawn, &Team(team)).unwrap();
        fog.authority().seed(pawn, 1, 2).unwrap();
    }
    fog.run(20);
    fog
}

fn seen_by(fog: &Fog) -> [bool; 3] {
    [CASTER, ALLY, ENEMY].map(|seat| fog.seats[seat].client.world().contains(fog.pawn(CASTER)))
}

fn corrections(fog: &Fog) -> u64 {
    fog.seats[CASTER].client.stats().corrections
}

#[test]
fn a_tag_hides_from_enemies_until_it_ends_or_is_revealed() {
    let mut fog = game();
    let (before, enemy) = (corrections(&fog), fog.pawn(ENEMY));
    fog.authority().apply(enemy, "lamp", Some(enemy), &[]).unwrap();
    fog.cast("vanish");
    assert_eq!((seen_by(&fog), corrections(&fog)), ([true, true, false], before));
    for (x, is_seen) in [(110.0, true), (111.0, false)] {
        fog.world.set(enemy, &Place([x, 0.0])).unwrap();
        fog.run(20);
        assert_eq!(seen_by(&fog), [true, true, is_seen]);
    }
    fog.run(260);
    assert_eq!(seen_by(&fog), [true; 3]);
}

#[test]
fn what_is_done_in_stealth_leaves_no_trace_in_an_enemys_bytes_or_clip() {
    let [busy, still] = [true, false].map(|is_busy| {
        let mut fog = game();
        fog.cast("vanish");
        if is_busy {
            fog.world.set(fog.pawn(CASTER), &Place([7.0, 7.0])).unwrap();
            fog.cast("plot");
        } else {
            fog.run(21);
        }
        fog.run(100);
        assert_eq!(got::<Hit>(&fog.seats[ALLY].events).len(), usize::from(is_busy));
        (fog.heard_by(ENEMY), fog.replays(Filter::new().seen_by(3, [])).0.told)
    });
    assert_eq!(busy, still);
}

#[test]
fn a_hit_from_stealth_does_not_name_its_source_to_the_victim() {
    let mut fog = game();
    fog.cast("vanish");
    fog.cast("snipe");
    let source = |seat: usize| got::<Hit>(&fog.seats[seat].events)[0].source;
    assert_eq!([ALLY, ENEMY].map(source), [Some(fog.pawn(CASTER)), None]);
}

#[test]
fn stealth_leaves_the_games_own_audience_and_a_seen_target_must_be_in_sight() {
    let rules = "stealth.hidden_by = ['state.busy']
        abilities.a.steps = [{ do = 'targets', seen = true }, { do = 'apply', effect = 'sting', to = 'targets' }]";
    let mut game = Solo::new(rules, &["a"]);
    let (hero, foe) = (game.hero, game.foe);
    game.world.set_audience(hero, Audience::Team).unwrap();
    [hero, foe].into_iter().for_each(|it| game.run().add_tag(it, "state.busy").unwrap());
    game.tap("a");
    [hero, foe].into_iter().for_each(|it| game.run().remove_tag(it, "state.busy").unwrap());
    game.tap("a");
    assert_eq!(game.of(foe, "health"), 90.0);
    let audiences = [hero, foe].map(|it| game.world.info(it).unwrap().audience);
    assert_eq!(audiences, [Audience::Team, Audience::All]);
}

#[test]
fn a_client_predicts_only_the_chance_that_it_is_allowed_to() {
    for (ability, is_foreseen) in [("fair", true), ("blind", false)] {
        let mut fog = game();
        let before = corrections(&fog);
        for _ in 0..12 {
            // A hit on another draws from the predictable stream too.
            fog.cast("snipe");
            fog.cast(ability);
        }
        let fired = kinds(&fog.cues, "heads");
        assert!((1..12).contains(&fired.len()) && fired.iter().all(|it| *it == CueKind::Fired));
        assert_eq!(kinds(&fog.seats[CASTER].cues, "heads"), fired);
        assert_eq!(corrections(&fog) == before, is_foreseen, "{ability}");
        assert!(!fog.seats[CASTER].told.contains("Chance:server"));
        assert!(
            !fog.seats[ALLY]
                .client
                .world()
                .rows(fog.pawn(CASTER))
                .any(|it| it.name().contains("Chance"))
        );
    }
}
