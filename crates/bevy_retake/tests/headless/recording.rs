use std::io::{self, Write};

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_camera::visibility::Visibility;
use bevy_retake::prelude::*;
use bevy_retake::retake::{Audience, Mode, Player, Value};

use crate::game::*;

#[test]
fn a_file_reads_with_no_game() {
    let (mut app, folder) = (game(), tempfile::tempdir().unwrap());
    app.listen::<RecordingFinished>();
    let path = folder.path().join("match.retake");
    let recorder = Recorder::builder(app.live().schema()).mode(Mode::Inline).create(&path);
    let recording = app.spawn(Recording::new(recorder.unwrap()));
    app.spawn((ship("Ada"), Speed(0.5), Visibility::Hidden));
    app.spawn((Name::new("unmarked"), Health(1)));
    app.ticks(10);
    let mut entity = app.edit(recording);
    entity.get_mut::<Recording>().unwrap().set_meta("winner", "Ada").unwrap();
    entity.get_mut::<Recording>().unwrap().finish();
    app.ticks(1);
    assert_eq!(app.seen::<RecordingFinished>().len(), 1);

    let replay = Replay::open(path).unwrap();
    assert!(replay.is_complete());
    assert_eq!((replay.frames(), replay.schema().tick_rate()), (10, 50.0));
    assert_eq!(replay.meta().text("winner"), Some("Ada"));
    let mut player = Player::untyped(&replay);
    let world = player.seek_tick(9).unwrap().world();
    let [ship] = world.entities().collect::<Vec<_>>()[..] else { panic!("{world:?}") };
    let field = |component, name| world.row(ship.id, component)?.to_value().get(name).cloned();
    assert_eq!(&*ship.template, "ship");
    assert_eq!(field("Transform", "translation"), Some(Value::Vec3([5.0, 0.0, 0.0])));
    assert_eq!(field("Name", "value"), Some("Ada".into()));
    assert_eq!(field("Health", "value"), Some(Value::I64(100)));
    assert_eq!(field("Visibility", "value"), Some(Value::Enum("Hidden".into(), Vec::new())));
}

#[test]
fn quitting_finishes_the_file() {
    let (mut app, folder) = (game(), tempfile::tempdir().unwrap());
    let path = folder.path().join("match.retake");
    let recorder = Recorder::builder(app.live().schema()).mode(Mode::Inline).create(&path);
    app.spawn(Recording::new(recorder.unwrap()));
    app.ticks(3);
    // As late as it can be asked for, which is where closing the window does.
    let quit = |mut commands: Commands| _ = commands.write_message(AppExit::Success);
    app.add_systems(Last, quit).ticks(1);
    assert!(Replay::open(path).unwrap().is_complete());
}

#[test]
fn capture_follows_the_fixed_step_and_not_frames() {
    let mut app = game();
    app.spawn((ship("Ada"), Speed(1.0)));
    app.frame_time(TICK / 4);
    app.ticks(8);
    app.frame_time(TICK * 3);
    app.ticks(2);
    assert_eq!((app.replay().frames(), app.live().tick()), (8, 8));
}

#[test]
fn another_timestep_keeps_time_true() {
    let mut app = game();
    app.ticks(6);
    app.insert_resource(Time::<Fixed>::from_duration(TICK * 2));
    app.ticks(10);
    assert_eq!((app.replay().frames(), app.replay().duration()), (11, TICK * 15));
}

#[test]
fn only_what_bevy_reports_as_changed_is_read() {
    let mut app = game();
    let ada = app.spawn(ship("Ada"));
    app.ticks(1);
    let health = |app: &mut App| {
        let live = app.live();
        live.world().row(live.id(ada).unwrap(), "Health").map(|row| row.to_value().to_string())
    };
    app.edit(ada).get_mut::<Health>().unwrap().bypass_change_detection().0 = 7;
    app.ticks(1);
    assert_eq!(health(&mut app).unwrap(), r#"{"value":100}"#);
    app.edit(ada).get_mut::<Health>().unwrap().set_changed();
    app.ticks(1);
    assert_eq!(health(&mut app).unwrap(), r#"{"value":7}"#);
    app.edit(ada).remove::<Health>();
    app.ticks(1);
    assert_eq!(health(&mut app), None);
}

#[test]
fn the_marker_can_come_late_change_and_go() {
    let mut app = game();
    let rock = app.spawn(Health(5));
    app.ticks(2);
    app.edit(rock).insert(Recorded::new("rock"));
    app.ticks(1);
    let id = app.live().id(rock).unwrap();
    assert!(app.live().world().row(id, "Health").is_some());

    app.edit(rock).insert(Recorded::new("rock").owner(3).audience(Audience::Owner));
    app.ticks(1);
    let info = app.live().world().info(id).unwrap();
    assert_eq!((info.owner, info.audience), (Some(3), Audience::Owner));

    app.edit(rock).insert(Disabled);
    app.ticks(1);
    assert!(app.live().world().is_empty());
    app.edit(rock).remove::<Disabled>();
    app.ticks(1);
    let again = app.live().id(rock).unwrap();
    assert!(again != id && app.live().world().row(again, "Health").is_some());

    app.edit(rock).remove::<Recorded>();
    app.ticks(1);
    assert!(app.live().world().is_empty());
}

#[test]
fn a_bad_value_is_reported_and_the_rest_is_recorded() {
    let mut app = game();
    let (ada, bob) = (app.spawn(ship("Ada")), app.spawn((ship("Bob"), Speed(1.0))));
    app.edit(ada).insert(Transform::from_xyz(f32::NAN, 0.0, 0.0));
    app.ticks(2);
    let [failure] = &app.seen::<RetakeError>()[..] else { panic!("one error was due") };
    assert_eq!(failure.entity, Some(ada));
    assert!(failure.error.to_string().contains("Transform.translation"), "{}", failure.error);
    assert!(app.live().id(bob).is_some());
    assert_eq!(app.replay().frames(), 2);
}

#[test]
fn a_full_disk_ends_only_its_own_recording() {
    struct Full(usize);
    impl Write for Full {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.checked_sub(1).ok_or(io::ErrorKind::StorageFull)?;
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut app = game();
    let recorder = Recorder::builder(app.live().schema()).mode(Mode::Inline).start(Full(1));
    let recording = app.spawn(Recording::new(recorder.unwrap()));
    app.ticks(200);
    assert_eq!(app.errors().len(), 1);
    assert!(app.get::<Recording>(recording).is_none());
    assert_eq!(app.replay().frames(), 200);
}

#[test]
fn a_file_that_was_never_finished_plays_to_an_end() {
    let (mut app, folder) = (game(), tempfile::tempdir().unwrap());
    app.listen::<ReplayEnded>();
    let path = folder.path().join("match.retake");
    let recorder = Recorder::builder(app.live().schema()).mode(Mode::Inline).create(&path);
    app.spawn(Recording::new(recorder.unwrap()));
    app.spawn(ship("Ada"));
    app.ticks(70);
    let replay = Replay::from_bytes(std::fs::read(path).unwrap()).unwrap();
    assert!(!replay.is_complete() && replay.frames() > 20);

    app.play(ReplayPlayer::new(replay).despawn_at_end());
    app.ticks(20);
    assert_eq!((app.seen::<ReplayEnded>().len(), app.count::<Replayed>()), (0, 1));
    app.ticks(50);
    assert_eq!((app.seen::<ReplayEnded>().len(), app.count::<Replayed>()), (1, 0));
}
