//! BVH motion capture: a tree of joints, then one line of numbers for each frame.

mod digits;
mod motion;
mod skeleton;
mod upright;
mod words;

use std::io::{Read, Write};

use retake::{
    Blend, Definition, Entity, Field, Limits, Meta, Mode, Recorder, Schema, Spawn, Type, Value,
    World,
};

use self::motion::Motion;
use self::skeleton::{Channel, Joint};
use self::words::Words;
use crate::Result;
use crate::remarks::Remarks;

const CHANNELS: &str = "Channels";
const JOINT: &str = "Joint";
/// The tick rate of a single pose that has no frame time.
const POSE_RATE: f64 = 60.0;

/// Whether text begins as a BVH file does.
pub(crate) fn detect(head: &str) -> bool {
    let first = head.trim_start_matches('\u{feff}').split_whitespace().next();
    first.is_some_and(|word| word.eq_ignore_ascii_case("HIERARCHY"))
}

/// Converts a capture. All of it is read first, because the schema holds its precision.
pub(crate) fn import<W: Write + Send + 'static>(
    input: impl Read,
    sink: W,
    limits: &Limits,
    remarks: &mut Remarks<'_>,
) -> Result<W> {
    let mut words = Words::new(input, limits);
    let joints = skeleton::read(&mut words, limits)?;
    let motion = Motion::read(&mut words, &joints, limits, remarks)?;
    let schema = schema(&joints, &motion, limits)?;

    let mut world = World::new(&schema);
    let entities = spawn(&joints, &mut world)?;
    let mut builder = Recorder::builder(&schema).mode(Mode::Blocking);
    if upright::z_is_up(&joints, &motion) {
        builder = builder.meta(Meta::VIEW, serde_json::json!({"up": "z"}));
    }
    let mut recorder = builder.start(sink)?;
    let total = motion.frames().len() as u64;
    if total == 0 {
        // A skeleton with no motion still needs a frame to stand in.
        recorder.record(world.end_tick())?;
    }
    for (done, frame) in (1..).zip(motion.frames()) {
        let mut numbers = frame.iter().copied();
        for (joint, &entity) in joints.iter().zip(&entities) {
            let names = joint.channels.iter().map(|channel| channel.name());
            world.set_value(entity, CHANNELS, &Value::fields(names.zip(&mut numbers)))?;
        }
        recorder.record(world.end_tick())?;
        (remarks.progress)(done, total);
    }
    remarks.end(recorder, motion.cut, total)
}

fn schema(joints: &[Joint], motion: &Motion, limits: &Limits) -> Result<Schema> {
    let used = |channel: &Channel| joints.iter().any(|joint| joint.channels.contains(channel));
    let channels = Channel::each().filter(used).map(|channel| {
        let mut field = Field::new(channel.name(), Type::F64);
        field.precision = motion.precision(channel);
        field.blend = channel.is_rotation().then_some(Blend::Angle);
        field.role = channel.role().map(str::to_owned);
        field
    });
    // A `vec3` would round what the file gives to single precision.
    let point = || Field::from(Type::list(Type::F64)).length(3);
    let joint = [
        point().named("offset").role("offset"),
        Field::new("channels", Type::list(Type::String)).role("channels"),
        Field::new("end_sites", Type::list(point())).role("tips"),
    ];
    let builder = Schema::builder()
        .limits(*limits)
        .tick_rate(motion.rate.unwrap_or(POSE_RATE))
        .define_component(Definition::new(CHANNELS, channels))
        .define_component(Definition::new(JOINT, joint));
    builder.build()
}

fn spawn(joints: &[Joint], world: &mut World) -> Result<Vec<Entity>> {
    let mut entities = Vec::with_capacity(joints.len());
    for joint in joints {
        let mut spawn = Spawn::new(joint.name.as_str());
        if let Some(parent) = joint.parent {
            spawn = spawn.parent(entities[parent]);
        }
        let entity = world.spawn_with(spawn)?;
        let fields = [
            ("offset", Value::from_iter(joint.offset.unwrap_or_default())),
            ("channels", joint.channels.iter().map(|channel| channel.name()).collect()),
            ("end_sites", joint.end_sites.iter().copied().map(Value::from_iter).collect()),
        ];
        world.set_value(entity, JOINT, &Value::fields(fields))?;
        entities.push(entity);
    }
    Ok(entities)
}
