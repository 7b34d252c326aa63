//! Numbers the players, and finds the entities that each owns.

use std::collections::BTreeMap;

use boxcars::{Attribute, Replay};
use retake::{Entity, Participant, World};

use super::actors::Actors;
use super::header;
use crate::Result;

const NAME: &str = "Engine.PlayerReplicationInfo:PlayerName";
const TEAM: &str = "Engine.PlayerReplicationInfo:Team";
/// The references from a car or a camera to its player, and from a car's part to the car.
const HOLDERS: [&str; 3] = [
    "Engine.Pawn:PlayerReplicationInfo",
    "TAGame.CameraSettingsActor_TA:PRI",
    "TAGame.CarComponent_TA:Vehicle",
];

/// The players in the header, who finished the match, then any others as they appear.
pub(super) struct Players {
    players: Vec<MatchPlayer>,
    /// What each entity belongs to. A wrecked car loses its reference, but stays here.
    holders: BTreeMap<Entity, Entity>,
    teams: BTreeMap<Entity, u64>,
    owners_are_stale: bool,
    list_has_changed: bool,
}

struct MatchPlayer {
    participant: Participant,
    /// The latest actor that stood for them.
    entity: Option<Entity>,
}

impl Players {
    pub fn new(replay: &Replay) -> Self {
        let listed = (1..).zip(header::players(replay)).map(|(owner, (name, team))| MatchPlayer {
            participant: Participant::new(owner, name, team),
            entity: None,
        });
        Self {
            players: listed.collect(),
            holders: BTreeMap::new(),
            teams: BTreeMap::new(),
            owners_are_stale: false,
            list_has_changed: false,
        }
    }

    pub fn list(&self) -> Vec<&Participant> {
        self.players.iter().map(|player| &player.participant).collect()
    }

    /// The list, if it has changed since this was last called.
    pub fn take_changed_list(&mut self) -> Option<Vec<&Participant>> {
        std::mem::take(&mut self.list_has_changed).then(|| self.list())
    }

    /// The actor of the player with this name, preferring one on this team.
    pub fn find(&self, name: &str, team: Option<u64>) -> Option<Entity> {
        let named = self.players.iter().filter(|player| player.participant.name == name);
        named
            .min_by_key(|player| (player.entity.is_none(), player.participant.team != team))?
            .entity
    }

    /// Takes note of an update, if it tells whose an entity is.
    pub fn observe(
        &mut self,
        entity: Entity,
        property: &str,
        attribute: &Attribute,
        actors: &Actors,
        world: &World,
    ) {
        match attribute {
            Attribute::String(name) if property == NAME && !name.is_empty() => {
                self.name(entity, name, world);
            }
            Attribute::ActiveActor(reference) if reference.active => {
                let Some(target) = actors.entity(reference.actor) else { return };
                if HOLDERS.contains(&property) {
                    self.holders.insert(entity, target);
                } else if property == TEAM
                    && let Some(team) = team_number(target, world)
                {
                    self.teams.insert(entity, team);
                }
            }
            _ => return,
        }
        self.owners_are_stale = true;
    }

    fn name(&mut self, entity: Entity, name: &str, world: &World) {
        // Someone who rejoins keeps their number, but two at once with one name get one each.
        let returns = |player: &MatchPlayer| {
            player.participant.name == name && player.entity.is_none_or(|old| !world.contains(old))
        };
        let known = self.players.iter().position(|player| player.entity == Some(entity));
        let index = known.or_else(|| self.players.iter().position(returns)).unwrap_or_else(|| {
            let participant = Participant::new(self.players.len() as u64 + 1, "", None);
            self.players.push(MatchPlayer { participant, entity: None });
            self.players.len() - 1
        });
        let player = &mut self.players[index];
        player.entity = Some(entity);
        if player.participant.name != name {
            player.participant.name = name.to_owned();
            self.list_has_changed = true;
        }
    }

    /// Sets owners and teams. It waits for the frame's end, as references come in any order.
    pub fn set_owners(&mut self, world: &mut World) -> Result<()> {
        if !std::mem::take(&mut self.owners_are_stale) {
            return Ok(());
        }
        self.holders.retain(|&entity, _| world.contains(entity));
        self.teams.retain(|&entity, _| world.contains(entity));
        for MatchPlayer { participant, entity } in &mut self.players {
            let Some(entity) = *entity else { continue };
            set_owner(world, entity, participant.owner)?;
            if let Some(&team) = self.teams.get(&entity) {
                self.list_has_changed |= participant.team.replace(team) != Some(team);
            }
        }
        // Twice: to the cars, then to their parts.
        for (&entity, &holder) in self.holders.iter().chain(&self.holders) {
            if let Some(owner) = world.info(holder).and_then(|info| info.owner) {
                set_owner(world, entity, owner)?;
            }
        }
        Ok(())
    }
}

fn set_owner(world: &mut World, entity: Entity, owner: u64) -> Result<()> {
    if world.info(entity).is_some_and(|info| info.owner != Some(owner)) {
        world.set_owner(entity, Some(owner))?;
    }
    Ok(())
}

fn team_number(team: Entity, world: &World) -> Option<u64> {
    world.info(team)?.template.strip_prefix("Archetypes.Teams.Team")?.parse().ok()
}
