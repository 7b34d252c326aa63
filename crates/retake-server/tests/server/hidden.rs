//! A replay with hidden data is for those who have a token.

use std::time::Duration;

use retake::stream::read_part;
use retake::{Audience, Filter, Mode, Recorder, Replay, Replicate, Schema, Spawn, World};
use retake_http::{Client, ErrorKind};
use serde_json::json;

use crate::support::{
    Answer, Game, Http, Site, WRITE_TOKEN, eventually, parts, recorded, recorded_with, schema,
};

/// Every route under a replay's URL that reads.
const ROUTES: [&str; 11] = [
    "",
    "/summary",
    "/blocks/0",
    "/blocks/0/outline",
    "/view/summary",
    "/view/events?from=0",
    "/view/survey?from=0",
    "/view/scene?from=0&to=9",
    "/view/entity?id=1&at=0",
    "/view/series?id=1&from=0&step=1&path=%5B%22Body%22,%22steps%22%5D",
    "/view/clip?from=0&to=9",
];

#[derive(Replicate, Default)]
struct Card {
    cost: u32,
    #[retake(audience = "team")]
    face: u32,
}

#[derive(Replicate, Default)]
struct Hand {
    cards: Vec<Card>,
}

#[derive(Replicate, Default)]
struct Rating {
    #[retake(audience = "server")]
    skill: u32,
}

#[derive(Replicate, Default)]
#[retake(audience = "owner")]
struct Plan {
    target: u32,
}

#[derive(Replicate, Default)]
#[retake(audience = "server")]
struct Report {
    cheating: bool,
}

#[derive(Replicate, Default)]
struct Drew {
    #[retake(audience = "owner")]
    face: u32,
}

#[derive(Replicate, Default)]
struct Shout {
    volume: u32,
}

#[derive(Replicate, Default)]
struct Raised {
    field: String,
    #[retake(role = "audience_in:Rating")]
    by: u32,
}

/// A card game whose schema has every kind of audience, and whose tick 25 is up to `act`.
fn card_game(filter: Filter, act: Act) -> Vec<u8> {
    let schema = Schema::builder().component::<Hand>().component::<Rating>().component::<Plan>();
    let schema =
        schema.event::<Report>().event::<Drew>().event::<Shout>().event::<Raised>().tick_rate(10);
    let schema = schema.meta_audience("seed", Audience::Server).build().unwrap();
    let recorder = Recorder::builder(&schema).mode(Mode::Inline).filter(filter);
    let mut recorder = recorder.meta("title", "Cards").start(Vec::new()).unwrap();
    let mut world = World::new(&schema);
    let player = world.spawn_with(Spawn::new("player").owner(1)).unwrap();
    world.set(player, &Hand::default()).unwrap();
    for tick in 0..80 {
        if tick == 25 {
            act(&mut world, &mut recorder).unwrap();
        }
        world.emit_about(player, &Shout { volume: tick }).unwrap();
        recorder.record(world.end_tick()).unwrap();
    }
    recorder.finish().unwrap()
}

type Act = fn(&mut World, &mut Recorder<Vec<u8>>) -> retake::Result<()>;

fn player() -> retake::Entity {
    retake::Entity::from_id(1).unwrap()
}

fn spy() -> Spawn {
    Spawn::new("spy").owner(1).audience(Audience::Team)
}

const SECRETS: &[(&str, Act)] = &[
    ("entity", |world, _| world.spawn_with(spy()).map(drop)),
    ("entity-that-hides", |world, _| world.set_audience(player(), Audience::Owner)),
    ("gone-key", |world, _| {
        let spy = world.spawn_with(spy().key("spy"))?;
        world.despawn(spy)
    }),
    ("component", |world, _| world.set(player(), &Plan { target: 2 })),
    ("field", |world, _| world.set(player(), &Rating { skill: 1800 })),
    ("field-at-its-default", |world, _| world.set(player(), &Rating::default())),
    ("field-in-a-list", |world, _| {
        world.set(player(), &Hand { cards: vec![Card { cost: 1, face: 7 }] })
    }),
    ("event", |world, _| world.emit(&Report { cheating: true })),
    ("event-field", |world, _| world.emit_about(player(), &Drew { face: 7 })),
    ("event-subject", |world, _| {
        let spy = world.spawn_with(spy())?;
        world.emit_about(spy, &Shout { volume: 1 })?;
        world.despawn(spy)
    }),
    ("one-event", |world, _| world.emit_for(player(), Audience::Team, &Shout { volume: 1 })),
    ("borrowed-audience", |world, _| world.emit(&Raised { field: "skill".into(), by: 9 })),
    ("metadata", |_, recorder| recorder.set_meta("seed", 7)),
    ("attachment", |_, recorder| recorder.attach("server.log", [1, 2, 3])),
    ("team-attachment", |_, recorder| recorder.attach_for("voice", [1], Audience::Team, Some(1))),
];

fn upload(site: &Site, id: &str, file: &[u8]) {
    site.writer().put(&format!("/v1/replays/{id}/blocks/0"), file).json();
}

#[track_caller]
fn refused_as_hidden(answer: Answer) {
    for cause in ["hidden_data", "retake upload --public", "public()"] {
        answer.refused(401, cause);
    }
}

/// All that lists and searches say.
fn searches(reader: &Http) -> String {
    let queries = ["", "q=harbour", "player=red", "event=Goal", "meta.leader=red", "replay=cup"];
    let paths = queries.map(|it| [format!("/v1/replays?{it}"), format!("/v1/events?{it}")]);
    paths.iter().flatten().map(|path| reader.get(path).json().to_string()).collect()
}

#[test]
fn each_kind_of_hidden_data_needs_a_token_and_its_public_version_none() {
    let mut site = Site::new();
    for &(id, act) in SECRETS {
        let whole = card_game(Filter::new(), act);
        let clip = Replay::from_bytes(whole.clone()).unwrap().clip().filter(Filter::new().public());
        upload(&site, id, &whole);
        upload(&site, &format!("{id}-clip"), &clip.write(Vec::new()).unwrap());
        upload(&site, &format!("{id}-public"), &card_game(Filter::new().public(), act));
    }
    let check = |site: &Site| {
        let status = |id: &str| site.viewer().get(&format!("/v1/replays/{id}")).status;
        let statuses = |id| ["", "-clip", "-public"].map(|end| status(&format!("{id}{end}")));
        let wrong: Vec<_> = (SECRETS.iter().map(|(id, _)| (id, statuses(id))))
            .filter(|(_, statuses)| *statuses != [401, 200, 200])
            .collect();
        assert!(wrong.is_empty(), "{wrong:?}");
        assert_eq!(site.find("limit=200").len(), 2 * SECRETS.len());
    };
    check(&site);
    site.pass(700);
    check(&site);
    site.stop();
    site.backend.lose_catalog();
    assert_eq!(site.rebuild().failures, []);
    site.start();
    check(&site);
}

#[test]
fn the_content_decides_and_not_the_schema() {
    let site = Site::new();
    let rated: Act = |world, _| world.set(player(), &Rating { skill: 1800 });
    let drew: Act = |world, _| world.emit_about(player(), &Drew { face: 7 });
    let cover: Act = |_, recorder| recorder.attach_for("cover", [7; 70_000], Audience::All, None);
    let raised: Act = |world, _| world.emit(&Raised { field: "fame".into(), by: 9 });
    for (id, file, status) in [
        ("no-audience-to-borrow", card_game(Filter::new(), raised), 200),
        ("attachment-for-all", card_game(Filter::new(), cover), 200),
        ("nothing-hidden-happens", card_game(Filter::new(), |_, _| Ok(())), 200),
        ("owner-sees-no-secret", card_game(Filter::new().seen_by(1, []), rated), 200),
        ("owner-sees-a-secret", card_game(Filter::new().seen_by(1, []), drew), 401),
    ] {
        upload(&site, id, &file);
        assert_eq!(site.viewer().get(&format!("/v1/replays/{id}")).status, status, "{id}");
    }
}

fn records(mut file: &[u8]) -> Vec<&[u8]> {
    let next = || file.split_off(..read_part(file, 1, 1).unwrap().len());
    std::iter::from_fn(next).take_while(|record| !record.is_empty()).collect()
}

#[test]
fn no_record_shows_a_secret_before_the_rest_of_it_has_arrived() {
    let site = Site::new();
    let log: Act = |_, recorder| recorder.attach("server.log", "spy ".repeat(20_000));
    let glimpse: Act = |world, _| {
        let spy = world.spawn_with(spy())?;
        world.emit_about(spy, &Shout { volume: 1 })?;
        world.despawn(spy)
    };
    for (id, act) in [("attachment", log), ("gone-entity", glimpse)] {
        let file = card_game(Filter::new(), act);
        let records = records(&file);
        let telling = records.iter().position(|it| it.windows(3).any(|it| it == b"spy")).unwrap();
        for (number, record) in records[..=telling].iter().enumerate() {
            site.writer().put(&format!("/v1/replays/{id}/blocks/{number}"), record).json();
        }
        refused_as_hidden(site.viewer().get(&format!("/v1/replays/{id}")));
    }
}

#[test]
fn an_attachment_keeps_its_audience_and_an_index_cannot_change_it() {
    let site = Site::new();
    let for_team: Act = |_, it| it.attach_for("voice", [1], Audience::Team, Some(1));
    let for_owner: Act = |_, it| it.attach_for("voice", [1], Audience::Owner, Some(1));
    let files = [for_team, for_owner].map(|act| card_game(Filter::new(), act));
    let [team, owner] = [records(&files[0]), records(&files[1])];
    let index = team.len() - 2;
    let mixed = [&team[..index], &owner[index..]].concat().concat();
    site.writer().put("/v1/replays/mixed/blocks/0", &mixed).refused(422, "index");

    // The server writes this one's index.
    upload(&site, "cut", &team[..index].concat());
    site.writer().put("/v1/replays/cut/end", &[]).json();
    let stored = Replay::from_bytes(site.writer().get("/v1/replays/cut").body).unwrap();
    let voice = stored.attachment("voice").unwrap();
    assert_eq!((voice.audience(), voice.owner()), (Audience::Team, Some(1)));
}

#[test]
fn no_route_gives_hidden_data_away_and_no_cache_may_share_it() {
    let site = Site::with(|settings| settings.metrics_token("gauge"));
    let nothing = searches(&site.viewer());
    let file = recorded_with(Filter::new(), 3, 1);
    let holder = site.viewer().token(WRITE_TOKEN);
    let check = |routes: &[&str]| {
        for path in routes.iter().map(|route| format!("/v1/replays/cup{route}")) {
            // First, so that whatever the server keeps in memory is there.
            let answer = holder.get(&path);
            assert_eq!(answer.status, 200, "{path}");
            let caching = answer.header("cache-control");
            assert!(caching == "no-store" || caching.starts_with("private"), "{path}: {caching}");
            for reader in [
                site.viewer(),
                site.viewer().token("a-guess"),
                site.viewer().token("gauge"),
                site.viewer().header("cookie", "retake_session=9999999999999.00"),
                site.viewer().header("range", "bytes=0-99"),
                site.viewer().header("prefer", "wait=25"),
                site.viewer().header("if-none-match", answer.header("etag")),
            ] {
                refused_as_hidden(reader.get(&path));
                assert_eq!(reader.send("HEAD", &path, &[]).status, 401);
                assert_eq!(searches(&reader), nothing);
            }
        }
        assert!(searches(&holder).contains("Harbour Cup"));
    };
    for (number, part) in parts(&file).into_iter().enumerate() {
        site.writer().put(&format!("/v1/replays/cup/blocks/{number}"), part).json();
        if number == 1 {
            check(&ROUTES);
        }
    }
    site.pass(700);
    check(&ROUTES.into_iter().filter(|it| !it.contains("blocks")).collect::<Vec<_>>());
    assert!(holder.get("/v1/replays/cup").body == file);
    assert_eq!(holder.get("/v1/replays/cup/summary").json()["hidden"], true);

    upload(&site, "open", &recorded(1, 1));
    let caching = |reader: Http| reader.get("/v1/replays/open").header("cache-control").to_owned();
    assert!(caching(site.viewer()).starts_with("public") && caching(holder).starts_with("private"));
}

#[test]
fn a_live_replay_closes_with_its_first_hidden_block() {
    let site = Site::new();
    let upload = site.upload("cup").start().unwrap();
    let monitor = upload.monitor();
    let mut game = Game::new(upload, Filter::new(), 0);
    game.send(2, &monitor);
    let mut spectator = Client::new().watch(&site.url("cup"), &schema()).unwrap();
    eventually(|| spectator.advance(Duration::ZERO).is_ok() && spectator.frame().is_some());
    let next = site.viewer().get("/v1/replays/cup/summary").json()["blocks"].clone();
    let waiting = site.viewer().header("prefer", "wait=25");
    let waiting =
        std::thread::spawn(move || waiting.get(&format!("/v1/replays/cup/blocks/{next}")));
    let holder = site.viewer().token(WRITE_TOKEN);
    eventually(|| holder.get("/metrics").text().contains("retake_waiting_viewers 2"));

    game.lay_trap();
    game.send(1, &monitor);
    refused_as_hidden(waiting.join().unwrap());
    eventually(|| spectator.trouble().is_some_and(|it| it.kind() == ErrorKind::Denied));
    assert_eq!(spectator.playback().unwrap().player().replay().frames(), 20);
    assert!(site.find("").is_empty());
}

#[test]
fn a_secret_that_has_passed_is_remembered_by_the_next_server() {
    let site = Site::new();
    let mut game = Game::new(Vec::new(), Filter::new(), 0);
    game.play(1);
    game.recorder.attach("server.log", [1, 2, 3]).unwrap();
    game.play(12);
    let file = game.recorder.finish().unwrap();
    let parts = parts(&file);
    for (number, part) in parts.iter().enumerate() {
        let writer = if number < 10 { site.writer() } else { site.viewer().token(WRITE_TOKEN) };
        writer.put(&format!("/v1/replays/cup/blocks/{number}"), part).json();
    }
    refused_as_hidden(site.viewer().get("/v1/replays/cup"));
}

#[test]
fn a_delay_also_holds_back_that_something_hidden_happened() {
    let site = Site::new();
    let upload = site.upload("cup").delay(Duration::from_secs(120)).start().unwrap();
    let monitor = upload.monitor();
    let mut game = Game::new(upload, Filter::new(), 0);
    game.send(2, &monitor);
    site.pass(120);
    let seen = || (site.viewer().get("/v1/replays/cup").body, searches(&site.viewer()));
    let before = seen();
    assert_eq!(Replay::from_bytes(before.0.clone()).unwrap().frames(), 20);
    game.lay_trap();
    game.score("Red");
    game.send(1, &monitor);
    game.finish();
    site.pass(119);
    assert!(seen() == before);
    site.pass(1);
    for route in ROUTES {
        refused_as_hidden(site.viewer().get(&format!("/v1/replays/cup{route}")));
    }
    assert!(!searches(&site.viewer()).contains("cup"));
}

#[test]
fn a_browser_signs_in_with_the_write_token_if_there_is_no_other() {
    let site = Site::new();
    upload(&site, "cup", &recorded_with(Filter::new(), 1, 1));
    let listed = |reader: Http| {
        let page = reader.get("/v1/replays").json();
        json!([page["replays"].as_array().unwrap().len(), page["public_only"]])
    };
    assert_eq!(listed(site.viewer()), json!([0, true]));
    site.viewer().send("POST", "/v1/session", &[]).refused(401, "write token");
    let begun = site.writer().send("POST", "/v1/session", &[]);
    let cookie = begun.header("set-cookie").split(';').next().unwrap();
    let browser = site.viewer().header("cookie", cookie);
    assert_eq!(listed(browser.clone()), json!([1, false]));
    assert!(browser.get("/v1/replays/cup").header("cache-control").starts_with("private"));
    browser.send("DELETE", "/v1/replays/cup", &[]).refused(401, "write token");
    site.pass(12 * 3600);
    refused_as_hidden(browser.get("/v1/replays/cup"));
}
