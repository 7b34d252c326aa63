use bevy::prelude::*;
use bevy_retake::prelude::*;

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
    let errors = app.errors().join("\n");
    assert!(errors.contains("notes.retake") && errors.contains("absent.retake"), "{errors}");
    assert_eq!(app.count::<ReplayPlayer>(), 1);
}
