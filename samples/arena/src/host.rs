//! The server's side of a match.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use retake::{Entity, Frame, Recorder, Ring, RingSink, Snapshot, Spawn, World};
use retake_abilities::{Result, Turn};
use retake_net::{Server, ServerEvent};

use crate::{ABILITIES, Arena, Fighter, Kill, arena, level, steps};

const KILL_CAM: Duration = Duration::from_secs(3);
/// How long a kill cam runs on after the kill.
const AFTERMATH_TICKS: u64 = 20;
/// How long the ring's writer is given to copy it, so that the game does not wait.
const COPY_TICKS: u64 = 5;

const NAMES: [&str; 8] = ["Amber", "Basalt", "Cobalt", "Dune", "Ember", "Flint", "Garnet", "Haze"];

/// Runs a match: gives each player who connects a fighter, and each who dies a kill cam.
pub struct Host {
    arena: Arena,
    world: World,
    server: Server,
    ring: Ring,
    ring_recorder: Recorder<RingSink>,
    kill_cams: VecDeque<KillCam>,
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("next_tick", &self.server.next_tick())
            .field("entities", &self.world.len())
            .field("kill_cams", &self.kill_cams.len())
            .finish_non_exhaustive()
    }
}

/// One that has yet to be sent.
struct KillCam {
    victim: u64,
    killer: u64,
    last_tick: u64,
    snapshot: Option<Snapshot>,
}

impl Host {
    /// Builds the level, with nobody in it.
    pub fn new(arena: &Arena) -> Result<Self> {
        let mut world = World::new(arena.schema());
        level::build(&mut arena.run(&mut world, Turn::authority(0)))?;
        Self::over(arena, world)
    }

    /// Goes on with a match, from the world that [`take_control`](retake::Player::take_control) gave.
    ///
    /// Its fighters stay. A player who connects, or whose input is submitted, has theirs again.
    pub fn resume(arena: &Arena, world: World, now: Duration) -> Result<Self> {
        let mut host = Self::over(arena, world)?;
        for (fighter, _) in host.world.iter::<Fighter>() {
            if let Some(owner) = host.world.info(fighter).and_then(|info| info.owner) {
                host.server.set_view_target(owner, Some(fighter));
            }
        }
        // The arena has no teams and no fog, so audiences hide all that it hides.
        host.server.resume_without_policies(&host.world, now)?;
        Ok(host)
    }

    fn over(arena: &Arena, world: World) -> Result<Self> {
        let ring = Ring::new(KILL_CAM * 2, 16 << 20);
        Ok(Self {
            arena: arena.clone(),
            world,
            server: Server::builder(arena.schema()).build()?,
            ring_recorder: arena.recorder().ring(&ring)?,
            ring,
            kill_cams: VecDeque::new(),
        })
    }

    /// The name that a player goes by.
    pub fn name(owner: u64) -> String {
        let name = usize::try_from(owner).ok().and_then(|owner| NAMES.get(owner.checked_sub(1)?));
        name.map_or_else(|| format!("Player {owner}"), |&name| name.to_owned())
    }

    /// The whole truth.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The server, to join to a transport, or to [`submit`](Server::submit) a bot's input to.
    pub fn server(&mut self) -> &mut Server {
        &mut self.server
    }

    /// Gives a player a fighter, unless they have one. A client gets theirs on connecting.
    pub fn join(&mut self, owner: u64) -> Result<Entity> {
        if let Some(fighter) = Self::fighter_of(&self.world, owner) {
            return Ok(fighter);
        }
        let fighter = self.world.spawn_with(Spawn::new("fighter").owner(owner))?;
        let mut run = self.arena.run(&mut self.world, Turn::authority(self.server.next_tick()));
        steps::respawn(&mut run, fighter)?;
        run.add_tag(fighter, "fighter")?;
        run.apply(fighter, "focus", None, &[])?;
        for ability in ABILITIES.into_iter().chain(["second_wind", "fall"]) {
            run.grant(fighter, ability)?;
        }
        self.world.set(fighter, &Fighter { name: Self::name(owner), ..Fighter::default() })?;
        arena::show(&mut self.world, fighter)?;
        self.server.set_view_target(owner, Some(fighter));
        Ok(fighter)
    }

    /// A player's fighter, in any world of the arena.
    pub fn fighter_of(world: &World, owner: u64) -> Option<Entity> {
        let mut fighters = world.iter::<Fighter>().map(|each| each.0);
        fighters.find(|&fighter| world.info(fighter).is_some_and(|info| info.owner == Some(owner)))
    }

    /// Runs one tick and queues its messages. The frame is there to be recorded.
    pub fn tick(&mut self, now: Duration) -> Result<Frame<'_>> {
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Connected { owner, .. } => _ = self.join(owner)?,
                ServerEvent::Disconnected { owner, .. } => self.remove(owner)?,
                _ => {}
            }
        }
        self.send_kill_cams()?;
        for (turn, controls) in self.server.turns() {
            self.arena.step(&mut self.world, &turn, controls)?;
        }
        level::tick(
            &mut self.arena.run(&mut self.world, Turn::authority(self.server.next_tick())),
        )?;
        self.server.capture_viewpoints(&mut self.world)?;

        let frame = self.world.end_tick();
        self.server.update(frame, now)?;
        self.ring_recorder.record(frame)?;
        let owner = |fighter| frame.world().info(fighter)?.owner;
        self.kill_cams.extend(frame.events().iter().filter_map(|event| {
            let kill = event.get::<Kill>()?;
            let victim = owner(kill.victim)?;
            let killer = owner(kill.killer?)?;
            Some(KillCam {
                victim,
                killer,
                last_tick: frame.tick() + AFTERMATH_TICKS,
                snapshot: None,
            })
        }));
        for cam in self.kill_cams.iter_mut().filter(|cam| cam.last_tick == frame.tick()) {
            cam.snapshot = Some(self.ring.snapshot());
        }
        Ok(frame)
    }

    fn remove(&mut self, owner: u64) -> Result<()> {
        let owned = self.world.entities().filter(|info| info.owner == Some(owner));
        let owned: Vec<_> = owned.map(|info| info.id).collect();
        owned.into_iter().try_for_each(|entity| self.world.despawn(entity))
    }

    /// Each goes at a set tick, and not when the writer happens to be done, so a match repeats exactly.
    fn send_kill_cams(&mut self) -> Result<()> {
        let tick = self.server.next_tick();
        while self.kill_cams.front().is_some_and(|cam| cam.last_tick + COPY_TICKS <= tick) {
            if let Some(KillCam { victim, killer, last_tick, snapshot: Some(snapshot) }) =
                self.kill_cams.pop_front()
                && self.server.is_connected(victim)
            {
                let clip = snapshot.wait()?.clip().last(KILL_CAM).to_tick(last_tick);
                self.server.send_kill_cam(victim, killer, clip)?;
            }
        }
        Ok(())
    }
}
