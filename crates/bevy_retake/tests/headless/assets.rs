use bevy::prelude::*;
use bevy_retake::prelude::*;
use bevy_retake::retake::ErrorKind;

use crate::game::*;

#[test]
fn replays_load_as_assets_and_bad_ones_are_reported() {
    let folder = tempfile::tempdir().unwrap();
    let mut live = game();
    live.spawn(ship("Ada"));
    live.ticks(5);
    live.replay().clip().save(folder.path().join("intro.retake")).unwrap();
    std::fs::write(folder.path().join("notes.retake"), "not a replay at all").unwrap();

    let file_path = folder.path().to_str().unwrap().to_owned();
    let mut app = game_with(|app| _ = app.add_plugins(AssetPlugin { file_path, ..default() }));
    let server = app.world().resource::<AssetServer>().clone();
    let players = ["intro.retake", "notes.retake", "absent.retake"]
        .map(|path| app.spawn(ReplayPlayer::new(server.load::<ReplayAsset>(path))));
    while players.iter().any(|&it| app.get::<ReplayPlayer>(it).is_some_and(|it| it.is_loading())) {
        app.ticks(1);
    }
    app.named(players[0], "Ada");
    let failures = app.seen::<RetakeError>();
    let expected = [("notes.retake", ErrorKind::NotAReplay), ("absent.retake", ErrorKind::Io)];
    for (player, (path, kind)) in players[1..].iter().zip(expected) {
        let error = &failures.iter().find(|it| it.entity == Some(*player)).unwrap().error;
        assert!(error.kind() == kind && error.to_string().contains(path), "{error}");
    }
    assert_eq!(app.count::<ReplayPlayer>(), 1);
}
