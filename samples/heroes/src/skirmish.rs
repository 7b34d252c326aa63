//! A server and its bots' clients, on simulated links and virtual time.

use std::time::Duration;

use retake::{Entity, Frame, World};
use retake_abilities::{Result, Team};
use retake_net::sim::{Conditions, Link};
use retake_net::{Client, Server};

use crate::{Bot, Controls, Game, Hero, TICK_RATE};

/// The bots stand still until then, while their clients' clocks settle.
const COUNTDOWN: Duration = Duration::from_secs(3);

/// A client runs at 60 frames a second. Each frame's packet repeats the inputs that the server lacks.
const FRAMES_A_TICK: u32 = 2;

/// One bot's end of the match.
#[derive(Debug)]
pub struct Seat {
    /// What it plays.
    pub hero: &'static Hero,
    /// Its entity.
    pub entity: Entity,
    /// Its client.
    pub client: Client,
    /// The ticks for which its input did not reach the server in time, which may cost a correction.
    pub late_inputs: Vec<u64>,
    link: Link,
    bot: Bot,
}

/// A match between bots.
#[derive(Debug)]
pub struct Skirmish {
    /// The rules.
    pub game: Game,
    /// The whole truth.
    pub world: World,
    /// The owner of each is its index plus one.
    pub seats: Vec<Seat>,
    server: Server,
    conditions: Conditions,
    dice: fastrand::Rng,
    now: Duration,
}

impl Skirmish {
    /// Starts with no players, who will each have a link like this.
    pub fn new(conditions: Conditions, seed: u64) -> Result<Self> {
        let game = Game::new()?;
        Ok(Self {
            world: World::new(&game.schema),
            server: Server::builder(&game.schema).build()?,
            game,
            seats: Vec::new(),
            conditions,
            dice: fastrand::Rng::with_seed(seed),
            now: Duration::ZERO,
        })
    }

    /// Seats a bot, before the first tick. With `always_roll_back`, its client reruns every tick.
    pub fn join(
        &mut self,
        hero: &'static Hero,
        team: Team,
        home: [f32; 2],
        always_roll_back: bool,
    ) -> Result<()> {
        let owner = self.seats.len() as u64 + 1;
        // A real match takes its secret seed from the system, so that no client can work it out.
        let [secret, predictable, link, bot] = [(); 4].map(|()| self.dice.u64(..));
        let entity =
            self.game.spawn(&mut self.world, (owner, team), hero, home, [secret, predictable])?;
        self.server.set_team(owner, Some(team.0));
        self.seats.push(Seat {
            hero,
            entity,
            client: Client::builder(&self.game.schema)
                .always_roll_back(always_roll_back)
                .build()?,
            late_inputs: Vec::new(),
            link: Link::new(owner, self.conditions, link),
            bot: Bot::new(entity, home, bot),
        });
        Ok(())
    }

    /// Runs one tick at every end, and gives the server's frame.
    pub fn tick(&mut self) -> Result<Frame<'_>> {
        let Self { game, world, seats, server, now, .. } = self;
        for (turn, controls) in server.turns() {
            let seat = turn.owner().and_then(|owner| seats.get_mut(owner as usize - 1));
            if let Some(seat) = seat.filter(|_| turn.is_guessed() && *now >= COUNTDOWN) {
                seat.late_inputs.push(turn.tick());
            }
            game.step(world, &turn, controls)?;
        }
        let frame = world.end_tick();
        server.update(frame, *now)?;
        for _ in 0..FRAMES_A_TICK {
            seats.iter_mut().try_for_each(|seat| seat.run_frame(game, server, *now))?;
            *now += Duration::from_secs(1) / (TICK_RATE * FRAMES_A_TICK);
        }
        Ok(frame)
    }
}

impl Seat {
    fn run_frame(&mut self, game: &Game, server: &mut Server, now: Duration) -> Result<()> {
        let Self { client, link, bot, .. } = self;
        link.exchange(server, client, now);
        client.update(now);
        while client.input_due().is_some() {
            let controls =
                if now < COUNTDOWN { Controls::default() } else { bot.think(client.predicted()) };
            client.submit(&controls)?;
        }
        client.predict(|world, turn, controls| game.step(world, turn, controls))?;
        link.exchange(server, client, now);
        Ok(())
    }
}
