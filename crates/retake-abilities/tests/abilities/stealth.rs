//! On default settings, abilities tell nobody of what is hidden from them.

use retake::{Audience, Filter};
use retake_abilities::CueKind::{Ended, Fired, Running};
use retake_abilities::{Activated, Origin, Stopped};

use crate::fog::{ALLY, CASTER, ENEMY, Fog, Fogged};
use crate::solo::Place;
use crate::table::{got, kinds, shots};

const RULES: &str = r#"
cues = ["whisper", "hum", "shout", "mark"]

[effects]
hex = { duration = "endless" }
hum = { duration = 2, cues = ["hum"] }

[abilities]
trap.steps = [{ do = "spawn", template = "snare" }]
whisper.steps = [{ do = "cue", cue = "whisper" }, { do = "cue", cue = "whisper", seconds = 0.1 }]

[abilities.aura]
steps = [
    { do = "targets", radius = 5 },
    { do = "apply", effect = "hex", to = "targets", while_running = true },
    { do = "cue", cue = "mark", on = "targets", while_running = true },
    { do = "wait", seconds = 0.2 },
    { do = "repeat" },
]

[abilities.plot]
policy = "server_only"
steps = [
    { do = "spawn", template = "decoy" },
    { do = "targets" },
    { do = "apply", effect = "hex", to = "targets", while_running = true },
    { do = "wait", seconds = 60 },
]
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cover {
    Audience,
    Relevancy,
}

fn game() -> Fog {
    Fog::new(RULES, &["trap", "whisper", "aura", "plot"])
}

fn set_hidden(fog: &mut Fog, seat: usize, cover: Cover, is_hidden: bool) {
    let (pawn, world) = (fog.pawn(seat), &mut fog.world);
    match (cover, is_hidden) {
        (Cover::Audience, true) => world.set_audience(pawn, Audience::Team),
        (Cover::Audience, false) => world.set_audience(pawn, Audience::All),
        (Cover::Relevancy, true) => world.set(pawn, &Fogged {}),
        (Cover::Relevancy, false) => world.remove::<Fogged>(pawn),
    }
    .unwrap();
}

/// Checks that a seat is told the same whether or not something happens.
///
/// A clip knows audiences and no relevancy, so it is compared for the first kind of cover alone.
#[track_caller]
fn assert_no_trace(seat: usize, play: impl Fn(&mut Fog, Cover, bool)) {
    for cover in [Cover::Audience, Cover::Relevancy] {
        let [with, without] = [true, false].map(|happens| {
            let mut fog = game();
            play(&mut fog, cover, happens);
            fog
        });
        assert_eq!(with.heard_by(seat), without.heard_by(seat), "{cover:?}");
        let [with, without] = [with, without]
            .map(|fog| fog.replays(Filter::new().seen_by(seat as u64 + 1, [])).0.told);
        assert_eq!(with == without, cover == Cover::Audience, "{with}\n{without}");
    }
}

#[test]
fn a_spawn_is_as_hidden_as_its_caster() {
    assert_no_trace(ENEMY, |fog, cover, casts| {
        set_hidden(fog, CASTER, cover, true);
        if casts {
            fog.cast("trap")
        } else {
            fog.run(21)
        }
        let seen_by = |seat: usize| shots(fog.seats[seat].client.predicted());
        assert_eq!(seen_by(CASTER), shots(&fog.world));
        assert_eq!(seen_by(CASTER).len(), usize::from(casts));
        assert_eq!(seen_by(ALLY).len(), usize::from(casts && cover == Cover::Audience));
    });
    let mut fog = game();
    fog.cast("trap");
    assert_eq!(shots(fog.seats[ENEMY].client.world()).len(), 1);
}

#[test]
fn an_aura_does_not_name_a_hidden_enemy() {
    assert_no_trace(CASTER, |fog, cover, comes_near| {
        set_hidden(fog, ENEMY, cover, true);
        fog.cast("aura");
        let x = if comes_near { 101.0 } else { 200.0 };
        fog.world.set(fog.pawn(ENEMY), &Place([x, 0.0])).unwrap();
        fog.run(50);
        assert_eq!(kinds(&fog.cues, "mark").len(), usize::from(comes_near));
    });
}

#[test]
fn a_victim_is_not_told_which_hidden_enemy_holds_an_effect_on_them() {
    for cover in [None, Some(Cover::Audience), Some(Cover::Relevancy)] {
        let mut fog = game();
        let enemy = fog.pawn(ENEMY);
        cover.into_iter().for_each(|cover| set_hidden(&mut fog, CASTER, cover, true));
        fog.world.set(enemy, &Place([101.0, 0.0])).unwrap();
        fog.cast("aura");
        let effects = fog.seats[ENEMY].client.world().row(enemy, "abilities:Effects").unwrap();
        let text = effects.to_value().to_string();
        assert!(text.contains("hex"), "{text}");
        assert_eq!(text.contains("holder"), cover.is_none(), "{text}");
    }
}

#[test]
fn an_aura_names_an_enemy_in_view() {
    let mut fog = game();
    let (caster, enemy) = (fog.pawn(CASTER), fog.pawn(ENEMY));
    fog.world.set(enemy, &Place([101.0, 0.0])).unwrap();
    fog.cast("aura");
    let abilities = fog.seats[CASTER].client.world().row(caster, "abilities:Abilities").unwrap();
    let text = abilities.to_value().to_string().replace(' ', "");
    assert!(text.contains(&format!("\"targets\":[{}]", enemy.id())), "{text}");
}

#[test]
fn a_server_only_ability_is_announced_to_its_owner_alone() {
    let mut fog = game();
    let caster = fog.pawn(CASTER);
    fog.cast("plot");
    let origin = |world: &retake::World| world.iter::<Origin>().next().unwrap().1.ability;
    assert_eq!([&fog.world, fog.seats[CASTER].client.world()].map(origin), ["plot"; 2]);
    assert_eq!(origin(fog.seats[ENEMY].client.world()), "");
    fog.authority().cancel(caster, "plot").unwrap();
    fog.run(20);
    for events in [&fog.events, &fog.seats[CASTER].events] {
        assert_eq!((got::<Activated>(events).len(), got::<Stopped>(events).len()), (1, 1));
    }
    // Each has the ability too, so its name is in what they were first told.
    let after_joining = |told: &str| told[told.find("decoy").unwrap()..].to_owned();
    for seat in [ALLY, ENEMY] {
        let told = after_joining(&fog.seats[seat].told);
        assert!(told.contains("hex") && !told.contains("plot"), "{told}");
        assert_eq!(fog.seats[seat].events, []);
    }
    let (server, clients) = fog.replays(Filter::new().seen_by(3, []));
    for clip in [&server, &clients[CASTER]] {
        assert!(!after_joining(&clip.told).contains("plot") && !clip.told.contains("Activated"));
    }
}

#[test]
fn an_enemy_does_not_bring_the_cues_that_it_fired_unseen() {
    for is_despawned in [false, true] {
        assert_no_trace(ENEMY, |fog, cover, whispers| {
            set_hidden(fog, CASTER, cover, true);
            if whispers {
                fog.cast("whisper")
            } else {
                fog.run(21)
            }
            set_hidden(fog, CASTER, cover, false);
            fog.run(20);
            assert!(fog.seats[ENEMY].client.world().contains(fog.pawn(CASTER)));
            if is_despawned {
                fog.world.despawn(fog.pawn(CASTER)).unwrap();
            }
            fog.run(200);
        });
    }
}

#[test]
fn an_enemy_that_comes_into_view_shows_what_runs_and_what_follows() {
    for cover in [Cover::Audience, Cover::Relevancy] {
        let mut fog = game();
        let caster = fog.pawn(CASTER);
        set_hidden(&mut fog, CASTER, cover, true);
        fog.authority().apply(caster, "hum", None, &[]).unwrap();
        fog.cast("whisper");
        set_hidden(&mut fog, CASTER, cover, false);
        fog.authority().fire_cue(caster, "shout", None).unwrap();
        fog.run(10);
        fog.authority().fire_cue(caster, "shout", None).unwrap();
        fog.run(100);
        let enemy = &fog.seats[ENEMY];
        assert_eq!(kinds(&enemy.cues, "hum"), [Running, Ended]);
        assert_eq!(
            kinds(&enemy.cues, "shout"),
            [Fired; 2],
            "the first is in the tick that it shows"
        );
        assert!(!enemy.told.contains("\"name\":\"whisper\""), "{}", enemy.told);
        assert!(enemy.told.contains("\"name\":\"shout\""), "{}", enemy.told);
    }
}
