//! What is acknowledged is kept, once.

use std::time::Duration;

use retake::Replay;
use retake_http::Client;

use crate::support::{Game, PATIENCE, Relay, Site, WRITE_TOKEN, parts, recorded, uploader};

#[test]
fn lost_answers_and_a_change_of_server_store_nothing_twice() {
    let site = Site::new();
    let relay = Relay::new(site.servers[0].address());
    let upload = uploader().upload(&relay.url).id("cup").keep(site.backend.path("cup.retake"));
    let (mut game, monitor) = Game::start(upload);
    for round in 0..8 {
        relay.point_at(Some(site.servers[round % 2].address()));
        relay.lose_answers(1);
        game.score("Blue");
        // Another block is written before the first is tried again, so the part differs.
        game.play(1);
        game.send(1, &monitor);
    }
    game.finish();
    assert!(site.viewer().get("/v1/replays/cup").body == site.local("cup"));
    assert_eq!(site.viewer().get("/v1/events").json()["events"].as_array().unwrap().len(), 8);
}

#[test]
fn two_servers_that_get_each_block_at_once_agree() {
    let (site, file) = (Site::new(), recorded(12, 1));
    let writers = [site.writer(), site.viewer().token(WRITE_TOKEN)];
    for (number, part) in parts(&file).into_iter().enumerate() {
        let path = format!("/v1/replays/cup/blocks/{number}");
        std::thread::scope(|scope| {
            for writer in &writers {
                scope.spawn(|| assert_eq!(writer.put(&path, part).json()["blocks"], number + 1));
            }
        });
    }
    assert!(site.viewer().get("/v1/replays/cup").body == file);
}

#[test]
fn a_block_that_does_not_fit_is_refused_and_harms_nothing() {
    let (site, file, other) = (Site::new(), recorded(3, 1), recorded(3, 2));
    let (parts, other) = (parts(&file), parts(&other));
    let put = |number: usize, bytes: &[u8]| {
        site.writer().put(&format!("/v1/replays/cup/blocks/{number}"), bytes)
    };
    put(0, b"<html>not a replay</html>").refused(422, "invalid_replay");
    put(0, b"").refused(400, "empty");
    site.writer().put("/v1/replays/cup/blocks/0?dealy=5", parts[0]).refused(400, "delay");
    assert!(site.find("").is_empty());
    put(0, parts[0]).json();
    put(0, other[0]).refused(409, "other bytes");
    put(2, parts[2]).refused(409, "expected block 1");
    put(1, &parts[1][..parts[1].len() - 1]).refused(422, "cut short");
    for place in (0..parts[1].len()).step_by(7) {
        let mut damaged = parts[1].to_vec();
        damaged[place] ^= 0x10;
        assert!(matches!(put(1, &damaged).status, 413 | 422));
    }
    for (number, part) in parts.iter().enumerate() {
        put(number, part).json();
    }
    put(parts.len(), parts[1]).refused(409, "finished");
    assert!(site.viewer().get("/v1/replays/cup").body == file);
}

#[test]
fn a_file_resumes_under_its_id_and_never_replaces_another() {
    let (site, file) = (Site::new(), recorded(40, 1));
    site.writer().put("/v1/replays/cup/blocks/0", parts(&file)[0]).json();
    let path = site.backend.path("file.retake");
    let send = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        site.upload("cup").send_file(&path, |_| {})
    };
    assert_eq!(send(&file).unwrap(), send(&file).unwrap());
    assert!(send(&recorded(40, 2)).unwrap_err().to_string().contains("another replay"));
    assert!(site.viewer().get("/v1/replays/cup").body == file);
}

#[test]
fn a_temporary_spool_goes_once_the_server_has_it_all() {
    let site = Site::new();
    let (mut game, monitor) = Game::start(uploader().upload(&site.servers[0].url()));
    game.play(2);
    assert!(monitor.path().exists());
    game.finish();
    assert!(monitor.is_finished() && !monitor.path().exists());
    assert_eq!(uploader().open(monitor.url()).unwrap().last_tick(), Some(19));
}

#[test]
fn keeping_an_upload_moves_an_older_file_aside() {
    let site = Site::new();
    let path = site.backend.path("match.retake");
    let start = |id| Game::start(uploader().upload(&site.servers[0].url()).id(id).keep(&path));
    let (mut first, monitor) = start("first");
    first.send(3, &monitor);
    let (mut second, _) = start("second");
    second.play(1);
    first.play(1);
    first.finish();
    second.finish();
    for (id, file, frames) in [("first", "match.1", 40), ("second", "match", 10)] {
        let stored = site.viewer().get(&format!("/v1/replays/{id}")).body;
        assert!(stored == site.local(file), "{id}");
        assert_eq!(Replay::from_bytes(stored).unwrap().frames(), frames);
    }
}

/// A process may exit as soon as the drop returns.
#[test]
fn an_upload_that_is_dropped_has_reached_the_server() {
    let site = Site::new();
    let relay = Relay::new(site.servers[0].address());
    for (id, finishes) in [("finished", true), ("dropped", false)] {
        let (mut game, monitor) = Game::start(uploader().upload(&relay.url).id(id));
        relay.lose_answers(2);
        game.play(40);
        match finishes {
            true => drop(game.recorder.finish().unwrap()),
            false => drop(game),
        }
        assert!(monitor.is_finished(), "{id}");
        assert_eq!(uploader().open(&site.url(id)).unwrap().frames(), 400);
    }
}

#[test]
fn an_upload_that_fails_names_the_command_that_sends_the_rest() {
    let site = Site::new();
    let (server, path) = (site.servers[0].url(), site.backend.path("cup.retake"));
    let upload = Client::new().upload(&server).id("cup").delay(Duration::from_secs(90)).keep(&path);
    let (mut game, monitor) = Game::start(upload);
    game.play(1);
    let error = monitor.wait(PATIENCE).unwrap_err().to_string();
    assert!(error.contains(path.to_str().unwrap()), "{error}");
    assert!(error.contains("`retake upload FILE SERVER --id=cup --delay=90`"), "{error}");
}
