use bevy::prelude::*;
use bevy_retake::abilities::retake_abilities::{Activated, CueKind, Rulebook, Tags};
use bevy_retake::abilities::{AbilitiesPlugin, Actor, Attributes, Cue};
use bevy_retake::net::{PlayerInput, PredictAppExt};
use bevy_retake::prelude::*;
use bevy_retake::retake::{Audience, Filter, Replicate};

use crate::game::*;
use crate::net::Pair;

const RULES: &str = r#"
tags = ["hidden"]
cues = ["smoke", "boom"]

[attributes]
mana = { base = 100 }

[effects.smoke]
duration = 1
grants_tags = ["hidden"]
cues = ["smoke"]

[abilities.vanish]
cost = { mana = 30 }
cooldown = 5
steps = [{ do = "apply", effect = "smoke" }]
"#;

fn rules() -> Rulebook {
    Rulebook::builder().toml("rules.toml", RULES).build().unwrap()
}

fn with_abilities(app: &mut App) {
    app.add_plugins(AbilitiesPlugin::new(rules())).listen::<Cue>();
    app.listen::<Played<Activated>>();
}

#[derive(Replicate, Clone, Default)]
struct Buttons(bool);

fn with_prediction(app: &mut App) {
    let rules = rules();
    with_abilities(app);
    app.predict(move |world, turn, Buttons(held)| {
        for id in turn.owned(world) {
            rules.run(world, *turn).tick(id, if held { &["vanish"] } else { &[] })?;
        }
        Ok(())
    });
}

fn cues(app: &mut App) -> Vec<CueKind> {
    app.seen::<Cue>().iter().map(|cue| cue.kind).collect()
}

fn state(app: &mut App, entity: Entity) -> (Option<f64>, bool) {
    let mana = app.get::<Attributes>(entity).unwrap().get("mana");
    (mana, app.get::<Synced<Tags>>(entity).is_some_and(|tags| tags.has("hidden")))
}

#[test]
fn abilities_run_with_no_network_and_replay() {
    let mut live = game_with(with_abilities);
    let ada = live.spawn((ship("Ada"), Actor::new(["mana"], ["vanish"])));
    live.ticks(10);
    live.edit(ada).get_mut::<Actor>().unwrap().hold("vanish", true);
    live.ticks(10);
    assert_eq!(state(&mut live, ada), (Some(70.0), true));
    assert_eq!(live.seen::<Played<Activated>>()[0].subject, Some(ada));
    live.ticks(80);
    assert_eq!(cues(&mut live), [CueKind::Started, CueKind::Ended]);

    let mut app = game_with(with_abilities);
    let player = app.play(ReplayPlayer::new(live.replay()));
    let ada = app.named(player, "Ada");
    app.seek(player, 40);
    let [cue] = &app.seen::<Cue>()[..] else { panic!("one cue was due") };
    assert_eq!((cue.entity, cue.kind, cue.age), (ada, CueKind::Running, 30));
    assert_eq!(state(&mut app, ada), (Some(70.0), true));
    app.seek(player, 5);
    assert_eq!(
        (state(&mut app, ada), cues(&mut app)),
        ((Some(100.0), false), vec![CueKind::Ended])
    );
}

#[test]
fn cue_fires_exactly_once() {
    let mut pair = Pair::new(with_prediction);
    let marker = Recorded::new("rogue").owner(1);
    let ada = pair.server.spawn((marker, Name::new("Ada"), Actor::new(["mana"], ["vanish"])));
    pair.ticks(60);
    pair.client.insert_resource(PlayerInput(Buttons(true)));
    pair.ticks(2);
    let shown = pair.shown("Ada");
    assert_eq!(state(&mut pair.client, shown), (Some(70.0), true));
    assert_eq!(state(&mut pair.server, ada), (Some(100.0), false));
    pair.ticks(100);
    for app in [&mut pair.server, &mut pair.client] {
        assert_eq!(cues(app), [CueKind::Started, CueKind::Ended]);
    }
}

#[test]
fn a_cue_in_the_last_tick_is_seen_live_on_a_client_and_in_a_replay() {
    let mut pair = Pair::new(with_prediction);
    pair.ticks(60);
    for lifetime in [20, 0] {
        let bomb = pair.server.spawn((ship("bomb"), Actor::default()));
        pair.ticks(lifetime);
        let mut bomb = pair.server.edit(bomb);
        bomb.get_mut::<Actor>().unwrap().queue(|run, id| run.fire_cue(id, "boom", None));
        bomb.despawn();
        pair.ticks(20);
        for app in [&mut pair.server, &mut pair.client] {
            let [cue] = &app.seen::<Cue>()[..] else { panic!("one cue was due after {lifetime}") };
            assert_eq!((&*cue.name, cue.kind), ("boom", CueKind::Fired));
            assert!(app.world().get_entity(cue.entity).is_err());
        }
    }
    let mut app = game_with(with_abilities);
    app.play(ReplayPlayer::new(pair.server.replay()));
    app.ticks(150);
    assert_eq!(cues(&mut app), [CueKind::Fired; 2]);
}

#[test]
fn hidden_tags_are_shown_with_the_others_and_stay_hidden() {
    let with_secrets = |app: &mut App| {
        let rules = Rulebook::builder().toml("rules.toml", RULES).tag("hidden", Audience::Owner);
        let rules = rules.build().unwrap();
        app.add_plugins(AbilitiesPlugin::new(rules));
    };
    let mut live = game_with(with_secrets);
    let ada = live.spawn((ship("Ada"), Actor::new(["mana"], ["vanish"])));
    live.edit(ada).get_mut::<Actor>().unwrap().hold("vanish", true);
    live.ticks(10);
    assert_eq!(state(&mut live, ada), (Some(70.0), true));
    live.ticks(80);
    assert_eq!(state(&mut live, ada), (Some(70.0), false));
    for (filter, is_shown) in [(Filter::new(), true), (Filter::new().public(), false)] {
        let clip = live.replay().clip().filter(filter).write(Vec::new()).unwrap();
        let mut app = game_with(with_secrets);
        let player = app.play(ReplayPlayer::new(Replay::from_bytes(clip).unwrap()));
        app.seek(player, 20);
        let ada = app.named(player, "Ada");
        assert_eq!(state(&mut app, ada), (Some(70.0), is_shown));
    }
}

#[test]
fn an_actor_whose_owner_is_no_player_is_ticked() {
    let mut pair = Pair::new(with_prediction);
    let creep =
        pair.server.spawn((Recorded::new("creep").owner(99), Actor::new(["mana"], ["vanish"])));
    pair.server.edit(creep).get_mut::<Actor>().unwrap().hold("vanish", true);
    pair.ticks(80);
    assert_eq!(cues(&mut pair.server), [CueKind::Started, CueKind::Ended]);
}

#[test]
fn an_actor_that_is_not_recorded_is_reported() {
    let mut live = game_with(with_abilities);
    live.spawn(Actor::new(["mana"], ["vanish"]));
    live.ticks(1);
    assert_eq!(live.errors(), ["an `Actor` does nothing unless it is `Recorded` too"]);
}
