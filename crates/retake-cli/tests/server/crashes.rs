//! What `retake serve` has acknowledged outlives it.

use std::time::Duration;

use retake_http::ErrorKind;

use crate::process::Process;
use crate::support::{
    Backend, Game, Http, Relay, WRITE_TOKEN, eventually, parts, recorded, uploader,
};

#[test]
fn upload_survives_server_restart() {
    let backend = Backend::new();
    let server = Process::serve(&backend);
    let (relay, path) = (Relay::new(server.address()), backend.path("local.retake"));
    let (mut game, monitor) = Game::start(uploader().upload(&relay.url).id("cup").keep(&path));
    game.send(7, &monitor);
    relay.point_at(None);
    drop(server);
    game.play(30);
    eventually(|| monitor.trouble().is_some_and(|it| it.kind() == ErrorKind::Unavailable));
    assert!(monitor.pending_bytes() > 0);

    let server = Process::serve(&backend);
    relay.point_at(Some(server.address()));
    game.play(3);
    game.finish();
    let stored = Http::new(server.url.clone()).get("/v1/replays/cup").body;
    assert!(stored == std::fs::read(path).unwrap());
}

#[test]
fn nothing_acknowledged_is_lost_when_the_server_is_killed_in_mid_request() {
    let (backend, file) = (Backend::new(), recorded(100, 20));
    let parts = parts(&file);
    let mut acknowledged = 0;
    while acknowledged < parts.len() {
        let server = Process::serve(&backend);
        let http = Http::new(server.url.clone()).token(WRITE_TOKEN);
        if acknowledged > 0 {
            let stored = http.get("/v1/replays/cup").body;
            assert!(
                stored.starts_with(&parts[..acknowledged].concat()) && file.starts_with(&stored)
            );
        }
        let relay = Relay::new(server.address());
        let (url, parts, from) = (relay.url.clone(), &parts, acknowledged);
        let (acknowledge, acknowledgements) = std::sync::mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
                let stored = |number: &usize| {
                    let request = agent.put(format!("{url}/v1/replays/cup/blocks/{number}"));
                    request
                        .header("authorization", format!("Bearer {WRITE_TOKEN}"))
                        .send(parts[*number])
                        .is_ok()
                };
                (from..parts.len()).take_while(stored).for_each(|_| acknowledge.send(()).unwrap());
            });
            acknowledged += acknowledgements.iter().take(13).count();
            // The next request is under way.
            std::thread::sleep(Duration::from_micros(from as u64 * 50));
            drop(server);
            relay.point_at(None);
            acknowledged += acknowledgements.iter().count();
        });
        assert!(acknowledged > from);
    }
    let server = Process::serve(&backend);
    assert!(Http::new(server.url.clone()).get("/v1/replays/cup").body == file);
}
