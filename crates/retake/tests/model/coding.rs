//! The parts that a network protocol is built from, on random schemas and values.

use retake::coding::{PartKind, ValueCoder};
use retake::{
    Audience, Entity, EntitySnapshot, Event, Replicate, Result, Schema, Spawn, Value, World,
};

use crate::dice::Dice;
use crate::{schemas, values};

/// An entity with a random value for each component that takes it.
fn random_entity(dice: &mut Dice, schema: &Schema) -> EntitySnapshot {
    let mut world = World::new(schema);
    let entity = world.spawn("thing");
    for component in schema.components() {
        let fields = values::fields(dice, &component.fields, None, &Value::Null);
        world.set_value(entity, &component.name, &Value::Struct(fields)).unwrap();
    }
    world.snapshot(entity).unwrap()
}

#[test]
fn rows_come_back_from_a_message_and_from_their_words() -> Result<()> {
    for seed in 0..200 {
        let dice = &mut Dice(seed);
        let schema = schemas::schema(dice);
        let (old, new) = (random_entity(dice, &schema), random_entity(dice, &schema));
        let mut writer = ValueCoder::writer(&schema, *schema.limits());
        for (old, new) in old.rows.iter().zip(&new.rows) {
            writer.bits(7, seed);
            writer.component(new.row().index(), Some(old.row()), Some(new.row()))?;
        }
        let mut message = Vec::new();
        writer.finish(&mut message);
        let mut reader = ValueCoder::reader(&schema, *schema.limits(), &message)?;
        for (old, new) in old.rows.iter().zip(&new.rows) {
            assert_eq!(reader.bits(7, 0), seed % 128);
            assert_eq!(reader.component(old.row().index(), Some(old.row()), None)?, *new);
            assert_eq!(old.with_words(new.root().words(), schema.limits())?, *new);
        }
    }
    Ok(())
}

#[test]
fn damaged_words_are_refused_or_make_a_sound_row() -> Result<()> {
    let (mut refused, mut taken) = (0, 0);
    for seed in 0..200 {
        let dice = &mut Dice(seed);
        let schema = schemas::schema(dice);
        for row in random_entity(dice, &schema).rows {
            for _ in 0..20 {
                let mut words = row.root().words().to_vec();
                let place = dice.below(words.len() + 1);
                let word = dice.pick(&[-1, 0, 1, 2, 9, 255, 1 << 40, i64::MIN, i64::MAX]);
                match words.get_mut(place) {
                    Some(old) if !dice.one_in(8) => *old = word,
                    Some(_) => words.truncate(place),
                    None => words.push(word),
                }
                let Ok(made) = row.with_words(&words, schema.limits()) else {
                    refused += 1;
                    continue;
                };
                taken += 1;
                // The coder checks what it reads by itself.
                let (index, mut message) = (row.row().index(), Vec::new());
                let mut writer = ValueCoder::writer(&schema, *schema.limits());
                writer.component(index, None, Some(made.row()))?;
                writer.finish(&mut message);
                let mut reader = ValueCoder::reader(&schema, *schema.limits(), &message)?;
                assert_eq!(reader.component(index, None, None)?, made);
            }
        }
    }
    assert!(refused > 500 && taken > 500, "{refused} refused, {taken} taken");
    Ok(())
}

#[derive(Replicate, Default, Debug, PartialEq)]
struct Wallet {
    #[retake(precision = 0.5)]
    weight: f32,
    #[retake(audience = "owner")]
    coins: u8,
}

#[derive(Replicate, Default, Debug, PartialEq)]
struct Armour(bool);

fn rich_hero() -> Result<(World, Entity)> {
    let schema = Schema::builder().component::<Wallet>().component::<Armour>().build()?;
    let mut world = World::new(&schema);
    let hero = world.spawn_with(Spawn::new("hero").owner(1))?;
    world.set(hero, &Wallet { weight: 1.5, coins: 9 })?;
    world.set(hero, &Armour(true))?;
    let hat = world.spawn_with(Spawn::new("hat").parent(hero).key("hat"))?;
    world.despawn(hat)?;
    Ok((world, hero))
}

#[test]
fn a_snapshot_holds_an_entity_and_hides_by_clearance() -> Result<()> {
    let (mut world, hero) = rich_hero()?;
    let snapshot = world.snapshot(hero).unwrap();
    let names: Vec<_> = snapshot.rows.iter().map(|row| row.row().name()).collect();
    assert_eq!(names, ["Armour", "Wallet"]);
    assert_eq!(snapshot.gone_keys, [("hat".into(), Audience::All)]);
    let coins = |clearance| snapshot.seen_with(clearance).row("Wallet")?.get::<Wallet>();
    assert_eq!(coins(Audience::Owner).unwrap().coins, 9);
    assert_eq!(coins(Audience::Team).unwrap().coins, 0);

    let weight = snapshot.rows[1].root().parts().next().unwrap();
    assert_eq!((weight.kind(), weight.words()), (PartKind::Numbers, &[3][..]));
    assert_eq!(weight.numbers().collect::<Vec<_>>(), [1.5]);

    assert!(world.revive(&snapshot).is_err());
    world.replace_rows(hero, &snapshot.rows[..1])?;
    assert_eq!((world.get::<Wallet>(hero), world.get(hero)), (None, Some(Armour(true))));
    world.despawn(hero)?;
    world.revive(&snapshot)?;
    assert_eq!(world.snapshot(hero).unwrap().rows, snapshot.rows);
    Ok(())
}

#[test]
fn rows_and_events_of_another_schema_are_refused() -> Result<()> {
    let (mut world, hero) = rich_hero()?;
    let snapshot = world.snapshot(hero).unwrap();
    let wallet = &snapshot.rows[1];
    let error = wallet.with_words(&[3, 256, 0], world.schema().limits()).unwrap_err();
    assert!(error.to_string().contains("coins"), "{error}");

    let other = Schema::builder().component::<Armour>().event::<Armour>().build()?;
    let mut elsewhere = World::new(&other);
    let stranger = elsewhere.spawn("stranger");
    assert!(elsewhere.replace_rows(stranger, std::slice::from_ref(wallet)).is_err());
    assert!(elsewhere.apply_changes(world.end_tick().changes()).is_err());
    assert!(Event::from_row(&other, 0, None, wallet.clone()).is_err());
    let mut writer = ValueCoder::writer(&other, *other.limits());
    assert!(writer.component(0, None, Some(wallet.row())).is_err());
    assert!(writer.component(0, None, None).is_err());
    assert!(writer.component(7, None, Some(wallet.row())).is_err());
    let foreign = Event::new(&other, None, &Armour(true))?;
    assert!(world.end_replica_tick(5, vec![foreign]).is_err());
    Ok(())
}
