//! Finding, deleting and keeping replays.

use std::time::Duration;

use retake::{Meta, Participant};
use serde_json::{Value, json};

use crate::support::{Game, Site, parts, recorded, uploader};

/// Three matches, a second apart.
fn season(site: &Site) {
    for (id, rival, scorers) in [
        ("first", "Blue", &["Red", "Blue"][..]),
        ("second", "Grün", &["Grün"]),
        ("third", "100%_o'Clock", &[]),
    ] {
        let (mut game, _) = Game::start(site.upload(id));
        let players = [Participant::new(1, "Red", None), Participant::new(2, rival, None)];
        game.recorder.set_meta(Meta::PLAYERS, players).unwrap();
        game.recorder.set_meta("rules", json!({"goals": scorers.len()})).unwrap();
        for scorer in scorers {
            game.score(scorer);
            game.play(1);
        }
        game.play(1);
        game.finish();
        site.pass(1);
    }
}

/// Every item of a search, one to a page.
fn paged(site: &Site, what: &str) -> Vec<Value> {
    let (mut items, mut after) = (Vec::new(), String::new());
    loop {
        let page = site.viewer().get(&format!("/v1/{what}?limit=1{after}")).json();
        items.extend(page[what].as_array().unwrap().clone());
        let Some(next) = page["next"].as_str() else { return items };
        after = format!("&after={next}");
    }
}

#[test]
fn replays_are_found_by_metadata_player_and_event() {
    let site = Site::new();
    season(&site);
    for (query, wanted) in [
        ("", &["third", "second", "first"][..]),
        ("player=red", &["third", "second", "first"]),
        ("player=GR%C3%9CN", &["second"]),
        ("player=Red&player=Blue", &["first"]),
        ("player=Bl", &[]),
        ("q=harb+blu", &["first"]),
        ("q=%25_o'c", &["third"]),
        ("q=r_d", &[]),
        ("q=%00'%3B--", &[]),
        ("meta.rules.goals=1", &["second"]),
        ("meta.leader=blue", &["first"]),
        ("meta.leader=red", &[]),
        ("event=Goal", &["second", "first"]),
        ("event=Goal&field.scorer=red", &["first"]),
        ("complete=false", &[]),
    ] {
        assert_eq!(site.find(query), wanted, "{query}");
    }
    for (query, cause) in
        [("playr=x", "unknown parameter"), ("limit=0", "1 to 200"), ("after=x", "next")]
    {
        site.viewer().get(&format!("/v1/replays?{query}")).refused(400, cause);
    }
}

#[test]
fn pages_hold_every_replay_and_event_once() {
    let site = Site::new();
    season(&site);
    let replays = paged(&site, "replays");
    assert_eq!(
        replays.iter().map(|it| &it["id"]).collect::<Vec<_>>(),
        ["third", "second", "first"]
    );
    let brief = |it: &Value| json!([it["replay"], it["tick"], it["fields"]["scorer"]]);
    let events: Value = paged(&site, "events").iter().map(brief).collect();
    assert_eq!(events, json!([["second", 0, "Grün"], ["first", 0, "Red"], ["first", 10, "Blue"]]));
}

#[test]
fn a_deleted_replay_is_gone_from_every_server_and_its_id_is_not_reused() {
    let site = Site::new();
    season(&site);
    assert_eq!(site.viewer().get("/v1/replays/first/blocks/0").status, 200);
    uploader().delete(&format!("{}/v1/replays/first", site.servers[0].url())).unwrap();
    for route in ["", "/summary", "/blocks/0", "/view/summary"] {
        site.viewer().get(&format!("/v1/replays/first{route}")).refused(404, "no replay");
    }
    assert_eq!(site.find("event=Goal"), ["second"]);
    site.writer().put("/v1/replays/first/blocks/0", &recorded(1, 1)).refused(410, "deleted");
    site.writer().send("DELETE", "/v1/replays/never", &[]).refused(404, "no replay");
    assert_eq!(site.rebuild().replays, 2);
}

#[test]
fn retention_counts_from_the_release_of_the_end() {
    let site = Site::with(|settings| settings.retention(Duration::from_secs(1000)));
    for (id, delay) in [("delayed", 500), ("prompt", 0)] {
        site.writer()
            .put(&format!("/v1/replays/{id}/blocks/0?delay={delay}"), &recorded(1, 1))
            .json();
    }
    site.pass(999);
    assert_eq!(site.find("").len(), 2);
    site.pass(1);
    assert_eq!(site.find(""), ["delayed"]);
    site.pass(500);
    assert_eq!((site.find("").len(), site.rebuild().replays), (0, 0));
}

#[test]
fn the_catalogue_is_rebuilt_from_the_store_with_its_delays() {
    let mut site = Site::new();
    season(&site);
    let file = recorded(8, 1);
    let parts = parts(&file);
    let put = |site: &Site, path: &str, bytes| {
        site.writer().put(&format!("/v1/replays/{path}"), bytes).json()
    };
    put(&site, "delayed/blocks/0?delay=120", &file);
    put(&site, "live/blocks/0", parts[0]);
    put(&site, "live/blocks/1", parts[1]);
    let contents = |site: &Site| {
        let mut replays = paged(site, "replays");
        // How a finished replay was cut into blocks is not kept.
        for replay in replays.iter_mut().filter(|it| it["complete"] == true) {
            (replay["blocks"], replay["checkpoint"]) = Default::default();
        }
        (replays, paged(site, "events"))
    };
    let before = contents(&site);

    site.stop();
    site.backend.lose_catalog();
    let rebuilt = site.rebuild();
    assert_eq!((rebuilt.replays, rebuilt.failures), (5, vec![]));
    site.start();
    assert_eq!(contents(&site), before);
    for (number, part) in parts.iter().enumerate().skip(2) {
        put(&site, &format!("live/blocks/{number}"), part);
    }
    site.viewer().get("/v1/replays/delayed").refused(404, "not_released");
    site.pass(120);
    for id in ["live", "delayed"] {
        assert!(site.viewer().get(&format!("/v1/replays/{id}")).body == file);
    }
}
