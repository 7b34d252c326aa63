//! What is hidden is not named by something that is seen.

use retake::{Audience, Entity, Filter};
use retake_abilities::CueKind::{Fired, Started};
use retake_abilities::{Effects, Origin, Rejected, Rejection, Rulebook};

use crate::fog::{CASTER, ENEMY, Fog, Fogged};
use crate::table::{got, kinds};

const RULES: &str = r#"
tags = [{ name = "marked", audience = "server" }, "cursed", "stunned"]
cues = ["ouch", "drip"]

[attributes]
luck = { audience = "server" }

[effects]
curse = { audience = "server", duration = "endless", grants_tags = ["cursed"] }
venom = { duration = "endless", cues = ["drip"], stacking = { by = "source", limit = 9 } }

[abilities]
heal.blocked_by = ["marked", "cursed", "stunned"]
reveal.requires = ["marked"]
gamble.cost = { luck = 1 }
trap.steps = [{ do = "spawn", template = "snare" }]
stab.steps = [
    { do = "targets" },
    { do = "apply", effect = "venom", to = "targets" },
    { do = "cue", cue = "ouch", on = "targets" },
]
"#;

fn game() -> Fog {
    Fog::new(RULES, &["heal", "reveal", "gamble", "trap", "stab"])
}

#[test]
fn a_rejection_names_nothing_that_its_owner_may_not_see() {
    let mut fog = game();
    let caster = fog.pawn(CASTER);
    fog.cast("reveal");
    fog.cast("gamble");
    fog.authority().apply(caster, "curse", None, &[]).unwrap();
    fog.cast("heal");
    fog.authority().add_tag(caster, "marked").unwrap();
    fog.cast("heal");
    fog.authority().activate(caster, "heal", &[]).unwrap();
    fog.authority().add_tag(caster, "stunned").unwrap();
    fog.cast("heal");
    let seat = &fog.seats[CASTER];
    let reasons: Vec<_> = got::<Rejected>(&seat.events).into_iter().map(|it| it.reason).collect();
    let expected =
        ["", "", "", "", "", "stunned"].map(|tag| Rejection::Blocked { tag: tag.into() });
    assert_eq!(reasons, expected);
    for secret in ["marked", "curse", "luck"] {
        assert!(!seat.told.contains(secret), "{secret} in {}", seat.told);
    }
}

#[test]
fn an_effect_that_its_owner_may_not_see_grants_only_such_abilities() {
    let build = |ability: &str| {
        let effect =
            "effects.plague = { audience = 'server', duration = 5, grants_abilities = ['cough'] }";
        Rulebook::builder()
            .toml("rules.toml", format!("{effect}\nabilities.cough = {ability}"))
            .build()
    };
    let error = build("{}").unwrap_err();
    assert_eq!(error.place().unwrap(), "rules.toml:1: effects.plague.grants_abilities[0]");
    build("{ audience = 'server' }").unwrap();
}

#[test]
fn effects_cues_and_spawns_do_not_name_a_hidden_source() {
    for by_audience in [true, false] {
        let mut fog = game();
        let caster = fog.pawn(CASTER);
        let enemy = fog.pawn(ENEMY);
        if by_audience {
            fog.world.set_audience(caster, Audience::Owner).unwrap();
        } else {
            fog.world.set(caster, &Fogged {}).unwrap();
        }
        fog.run(20);
        fog.cast("trap");
        let (snare, _) = fog.world.iter::<Origin>().next().unwrap();
        fog.world.set_audience(snare, Audience::All).unwrap();
        fog.server
            .set_policy(snare, retake_net::Policy::new(retake_net::Relevancy::Always))
            .unwrap();
        fog.cast("stab");
        fog.cast("stab");
        for (seat, known) in [(CASTER, Some(caster)), (ENEMY, None)] {
            let seat = &fog.seats[seat];
            let effects = Effects::of(seat.client.predicted(), enemy);
            let venom: Vec<_> = effects.iter().map(|it| (it.source, it.stacks)).collect();
            assert_eq!(venom, [(known, 2)]);
            assert!(!seat.cues.is_empty() && seat.cues.iter().all(|it| it.source == known));
            let origin: Origin = seat.client.world().get(snare).unwrap();
            assert_eq!(origin.source, known.unwrap_or(Entity::PLACEHOLDER));
        }
        let (clip, _) = fog.replays(Filter::new().public());
        assert_eq!(clip.cues.iter().all(|it| it.source.is_none()), by_audience);
    }
}

#[test]
fn a_cue_is_told_once_though_its_source_goes_out_of_view() {
    let mut fog = game();
    let caster = fog.pawn(CASTER);
    let enemy = fog.pawn(ENEMY);
    fog.cast("stab");
    fog.world.set_audience(caster, Audience::Owner).unwrap();
    fog.authority().fire_cue(enemy, "boom", None).unwrap();
    fog.run(20);
    let on_enemy: Vec<_> =
        fog.seats[ENEMY].cues.iter().filter(|it| it.entity == enemy).cloned().collect();
    assert_eq!(kinds(&on_enemy, "ouch"), [Fired]);
    assert_eq!(kinds(&on_enemy, "drip"), [Started]);
    assert_eq!(kinds(&on_enemy, "boom"), [Fired]);
}
