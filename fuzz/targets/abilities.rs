//! Loads ability data, and has two actors use all that it defines.
#![no_main]

use retake::{Schema, World};
use retake_abilities::{CueTracker, Progress, Rulebook, Turn};

const TICKS: u64 = 8;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let rules = Rulebook::builder().step("custom", [("size", 1.0.into())], |_| Ok(Progress::Done));
    let rules = match rules.toml("rules.toml", text).build() {
        Ok(rules) => rules,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let Ok(schema) = rules.describe(Schema::builder().tick_rate(2)).build() else { return };
    let Ok(tables) = toml::from_slice::<toml::Table>(text) else { return };
    let names = |section: &str| -> Vec<&str> {
        let section = tables.get(section).and_then(toml::Value::as_table);
        section.into_iter().flat_map(|it| it.keys().map(String::as_str)).collect()
    };
    let (mut world, mut cues, abilities) =
        (World::new(&schema), CueTracker::new(), names("abilities"));
    let actors = [world.spawn("hero"), world.spawn("foe")];
    let mut run = rules.run(&mut world, Turn::authority(0));
    for actor in actors {
        names("attributes").iter().for_each(|name| _ = run.add_attribute(actor, name));
        abilities.iter().for_each(|name| _ = run.grant(actor, name));
    }
    names("effects").iter().for_each(|name| _ = run.apply(actors[1], name, Some(actors[0]), &[]));
    for tick in 0..TICKS {
        let held = if tick % 4 < 2 { &abilities[..] } else { &[] };
        let mut run = rules.run(&mut world, Turn::authority(tick));
        actors.into_iter().for_each(|actor| _ = run.tick(actor, held));
        _ = cues.update(world.end_tick());
    }
});
