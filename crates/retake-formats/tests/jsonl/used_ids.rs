//! A game that plays on from imported text gives out no id that has been used.

use retake::{Audience, Player, Replay, Result, Spawn, World};
use retake_formats::{Importer, jsonl::Exporter};
use serde_json::{Value, json};

fn import(text: &[u8]) -> Result<Replay> {
    Replay::from_bytes(Importer::new().import(text, Vec::new())?)
}

fn replay(frames: &[Value]) -> Result<Replay> {
    let entity = json!({"type": "entity"});
    let fields = json!({
        "target": entity,
        "threats": {"type": "map", "key": {"type": "u64"}, "of": entity},
        "plans": {"type": "list", "of": {"type": "enum", "variants": [
            "idle", {"name": "Aim", "fields": {"at": entity}}
        ]}},
    });
    let definitions = json!({"Mind": {"fields": fields}});
    let header = json!({"retake": 1, "components": definitions, "events": {"Hit": {"fields": {"by": entity}}}});
    let lines = [&header].into_iter().chain(frames).map(|line| format!("{line}\n"));
    import(lines.collect::<String>().as_bytes())
}

fn export(replay: &Replay) -> Result<String> {
    let mut text = Vec::new();
    Exporter::new().export(replay, &mut text)?;
    Ok(String::from_utf8(text).unwrap())
}

/// The next public id and the next hidden one.
fn next_ids(replay: &Replay) -> Result<[u64; 2]> {
    let mut world = World::new(replay.schema());
    world.copy_from(Player::untyped(replay).seek_tick(replay.last_tick().unwrap())?.world())?;
    let hidden = world.spawn_with(Spawn::new("new").audience(Audience::Server))?;
    Ok([world.spawn("new").id(), hidden.id()])
}

#[test]
fn a_clip_keeps_its_used_ids_through_text() -> Result<()> {
    let hidden = 3_000_000_000_000_004_u64;
    let spawns = [1, 2, hidden].map(|id| json!({"id": id, "template": "puppet"}));
    let frames = [
        json!({"tick": 0, "spawn": spawns}),
        json!({"tick": 1, "despawn": [2, hidden]}),
        json!({"tick": 2}),
        json!({"tick": 3}),
    ];
    let whole = replay(&frames)?;
    assert!(!export(&whole)?.contains("used_ids"));
    let text = export(&Replay::from_bytes(whole.clip().from_tick(2).write(Vec::new())?)?)?;
    assert_eq!(text.matches("used_ids").count(), 1);
    assert_eq!(next_ids(&import(text.as_bytes())?)?, [3, hidden + 1]);
    Ok(())
}

#[test]
fn ids_that_references_and_subjects_name_are_used() -> Result<()> {
    let set = |fields| ("set", json!([{"id": 1, "components": {"Mind": fields}}]));
    for (key, value) in [
        set(json!({"target": 8})),
        set(json!({"threats": [[50, 8]]})),
        set(json!({"plans": ["idle", {"Aim": {"at": 8}}]})),
        ("events", json!([{"name": "Hit", "subject": 8}])),
        ("events", json!([{"name": "Hit", "fields": {"by": 8}}])),
    ] {
        let spawn = json!([{"id": 1, "template": "puppet"}]);
        let replay = replay(&[json!({"tick": 0, "spawn": spawn, key: value})])?;
        assert_eq!(next_ids(&replay)?[0], 9, "{value}");
        assert!(!export(&replay)?.contains("used_ids"), "{value}");
    }
    Ok(())
}

#[test]
fn used_ids_that_leave_none_are_refused() {
    let error = replay(&[json!({"tick": 0, "used_ids": {"public": u64::MAX}})]).unwrap_err();
    assert_eq!(error.place().as_deref(), Some("line 2: used_ids"));
}
