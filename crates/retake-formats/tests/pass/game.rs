//! A replay of many short segments, in which everything happens at random.

use std::time::Duration;

use retake::{Audience, Entity, Mode, Recorder, Replicate, Schema, Spawn, World};

#[derive(Replicate, Default)]
struct Body {
    x: u64,
    target: Option<Entity>,
}

#[derive(Replicate, Default)]
struct Hit {
    by: Option<Entity>,
}

/// The world grows by `growth` entities in each tick.
pub fn record(seed: u64, ticks: u64, growth: usize) -> Vec<u8> {
    let schema =
        Schema::builder().component::<Body>().event::<Hit>().tick_rate(10).build().unwrap();
    let builder = Recorder::builder(&schema).mode(Mode::Inline);
    let mut recorder =
        builder.max_segment_duration(Duration::from_secs(2)).start(Vec::new()).unwrap();
    let (mut world, mut state, mut away) = (World::new(&schema), seed, Vec::new());
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for tick in 0..ticks {
        let more = growth + 8_usize.saturating_sub(world.len());
        (0..more).for_each(|_| _ = world.spawn("crate"));
        let live: Vec<_> = world.entities().map(|info| info.id).collect();
        let [one, other] = [(); 2].map(|()| live[below(live.len())]);
        world.set(one, &Body { x: below(1000) as u64, target: Some(other) }).unwrap();
        world.emit_about(one, &Hit { by: Some(other) }).unwrap();
        match below(12) {
            0 | 1 => _ = world.spawn_with(Spawn::new("hat").parent(one).key("hat")),
            2 => world.despawn(one).unwrap(),
            3 if world.info(one).is_some_and(|info| *info.template == *"crate") => {
                away.push(one);
                world.leave(one).unwrap();
            }
            4 => away.drain(..).for_each(|id| _ = world.enter(Spawn::new("crate").id(id))),
            // A cycle is refused, and the game goes on.
            5 => _ = world.set_parent(one, Some(other)),
            6 => world.set_audience(one, Audience::Owner).unwrap(),
            7 => world.remove::<Body>(other).unwrap(),
            8 => world.teleport(one).unwrap(),
            9 => world.mark_stale(other).unwrap(),
            10 => recorder.set_meta("tick", tick).unwrap(),
            _ => {}
        }
        let frame = world.end_tick();
        if tick % 130 < 123 {
            recorder.record(frame).unwrap();
        }
    }
    recorder.finish().unwrap()
}
