//! The `audience` of abilities, effects, tags and cues.

use retake::{Audience, Filter, Schema};
use retake_abilities::CueKind::{Ended, Fired, Started};
use retake_abilities::{
    Abilities, Ability, Activated, Effect, Effects, Rulebook, Stopped, Tags, has_tag,
};

use crate::fog::{ALLY, CASTER, ENEMY, Fog};
use crate::solo::Solo;
use crate::table::{got, kinds, value};

/// Each audience, with how many of the seats are in it.
const AUDIENCES: [(&str, usize); 4] = [("all", 3), ("team", 2), ("owner", 1), ("server", 0)];

/// Checks that the seats in each audience see something, and that the others get no trace of it.
///
/// `AUDIENCE` in the rules is replaced. `act` makes it happen, and `sees` looks for it in a world.
#[track_caller]
fn assert_kept_to_audience(
    rules: &str,
    abilities: &[&str],
    act: impl Fn(&mut Fog),
    sees: impl Fn(&Fog, Option<usize>) -> bool,
) {
    for (audience, count) in AUDIENCES {
        let [with, without] = [true, false].map(|acts| {
            let mut fog = Fog::new(&rules.replace("AUDIENCE", audience), abilities);
            if acts {
                act(&mut fog)
            } else {
                fog.run(21)
            }
            fog
        });
        assert!(sees(&with, None) && !sees(&without, None), "the server, for {audience}");
        for seat in [CASTER, ALLY, ENEMY] {
            assert_eq!(sees(&with, Some(seat)), seat < count, "seat {seat}, for {audience}");
            assert_eq!(with.heard_by(seat) != without.heard_by(seat), seat < count, "{audience}");
        }
        let [with, without] = [with, without].map(|it| it.replays(Filter::new().public()).0.told);
        assert_eq!(with != without, audience == "all");
    }
}

fn world(fog: &Fog, seat: Option<usize>) -> &retake::World {
    seat.map_or(&fog.world, |seat| fog.seats[seat].client.predicted())
}

fn cues(fog: &Fog, seat: Option<usize>) -> &[retake_abilities::CueNotice] {
    seat.map_or(&fog.cues, |seat| &fog.seats[seat].cues)
}

#[test]
fn a_tag_is_kept_to_its_audience_and_so_are_those_under_it() {
    assert_kept_to_audience(
        r#"tags = ["sneak.quiet", { name = "sneak", audience = "AUDIENCE" }]"#,
        &[],
        |fog| {
            let caster = fog.pawn(CASTER);
            fog.authority().add_tag(caster, "sneak.quiet").unwrap();
            fog.run(21);
        },
        |fog, seat| has_tag(world(fog, seat), fog.pawn(CASTER), "sneak"),
    );
}

#[test]
fn a_cue_is_kept_to_its_audience_also_in_its_last_tick() {
    for despawns in [false, true] {
        assert_kept_to_audience(
            r#"cues = [{ name = "ping", audience = "AUDIENCE" }]"#,
            &[],
            |fog| {
                let caster = fog.pawn(CASTER);
                let spawn = retake::Spawn::new("spark").owner(1);
                let on = if despawns { fog.world.spawn_with(spawn).unwrap() } else { caster };
                fog.authority().fire_cue(on, "ping", None).unwrap();
                if despawns {
                    fog.world.despawn(on).unwrap();
                }
                fog.run(21);
            },
            |fog, seat| kinds(cues(fog, seat), "ping") == [Fired],
        );
    }
}

#[test]
fn an_effect_is_kept_to_its_audience_with_its_tags_and_cues() {
    let rules = r#"
    tags = ["marked"]
    cues = ["glow"]
    effects.mark = { audience = "AUDIENCE", duration = 9, grants_tags = ["marked"], cues = ["glow"] }"#;
    assert_kept_to_audience(
        rules,
        &[],
        |fog| {
            let caster = fog.pawn(CASTER);
            fog.authority().apply(caster, "mark", None, &[]).unwrap();
            fog.run(21);
        },
        |fog, seat| {
            let (world, caster) = (world(fog, seat), fog.pawn(CASTER));
            let sees = Effects::of(world, caster).stacks("mark") == 1;
            assert_eq!(has_tag(world, caster, "marked"), sees);
            assert_eq!(kinds(cues(fog, seat), "glow") == [Started], sees);
            sees
        },
    );
}

#[test]
fn an_ability_is_kept_to_its_audience_with_its_tags_and_cues() {
    let rules = r#"
    tags = ["busy"]
    cues = ["glow"]
    [abilities.scheme]
    audience = "AUDIENCE"
    grants_tags = ["busy"]
    steps = [{ do = "cue", cue = "glow", while_running = true }, { do = "wait", seconds = 9 }]"#;
    assert_kept_to_audience(
        rules,
        &["scheme"],
        |fog| fog.cast("scheme"),
        |fog, seat| {
            let (world, caster) = (world(fog, seat), fog.pawn(CASTER));
            let events = seat.map_or(&fog.events, |seat| &fog.seats[seat].events);
            let sees = got::<Activated>(events).len() == 1;
            assert_eq!(has_tag(world, caster, "busy"), sees);
            assert_eq!(kinds(cues(fog, seat), "glow") == [Started], sees);
            if seat == Some(CASTER) {
                assert_eq!(Abilities::of(world, caster).get("scheme").is_some(), sees);
            }
            sees
        },
    );
}

#[test]
fn what_is_hidden_from_others_is_still_predicted() {
    let rules = r#"
    tags = ["sneaking"]
    cues = ["fade", { name = "puff", audience = "all" }, { name = "audit", audience = "server" }]
    abilities.sneak = { audience = "team", steps = [{ do = "apply", effect = "sneak" }] }
    [effects.sneak]
    audience = "owner"
    duration = 1
    period = 0.2
    modifiers = [{ attribute = "health", add = 1 }]
    grants_tags = ["sneaking"]
    cues = ["fade", "puff", "audit"]"#;
    let mut fog = Fog::new(rules, &["sneak"]);
    fog.cast("sneak");
    fog.run(250);
    let [caster, _, enemy] = &fog.seats[..] else { unreachable!() };
    assert_eq!(caster.client.stats().corrections, 0);
    assert_eq!(value(caster.client.predicted(), caster.pawn, "health"), 105.0);
    let shown = |cues| ["fade", "puff", "audit"].map(|cue| kinds(cues, cue) == [Started, Ended]);
    assert_eq!(shown(&fog.cues), [true, true, true]);
    assert_eq!(shown(&caster.cues), [true, true, false]);
    assert_eq!(shown(&enemy.cues), [false, true, false]);
}

#[test]
fn the_rules_see_hidden_effects_and_tags() {
    let toml = r#"
    [effects]
    open = { duration = 2, grants_tags = ["state.frozen"], modifiers = [{ attribute = "power", override = 1 }] }
    ward = { audience = "server", duration = 1, immunity = ["harm"] }
    [effects.secret]
    audience = "team"
    duration = 1
    grants_tags = ["state.frozen"]
    modifiers = [{ attribute = "power", override = 2 }]
    [abilities.chant]
    interrupted_by = ["state.frozen"]
    steps = [{ do = "wait", seconds = 9 }]"#;
    let mut game = Solo::new(toml, &["chant"]);
    game.tap("chant");
    assert!(game.suffer("secret") && game.suffer("ward") && !game.suffer("sting"));
    game.wait(1);
    assert_eq!(game.got::<Stopped>()[0].interrupted_by, None, "the event is public");
    game.suffer("open");
    assert_eq!((game.value("power"), Tags::of(&game.world, game.hero).count("state")), (1.0, 2));
    game.wait(30);
    assert_eq!(game.world.rows(game.hero).count(), 5, "its attributes and abilities are left");
}

#[test]
fn audiences_are_the_same_in_rust_and_are_checked() {
    let toml = r#"
    tags = [{ name = "a", audience = "team" }]
    cues = [{ name = "b", audience = "owner" }]
    effects.c.audience = "server"
    abilities.d.audience = "server""#;
    let in_rust = Rulebook::builder().tag("a", Audience::Team).cue("b", Audience::Owner);
    let in_rust = in_rust.effect("c", Effect::new().audience(Audience::Server));
    let in_rust = in_rust.ability("d", Ability::new().audience(Audience::Server));
    let from = |toml: &str| Rulebook::builder().toml("rules.toml", toml).build();
    let schema = |rules: Rulebook| rules.describe(Schema::builder()).build().unwrap().to_value();
    let expected = schema(from(toml).unwrap());
    assert_eq!(schema(in_rust.build().unwrap()), expected);
    assert_ne!(schema(from(&toml.replace("\"team\"", "\"owner\"")).unwrap()), expected);

    for (toml, fault) in [
        ("tags = [{ name = 'a', audience = 'tean' }]", "tags[0].audience: unknown choice `tean`"),
        ("cues = [{ audience = 'team' }]", "cues[0]: it needs `name`"),
        ("abilities.a = { audience = 'server', policy = 'predicted' }", "must be `server_only`"),
    ] {
        let error = from(toml).unwrap_err().to_string();
        assert!(error.starts_with("rules.toml:1: ") && error.contains(fault), "{error}");
    }
}
