//! A match of bots, each on a client of its own, over a simulated link and on virtual time.

use std::fmt;
use std::time::Duration;

use retake::{Entity, Meta, Mode, Participant, Recorder, Result, World};
use retake_net::Server;
use retake_net::sim::{Conditions, Link};

use crate::{Body, Bot, Car, Controls, Guest, Host, TICK, gap, recorder, schema};

/// The number of players, whose owner numbers count from 1.
pub const PLAYERS: u64 = 4;
/// A car touches the ball from this near, which is where the engine makes a contact.
const TOUCHING: f32 = 0.02;

/// A match that is being played, and recorded in memory. The same arguments give the same bytes.
pub struct Demo {
    host: Host,
    recorder: Recorder<Vec<u8>>,
    seats: Vec<Seat>,
    now: Duration,
}

impl fmt::Debug for Demo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Demo")
            .field("host", &self.host)
            .field("now", &self.now)
            .finish_non_exhaustive()
    }
}

/// How one player's match went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlayerSummary {
    /// Its owner number.
    pub owner: u64,
    /// The name on its car.
    pub name: String,
    /// Its team.
    pub team: u8,
    /// How often its car met the ball, on the server.
    pub touches: u64,
    /// How often its input differed from the one before.
    pub input_changes: u64,
    /// How often the server's state, or another's input, differed from the prediction.
    pub corrections: u64,
    /// The bytes that it was sent.
    pub bytes: u64,
    /// Why it lost its connection, if it did.
    pub dropped: Option<String>,
    /// What its client recorded.
    pub replay: Vec<u8>,
}

struct Seat {
    car: Entity,
    bot: Bot,
    guest: Guest,
    link: Link,
    recorder: Recorder<Vec<u8>>,
    last_input: Controls,
    is_touching: bool,
    summary: PlayerSummary,
}

impl Demo {
    /// Starts a match.
    pub fn new(seed: u64, conditions: Conditions) -> Result<Self> {
        let (schema, mut dice) = (schema()?, fastrand::Rng::with_seed(seed));
        let host = Host::new(&schema)?;
        let cars: Vec<_> = (1..=PLAYERS).zip(host.world().iter::<Car>()).collect();
        let participant = |(owner, (_, car)): &(u64, (Entity, Car))| {
            Participant::new(*owner, car.name.clone(), Some(car.team.into()))
        };
        let players: Vec<_> = cars.iter().map(participant).collect();
        // It runs faster than real time, so the recorders must not skip ticks to keep up.
        let recorder = |title: String| {
            recorder(&schema)
                .mode(Mode::Inline)
                .meta(Meta::TITLE, title)
                .meta(Meta::PLAYERS, &players)
                .meta("seed", seed)
        };
        let seat = |(owner, (car, Car { name, team })): (u64, (Entity, Car))| -> Result<_> {
            let title = format!("Football, as {name} received it");
            Ok(Seat {
                car,
                bot: Bot::new(owner, dice.u64(..)),
                guest: Guest::new(&schema)?,
                link: Link::new(owner, conditions, dice.u64(..)),
                recorder: recorder(title).meta("client", owner).start(Vec::new())?,
                last_input: Controls::default(),
                is_touching: false,
                summary: PlayerSummary { owner, name, team, ..PlayerSummary::default() },
            })
        };
        let seats = cars.into_iter().map(seat).collect::<Result<_>>()?;
        let recorder = recorder("Football".into()).start(Vec::new())?;
        Ok(Self { host, recorder, seats, now: Duration::ZERO })
    }

    /// The server's side.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// Each player's side with their car, in order of owner.
    pub fn guests(&self) -> impl Iterator<Item = (&Guest, Entity)> {
        self.seats.iter().map(|seat| (&seat.guest, seat.car))
    }

    /// Plays one tick, with the bots driving.
    pub fn tick(&mut self) -> Result<()> {
        self.tick_with(|_, suggested| suggested)
    }

    /// Plays one tick. `drive` is given an owner and its bot's input, and gives the one to use.
    pub fn tick_with(&mut self, mut drive: impl FnMut(u64, Controls) -> Controls) -> Result<()> {
        self.recorder.record(self.host.tick(self.now)?)?;
        for seat in &mut self.seats {
            seat.count_touch(self.host.world(), self.host.ball());
            seat.tick(self.host.server(), &mut drive, self.now)?;
        }
        self.now += TICK;
        Ok(())
    }

    /// Ends the match, and gives the server's replay and each player's summary.
    pub fn finish(self) -> Result<(Vec<u8>, Vec<PlayerSummary>)> {
        let finish = |Seat { guest, recorder, summary, .. }: Seat| {
            let corrections = guest.client().stats().corrections;
            let dropped = guest.client().disconnect_reason().map(ToString::to_string);
            Ok(PlayerSummary { corrections, dropped, replay: recorder.finish()?, ..summary })
        };
        Ok((self.recorder.finish()?, self.seats.into_iter().map(finish).collect::<Result<_>>()?))
    }
}

impl Seat {
    fn count_touch(&mut self, world: &World, ball: Entity) {
        let bodies = world.get::<Body>(self.car).zip(world.get::<Body>(ball));
        let is_touching = bodies.is_some_and(|(car, ball)| gap(&car, &ball) < TOUCHING);
        self.summary.touches += u64::from(is_touching && !self.is_touching);
        self.is_touching = is_touching;
    }

    fn tick(
        &mut self,
        server: &mut Server,
        drive: &mut impl FnMut(u64, Controls) -> Controls,
        now: Duration,
    ) -> Result<()> {
        let client = self.guest.client_mut();
        self.link.exchange(server, client, now);
        if let Some(frame) = client.update(now) {
            self.recorder.record(frame)?;
        }
        while client.poll_event().is_some() {}
        while client.input_due().is_some() {
            let input = drive(self.summary.owner, self.bot.think(client.predicted()));
            client.submit(&input)?;
            self.summary.input_changes += u64::from(input != self.last_input);
            self.last_input = input;
        }
        self.guest.predict()?;
        self.link.exchange(server, self.guest.client_mut(), now);
        if let Some(stats) = server.stats(self.summary.owner) {
            self.summary.bytes = stats.bytes;
        }
        Ok(())
    }
}
