//! Slow links, stalled clients, and what a crash or a refusal leaves behind.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use retake::Filter;
use retake_server::Server;
use serde_json::json;

use crate::search::race;
use crate::support::{Game, PATIENCE, Site, WRITE_TOKEN, eventually, recorded};

fn begin(site: &Site, request: &str, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(site.servers[0].address()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let head = format!(
        "{request} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\
         authorization: Bearer {WRITE_TOKEN}\r\ncontent-length: {length}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    stream
}

/// With a folder and SQLite in it, even where the other tests have services.
fn site_in_folder() -> (Site, PathBuf) {
    let mut site = Site::new();
    site.stop();
    let folder = site.backend.path("folder");
    site.backend.store = folder.display().to_string();
    site.backend.catalog = format!("sqlite:{}", folder.join("catalog.sqlite").display());
    site.start();
    (site, folder)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// A bucket's client resumes three times by itself, so the reader outlasts more time-outs than that.
#[test]
fn a_slow_download_outlasts_the_time_out_of_the_store() {
    let mut site = Site::new();
    let mut game = Game::new(Vec::new(), Filter::new(), 1);
    let mut noise = vec![0; 30 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    game.recorder.attach("noise", noise).unwrap();
    game.play(1);
    let (file, path) = (game.recorder.finish().unwrap(), site.backend.path("large.retake"));
    fs::write(&path, &file).unwrap();
    site.upload("cup").send_file(path, |_| {}).unwrap();
    site.pass(700);
    site.stop();
    site.adjust(|settings| settings.store_option("AWS_TIMEOUT", "700ms"));
    site.start();

    let mut stream = begin(&site, "GET /v1/replays/cup", 0);
    let mut answer = Vec::new();
    while (&mut stream).take(4 << 20).read_to_end(&mut answer).unwrap() > 0 {
        sleep(Duration::from_millis(800));
    }
    assert!(answer.ends_with(&file), "{} of {} bytes", answer.len(), file.len());
}

#[test]
fn an_upload_that_keeps_moving_outlasts_the_time_out() {
    let site = Site::with(|settings| settings.request_timeout(Duration::from_secs(3)));
    let file = recorded(1, 1);
    let mut stream = begin(&site, "PUT /v1/replays/cup/blocks/0", file.len());
    for piece in file.chunks(file.len() / 20) {
        sleep(Duration::from_millis(200));
        stream.write_all(piece).unwrap();
    }
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
}

#[test]
fn a_trickle_does_not_keep_a_large_body_in_memory() {
    let site = Site::with(|settings| settings.request_timeout(Duration::from_secs(1)));
    let mut stream = begin(&site, "PUT /v1/replays/cup/blocks/0", 1 << 20);
    stream.write_all(&vec![0; 1 << 19]).unwrap();
    stream.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
    let mut status = [0; 12];
    let is_answered = |_| {
        _ = stream.write_all(b"R");
        stream.read_exact(&mut status).is_ok()
    };
    assert!((0..10 * PATIENCE.as_secs()).any(is_answered), "the server waits for ever");
    assert_eq!(&status, b"HTTP/1.1 408");
}

#[test]
fn uploads_that_stall_hold_only_what_they_have_sent() {
    let site = Site::new();
    let stall = |number| {
        let mut stream = begin(&site, &format!("PUT /v1/replays/s{number}/blocks/0"), 32 << 20);
        stream.write_all(b"R").unwrap();
        stream
    };
    let _stalled: Vec<_> = (0..16).map(stall).collect();
    for id in ["a", "b", "c"] {
        site.writer().put(&format!("/v1/replays/{id}/blocks/0"), &recorded(1, 1)).json();
    }
}

#[test]
fn deleting_leaves_no_byte_even_after_a_crash() {
    let (mut site, folder) = site_in_folder();
    let file = race(&json!({"title": "xylophone"}), &[1.0]);
    site.writer().put("/v1/replays/cup/blocks/0", &file).json();
    site.pass(0);
    site.stop();
    for name in ["live/cup/0000000001#1", "replays/cup.retake#2", "live/unborn/0000000000#1"] {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "xylophone").unwrap();
    }
    let orphan = File::options().write(true).open(folder.join("live/unborn/0000000000#1")).unwrap();
    orphan.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    drop(orphan);
    site.start();
    eventually(|| !folder.join("live/unborn").exists());

    assert_eq!(site.writer().send("DELETE", "/v1/replays/cup", &[]).status, 204);
    // Closing any file of SQLite's would release this process's locks on it.
    site.stop();
    for path in files_in(&folder) {
        let has_trace = fs::read(&path).unwrap().windows(9).any(|it| it == b"xylophone");
        assert!(!has_trace && !path.to_string_lossy().contains('#'), "{}", path.display());
    }
}

#[test]
fn an_upload_that_is_refused_leaves_no_empty_replay_and_can_be_sent_again() {
    let mut site = Site::with(|settings| {
        let mut limits = Server::default_limits();
        limits.entities = 5;
        settings.limits(limits)
    });
    let path = site.backend.path("crowd.retake");
    fs::write(&path, recorded(2, 9)).unwrap();
    for id in ["again", "dropped"] {
        let error = site.upload(id).send_file(&path, |_| {}).unwrap_err();
        assert!(error.to_string().contains("entities"), "{error}");
        site.viewer().get(&format!("/v1/replays/{id}/summary")).refused(404, "no replay");
    }
    assert!(site.find("").is_empty());

    site.stop();
    site.adjust(|settings| settings);
    site.start();
    site.upload("again").send_file(&path, |_| {}).unwrap();
    site.pass(700);
    assert_eq!((site.find(""), site.rebuild().replays), (vec!["again".to_owned()], 1));
}

#[test]
fn a_replay_whose_file_is_missing_says_so() {
    let (site, folder) = site_in_folder();
    site.writer().put("/v1/replays/cup/blocks/0", &recorded(1, 1)).json();
    site.pass(700);
    fs::remove_file(folder.join("replays/cup.retake")).unwrap();
    for route in ["", "/view/summary"] {
        site.viewer().get(&format!("/v1/replays/cup{route}")).refused(404, "is missing");
    }
}
