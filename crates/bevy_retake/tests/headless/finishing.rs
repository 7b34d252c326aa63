//! However a recording ends, it has all that happened before.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};

use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;
use bevy_retake::prelude::*;
use bevy_retake::retake::{Audience, Filter, Mode, Player, Value};
use tempfile::TempDir;

use crate::game::*;

#[derive(Event, Reflect)]
struct Won;

#[derive(Message, Reflect)]
struct Cheered;

/// A game that has recorded three ticks to a file.
struct Match {
    app: App,
    recording: Entity,
    path: PathBuf,
    _folder: TempDir,
}

impl Match {
    fn new() -> Self {
        let mut app = game_with(|app| _ = app.record_event::<Won>().record_message::<Cheered>());
        app.listen::<RecordingFinished>();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("match.retake");
        let recorder = Recorder::builder(app.live().schema()).mode(Mode::Inline).create(&path);
        let recording = app.spawn(Recording::new(recorder.unwrap()));
        app.spawn(ship("Ada"));
        app.ticks(3);
        Self { app, recording, path, _folder: folder }
    }

    /// Runs one frame, in which a system wins and then ends the recording.
    fn win(
        &mut self,
        schedule: impl ScheduleLabel,
        end: fn(&mut Commands, Entity, &mut Recording),
    ) {
        let entity = self.recording;
        let win = move |mut commands: Commands,
                        mut health: Single<&mut Health>,
                        mut recordings: Query<&mut Recording>| {
            health.0 = 1;
            commands.trigger(Won);
            commands.write_message(Cheered);
            end(&mut commands, entity, &mut recordings.get_mut(entity).unwrap());
        };
        self.app.add_systems(schedule, win.run_if(run_once)).ticks(1);
    }

    #[track_caller]
    fn assert_won(&mut self) {
        assert_eq!(self.app.errors(), [""; 0]);
        let replay = Replay::open(&self.path).unwrap();
        assert!(replay.is_complete());
        assert_eq!(event_names(&replay), ["Won", "Cheered"]);
        let mut player = Player::untyped(&replay);
        let frame = player.seek_tick(replay.last_tick().unwrap()).unwrap();
        let (_, health) = frame.world().iter_named("Health").next().unwrap();
        assert_eq!(health.to_value().get("value"), Some(&Value::I64(1)));
        assert!(!frame.follows_gap());
    }
}

fn finish(_: &mut Commands, _: Entity, recording: &mut Recording) {
    recording.finish();
}

#[test]
fn finishing_takes_in_the_open_tick_from_any_schedule() {
    let schedules = [
        (PreUpdate.intern(), 4),
        (FixedUpdate.intern(), 4),
        (Update.intern(), 5),
        (Last.intern(), 5),
    ];
    for (schedule, frames) in schedules {
        let mut game = Match::new();
        game.win(schedule, finish);
        game.assert_won();
        assert_eq!(game.app.seen::<RecordingFinished>().len(), 1);
        assert_eq!(Replay::open(&game.path).unwrap().frames(), frames, "{schedule:?}");
    }
}

#[test]
fn finishing_takes_in_the_open_tick_of_a_paused_game() {
    let mut game = Match::new();
    game.app.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.win(Update, finish);
    game.assert_won();
}

#[test]
fn quitting_takes_in_the_open_tick() {
    let mut game = Match::new();
    game.win(Update, |commands, _, _| _ = commands.write_message(AppExit::Success));
    game.assert_won();
}

#[test]
fn despawning_a_recording_takes_in_the_open_tick() {
    let mut game = Match::new();
    game.win(Update, |commands, entity, _| commands.entity(entity).despawn());
    game.assert_won();
}

#[test]
fn finishing_adds_no_tick_to_the_game_or_to_other_recordings() {
    let mut game = Match::new();
    game.win(Update, finish);
    game.app.ticks(2);
    let other = game.app.replay();
    assert_eq!((game.app.live().tick(), other.frames()), (6, 6));
    assert_eq!(event_names(&other), ["Won", "Cheered"]);
}

/// Takes nothing until the gate's sender is dropped.
struct Gated(Mutex<Receiver<()>>, Arc<Mutex<Vec<u8>>>);

impl Write for Gated {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        _ = self.0.get_mut().unwrap().recv();
        self.1.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_recording_that_is_still_being_written_outlasts_its_app() {
    let (mut app, (gate, opened), bytes) = (game(), channel(), Arc::default());
    let sink = Gated(Mutex::new(opened), Arc::clone(&bytes));
    let recorder = Recorder::new(sink, app.live().schema()).unwrap();
    let recording = app.spawn(Recording::new(recorder));
    (0..200).for_each(|_| _ = app.spawn((ship("Ada"), Speed(1.0))));
    app.ticks(100);
    app.edit(recording).get_mut::<Recording>().unwrap().finish();
    app.ticks(1);
    drop((gate, app));
    let replay = Replay::from_bytes(bytes.lock().unwrap().clone()).unwrap();
    assert_eq!((replay.is_complete(), replay.frames()), (true, 100));
}

#[test]
fn only_quitting_waits_for_a_sink_that_has_work_left_in_its_drop() {
    struct Upload(Gated);
    impl Write for Upload {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    impl Drop for Upload {
        fn drop(&mut self) {
            self.0.write_all(b"sent").unwrap();
        }
    }
    let (mut app, (gate, opened), bytes) = (game(), channel(), Arc::default());
    app.listen::<RecordingFinished>();
    let upload = Upload(Gated(Mutex::new(opened), Arc::clone(&bytes)));
    let recorder = Recorder::builder(app.live().schema()).mode(Mode::Inline).start(upload);
    let recording = app.spawn(Recording::new(recorder.unwrap()));
    app.edit(recording).get_mut::<Recording>().unwrap().finish();
    app.ticks(2);
    assert_eq!((app.seen::<RecordingFinished>().len(), bytes.lock().unwrap().len()), (1, 0));
    drop(gate);
    app.world_mut().write_message(AppExit::Success);
    app.ticks(1);
    assert_eq!(*bytes.lock().unwrap(), b"sent");
}

#[test]
fn dropped_ticks_are_reported_and_the_recording_still_finishes() {
    let (mut app, (gate, opened), bytes) = (game(), channel(), Arc::default());
    app.listen::<RecordingFinished>();
    let builder = Recorder::builder(app.live().schema()).mode(Mode::Dropping).queue_bytes(1);
    let recorder = builder.start(Gated(Mutex::new(opened), Arc::clone(&bytes))).unwrap();
    let recording = app.spawn(Recording::new(recorder));
    let ada = app.spawn((ship("Ada"), Speed(1.0)));
    app.ticks(5);
    app.world_mut().trigger(Killed { entity: ada, killer: ada });
    app.ticks(5);
    assert_eq!(app.get::<Recording>(recording).unwrap().skipped_ticks(), 9);
    app.edit(recording).get_mut::<Recording>().unwrap().finish();
    app.ticks(1);
    drop(gate);
    app.world_mut().write_message(AppExit::Success);
    app.ticks(1);

    let [error] = &app.errors()[..] else { panic!("one error was due") };
    assert!(error.contains("9 ticks"), "{error}");
    assert!(app.seen::<RecordingFinished>().iter().any(|it| it.entity == recording));
    let replay = Replay::from_bytes(bytes.lock().unwrap().clone()).unwrap();
    assert_eq!((replay.dropped_ticks(), event_names(&replay)), (9, vec!["Killed".to_owned()]));
}

#[test]
fn a_public_clip_has_only_the_attachments_that_are_for_all() {
    let mut game = Match::new();
    game.win(Update, |_, _, recording| {
        recording.attach("log", "secret").unwrap();
        recording.attach_for("cover", "pixels", Audience::All, None).unwrap();
        recording.finish();
    });
    assert_eq!(public_attachments(&game.path), ["cover"]);
}

fn public_attachments(path: &Path) -> Vec<String> {
    let clip = Replay::open(path).unwrap().clip().filter(Filter::new().public());
    let public = Replay::from_bytes(clip.write(Vec::new()).unwrap()).unwrap();
    public.attachments().map(|it| it.name().to_owned()).collect()
}
