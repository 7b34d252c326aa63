//! A match of bots, each on a client of its own, over a simulated link and on virtual time.

use std::fmt;
use std::time::Duration;

use retake::{Entity, Event, Meta, Mode, Participant, Recorder, World};
use retake_abilities::{Activated, Rejected, Result};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, ClientEvent, Server};

use crate::{Arena, Bot, Host, Kill, TICK};

/// A bot match that is being played, and recorded in memory. The same arguments give the same bytes.
pub struct Demo {
    arena: Arena,
    host: Host,
    recorder: Recorder<Vec<u8>>,
    seats: Vec<Seat>,
    now: Duration,
}

impl fmt::Debug for Demo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Demo")
            .field("host", &self.host)
            .field("bots", &self.seats.len())
            .field("now", &self.now)
            .finish_non_exhaustive()
    }
}

/// How one bot's match went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlayerSummary {
    /// Its owner number.
    pub owner: u64,
    /// How many others it killed.
    pub kills: u32,
    /// How often it died.
    pub deaths: u32,
    /// The abilities that its client started ahead of the server.
    pub predictions: u64,
    /// Those that it asked for and the server refused.
    pub rejections: u64,
    /// How often the server's state differed from the prediction.
    pub corrections: u64,
    /// The kill cams that it was sent.
    pub kill_cams: u64,
    /// The bytes that it was sent.
    pub bytes: u64,
    /// Why it lost its connection, if it did.
    pub dropped: Option<String>,
    /// What its client recorded.
    pub replay: Vec<u8>,
}

struct Seat {
    fighter: Entity,
    bot: Bot,
    client: Client,
    link: Link,
    recorder: Recorder<Vec<u8>>,
    summary: PlayerSummary,
}

impl Demo {
    /// Starts a match of so many bots, whose owner numbers count from 1.
    pub fn new(bots: u64, seed: u64, conditions: Conditions) -> Result<Self> {
        let arena = Arena::new()?;
        let mut dice = fastrand::Rng::with_seed(seed);
        let players: Vec<_> =
            (1..=bots).map(|owner| Participant::new(owner, Host::name(owner), None)).collect();
        // It runs faster than real time, so the recorders must not skip ticks to keep up.
        let recorder = |title: String| {
            arena
                .recorder()
                .mode(Mode::Inline)
                .meta(Meta::TITLE, title)
                .meta(Meta::PLAYERS, &players)
                .meta("seed", seed)
        };
        let mut host = Host::new(&arena)?;
        let seat = |owner| -> Result<_> {
            let title = format!("Arena, as {} received it", Host::name(owner));
            Ok(Seat {
                fighter: host.join(owner)?,
                bot: Bot::new(owner, dice.u64(..)),
                client: Client::new(arena.schema())?,
                link: Link::new(owner, conditions, dice.u64(..)),
                recorder: recorder(title).meta("client", owner).start(Vec::new())?,
                summary: PlayerSummary { owner, ..PlayerSummary::default() },
            })
        };
        let seats = (1..=bots).map(seat).collect::<Result<_>>()?;

        let recorder = recorder("Arena".into()).start(Vec::new())?;
        Ok(Self { arena, host, recorder, seats, now: Duration::ZERO })
    }

    /// The server's world.
    pub fn world(&self) -> &World {
        self.host.world()
    }

    /// Plays one tick.
    pub fn tick(&mut self) -> Result<()> {
        let frame = self.host.tick(self.now)?;
        self.recorder.record(frame)?;
        // Counted as they happen, since a bot that is dropped takes its fighter along.
        for kill in frame.events().iter().filter_map(Event::get::<Kill>) {
            for Seat { fighter, summary, .. } in &mut self.seats {
                summary.kills += u32::from(kill.killer == Some(*fighter));
                summary.deaths += u32::from(kill.victim == *fighter);
            }
        }
        for seat in &mut self.seats {
            seat.tick(&self.arena, self.host.server(), self.now)?;
        }
        self.now += TICK;
        Ok(())
    }

    /// Ends the match, and gives the server's replay and each bot's summary.
    pub fn finish(self) -> Result<(Vec<u8>, Vec<PlayerSummary>)> {
        let finish = |Seat { client, recorder, summary, .. }: Seat| {
            let replay = recorder.finish()?;
            let corrections = client.stats().corrections;
            let dropped = client.disconnect_reason().map(ToString::to_string);
            Ok(PlayerSummary { corrections, dropped, replay, ..summary })
        };
        Ok((self.recorder.finish()?, self.seats.into_iter().map(finish).collect::<Result<_>>()?))
    }
}

impl Seat {
    fn tick(&mut self, arena: &Arena, server: &mut Server, now: Duration) -> Result<()> {
        self.link.exchange(server, &mut self.client, now);
        if let Some(frame) = self.client.update(now) {
            self.recorder.record(frame)?;
            self.summary.rejections += count::<Rejected>(frame.events());
        }
        while let Some(event) = self.client.poll_event() {
            self.summary.kill_cams += u64::from(matches!(event, ClientEvent::KillCam { .. }));
        }
        while self.client.input_due().is_some() {
            self.client.submit(&self.bot.think(self.client.predicted()))?;
        }
        if let Some(frame) =
            self.client.predict(|world, turn, controls| arena.step(world, turn, controls))?
        {
            self.summary.predictions += count::<Activated>(frame.events());
        }
        self.link.exchange(server, &mut self.client, now);
        if let Some(stats) = server.stats(self.summary.owner) {
            self.summary.bytes = stats.bytes;
        }
        Ok(())
    }
}

fn count<T: retake::Replicate>(events: &[Event]) -> u64 {
    events.iter().filter_map(Event::get::<T>).count() as u64
}

#[cfg(test)]
mod tests {
    use retake_net::DisconnectReason;

    use super::*;

    #[test]
    fn a_bot_that_is_dropped_keeps_its_score() {
        let mut demo = Demo::new(4, 2, Conditions::new()).unwrap();
        let killed =
            |demo: &Demo| demo.host.world().iter::<crate::Fighter>().any(|it| it.1.deaths > 0);
        assert!((0..3600).any(|_| demo.tick().map(|()| killed(&demo)).unwrap()));
        (1..=4).for_each(|owner| demo.host.server().disconnect(owner, DisconnectReason::TimedOut));
        (0..5).for_each(|_| demo.tick().unwrap());
        assert_eq!(Host::fighter_of(demo.host.world(), 1), None);
        let (_, players) = demo.finish().unwrap();
        assert!(players.iter().any(|it| it.kills > 0) && players.iter().any(|it| it.deaths > 0));
        assert!(players.iter().all(|player| player.bytes > 0));
    }
}
