//! Two `ggrs` sessions over a link in memory, whose delay counts turns of the test's loop.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use retake::Replay;
use retake_lockstep::ggrs::{
    self, DesyncDetection, GgrsEvent, Message, P2PSession, PlayerType, SessionBuilder, SessionState,
};
use retake_lockstep::{Peer, Rng, rerun};

use crate::game::*;

const TICKS: u64 = 400;

struct Config;

impl ggrs::Config for Config {
    type Input = Order;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Game;
    type Address = usize;
}

struct Link {
    rng: Rng,
    loss_percent: u32,
    turn: u32,
    /// Each with the turn it arrives in, and at whom.
    flying: Vec<(u32, usize, Message)>,
    lost: u32,
}

struct Socket(usize, Rc<RefCell<Link>>);

impl ggrs::NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        let link = &mut *self.1.borrow_mut();
        match link.rng.below(100) < link.loss_percent {
            true => link.lost += 1,
            false => link.flying.push((link.turn + 1 + link.rng.below(3), *to, message.clone())),
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let Link { flying, turn, .. } = &mut *self.1.borrow_mut();
        let arrived = flying.extract_if(.., |(due, to, _)| due <= turn && *to == self.0);
        arrived.map(|(.., message)| (1 - self.0, message)).collect()
    }
}

struct Side {
    session: P2PSession<Config>,
    peer: Peer<Game, Vec<u8>>,
    /// The tick and damage of each hit that it was shown.
    hits: Vec<(u64, Hit)>,
}

struct Pair {
    link: Rc<RefCell<Link>>,
    sides: Vec<Side>,
}

impl Pair {
    fn new(
        settings: impl Fn(SessionBuilder<Config>) -> SessionBuilder<Config>,
        seeds: [u64; 2],
    ) -> Self {
        let link = Link { rng: Rng::new(1), loss_percent: 0, turn: 0, flying: Vec::new(), lost: 0 };
        let link = Rc::new(RefCell::new(link));
        let side = |me: usize| {
            let session = settings(SessionBuilder::new())
                .with_disconnect_timeout(Duration::from_secs(600))
                .add_player(PlayerType::Local, me)
                .and_then(|session| session.add_player(PlayerType::Remote(1 - me), 1 - me))
                .and_then(|session| session.start_p2p_session(Socket(me, link.clone())));
            let recording = builder::<SOUND>().hash_every(1).start(Vec::new(), seeds[me], TICKS);
            let peer = Peer::new(recording.unwrap()).unwrap();
            Side { session: session.unwrap(), peer, hits: Vec::new() }
        };
        let sides = vec![side(0), side(1)];
        let mut pair = Self { link, sides };
        // The handshake is retried by the wall clock, so loss starts after it.
        pair.run_until(|side| side.session.current_state() == SessionState::Running);
        pair.link.borrow_mut().loss_percent = 20;
        pair
    }

    fn run_until(&mut self, done: impl Fn(&Side) -> bool) {
        let start = std::time::Instant::now();
        while !self.sides.iter().all(&done) {
            assert!(start.elapsed() < Duration::from_secs(120), "the sessions are stuck");
            self.link.borrow_mut().turn += 1;
            for (me, Side { session, peer, hits }) in self.sides.iter_mut().enumerate() {
                session
                    .add_local_input(me, chosen(me as u64, session.current_frame() as u64))
                    .unwrap();
                let Some(frame) = peer.advance(session).unwrap() else { continue };
                hits.extend(
                    frame.events().iter().map(|hit| (hit.origin_tick(), hit.get().unwrap())),
                );
                let shown = frame.world().get::<Body>(fighter(0));
                assert_eq!(shown.as_ref(), Some(&peer.simulation().bodies[0]));
            }
        }
    }

    fn finish(self) -> Vec<Replay> {
        let finish = |side: Side| open(side.peer.into_recorder().finish().unwrap());
        self.sides.into_iter().map(finish).collect()
    }
}

/// Now and then it is illegal.
fn chosen(player: u64, tick: u64) -> Order {
    Order {
        steer: if tick % 50 == 7 { 3.0 } else { order(player, tick).steer },
        ..order(player, tick)
    }
}

/// The match that the players' choices make with no network at all.
fn offline(ticks: u64, delay: u64) -> Replay {
    let mut recording = builder::<SOUND>().hash_every(1).start(Vec::new(), 7, TICKS).unwrap();
    for tick in 0..ticks {
        for player in 0..2 {
            let order =
                tick.checked_sub(delay).map(|tick| chosen(player, tick)).unwrap_or_default();
            assert_eq!(recording.input(player, order).is_ok(), order.steer != 3.0);
        }
        recording.end_tick().unwrap();
    }
    open(recording.finish().unwrap())
}

fn assert_same_match(replay: &Replay, expected: &Replay, expected_verdict: &str) {
    assert_eq!(retake_inspect::diff([replay, expected], |_| {}).unwrap(), None);
    assert_eq!(verdict(replay)["verdict"], expected_verdict);
    assert_eq!(verdict(replay), verdict(expected));
}

#[test]
fn two_peers_on_a_lossy_link_verify_and_agree() {
    for (window, delay, sparse) in [(0, 8, false), (8, 0, false), (8, 2, true)] {
        let settings = |session: SessionBuilder<Config>| {
            let session = session.with_max_prediction_window(window).with_input_delay(delay);
            session.with_sparse_saving_mode(sparse)
        };
        let mut pair = Pair::new(settings, [7, 7]);
        pair.run_until(|side| side.peer.is_over() && side.session.current_frame() > 420);
        assert!(pair.link.borrow().lost > 100);
        let expected = offline(TICKS, delay as u64);
        let hits = rerun::<Game>(&expected).unwrap().events().map(Result::unwrap);
        let hits: Vec<_> = hits.map(|hit| (hit.tick(), hit.get::<Hit>().unwrap())).collect();
        for side in &pair.sides {
            assert_eq!(side.peer.rollbacks() > 0, window > 0);
            assert_eq!(side.hits, hits);
        }
        pair.finish().iter().for_each(|replay| assert_same_match(replay, &expected, "valid"));
    }
}

#[test]
fn only_confirmed_ticks_are_hashed() {
    let mut pair = Pair::new(|session| session.with_max_prediction_window(8), [7, 7]);
    pair.run_until(|side| side.session.current_frame() >= 200);
    // The link dies, so both are left with guesses that nothing will correct.
    pair.link.borrow_mut().loss_percent = 100;
    pair.run_until(|side| side.session.current_frame() - side.session.confirmed_frame() >= 8);
    assert!(pair.sides.iter().all(|side| side.peer.rollbacks() > 10));
    let confirmed = pair.sides.iter().map(|side| side.session.confirmed_frame() as u64 + 1);
    let confirmed: Vec<_> = confirmed.collect();
    for (replay, ticks) in pair.finish().iter().zip(confirmed) {
        // Every hash agrees with the rerun, or it would be a mismatch.
        assert_same_match(replay, &offline(ticks, 0), "unfinished");
    }
}

#[test]
fn a_match_goes_on_without_a_player_who_left() {
    let mut pair = Pair::new(|session| session.with_max_prediction_window(8), [7, 7]);
    pair.run_until(|side| side.session.current_frame() >= 100);
    pair.sides.truncate(1);
    pair.run_until(|side| side.session.current_frame() - side.session.confirmed_frame() >= 8);
    let last = pair.sides[0].session.confirmed_frame() as u64;
    pair.sides[0].session.disconnect_player(1).unwrap();
    pair.run_until(|side| side.peer.is_over());
    let replay = &pair.finish()[0];
    assert_eq!(verdict(replay)["ticks"], TICKS);
    let events = replay.events().map(Result::unwrap);
    let theirs = events.filter(|event| event.row().to_value().get("player") == Some(&1_u64.into()));
    assert!((last - 1..=last).contains(&theirs.last().unwrap().tick()));
}

#[test]
fn the_session_can_detect_a_desync() {
    for (seeds, differ) in [([7, 7], false), ([7, 8], true)] {
        let detection = DesyncDetection::On { interval: 10 };
        let mut pair = Pair::new(|session| session.with_desync_detection_mode(detection), seeds);
        pair.run_until(|side| side.peer.is_over());
        let mut events = pair.sides[0].session.events();
        assert_eq!(events.any(|event| matches!(event, GgrsEvent::DesyncDetected { .. })), differ);
    }
}
