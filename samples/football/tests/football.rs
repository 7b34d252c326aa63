//! Matches on the simulated link.

use std::time::Duration;

use retake::{Player, Replay};
use retake_football::{Ball, Body, Car, Controls, Demo, Score, gap, schema};
use retake_net::sim::Conditions;

fn internet() -> Conditions {
    let round_trip = Conditions::new().round_trip(Duration::from_millis(100));
    round_trip.jitter(Duration::from_millis(10)).loss(0.02)
}

/// Player 1 starts in line with the ball and the far goal, but player 2's car is in the way.
fn kick(demo: &mut Demo, throttle: f32) {
    let drive = |owner| if owner == 1 { throttle } else { 0.0 };
    demo.tick_with(|owner, _| Controls { throttle: drive(owner), ..Controls::default() }).unwrap();
}

fn distance([a, b]: [f32; 2], [c, d]: [f32; 2]) -> f32 {
    (a - c).hypot(b - d)
}

#[test]
fn a_touch_moves_the_ball_before_the_server_knows_of_it() {
    let mut demo = Demo::new(1, internet()).unwrap();
    let ball = demo.host().ball();
    let drawn = |demo: &Demo| {
        let (guest, car) = demo.guests().next().unwrap();
        guest.drawn(car).zip(guest.drawn(ball))
    };
    let touched = (0..300).any(|_| {
        kick(&mut demo, 1.0);
        drawn(&demo).is_some_and(|(car, _)| gap(&car, &Body::default()) <= 0.0)
    });
    assert!(touched);
    kick(&mut demo, 1.0);
    assert!(drawn(&demo).unwrap().1.position[0] > 0.1);
    assert_eq!(demo.host().world().get(ball), Some(Body::default()));
}

#[test]
fn collisions_are_predicted_while_no_other_player_changes_their_input() {
    let mut demo = Demo::new(2, internet()).unwrap();
    let corrections = |demo: &Demo| demo.guests().next().unwrap().0.client().stats().corrections;
    (0..60).for_each(|_| kick(&mut demo, 0.0));
    let before = corrections(&demo);
    (0..240).for_each(|_| kick(&mut demo, 1.0));
    assert_eq!(corrections(&demo), before);
    assert!(demo.finish().unwrap().1[..2].iter().all(|player| player.touches > 0));
}

#[test]
fn bots_fight_for_the_ball_and_each_draws_it_near_the_truth() {
    let mut demo = Demo::new(3, internet()).unwrap();
    let (ball, mut truth, mut drawn) = (demo.host().ball(), Vec::new(), Vec::new());
    for _ in 0..600 {
        demo.tick().unwrap();
        truth.push(demo.host().world().get::<Body>(ball).unwrap().position);
        for client in demo.guests().map(|(guest, _)| guest.client()) {
            let tick = client.predicted_frame().map(|frame| frame.tick() as usize);
            drawn.extend(tick.zip(client.smoothed::<Body>(ball)));
        }
    }
    let error = |(tick, body): &(usize, Body)| Some(distance(*truth.get(*tick)?, body.position));
    let mut errors: Vec<_> = drawn.iter().filter_map(error).collect();
    errors.sort_by(f32::total_cmp);
    let high = errors[errors.len() * 95 / 100];
    assert!(errors.len() > 2000 && high < 0.25, "{high} m");
    let (_, players) = demo.finish().unwrap();
    assert!(players.iter().map(|player| player.touches).sum::<u64>() >= 5);
    assert!(players.iter().all(|player| player.corrections > 0 && player.dropped.is_none()));
}

#[test]
fn a_goal_counts_once_and_the_ball_returns_without_gliding() {
    let mut demo = Demo::new(4, internet()).unwrap();
    let ball = demo.host().ball();
    let is_out = |demo: &Demo| demo.host().world().get::<Ball>(ball).unwrap().returns.is_some();
    let alone = |owner, bot| if owner == 1 { bot } else { Controls::default() };
    assert!((0..7200).any(|_| demo.tick_with(alone).map(|()| is_out(&demo)).unwrap()));
    for _ in 0..80 {
        kick(&mut demo, 0.0);
        for (guest, _) in demo.guests() {
            let x = guest.drawn(ball).unwrap().position[0].abs();
            assert!(!(1.0..15.0).contains(&x), "{x}");
        }
    }
    let score = demo.host().score();
    assert!(!is_out(&demo) && score.goals.iter().sum::<u32>() == 1, "{score:?}");
    for (guest, _) in demo.guests() {
        assert_eq!(guest.client().world().iter::<Score>().next().unwrap().1, score);
    }
}

#[test]
fn a_match_repeats_and_its_replay_ends_as_it_did() {
    let play = || {
        let mut demo = Demo::new(5, internet()).unwrap();
        (0..150).for_each(|_| demo.tick().unwrap());
        (demo.host().world().iter::<Body>().collect::<Vec<_>>(), demo.finish().unwrap())
    };
    let (bodies, (server, players)) = play();
    assert!(play().1 == (server.clone(), players));
    let replay = Replay::from_bytes(server).unwrap();
    let mut player = Player::new(&replay, &schema().unwrap());
    player.seek(replay.duration()).unwrap();
    assert_eq!(player.world().iter::<Body>().collect::<Vec<_>>(), bodies);
    assert_eq!(
        player.world().iter::<Car>().map(|(_, car)| car.team).collect::<Vec<_>>(),
        [0, 1, 0, 1]
    );
}
