//! A match by rules that version 0.1.0 could run, which uses only what that version had.

use crc32fast::Hasher;
use retake::{Schema, Value, World};
use retake_abilities::{Rulebook, Turn};

const BUTTONS: [&str; 7] = ["guard", "riposte", "grow", "listen", "fire", "frost", "meditate"];

/// Takes in what the hash of an input replay does: every name and every bit.
fn digest(out: &mut Hasher, value: &Value) {
    match value {
        Value::F64(number) => out.update(&number.to_le_bytes()),
        Value::List(items) => items.iter().for_each(|item| digest(out, item)),
        Value::Map(entries) => {
            entries.iter().flat_map(|(key, value)| [key, value]).for_each(|it| digest(out, it));
        }
        Value::Struct(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|field| &field.0);
            for (name, value) in fields {
                out.update(name.as_bytes());
                digest(out, value);
            }
        }
        other => out.update(other.to_string().as_bytes()),
    }
}

/// A checksum of the whole world after each of 600 ticks, in which three fighters mash their buttons.
pub fn play(mut seed: u64) -> u32 {
    let rules = Rulebook::builder().toml("rules.toml", include_str!("rules.toml")).build().unwrap();
    let mut world = World::new(&rules.describe(Schema::builder().tick_rate(20)).build().unwrap());
    let fighters = [(); 3].map(|()| world.spawn("fighter"));
    let mut run = rules.run(&mut world, Turn::authority(0));
    for fighter in fighters {
        for name in ["max_health", "health", "mana", "power"] {
            run.add_attribute(fighter, name).unwrap();
        }
        for name in BUTTONS.into_iter().filter(|name| *name != "riposte").chain(["flinch"]) {
            run.grant(fighter, name).unwrap();
        }
    }
    let (mut out, mut pressed) = (Hasher::new(), [0_u8; 3]);
    for tick in 0..600 {
        let mut run = rules.run(&mut world, Turn::authority(tick));
        for (fighter, pressed) in fighters.into_iter().zip(&mut pressed) {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            *pressed ^= 1 << (seed >> 61);
            let held = (0..7).filter(|bit| *pressed >> bit & 1 == 1).map(|bit| BUTTONS[bit]);
            run.tick(fighter, &held.collect::<Vec<_>>()).unwrap();
        }
        world.end_tick();
        for info in world.entities() {
            let rows = world.rows(info.id).map(|row| (row.name(), row.to_value()));
            digest(&mut out, &Value::fields(rows));
        }
    }
    out.finalize()
}
