//! The rules that both ends hold, and the step that both run.

use retake::{Entity, Replicate, Schema, Spawn, World};
use retake_abilities::{Action, Hit, Progress, Result, Rulebook, Run, Team, Turn, attribute};

/// Ticks in a second.
pub const TICK_RATE: u32 = 30;

const FILES: [(&str, &str); 5] = [
    ("common.toml", include_str!("../rules/common.toml")),
    ("knight.toml", include_str!("../rules/knight.toml")),
    ("mage.toml", include_str!("../rules/mage.toml")),
    ("rogue.toml", include_str!("../rules/rogue.toml")),
    ("ranger.toml", include_str!("../rules/ranger.toml")),
];

const ATTRIBUTES: [&str; 12] = [
    "max_health",
    "health",
    "mana",
    "attack",
    "power",
    "armor",
    "magic_resist",
    "crit_chance",
    "life_steal",
    "haste",
    "speed",
    "experience",
];

/// A kind of hero.
#[derive(Debug)]
pub struct Hero {
    /// The template of its entity.
    pub name: &'static str,
    /// The abilities on its four buttons.
    pub abilities: [&'static str; 4],
    passives: &'static [&'static str],
}

/// All four.
pub static HEROES: [Hero; 4] = [
    Hero {
        name: "knight",
        abilities: ["cleave", "bulwark", "trample", "banner"],
        passives: &["knight_training"],
    },
    Hero {
        name: "mage",
        abilities: ["fire_lance", "frost_nova", "blink", "time_warp"],
        passives: &["mage_training"],
    },
    Hero {
        name: "rogue",
        abilities: ["stab", "vanish", "shadowstep", "execute"],
        passives: &["rogue_training", "bloodlust"],
    },
    Hero {
        name: "ranger",
        abilities: ["long_shot", "hawk_stance", "wolf_stance", "volley"],
        passives: &["ranger_training"],
    },
];

/// Where a hero is.
#[derive(Clone, Copy, Debug, Default, Replicate)]
pub struct Body {
    /// In metres.
    #[retake(precision = 0.01, role = "position")]
    pub position: [f32; 2],
    /// A unit vector, which aims cones and lines.
    #[retake(precision = 0.01, role = "rotation")]
    pub facing: [f32; 2],
}

/// A player's input for one tick.
#[derive(Clone, Copy, Debug, Default, Replicate)]
pub struct Controls {
    /// The way to face. Zero keeps the last.
    #[retake(precision = 0.05)]
    pub aim: [f32; 2],
    /// Whether to walk that way.
    pub walks: bool,
    /// Which of the hero's four buttons are down.
    pub buttons: [bool; 4],
}

/// The game's rules and its schema. It holds no state.
#[derive(Clone, Debug)]
pub struct Game {
    /// The abilities, effects and attributes.
    pub rules: Rulebook,
    /// For worlds, clients and players.
    pub schema: Schema,
}

impl Game {
    /// Loads the rules.
    pub fn new() -> Result<Self> {
        let files = FILES.into_iter();
        let rules = files
            .fold(Rulebook::builder(), |rules, (name, text)| rules.toml(name, text))
            .step("dash", [("distance", 1.0.into()), ("seconds", 0.0.into())], dash)
            .stage("backstab", backstab)
            .build()?;
        let schema = Schema::builder().tick_rate(TICK_RATE).component::<Body>().event::<Controls>();
        Ok(Self { schema: rules.describe(schema).build()?, rules })
    }

    /// Gives a player a hero. The seeds are the match's: a secret one, and one that clients may know.
    pub fn spawn(
        &self,
        world: &mut World,
        (owner, team): (u64, Team),
        hero: &Hero,
        position: [f32; 2],
        [secret, predictable]: [u64; 2],
    ) -> Result<Entity> {
        let entity = world.spawn_with(Spawn::new(hero.name).owner(owner))?;
        world.set(entity, &Body { position, facing: [1.0, 0.0] })?;
        world.set(entity, &team)?;
        let mut run = self.rules.run(world, Turn::authority(0));
        run.seed(entity, secret, predictable)?;
        for name in ATTRIBUTES {
            run.add_attribute(entity, name)?;
        }
        for name in hero.abilities.iter().chain(hero.passives).chain(&["respawn"]) {
            run.grant(entity, name)?;
        }
        run.apply(entity, "living", None, &[])?;
        Ok(entity)
    }

    /// One player's part of a tick. The server runs it for all, and each client ahead for its own.
    pub fn step(&self, world: &mut World, turn: &Turn<'_>, controls: Controls) -> Result<()> {
        turn.owned(world)
            .into_iter()
            .try_for_each(|hero| self.step_hero(world, *turn, hero, controls))
    }

    /// Moves one hero, and runs their abilities.
    pub fn step_hero(
        &self,
        world: &mut World,
        turn: Turn<'_>,
        entity: Entity,
        controls: Controls,
    ) -> Result<()> {
        let template = world.info(entity).map(|info| &*info.template);
        let Some(hero) = HEROES.iter().find(|hero| Some(hero.name) == template) else {
            return Ok(());
        };
        let mut body: Body = world.get(entity).unwrap_or_default();
        let [x, y] = controls.aim;
        let length = (x * x + y * y).sqrt();
        // A client may send any numbers.
        if length.is_normal() {
            body.facing = [x / length, y / length];
        }
        let speed = attribute(world, entity, "speed").filter(|_| controls.walks);
        advance(world, entity, body, speed.map_or(0.0, |it| it.current) / f64::from(TICK_RATE))?;
        let buttons = hero.abilities.into_iter().zip(controls.buttons);
        let held: Vec<_> = buttons.filter_map(|(name, is_down)| is_down.then_some(name)).collect();
        self.rules.run(world, turn).tick(entity, &held)
    }
}

fn advance(world: &mut World, entity: Entity, body: Body, metres: f64) -> Result<()> {
    let position = [0, 1].map(|axis| body.position[axis] + body.facing[axis] * metres as f32);
    world.set(entity, &Body { position, ..body })
}

/// Moves the actor ahead by `distance`, over `seconds`.
fn dash(action: &mut Action<'_, '_>) -> Result<Progress> {
    let rate = f64::from(TICK_RATE);
    let ticks = (action.number("seconds")? * rate).round().max(1.0);
    let (actor, stride) = (action.actor(), action.number("distance")? / ticks);
    let is_last = (action.elapsed() * rate).round() + 1.0 >= ticks;
    let world = action.run().world_mut();
    let body = world.get(actor).unwrap_or_default();
    advance(world, actor, body, stride)?;
    Ok(if is_last { Progress::Done } else { Progress::Waiting })
}

/// A hit from behind does a quarter more.
fn backstab(run: &mut Run<'_>, hit: &mut Hit) -> Result<()> {
    let body = |entity| run.world().get::<Body>(entity);
    if let Some((source, target)) = hit.source.and_then(body).zip(body(hit.target)) {
        let ahead =
            |axis: usize| (source.position[axis] - target.position[axis]) * target.facing[axis];
        if ahead(0) + ahead(1) < 0.0 {
            hit.amount *= 1.25;
        }
    }
    Ok(())
}
