//! The rules that both ends hold, and the step that both run.

use retake::{Entity, Recorder, RecorderBuilder, Schema, World};
use retake_abilities::{Result, Rulebook, Run, Tags, Turn, attribute, has_tag};
use retake_net::{Correction, Viewpoint};
use serde_json::json;

use crate::geometry::{length, unit};
use crate::level::{self, FIGHTER_RADIUS};
use crate::state::Expires;
use crate::{
    Beam, Block, Body, Controls, Fighter, Kill, Look, Pickup, Shot, TICK_RATE, shots, steps,
};

const ICE: u32 = 0xc8_f0_ff;

/// The game's rules and its schema. It holds no state, and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Arena {
    rules: Rulebook,
    schema: Schema,
}

impl Arena {
    /// Loads the rules.
    pub fn new() -> Result<Self> {
        let rules = Rulebook::builder().toml("rules.toml", include_str!("../rules.toml"));
        let rules = steps::register(rules).build()?;
        let schema = Schema::builder()
            .tick_rate(TICK_RATE)
            .component::<Body>()
            .component::<Fighter>()
            .component::<Look>()
            .component::<Block>()
            .component::<Shot>()
            .component::<Beam>()
            .component::<Expires>()
            .component::<Pickup>()
            .component::<Viewpoint>()
            .event::<Controls>()
            .event::<Kill>()
            .event::<Correction>();
        Ok(Self { schema: rules.describe(schema).build()?, rules })
    }

    /// The schema, for worlds, clients and players.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The abilities, effects and attributes.
    pub fn rules(&self) -> &Rulebook {
        &self.rules
    }

    pub(crate) fn run<'a>(&'a self, world: &'a mut World, turn: Turn<'a>) -> Run<'a> {
        self.rules.run(world, turn)
    }

    /// A recorder's settings, with the looks that the viewer should use.
    pub fn recorder(&self) -> RecorderBuilder {
        let styles = json!({
            "fighter": {"radius": FIGHTER_RADIUS},
            "fireball": {"radius": 0.28, "color": "#ff4f3d"},
            "dart": {"radius": 0.14, "color": "#8fe34b"},
            "bolt": {"radius": 0.36, "color": "#ffe45c"},
            "beam": {"size": 0.16, "color": "#d8f4ff", "trail": false},
            "nova": {"radius": 4, "color": "#8fdcff", "opacity": 0.25, "trail": false},
            "haste": {"shape": "ring", "radius": 0.5, "color": "#4be3c3"},
            "wall": {"color": "#566074"},
            "crate": {"color": "#9a7448"},
        });
        Recorder::builder(&self.schema).meta("view", json!({"styles": styles}))
    }

    /// One player's part of a tick. The server runs it for all, and each client ahead for its own.
    pub fn step(&self, world: &mut World, turn: &Turn<'_>, controls: Controls) -> Result<()> {
        let owned = turn.owned(world);
        let mut run = self.run(world, *turn);
        for entity in owned {
            if run.world().get::<Fighter>(entity).is_some() {
                walk(run.world_mut(), entity, controls)?;
                run.tick(entity, &controls.held())?;
                show(run.world_mut(), entity)?;
            } else {
                shots::tick(&mut run, entity)?;
            }
        }
        Ok(())
    }
}

fn walk(world: &mut World, fighter: Entity, controls: Controls) -> Result<()> {
    let mut body: Body = world.get(fighter).unwrap_or_default();
    let speed = attribute(world, fighter, "speed").map_or(0.0, |speed| speed.current as f32);
    if speed == 0.0 || has_tag(world, fighter, "state.dashing") {
        return Ok(());
    }
    body.facing = unit(controls.aim).unwrap_or(body.facing);
    if let Some(direction) = unit(controls.walk) {
        // A client may send any numbers.
        let throttle = length(controls.walk).min(1.0);
        body.position = level::slide(world, body.position, direction, speed * throttle);
    }
    world.set(fighter, &body)
}

pub(crate) fn show(world: &mut World, fighter: Entity) -> Result<()> {
    let tags = Tags::of(world, fighter);
    let look = Look {
        visible: !tags.has("state.down"),
        shielded: tags.has("state.shielded"),
        tint: tags.has("state.frozen").then_some(ICE),
    };
    world.set(fighter, &look)
}
