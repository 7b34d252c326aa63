//! Watching a match while it is played.

use std::time::Duration;

use retake::{Filter, Meta, Player, Replay};
use retake_http::{Client, ErrorKind, Spectator};
use serde_json::json;

use crate::support::{Body, Game, Relay, Site, eventually, recorded, schema, uploader};

const STEP: Duration = Duration::from_millis(100);

/// The tick on screen, once its world has been checked.
fn shown(spectator: &Spectator) -> Option<u64> {
    let frame = spectator.frame()?;
    assert_eq!(frame.world().iter::<Body>().next().unwrap().1.steps, frame.tick());
    Some(frame.tick())
}

#[track_caller]
fn advance_to(spectator: &mut Spectator, step: Duration, tick: u64) {
    eventually(|| {
        spectator.advance(step).unwrap();
        shown(spectator) == Some(tick)
    });
}

/// All that a viewer can learn of a replay, by any route.
fn everything(site: &Site, id: &str) -> Vec<String> {
    let of_replay = [
        "",
        "/summary",
        "/view/summary",
        "/view/events?from=59",
        "/view/survey?from=999",
        "/view/scene?from=999&to=999",
        "/view/entity?id=1&at=999",
        "/view/series?id=1&from=999&step=1&path=%5B%22Body%22,%22steps%22%5D",
        "/view/clip?from=0&to=999",
    ];
    for path in of_replay {
        let answer = site.viewer().get(&format!("/v1/replays/{id}{path}"));
        assert_eq!(answer.status, 200, "{path}: {}", answer.text());
    }
    let blocks = (0..40).flat_map(|n| [format!("/blocks/{n}"), format!("/blocks/{n}/outline")]);
    let searches =
        ["", "q=blue", "meta.leader=blue", "event=Goal", "complete=true", "complete=false"];
    let paths = (of_replay.map(String::from).into_iter().chain(blocks))
        .map(|path| format!("/v1/replays/{id}{path}"))
        .chain(
            searches
                .iter()
                .flat_map(|it| [format!("/v1/replays?{it}"), format!("/v1/events?{it}")]),
        )
        .chain(["/v1/metrics".to_owned()]);
    let tail = site.viewer().header("range", "bytes=-16").get(&format!("/v1/replays/{id}"));
    let answers = paths.map(|path| site.viewer().get(&path)).chain([tail]);
    answers
        .map(|mut answer| {
            answer.headers.remove("date");
            format!("{} {:?} {}", answer.status, answer.headers, answer.body.escape_ascii())
        })
        .collect()
}

#[test]
fn delayed_viewers_see_the_end() {
    let site = Site::new();
    let (mut game, monitor) = Game::start(site.upload("final").delay(Duration::from_secs(120)));
    game.send(6, &monitor);
    let mut spectator = Client::new().watch(&site.url("final"), &schema()).unwrap();
    let summary = || site.viewer().get("/v1/replays/final/summary").json();
    site.pass(119);
    assert_eq!((&summary()["bytes"], &summary()["meta"]), (&json!(0), &json!({})));
    assert_eq!(Client::new().open(&site.url("final")).unwrap_err().kind(), ErrorKind::NotReleased);
    spectator.advance(STEP).unwrap();
    assert!(spectator.is_buffering() && spectator.frame().is_none());

    site.pass(1);
    advance_to(&mut spectator, STEP, 59);
    let before = everything(&site, "final");
    game.score("Blue");
    game.send(6, &monitor);
    game.finish();
    site.pass(119);
    // Neither the rest of the match nor its end has changed any answer.
    for (now, then) in everything(&site, "final").iter().zip(&before) {
        assert_eq!(now, then);
    }
    spectator.advance(STEP).unwrap();
    assert!(spectator.is_live() && spectator.is_buffering() && shown(&spectator) == Some(59));

    site.pass(1);
    advance_to(&mut spectator, STEP, 119);
    eventually(|| spectator.advance(STEP).is_ok() && !spectator.is_live());
    assert!(!spectator.is_buffering());
    assert_eq!(site.find("meta.leader=blue&event=Goal&complete=true"), ["final"]);
    assert_eq!(site.viewer().get("/v1/replays/final").body, site.local("final"));
}

#[test]
fn a_late_viewer_joins_at_the_last_checkpoint_follows_and_seeks_back() {
    let site = Site::new();
    let upload = site.upload("long").start().unwrap();
    let monitor = upload.monitor();
    let mut game = Game::new(upload, Filter::new().public(), 200);
    game.send(62, &monitor);
    let relay = Relay::new(site.servers[1].address());
    let mut spectator =
        Client::new().watch(&format!("{}/v1/replays/long", relay.url), &schema()).unwrap();
    eventually(|| spectator.advance(Duration::ZERO).is_ok() && spectator.frame().is_some());
    assert!(shown(&spectator) > Some(610) && spectator.is_live());
    assert!(relay.bytes_answered() < monitor.sent_bytes() / 4, "{}", relay.bytes_answered());

    game.send(2, &monitor);
    advance_to(&mut spectator, STEP, 639);
    spectator.playback_mut().unwrap().seek_tick(123).unwrap();
    advance_to(&mut spectator, Duration::ZERO, 123);
    assert!(spectator.behind() > Duration::from_secs(50));
    spectator.go_live().unwrap();
    game.play(1);
    game.finish();
    advance_to(&mut spectator, STEP, 649);
}

#[test]
fn a_viewer_buffers_through_an_outage_and_misses_no_event() {
    let site = Site::new();
    let (mut game, monitor) = Game::start(site.upload("cup"));
    game.send(2, &monitor);
    let relay = Relay::new(site.servers[1].address());
    let mut spectator =
        Client::new().watch(&format!("{}/v1/replays/cup", relay.url), &schema()).unwrap();
    advance_to(&mut spectator, STEP, 19);
    relay.point_at(None);
    game.score("Blue");
    game.send(7, &monitor);
    game.finish();
    // By now it is one object, and its blocks are gone.
    site.pass(700);
    eventually(|| spectator.advance(STEP).is_ok() && spectator.trouble().is_some());
    assert!(spectator.is_buffering() && shown(&spectator) == Some(19));

    relay.point_at(Some(site.servers[0].address()));
    let mut goals = Vec::new();
    eventually(|| {
        spectator.advance(STEP).unwrap();
        goals.extend(spectator.frame().iter().flat_map(|it| it.events()).map(|it| it.tick()));
        shown(&spectator) == Some(89)
    });
    assert_eq!(goals, [20]);
}

/// Otherwise a viewer on a slow link chases the end by range, and is a block short each time.
#[test]
fn blocks_that_follow_a_missed_stretch_play_with_no_further_request() {
    let site = Site::new();
    let (mut game, monitor) = Game::start(site.upload("cup"));
    game.send(2, &monitor);
    let relay = Relay::new(site.servers[1].address());
    let mut spectator =
        Client::new().watch(&format!("{}/v1/replays/cup", relay.url), &schema()).unwrap();
    advance_to(&mut spectator, STEP, 19);
    relay.point_at(None);
    game.send(2, &monitor);

    let reaches = |line: &str| {
        eventually(|| site.writer().get("/metrics").text().lines().any(|it| it.ends_with(line)));
    };
    let blocks = || site.writer().put("/v1/replays/cup/upload", &[]).json()["blocks"].as_u64();
    relay.point_at(Some(site.servers[0].address()));
    reaches("waiting_viewers 1");
    let before = blocks().unwrap();
    game.send(2, &monitor);
    let route = r#"method="GET",route="/v1/replays/{id}/blocks/{number}",status="200"}"#;
    reaches(&format!("{route} {}", blocks().unwrap() - before));
    reaches("waiting_viewers 1");

    relay.point_at(None);
    advance_to(&mut spectator, STEP, 59);
}

#[test]
fn live_play_makes_up_for_a_stall_but_not_for_a_seek() {
    let site = Site::new();
    let (mut game, monitor) = Game::start(site.upload("cup"));
    game.send(2, &monitor);
    let mut spectator = Client::new().watch(&site.url("cup"), &schema()).unwrap();
    advance_to(&mut spectator, STEP, 19);
    let mut frames = 20;
    // Records some seconds, has the viewer take them in, and then play for one.
    let mut round = |spectator: &mut Spectator, seconds| {
        game.send(seconds, &monitor);
        frames += 10 * seconds;
        eventually(|| {
            spectator.advance(Duration::ZERO).unwrap();
            spectator.playback().unwrap().player().replay().frames() == frames
        });
        (0..10).for_each(|_| spectator.advance(STEP).unwrap());
        spectator.behind().as_millis()
    };
    assert!(round(&mut spectator, 3) >= 1900);
    let behind: Vec<_> = (0..22).map(|_| round(&mut spectator, 1)).collect();
    assert!(behind[5] > 1000 && behind[21] <= 250, "{behind:?}");

    spectator.playback_mut().unwrap().seek_tick(100).unwrap();
    advance_to(&mut spectator, Duration::ZERO, 100);
    assert_eq!(round(&mut spectator, 1), round(&mut spectator, 1));
}

#[test]
fn only_what_is_released_and_will_not_change_may_be_cached() {
    let site = Site::new();
    let (mut game, monitor) = Game::start(site.upload("cup"));
    game.send(2, &monitor);
    let get = |path: &str| site.viewer().get(&format!("/v1/replays/cup{path}"));
    let lasting = "public, max-age=86400, immutable";
    let block = get("/blocks/0");
    assert_eq!((block.header("cache-control"), block.header("retake-offset")), (lasting, "0"));
    get("/blocks/99").refused(404, "not_released");
    for growing in ["", "/summary", "/view/summary"] {
        let answer = get(growing);
        assert_eq!((answer.status, answer.header("cache-control")), (200, "no-store"));
    }
    game.finish();
    site.pass(0);
    assert_eq!((get("").header("cache-control"), get("/blocks/0").body), (lasting, block.body));
    get("/blocks/99").refused(410, "finished");
}

#[test]
fn a_finished_replay_is_an_ordinary_file_that_is_read_by_range() {
    let site = Site::new();
    let (file, path) = (recorded(60, 200), site.backend.path("big.retake"));
    std::fs::write(&path, &file).unwrap();
    site.upload("big").send_file(path, |_| {}).unwrap();
    // As blocks, as one object, and with its blocks forgotten.
    for seconds in [None, Some(0), Some(700)] {
        seconds.inspect(|seconds| site.pass(*seconds));
        let get = |name, value: &str| site.viewer().header(name, value).get("/v1/replays/big");
        let (whole, part) = (get("accept", "*/*"), get("range", "bytes=100000-399999"));
        assert!(whole.body == file && part.status == 206 && part.body == file[100_000..400_000]);
        assert_eq!(get("range", "bytes=-9").body, file[file.len() - 9..]);
        assert_eq!(get("if-none-match", whole.header("etag")).status, 304);
        get("range", &format!("bytes={}-", file.len())).refused(416, "bad_range");
    }
    let relay = Relay::new(site.servers[1].address());
    let replay = Client::new().open(&format!("{}/v1/replays/big", relay.url)).unwrap();
    let mut player = Player::new(&replay, &schema());
    assert_eq!(player.seek_tick(333).unwrap().world().iter::<Body>().next().unwrap().1.steps, 333);
    assert!(relay.bytes_answered() < file.len() as u64 / 2, "{}", relay.bytes_answered());
}

#[test]
fn a_recording_whose_uploader_vanished_is_closed_and_stays_playable() {
    let site = Site::with(|settings| settings.upload_timeout(Duration::from_secs(300)));
    let relay = Relay::new(site.servers[0].address());
    let path = site.backend.path("lost.retake");
    let (mut game, monitor) = Game::start(uploader().upload(&relay.url).id("lost").keep(path));
    game.send(7, &monitor);
    relay.point_at(None);
    site.pass(299);
    assert_eq!(site.find("complete=false"), ["lost"]);
    site.pass(1);
    let replay = Replay::from_bytes(site.viewer().get("/v1/replays/lost").body).unwrap();
    assert!(replay.is_complete() && replay.meta().get(Meta::CUT_SHORT) == Some(&json!(true)));
    assert_eq!(Player::untyped(&replay).seek_tick(69).unwrap().tick(), 69);

    // If it does return, it is told so, and its own file is whole.
    relay.point_at(Some(site.servers[0].address()));
    game.play(1);
    let error = game.recorder.finish().unwrap().wait(crate::support::PATIENCE).unwrap_err();
    assert!(error.kind() == ErrorKind::Refused && error.to_string().contains("closed"), "{error}");
    assert_eq!(Replay::from_bytes(site.local("lost")).unwrap().last_tick(), Some(79));
}
