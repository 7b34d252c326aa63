use std::time::Duration;

use retake::{Playback, Player, Spawn};
use retake_net::sim::Conditions;
use retake_net::{Client, Policy};

use crate::game::*;

/// The ticks, of so many, for which the server had to stand in for the input.
fn guesses(table: &mut Table, ticks: u32) -> usize {
    let mut guessed = || {
        table.tick();
        table.server.turns::<Controls>().all(|(turn, _)| turn.is_guessed())
    };
    (0..ticks).filter(|_| guessed()).count()
}

fn delay(table: &Table) -> u64 {
    table.server.turns::<Controls>().next().unwrap().0.delay()
}

fn settled(conditions: Conditions) -> Table {
    let mut table = Table::new();
    table.join(1, conditions);
    table.run(250);
    table
}

#[test]
fn inputs_arrive_just_in_time() {
    for round_trip in [0, 40, 120, 280, 720] {
        let mut table = settled(lag(round_trip));
        assert_eq!(guesses(&mut table, 500), 0, "{round_trip} ms");
        assert!(
            (round_trip / 20..=round_trip / 20 + 3).contains(&delay(&table)),
            "{} at {round_trip} ms",
            delay(&table)
        );
    }
}

#[test]
fn redundancy_and_the_buffer_cover_loss_and_jitter() {
    let mut table = settled(lag(100).loss(0.1).jitter(Duration::from_millis(60)));
    let guessed = guesses(&mut table, 2000);
    assert!(guessed <= 20, "{guessed}");
}

#[test]
fn loss_alone_makes_no_input_late_from_the_first_seconds_on() {
    // With one spare input, two losses in a row make one late: 2 and 50 of these 5,000.
    for loss in [0.02, 0.1] {
        let mut table = Table::new();
        table.join(1, lag(100).loss(loss));
        table.run(100);
        assert_eq!(guesses(&mut table, 5000), 0, "{loss}");
    }
}

#[test]
fn the_lead_grows_with_loss_and_shrinks_when_that_ends() {
    let mut table = settled(lag(120));
    let delays = [0.0, 0.05, 0.0].map(|loss| {
        table.seat(1).link.set_conditions(lag(120).loss(loss));
        table.run(1200);
        let mut next = || {
            table.tick();
            delay(&table)
        };
        let mut delays: Vec<_> = (0..21).map(|_| next()).collect();
        delays.sort_unstable();
        delays[10]
    });
    // 0.05 to the sixth is the first power under 1e-7, so five repeats take the place of one.
    assert!((4..=5).contains(&(delays[1] - delays[0])) && delays[2] == delays[0], "{delays:?}");
}

#[test]
fn the_clock_follows_a_link_that_changes() {
    let mut table = settled(lag(40));
    for round_trip in [400, 40] {
        table.seat(1).link.set_conditions(lag(round_trip));
        table.run(300);
        assert_eq!(guesses(&mut table, 200), 0);
        assert!(delay(&table) <= round_trip / 20 + 3, "{}", delay(&table));
    }
}

#[test]
fn others_move_smoothly_between_sparse_and_lost_updates() {
    let mut table = Table::with(|server| server.policy("cart", Policy::default().interval(3)));
    let client = Client::builder(&schema()).interpolation_delay(Duration::from_millis(250));
    table.join_with(1, lag(100).loss(0.05).jitter(Duration::from_millis(20)), client);
    let (cart, mut last) = (table.spawn(Spawn::new("cart"), 0.0), 0.0);
    for tick in 0..500 {
        table.world.set(cart, &at(tick as f32)).unwrap();
        table.tick();
        for third in 0..3 {
            let now = table.now - TICK + TICK * third / 3;
            table.seat(1).turn(now);
            let client = &table.seat(1).client;
            let x = client.sample::<Body>(cart).map_or(0.0, |body| f64::from(body.position[0]));
            if tick > 100 {
                assert!((x - client.view_tick().unwrap()).abs() < 0.01, "{x} at tick {tick}");
                let body = client.world().schema().component_handle("Body").unwrap();
                let row = client.sample_row(cart, &body).unwrap().unwrap();
                assert_eq!(row.row().get::<Body>(), client.sample(cart));
                assert!((0.28..0.39).contains(&(x - last)), "{last} to {x}");
            }
            last = x;
        }
    }
}

#[test]
fn teleports_do_not_blend_and_the_still_do_not_drift() {
    let mut table = settled(lag(100));
    let [jumper, walker] = [0.0, 0.0].map(|x| table.spawn(Spawn::new("cart"), x));
    table.run(50);
    let moved_at = table.server.next_tick() as f64;
    [jumper, walker].into_iter().for_each(|cart| table.world.set(cart, &at(100.0)).unwrap());
    table.world.teleport(jumper).unwrap();
    for _ in 0..20 {
        table.tick();
        let client = &table.seat(1).client;
        let ([jumper, walker], view) = (
            [jumper, walker].map(|cart| client.sample::<Body>(cart).unwrap().position[0]),
            client.view_tick().unwrap(),
        );
        assert_eq!(jumper, if view < moved_at { 0.0 } else { 100.0 });
        assert!((f64::from(walker) - 100.0 * (view + 1.0 - moved_at).clamp(0.0, 1.0)).abs() < 0.01);
    }
}

#[test]
fn a_client_blends_across_stale_ticks_as_playback_does() {
    let mut table = Table::new();
    table.tape = Some(Tape::new(&schema()));
    let client = Client::builder(&schema()).interpolation_delay(Duration::from_millis(250));
    table.join_with(1, lag(40), client);
    let cart = table.spawn(Spawn::new("cart"), 0.0);
    let mut drawn = Vec::new();
    for tick in 0..300 {
        // It is sampled on every fifth tick, and is found at rest in some of those.
        match tick % 5 {
            0 if tick % 35 != 0 => table.place(cart, tick as f32),
            0 => {}
            _ => table.world.mark_stale(cart).unwrap(),
        }
        table.tick();
        let client = &table.seat(1).client;
        if tick > 100 {
            drawn.push((client.view_tick().unwrap(), client.sample::<Body>(cart).unwrap()));
        }
    }
    let replay = table.tape.take().unwrap().finish();
    let mut playback = Playback::new(Player::new(&replay, &schema()));
    for (tick, body) in drawn {
        playback.seek(TICK.mul_f64(tick)).unwrap();
        playback.advance(Duration::ZERO).unwrap();
        let played = playback.sample::<Body>(cart).unwrap();
        assert!(
            (body.position[0] - played.position[0]).abs() < 0.01,
            "{body:?}, {played:?} at {tick}"
        );
    }
}

#[test]
fn control_returns_soon_after_the_server_stalls() {
    let mut table = settled(lag(60));
    let pawn = table.pawn(1);
    for _ in 0..250 {
        let seat = table.seats.get_mut(&1).unwrap();
        seat.link.exchange(&mut table.server, &mut seat.client, table.now);
        seat.turn(table.now);
        table.now += TICK;
    }
    table.seat(1).controls.walk = 1.0;
    table.run_until(50, |table| table.world.get(pawn) != Some(at(0.0)));
    table.run(100);
    assert_eq!(guesses(&mut table, 100), 0);
}
