//! A cue in its entity's last tick reaches whoever would have seen the entity.

use retake::{Audience, Entity, Filter, Spawn};
use retake_abilities::CueKind::{Ended, Fired, Started};
use retake_abilities::CueNotice;

use crate::fog::{CASTER, ENEMY, Fog, Fogged};
use crate::table::{kinds, lag};

const RULES: &str = r#"
cues = ["fuse", "tick"]
effects.fuse = { duration = "endless", cues = ["fuse"] }

[abilities]
flash.steps = [{ do = "spawn", template = "spark" }, { do = "burst" }]
grenade.steps = [{ do = "spawn", template = "grenade" }, { do = "wait", seconds = 0.06 }, { do = "burst" }]
"#;

/// The notices of the server, of each client, and of a public clip of each one's replay.
fn all_notices(mut fog: Fog) -> Vec<Vec<CueNotice>> {
    fog.run(100);
    let mut all = vec![fog.cues.clone()];
    all.extend(fog.seats.iter().map(|seat| seat.cues.clone()));
    let (clip, clients) = fog.replays(Filter::new().public());
    all.extend([clip].into_iter().chain(clients).map(|shown| shown.cues));
    all
}

fn explode(fog: &mut Fog, entity: Entity) {
    fog.authority().fire_cue(entity, "boom", None).unwrap();
    fog.world.despawn(entity).unwrap();
}

#[test]
fn a_cue_in_the_last_tick_is_told_once_through_loss() {
    for seed in 0..6 {
        let mut fog = Fog::on(lag(100).loss(0.05 * seed as f64), seed, RULES, &[]);
        let bomb = fog.world.spawn("bomb");
        fog.run(30);
        fog.authority().apply(bomb, "fuse", None, &[]).unwrap();
        for _ in 0..3 {
            fog.authority().fire_cue(bomb, "tick", None).unwrap();
            fog.run(1);
        }
        explode(&mut fog, bomb);
        for (watcher, notices) in all_notices(fog).iter().enumerate() {
            let told = ["fuse", "tick", "boom"].map(|cue| kinds(notices, cue));
            let expected = [vec![Started, Ended], vec![Fired; 3], vec![Fired]];
            assert_eq!(told, expected, "watcher {watcher}, seed {seed}");
            assert!(notices.iter().all(|notice| notice.entity == bomb));
        }
    }
}

#[test]
fn a_predicted_cue_on_a_brief_entity_is_told_once() {
    for ability in ["flash", "grenade"] {
        let mut fog = Fog::on(lag(200), 0, RULES, &[ability]);
        fog.cast(ability);
        for (watcher, notices) in all_notices(fog).iter().enumerate() {
            assert_eq!(kinds(notices, "boom"), [Fired], "{ability}, watcher {watcher}");
        }
    }
}

#[test]
fn a_child_that_goes_with_its_parent_is_heard() {
    let mut fog = Fog::new(RULES, &[]);
    let tank = fog.world.spawn("tank");
    let turret = fog.world.spawn_with(Spawn::new("turret").parent(tank)).unwrap();
    fog.run(10);
    fog.authority().fire_cue(turret, "boom", None).unwrap();
    fog.world.despawn(tank).unwrap();
    assert!(all_notices(fog).iter().all(|notices| kinds(notices, "boom") == [Fired]));
}

#[test]
fn a_last_cue_is_not_told_to_those_who_would_not_have_seen_its_entity() {
    let mut fog = Fog::new(RULES, &["flash"]);
    let mine = fog.world.spawn_with(Spawn::new("mine").owner(1).audience(Audience::Owner)).unwrap();
    explode(&mut fog, mine);
    fog.world.set(fog.pawn(CASTER), &Fogged {}).unwrap();
    fog.cast("flash");
    assert_eq!(kinds(&fog.seats[CASTER].cues, "boom"), [Fired; 2]);
    assert!(!fog.seats[ENEMY].told.contains("boom"));
}
