//! Once warm, a tick of fixed-size fields allocates nothing on the game's thread.

use std::time::Duration;

use allocation_counter::measure;
use retake::{Entity, Recorder, Replicate, Ring, Schema, World};

#[derive(Replicate, Default)]
struct Body {
    #[retake(precision = 0.01)]
    position: [f32; 3],
    grounded: bool,
    target: Option<Entity>,
}

#[derive(Replicate, Default)]
struct Health(u32);

#[test]
fn a_warm_tick_allocates_nothing() {
    let schema = Schema::builder().component::<Body>().component::<Health>().build().unwrap();
    let (mut world, ring) = (World::new(&schema), Ring::new(Duration::from_secs(1), 1 << 20));
    let mut file = Recorder::new(std::io::sink(), &schema).unwrap();
    let mut recent = Recorder::builder(&schema).ring(&ring).unwrap();
    let crowd: Vec<_> = (0..5000).map(|_| world.spawn("runner")).collect();
    let mut allocations = Vec::new();
    for tick in 0..150_u32 {
        let counted = measure(|| {
            let position = [tick as f32, 1.0, 2.0];
            let body = Body { position, grounded: tick % 3 == 0, target: Some(crowd[0]) };
            world.set_many::<Body, _>(crowd.iter().map(|&entity| (entity, &body))).unwrap();
            crowd.iter().rev().step_by(7).for_each(|&it| world.set(it, &Health(tick)).unwrap());
            world.teleport(crowd[tick as usize]).unwrap();
            let frame = world.end_tick();
            file.record(frame).and(recent.record(frame)).unwrap();
        });
        allocations.push(counted.count_total);
        // The writers keep up, however slow this machine is.
        file.flush(Duration::MAX).and(recent.flush(Duration::MAX)).unwrap();
    }
    let (cold, warm) = allocations.split_at(10);
    assert!(cold[0] > 0, "the allocator counts");
    assert_eq!(warm.iter().sum::<u64>(), 0, "{allocations:?}");
}
