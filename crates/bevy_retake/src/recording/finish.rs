//! Ends a recording that was finished or removed, and all of them when the game quits.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use bevy_app::{App, AppExit, FixedFirst, Last, MainScheduleOrder};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use retake::ErrorKind;

use super::writer::Stage;
use super::{Recording, RecordingFinished};
use crate::events::report;
use crate::sets::{AfterLast, TakeFrame};
use crate::{LiveWorld, tick};

/// The threads that drop ended recordings, since a sink may wait in its drop, as an upload does.
#[derive(Resource, Default)]
struct Dropping(Vec<JoinHandle<()>>);

impl Dropping {
    fn add(&mut self, recording: Recording) {
        self.0.retain(|thread| !thread.is_finished());
        // Where there are no threads, the failure drops it here.
        self.0.extend(thread::Builder::new().spawn(move || drop(recording)));
    }

    fn wait(&mut self) {
        // A sink's panic has been printed already.
        for thread in self.0.drain(..) {
            _ = thread.join();
        }
    }
}

impl Drop for Dropping {
    fn drop(&mut self) {
        self.wait();
    }
}

pub(crate) fn plugin(app: &mut App) {
    let wait_for_drops = |mut dropping: ResMut<Dropping>| dropping.wait();
    let end_of_frame = (
        finish_all.run_if(is_quitting),
        close,
        is_quitting.pipe(await_sinks),
        wait_for_drops.run_if(is_quitting),
    );
    app.init_resource::<Dropping>()
        .add_systems(FixedFirst, close.after(TakeFrame))
        .add_systems(AfterLast, end_of_frame.chain().after(TakeFrame))
        .edit_schedule(AfterLast, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        })
        .add_observer(finish_removed);
    app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(Last, AfterLast);
}

fn is_quitting(exits: MessageReader<AppExit>) -> bool {
    !exits.is_empty()
}

fn finish_all(mut recordings: Query<&mut Recording>) {
    for mut recording in &mut recordings {
        recording.finish();
    }
}

fn close(world: &mut World, recordings: &mut QueryState<(Entity, &Recording)>) {
    let finishing = recordings.iter(world).filter(|(_, it)| it.writer().stage == Stage::LastTick);
    let finishing: Vec<_> = finishing.map(|(entity, it)| (entity, it.share())).collect();
    for (entity, recording) in finishing {
        record_open_tick(world, entity, &recording);
    }
}

/// The live tick stays open, so that finishing changes nothing for the game or other recordings.
fn record_open_tick(world: &mut World, entity: Entity, recording: &Recording) {
    let is_live = recording.writer().source.is_none();
    let open_tick = if is_live { tick::capture_open_tick(world) } else { None };
    let mut writer = recording.writer();
    // An observer of the capture may have removed it, which finishes it.
    if writer.stage >= Stage::Closing {
        return;
    }
    writer.stage = Stage::Closing;
    if let Some((tick, time)) = open_tick {
        let live = world.resource::<LiveWorld>();
        if let Err(error) = writer.recorder().record_open_tick(live.world(), tick, time) {
            report(&mut world.commands(), Some(entity), error);
        }
    }
}

fn await_sinks(
    In(is_quitting): In<bool>,
    recordings: Query<(Entity, &Recording)>,
    mut commands: Commands,
) {
    for (entity, recording) in &recordings {
        let mut writer = recording.writer();
        if writer.stage != Stage::Closing {
            continue;
        }
        let finished = if is_quitting {
            writer.recorder().finish_unless_stalled()
        } else {
            writer.recorder().finish_within(Duration::ZERO)
        };
        let failure = finished.as_ref().err().map(retake::Error::kind);
        if failure == Some(ErrorKind::TimedOut) && !is_quitting {
            continue;
        }
        writer.stage = Stage::Ended;
        commands.entity(entity).try_remove::<Recording>();
        if let Err(error) = finished {
            report(&mut commands, Some(entity), error);
        }
        // A replay that lacks the ticks which its mode dropped is finished all the same.
        if matches!(failure, None | Some(ErrorKind::Skipped)) {
            log::debug!("{entity} has finished recording");
            commands.trigger(RecordingFinished { entity });
        }
    }
}

fn finish_removed(
    removed: On<Discard, Recording>,
    recordings: Query<&Recording>,
    mut commands: Commands,
) {
    let entity = removed.entity;
    let Ok(recording) = recordings.get(entity).map(Recording::share) else { return };
    commands.queue(move |world: &mut World| {
        if recording.writer().stage != Stage::Ended {
            record_open_tick(world, entity, &recording);
            let mut writer = recording.writer();
            writer.stage = Stage::Ended;
            if let Err(error) = writer.recorder().finish_unless_stalled() {
                report(&mut world.commands(), Some(entity), error);
            }
        }
        world.resource_mut::<Dropping>().add(recording);
    });
}
