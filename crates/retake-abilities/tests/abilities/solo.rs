//! A game with no network, at ten ticks a second.

use retake::{Entity, Event, Replicate, Schema, World};
use retake_abilities::{
    Activated, CueKind, CueTracker, Effects, Rejected, Rejection, Rulebook, RulebookBuilder, Run,
    Turn, attribute, has_tag,
};

const COMMON: &str = r#"
tags = ["state.frozen", "state.busy", "state.armed", "harm.fire", "harm.poison", "spell"]
cues = ["glow", "flash"]
events = ["hit", "echo"]
values = ["damage"]

[attributes]
max_health = { base = 100 }
health = { base = 100, min = 0, max = "max_health" }
mana = { base = 50, min = 0 }
power = { base = 100 }

[effects.sting]
tags = ["harm"]
modifiers = [{ attribute = "health", add = -10 }]
"#;

#[derive(Default, Replicate)]
pub struct Place(#[retake(role = "position")] pub [f32; 2]);

/// In degrees.
#[derive(Default, Replicate)]
pub struct Facing(#[retake(role = "rotation")] pub f32);

pub fn common() -> RulebookBuilder {
    Rulebook::builder().toml("common.toml", COMMON)
}

pub struct Solo {
    pub rules: Rulebook,
    pub world: World,
    pub hero: Entity,
    pub foe: Entity,
    pub tick: u64,
    pub events: Vec<Event>,
    pub cues: Vec<(u64, CueKind, String)>,
    tracker: CueTracker,
}

impl Solo {
    pub fn new(toml: &str, abilities: &[&str]) -> Self {
        Self::with(common().toml("test.toml", toml), abilities)
    }

    pub fn with(rules: RulebookBuilder, abilities: &[&str]) -> Self {
        let rules = rules.build().unwrap_or_else(|error| panic!("{error}"));
        let schema = rules
            .describe(Schema::builder().tick_rate(10))
            .component::<Place>()
            .component::<Facing>();
        let mut world = World::new(&schema.build().unwrap());
        let (hero, foe) = (world.spawn("hero"), world.spawn("foe"));
        let (tick, events, cues, tracker) = Default::default();
        let mut solo = Self { rules, world, hero, foe, tick, events, cues, tracker };
        [hero, foe].into_iter().for_each(|entity| solo.equip(entity));
        abilities.iter().for_each(|ability| solo.run().grant(hero, ability).unwrap());
        solo.hold(&[], 1);
        solo
    }

    pub fn equip(&mut self, entity: Entity) {
        for name in ["max_health", "health", "mana", "power"] {
            self.run().add_attribute(entity, name).unwrap();
        }
    }

    /// Adds one more with attributes.
    pub fn add(&mut self, place: [f32; 2]) -> Entity {
        let entity = self.world.spawn("other");
        self.world.set(entity, &Place(place)).unwrap();
        self.equip(entity);
        entity
    }

    /// Sets the base of one of the hero's attributes.
    pub fn set(&mut self, name: &str, base: f64) {
        let hero = self.hero;
        self.run().set_base(hero, name, base).unwrap();
    }

    /// The ticks at which an ability started.
    pub fn starts(&self, ability: &str) -> Vec<u64> {
        let is_it =
            |event: &&Event| event.get::<Activated>().is_some_and(|it| it.ability == ability);
        self.events.iter().filter(is_it).map(Event::tick).collect()
    }

    pub fn run(&mut self) -> Run<'_> {
        self.rules.run(&mut self.world, Turn::authority(self.tick))
    }

    /// Applies an effect from the foe to the hero.
    pub fn suffer(&mut self, effect: &str) -> bool {
        let (hero, foe) = (self.hero, self.foe);
        self.run().apply(hero, effect, Some(foe), &[]).unwrap()
    }

    /// Runs ticks with the hero holding these inputs.
    pub fn hold(&mut self, held: &[&str], ticks: u64) {
        for _ in 0..ticks {
            let hero = self.hero;
            let mut run = self.run();
            for actor in run.actors() {
                run.tick(actor, if actor == hero { held } else { &[] }).unwrap();
            }
            let frame = self.world.end_tick();
            self.events.extend_from_slice(frame.events());
            let notices = self.tracker.update(frame).into_iter();
            self.cues.extend(notices.map(|notice| (self.tick, notice.kind, notice.cue)));
            self.tick += 1;
        }
    }

    pub fn wait(&mut self, ticks: u64) {
        self.hold(&[], ticks);
    }

    /// Presses for one tick and releases for one.
    pub fn tap(&mut self, ability: &str) {
        self.hold(&[ability], 1);
        self.wait(1);
    }

    pub fn of(&self, entity: Entity, name: &str) -> f64 {
        attribute(&self.world, entity, name).unwrap().current
    }

    /// One of the hero's attributes.
    pub fn value(&self, name: &str) -> f64 {
        self.of(self.hero, name)
    }

    pub fn has(&self, tag: &str) -> bool {
        has_tag(&self.world, self.hero, tag)
    }

    pub fn stacks(&self, effect: &str) -> u32 {
        self.world.get::<Effects>(self.hero).unwrap_or_default().stacks(effect)
    }

    pub fn got<T: Replicate>(&self) -> Vec<T> {
        self.events.iter().filter_map(Event::get).collect()
    }

    pub fn rejections(&self) -> Vec<Rejection> {
        self.got::<Rejected>().into_iter().map(|each| each.reason).collect()
    }
}
