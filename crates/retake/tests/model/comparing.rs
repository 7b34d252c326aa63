//! The first difference between worlds, rows and values.

use retake::{Audience, Comparison, Key, Mismatch, Result, Schema, Value, World};
use serde_json::json;

fn value(json: serde_json::Value) -> Value {
    serde_json::from_value(json).unwrap()
}

fn brief(found: Option<Mismatch>) -> String {
    let Some(Mismatch { entity, field, values, .. }) = found else { return "same".into() };
    let [a, b] = values.map(|side| side.map_or("absent".into(), |value| value.to_string()));
    format!("{} {field}: {a} {b}", entity.map_or(0, |entity| entity.id()))
}

fn world(health_type: &str) -> Result<World> {
    let fields = json!({"health": {"type": health_type}, "position": {"type": "vec2"}});
    let components = json!({"Body": {"fields": fields}, "Stunned": {"fields": {}}});
    let schema = Schema::builder().define(&value(json!({"components": components}))).build()?;
    let mut world = World::new(&schema);
    for _ in 0..3 {
        let entity = world.spawn("puppet");
        world.set_value(entity, "Body", &value(json!({"health": 9, "position": [1, 2]})))?;
    }
    Ok(world)
}

#[test]
fn worlds_differ_first_at_the_lowest_entity() -> Result<()> {
    let (a, mut b) = (world("i64")?, world("i64")?);
    let ids: Vec<_> = a.entities().map(|info| info.id).collect();
    let first = |b: &World| brief(Comparison::new().worlds([&a, b]));
    assert_eq!(first(&b), "same");
    b.set_key_gone(Key::new("door", None), Some(Audience::All))?;
    assert_eq!(first(&b), r#"0 gone_keys[0]: absent [null,"door","all"]"#);
    b.despawn(ids[2])?;
    assert_eq!(first(&b), "3 exists: true false");
    b.set_value(ids[1], "Stunned", &value(json!({})))?;
    assert_eq!(first(&b), "2 Stunned: absent {}");
    b.set_value(ids[1], "Body", &value(json!({"position": [1, 5]})))?;
    assert_eq!(first(&b), "2 Body.position[1]: 2.0 5.0");
    let whole = Comparison::new().whole_fields().entity([&a, &b], ids[1]);
    assert_eq!(brief(whole), "2 Body.position: [1.0,2.0] [1.0,5.0]");
    b.set_owner(ids[0], Some(4))?;
    assert_eq!(first(&b), "1 owner: null 4");
    Ok(())
}

#[test]
fn rows_of_other_schemas_are_compared_by_value() -> Result<()> {
    let worlds = [world("i64")?, world("f64")?];
    let rows = worlds.each_ref().map(|world| world.iter_named("Body").next().unwrap().1);
    assert_eq!(brief(Comparison::new().rows(rows)), "same");
    assert_eq!(brief(Comparison::new().strict_numbers().rows(rows)), "0 health: 9 9.0");
    Ok(())
}

#[test]
fn values_are_compared_as_json_has_them() {
    let first = |a: Value, b: Value| brief(Comparison::new().values([&a, &b]));
    assert_eq!(first(f32::NAN.into(), f64::NAN.into()), "same");
    assert_eq!(first(0.1_f32.into(), 0.1_f64.into()), "same");
    assert_ne!(first(u64::MAX.into(), (u64::MAX - 1).into()), "same");
    let pair = |fields: [(&str, i32); 2]| Value::List(vec![Value::fields(fields)]);
    assert_eq!(first(pair([("a", 1), ("b", 2)]), pair([("b", 2), ("a", 1)])), "same");
    assert_eq!(first(pair([("b", 2), ("a", 1)]), pair([("a", 0), ("b", 0)])), "0 [0].b: 2 0");
    assert_eq!(first(value(json!({"a": null})), value(json!({}))), "0 a: null absent");
}
