use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use bevy::prelude::*;
use bevy_retake::prelude::*;
use bevy_retake::retake_http::Client;

use crate::game::*;

struct Serving(Child);

impl Drop for Serving {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn run_until(app: &mut App, is_done: impl Fn(&mut App) -> bool) {
    for _ in 0..60_000 {
        if is_done(app) {
            return;
        }
        app.update();
        std::thread::sleep(Duration::from_millis(2));
    }
    panic!("it never happened: {:?}", app.errors());
}

#[test]
#[ignore = "needs the `retake` command, at the path in RETAKE_COMMAND"]
fn a_match_is_uploaded_and_watched_by_url() {
    let store = tempfile::tempdir().unwrap();
    let mut serve = Command::new(std::env::var_os("RETAKE_COMMAND").unwrap());
    serve.args(["serve", "--log", "warn", "--listen", "127.0.0.1:0", "--store"]);
    let mut serving = Serving(serve.arg(store.path()).stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(serving.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let mut live = game();
    let upload = Client::new().upload(&url).id("final").start().unwrap();
    let monitor = upload.monitor();
    let recorder = Recorder::new(upload, live.live().schema()).unwrap();
    let recording = live.spawn(Recording::new(recorder));
    live.spawn((ship("Ada"), Speed(1.0)));
    live.ticks(200);

    // To pause at the edge of a match that goes on is not to reach its end.
    let mut early = game();
    early.listen::<ReplayEnded>();
    run_until(&mut early, |_| monitor.sent_bytes() > 0);
    let spectator = Client::new().watch(monitor.url(), early.live().schema()).unwrap();
    let player = early.spawn(ReplayPlayer::new(spectator));
    run_until(&mut early, |app| app.count::<Replayed>() == 1);
    run_until(&mut early, |app| app.playback(player).is_at_end());
    early.playback(player).pause();
    early.ticks(3);
    assert_eq!((early.seen::<ReplayEnded>().len(), early.errors()), (0, Vec::new()));

    live.edit(recording).get_mut::<Recording>().unwrap().finish();
    run_until(&mut live, |_| monitor.is_finished());

    let mut app = game();
    app.listen::<ReplayEnded>();
    let [player, absent] = [monitor.url(), &monitor.url().replace("final", "absent")].map(|url| {
        let spectator = Client::new().watch(url, app.live().schema()).unwrap();
        app.spawn(ReplayPlayer::new(spectator))
    });
    run_until(&mut app, |app| !app.seen::<ReplayEnded>().is_empty());
    let ada = app.named(player, "Ada");
    assert_eq!(app.x(ada), 200.0);
    run_until(&mut app, |app| app.get::<ReplayPlayer>(absent).is_none());
    assert_eq!(app.errors().len(), 1);
}
