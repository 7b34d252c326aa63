//! Prediction of reflected components by a game's own systems.

use bevy::prelude::*;
use bevy_retake::net::retake_net::Policy;
use bevy_retake::net::{NetClient, PlayerInput, PredictAppExt, PredictedUpdate, TurnInput};
use bevy_retake::prelude::*;
use bevy_retake::retake::Replicate;

use crate::game::*;
use crate::net::Pair;

#[derive(Replicate, Clone, Default)]
struct Controls {
    throttle: bool,
    fire: bool,
}

#[derive(Component, Reflect, Default)]
struct Velocity(f32);

#[derive(Component, Reflect)]
struct Ball;

#[derive(Resource, Reflect, Default)]
struct Goals(u32);

fn steer(mut cars: Query<(&mut Velocity, &TurnInput<Controls>), Without<Shot>>) {
    for (mut velocity, input) in &mut cars {
        velocity.0 = if input.throttle { 7.77 } else { 0.0 };
    }
}

fn roll(time: Res<Time>, mut bodies: Query<(&mut Transform, &Velocity)>) {
    for (mut transform, velocity) in &mut bodies {
        transform.translation.x += velocity.0 * time.delta_secs();
    }
}

fn push(
    cars: Query<&Transform, (With<TurnInput<Controls>>, Without<Ball>)>,
    mut ball: Single<&mut Transform, With<Ball>>,
) {
    for car in &cars {
        ball.translation.x = ball.translation.x.max(car.translation.x + 1.0);
    }
}

fn football(app: &mut App) {
    app.record::<Velocity>()
        .record::<Ball>()
        .record::<Goals>()
        .init_resource::<Goals>()
        .predict_systems::<Controls>()
        .predict_component::<Transform>()
        .predict_component::<Velocity>()
        .add_systems(PredictedUpdate, (steer, roll, push).chain());
}

fn car() -> impl Bundle {
    (Recorded::new("car").owner(1), Name::new("car"), Transform::default(), Velocity(0.0))
}

fn corrections(pair: &mut Pair) -> u64 {
    pair.client.get::<NetClient>(pair.connection).unwrap().client().unwrap().stats().corrections
}

/// The server's car and ball.
fn kick_off(more: impl Fn(&mut App)) -> (Pair, Entity, Entity) {
    let register = |app: &mut App| {
        football(app);
        more(app);
    };
    let mut pair = Pair::with_server(register, |it| it.policy("ball", Policy::default().shared()));
    let car = pair.server.spawn(car());
    let ball = (Recorded::new("ball"), Name::new("ball"), Ball, Transform::from_xyz(1.0, 0.0, 0.0));
    let ball = pair.server.spawn(ball);
    pair.ticks(100);
    (pair, car, ball)
}

#[test]
fn own_and_shared_entities_move_at_once_and_need_no_correction() {
    let (mut pair, car, ball) = kick_off(|_| {});
    let (shown_car, shown_ball) = (pair.shown("car"), pair.shown("ball"));
    let before = corrections(&mut pair);
    pair.client.insert_resource(PlayerInput(Controls { throttle: true, fire: false }));
    pair.ticks(2);
    assert!(pair.client.x(shown_car) > 0.1 && pair.client.x(shown_ball) > 1.1);
    assert_eq!((pair.server.x(car), pair.server.x(ball)), (0.0, 1.0));
    pair.ticks(100);
    pair.client.insert_resource(PlayerInput(Controls::default()));
    pair.ticks(40);
    assert!(pair.server.x(car) > 15.0);
    assert_eq!(pair.client.x(shown_car), pair.server.x(car));
    assert_eq!(pair.client.x(shown_ball), pair.server.x(ball));
    assert_eq!(corrections(&mut pair), before);
}

#[test]
fn motion_that_is_slower_than_the_usual_precision_is_not_lost() {
    let (mut pair, _, ball) = kick_off(|_| {});
    pair.server.edit(ball).insert(Velocity(0.01));
    pair.ticks(100);
    assert!((pair.server.x(ball) - 1.02).abs() < 1e-4, "{}", pair.server.x(ball));
}

#[test]
fn a_correction_is_rerun_and_glides() {
    let (mut pair, car, _) = kick_off(|_| {});
    let (shown, before) = (pair.shown("car"), corrections(&mut pair));
    pair.server.edit(car).get_mut::<Transform>().unwrap().translation.x = -2.0;
    let path = (0..60).map(|_| {
        pair.ticks(1);
        pair.client.x(shown)
    });
    let path: Vec<_> = path.collect();
    assert!(path.windows(2).all(|it| (0.0..1.0).contains(&(it[0] - it[1]))), "{path:?}");
    assert!((path[59] + 2.0).abs() < 0.001 && corrections(&mut pair) > before, "{path:?}");
}

#[test]
fn what_the_systems_do_to_the_unpredicted_is_undone() {
    let meddle = |mut goals: ResMut<Goals>,
                  mines: Query<Entity, (With<Health>, With<Replayed>)>,
                  tick: Res<bevy_retake::net::PredictedTick>,
                  mut commands: Commands| {
        if tick.is_predicted {
            goals.0 += 1;
            mines.iter().for_each(|mine| commands.entity(mine).despawn());
            commands.spawn(Recorded::new("spark"));
        }
    };
    let (mut pair, ..) = kick_off(|app| _ = app.add_systems(PredictedUpdate, meddle));
    pair.server.spawn(ship("mine"));
    pair.server.insert_resource(Goals(3));
    let drifter = (Recorded::new("drifter"), Name::new("drifter"), Transform::default());
    let drifter = pair.server.spawn((drifter, Velocity(50.0)));
    pair.ticks(60);
    let shown = pair.shown("drifter");
    let behind = pair.server.x(drifter) - pair.client.x(shown);
    assert!((5.0..12.0).contains(&behind), "{behind}");
    pair.shown("mine");
    assert_eq!(pair.client.world().resource::<Goals>().0, 3);
    let world = pair.client.world_mut();
    assert_eq!(world.query_filtered::<&Recorded, Without<Goals>>().iter(world).count(), 0);
}

#[derive(Component, Reflect)]
struct Shot {
    shooter: Entity,
}

fn shoot(
    cars: Query<(Entity, &Transform, &TurnInput<Controls>), Without<Shot>>,
    mut commands: Commands,
) {
    for (shooter, at, input) in cars.iter().filter(|(.., input)| input.fire) {
        let marker = Recorded::new("shot").owner(input.owner());
        commands.spawn((marker, Name::new("shot"), Shot { shooter }, *at, Velocity(-50.0)));
    }
}

fn fly_shots(mut shots: Query<(Entity, &mut Transform), With<Shot>>, mut commands: Commands) {
    for (shot, mut at) in &mut shots {
        at.translation.y += 1.0;
        if at.translation.y > 40.0 {
            commands.entity(shot).despawn();
        }
    }
}

/// A client that has just fired one shot, of which the server knows nothing yet.
fn after_one_shot(before_it: impl FnOnce(&mut Pair, Entity)) -> Pair {
    let (mut pair, car, _) = kick_off(|app| {
        app.record::<Shot>().listen::<TemplateSpawned>();
        app.add_systems(PredictedUpdate, (shoot, fly_shots).chain().after(push));
    });
    pair.client.seen::<TemplateSpawned>();
    before_it(&mut pair, car);
    pair.client.insert_resource(PlayerInput(Controls { throttle: false, fire: true }));
    pair.ticks(1);
    pair.client.insert_resource(PlayerInput(Controls::default()));
    assert_eq!((pair.client.count::<Shot>(), pair.server.count::<Shot>()), (1, 0));
    pair
}

#[test]
fn a_spawn_and_its_despawn_are_predicted_and_need_no_correction() {
    let mut before = 0;
    let mut pair = after_one_shot(|pair, _| before = corrections(pair));
    let (shot, car) = (pair.shown("shot"), pair.shown("car"));
    assert_eq!(pair.client.get::<Shot>(shot).unwrap().shooter, car);
    pair.ticks(20);
    let id = pair.client.get::<Replayed>(shot).unwrap().id;
    let real = pair.server.live().entity(id).unwrap();
    assert!(pair.client.x(shot) < pair.server.x(real) && pair.server.x(real) < -5.0);
    pair.ticks(22);
    assert_eq!((pair.client.count::<Shot>(), pair.server.count::<Shot>()), (0, 1));
    pair.ticks(30);
    assert_eq!((pair.client.count::<Shot>(), pair.server.count::<Shot>()), (0, 0));
    assert_eq!((pair.client.seen::<TemplateSpawned>().len(), corrections(&mut pair)), (1, before));
}

#[test]
fn a_predicted_spawn_keeps_its_entity_through_a_rerun() {
    let mut before = 0;
    let mut pair = after_one_shot(|pair, car| {
        before = corrections(pair);
        pair.server.edit(car).get_mut::<Transform>().unwrap().translation.z = 3.0;
    });
    let shot = pair.shown("shot");
    for _ in 0..35 {
        pair.ticks(1);
        assert_eq!((pair.shown("shot"), pair.client.count::<Shot>()), (shot, 1));
    }
    assert!((pair.client.get::<Transform>(shot).unwrap().translation.z - 3.0).abs() < 0.05);
    assert_eq!(pair.client.seen::<TemplateSpawned>().len(), 1);
    assert_eq!(corrections(&mut pair), before + 1);
}

#[test]
fn a_spawn_that_the_server_does_not_make_is_taken_back() {
    let mut pair = after_one_shot(|pair, car| pair.server.edit(car).despawn());
    pair.ticks(20);
    assert_eq!((pair.client.count::<Shot>(), pair.server.count::<Shot>()), (0, 0));
}

#[test]
fn the_same_systems_run_with_no_network() {
    let mut app = game_with(football);
    let car = app.spawn(car());
    app.insert_resource(PlayerInput(Controls { throttle: true, fire: false }));
    app.ticks(10);
    assert!((app.x(car) - 1.554).abs() < 1e-5, "{}", app.x(car));
}
