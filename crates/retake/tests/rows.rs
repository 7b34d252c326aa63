//! The row API, as a binding uses it: handles, batches, strided memory and columns.

use retake::{
    Column, ComponentHandle, Entity, ErrorKind, FieldHandle, Limits, Result, RowBatch, Schema,
    SchemaBuilder, Value, World, serde_json,
};

const SCHEMA: &str = r#"{"components": {"Unit": {"fields": {
    "place": {"type": "struct", "default": {"size": 3}, "fields": {
        "position": {"type": "vec2", "precision": 0.5}, "size": {"type": "u64", "range": [0, 9]}}},
    "mood": {"type": "enum", "variants": ["calm", "angry"]},
    "target": {"type": "entity", "audience": "owner"},
    "scores": {"type": "list", "length": 2, "of": {"type": "f64"}},
    "name": {"type": "string"},
    "cargo": {"type": "i64", "optional": true}
}}, "Flag": {"fields": {"up": {"type": "bool"}}}}}"#;

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn schema() -> SchemaBuilder {
    Schema::builder().define(&json(SCHEMA))
}

struct Game {
    world: World,
    unit: ComponentHandle,
    batch: RowBatch,
    units: [Entity; 3],
}

impl Game {
    fn new(schema: SchemaBuilder) -> Self {
        let mut world = World::new(&schema.build().unwrap());
        let unit = world.schema().component_handle("Unit").unwrap();
        let mut batch = RowBatch::new(world.schema(), &unit).unwrap();
        let units = [(); 3].map(|()| world.spawn("unit"));
        batch.start(units);
        Self { world, unit, batch, units }
    }

    fn field(&self, path: &str) -> FieldHandle {
        self.unit.field(path).unwrap()
    }

    fn text(&self, index: usize) -> String {
        self.world
            .row(self.units[index], "Unit")
            .map_or("none".into(), |row| row.to_value().to_string())
    }
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let line = result.unwrap_err().to_string();
    assert!(line.contains(cause), "{line}");
}

#[test]
fn handles_list_the_fields_inside_structs_with_their_numbers() {
    let game = Game::new(schema());
    let fields = game.unit.fields().map(|it| format!("{} {:?}", it.path(), it.numbers()));
    let expected = "place.position Some(2), place.size Some(1), mood Some(1), target Some(1), \
        scores Some(2), name None, cargo None";
    assert_eq!(Vec::from_iter(fields).join(", "), expected);
    assert_eq!(game.field("place.position").definition().precision, Some(0.5));
    assert_fails(game.unit.field("place"), "Unit: unknown field `place`");
    assert_fails(game.world.schema().component_handle("unit"), "the nearest is `Unit`");
}

#[test]
fn a_batch_sets_what_values_do_and_reads_back() -> Result<()> {
    let mut game = Game::new(schema());
    let units = game.units;
    game.batch.set(&game.field("place.position"), &[1.1_f32, 2.0, 3.0, 4.0, 5.0, 6.4])?;
    game.batch.set(&game.field("mood"), &[0_u8, 0, 1])?;
    game.batch.set(&game.field("target"), &[Entity::PLACEHOLDER, units[2], units[0]])?;
    game.batch.set(&game.field("scores"), &[0, 0, 0, 0, 7, -8])?;
    game.batch.set_texts(&game.field("name"), ["", "b", "Zoë"])?;
    game.batch.set_values(&game.field("cargo"), [Value::Null, Value::Null, 9.into()])?;
    game.world.set_rows(&game.batch)?;

    let mut by_value = Game::new(schema());
    let last = r#"{"place": {"position": [5, 6.5]}, "mood": "angry", "target": 1,
        "scores": [7, -8], "name": "Zoë", "cargo": 9}"#;
    by_value.world.set_value(units[2], "Unit", &json(last))?;
    let row = game.world.row_of(units[2], &game.unit)?.unwrap();
    assert_eq!(Some(row), by_value.world.row(units[2], "Unit"));

    let (mut positions, mut sizes, mut scores, mut name) =
        ([0.0_f64; 4], [0_u8; 1], [0.0_f32; 2], vec![]);
    game.world.read(&game.field("place.position"), &[units[2], units[0]], &mut positions)?;
    game.world.read(&game.field("place.size"), &units[..1], &mut sizes)?;
    row.read(&game.field("scores"), &mut scores)?;
    row.read_text(&game.field("name"), &mut name)?;
    assert_eq!((positions, sizes, scores), ([5.0, 6.5, 1.0, 2.0], [3], [7.0, -8.0]));
    assert_eq!((name, row.value(&game.field("cargo"))?), ("Zoë".into(), Value::I64(9)));
    Ok(())
}

#[test]
fn fields_that_a_batch_leaves_alone_keep_their_values() -> Result<()> {
    let mut game = Game::new(schema());
    game.world.set_value(game.units[1], "Unit", &json(r#"{"name": "kept", "mood": "angry"}"#))?;
    game.world.set_value(game.units[2], "Unit", &json("{}"))?;
    game.world.end_tick();
    game.batch.set(&game.field("place.size"), &[1, 2, 3])?;
    game.world.set_rows(&game.batch)?;
    assert!(game.text(1).contains("kept") && game.text(1).contains("angry"));
    let changes = game.world.end_tick().changes().rows_of(&game.unit)?;
    let changes =
        changes.map(|(id, old, new)| (id, old.map(|old| new.unwrap().changed_since(old))));
    let resized = json(r#"{"place": {"position": [0.0, 0.0], "size": 2}}"#).to_string();
    let changes: Vec<_> = changes.map(|(id, it)| (id, it.map(|it| it.to_string()))).collect();
    assert_eq!(changes, [(game.units[0], None), (game.units[1], Some(resized))]);
    Ok(())
}

#[test]
fn strided_memory_needs_no_alignment() -> Result<()> {
    let mut game = Game::new(schema());
    // A packed struct of a `u8` and two `f32`s.
    let row = |size: u8, x: f32| [&[size][..], &x.to_ne_bytes(), &(-x).to_ne_bytes()].concat();
    let memory = [row(4, 1.0), row(5, 2.5), row(6, 3.0)].concat();
    let (size, position) = (game.field("place.size"), game.field("place.position"));
    game.batch.set_strided::<u8>(&size, &memory, 9)?;
    game.batch.set_strided::<f32>(&position, &memory[1..], 9)?;
    game.world.set_rows(&game.batch)?;
    let mut copy = vec![0; memory.len()];
    game.world.read_strided::<u8>(&size, &game.units, &mut copy, 9)?;
    game.world.read_strided::<f32>(&position, &game.units, &mut copy[1..], 9)?;
    assert_eq!(copy, memory);
    assert_fails(
        game.batch.set_strided::<f32>(&position, &memory[2..], 9),
        "25 bytes do not hold 3",
    );
    assert_fails(game.batch.set_strided::<f32>(&position, &memory, usize::MAX), "do not hold");
    Ok(())
}

#[test]
fn a_column_is_32_bits_wide_until_a_value_needs_more() -> Result<()> {
    let mut game = Game::new(schema());
    let position = game.field("place.position");
    game.batch.set(&position, &[0.5_f32, 1.0, 1.5, 2.0, 2.5, -3.0])?;
    game.world.set_rows(&game.batch)?;
    assert_eq!(game.world.entities_with(&game.unit)?, game.units);
    assert_eq!(game.world.column(&position)?, Column::I32(&[1, 2, 3, 4, 5, -6]));
    game.world.set_value(
        game.units[0],
        "Unit",
        &json(r#"{"place": {"position": [4294967296, 1]}}"#),
    )?;
    assert_eq!(game.world.column(&position)?, Column::I64(&[1 << 33, 2, 3, 4, 5, -6]));
    assert_eq!(game.world.column(&game.field("place.size"))?, Column::I32(&[3, 3, 3]));
    assert_fails(game.world.column(&game.field("name")), "Unit.name: its size varies");
    Ok(())
}

#[test]
fn a_refused_value_costs_only_its_row() -> Result<()> {
    let mut game = Game::new(schema());
    game.batch.set_texts(&game.field("name"), [&b"a"[..], b"b", b"\xff"])?;
    game.batch.set(&game.field("place.size"), &[10, 1, 1])?;
    assert_fails(game.world.set_rows(&game.batch), "entity 1: Unit.place.size: 10 is out of range");
    assert_eq!([0, 1, 2].map(|index| game.text(index) == "none"), [true, false, true]);

    game.batch.start([Entity::from_id(99).unwrap(), game.units[0]]);
    assert_fails(game.world.set_rows(&game.batch), "entity 99 is not in the world");
    assert_ne!(game.text(0), "none");
    game.batch.set(&game.field("place.size"), &[1, 10])?;
    assert_fails(game.world.set_rows(&game.batch), "entity 99 is not in the world");
    Ok(())
}

#[test]
fn a_batch_keeps_to_the_limits() -> Result<()> {
    let mut limits = Limits::default();
    (limits.value_bytes, limits.world_bytes) = (2_000, 3_000);
    let mut game = Game::new(schema().limits(limits));
    let long = "x".repeat(1_500);
    game.batch.set_texts(&game.field("name"), [&long, &long, "short"])?;
    assert_eq!(game.world.set_rows(&game.batch).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!([0, 1, 2].map(|index| game.text(index) == "none"), [false, true, false]);
    Ok(())
}

#[test]
fn a_call_that_makes_no_sense_names_the_cause() -> Result<()> {
    let mut game = Game::new(schema());
    let (position, units) = (game.field("place.position"), game.units);
    let flag = game.world.schema().component_handle("Flag")?.field("up")?;
    assert_fails(game.batch.set(&position, &[1.0_f32; 5]), "5 numbers do not make 3 rows of 2");
    assert_fails(game.batch.set(&flag, &[true; 3]), "the handle for `Flag` is used with `Unit`");
    assert_fails(game.batch.set_texts(&position, [""; 3]), "neither a string nor bytes");
    assert_fails(game.world.read(&flag, &units, &mut [false; 3]), "entity 1: it has no `Flag`");
    game.world.set_rows(&game.batch)?;
    assert_fails(
        game.world.read(&position, &units[..1], &mut [0; 2]),
        "a float cannot be read as `i32`",
    );

    let other = Schema::builder().define(&json(&SCHEMA.replace("0.5", "0.25"))).build()?;
    assert_fails(World::new(&other).set_rows(&game.batch), "is from another schema");
    World::new(&schema().build()?).entities_with(&game.unit).map(drop)
}

#[test]
fn a_row_moves_between_worlds_as_it_is_or_blended() -> Result<()> {
    let (mut game, mut copy) = (Game::new(schema()), Game::new(schema()));
    game.batch.set(&game.field("place.position"), &[0, 0, 1, 8, 0, 0])?;
    game.world.set_rows(&game.batch)?;
    let [from, to] = [0, 1].map(|index| game.world.row(game.units[index], "Unit").unwrap());
    let (blended, mut position) = (from.blend(to, 0.125), [0.0_f32; 2]);
    blended.row().read(&game.field("place.position"), &mut position)?;
    assert_eq!(position, [0.125, 1.0]);
    copy.world.set_row(copy.units[0], blended.row())?;
    copy.world.set_row(copy.units[1], to.to_owned_row().row())?;
    assert_eq!(copy.world.column(&game.field("place.position"))?, Column::I32(&[0, 2, 2, 16]));
    copy.world.remove_row(copy.units[0], &game.unit)?;
    assert_eq!(copy.world.entities_with(&game.unit)?, &copy.units[1..2]);
    Ok(())
}

#[test]
fn changes_to_entities_are_listed_without_those_to_rows() -> Result<()> {
    let mut game = Game::new(schema());
    game.world.set_rows(&game.batch)?;
    game.world.end_tick();
    game.world.despawn(game.units[0])?;
    let flag = game.world.spawn("flag");
    game.world.set_value(flag, "Flag", &json("{}"))?;
    let changes = game.world.end_tick().changes();
    let all = Vec::from_iter(changes.iter());
    assert_eq!(all.len(), 4);
    assert_eq!(Vec::from_iter(changes.of_entities()), [all[0], all[3]]);
    Ok(())
}

#[test]
fn rows_that_would_overlap_in_memory_are_refused() {
    let mut game = Game::new(schema());
    let position = game.field("place.position");
    let written = game.batch.set_strided::<f32>(&position, &[0; 64], 2).unwrap_err();
    game.world.set_rows(&game.batch).unwrap();
    let read = game.world.read_strided::<f32>(&position, &game.units, &mut [0; 64], 2).unwrap_err();
    for error in [written, read] {
        assert!(error.to_string().contains("rows of 8 bytes overlap"), "{error}");
    }
}

#[test]
fn setting_a_field_again_takes_back_only_its_own_refusals() {
    let mut game = Game::new(schema());
    let [position, size] = ["place.position", "place.size"].map(|path| game.field(path));
    game.batch.set(&size, &[1, 2, 10]).unwrap();
    game.batch.set(&position, &[0.0, 0.0, f32::NAN, 0.0, 0.0, 0.0]).unwrap();
    assert!(game.world.set_rows(&game.batch).unwrap_err().to_string().contains("NaN"));
    game.batch.set(&position, &[1.0_f32; 6]).unwrap();
    assert!(game.world.set_rows(&game.batch).unwrap_err().to_string().contains("size"));
    assert_eq!([0, 1, 2].map(|index| game.text(index) == "none"), [false, false, true]);
    game.batch.set(&size, &[1, 2, 3]).unwrap();
    game.world.set_rows(&game.batch).unwrap();
    assert_ne!(game.text(2), "none");
}

#[test]
fn a_double_that_no_single_can_hold_is_not_read_as_one() {
    let mut game = Game::new(schema());
    let scores = game.field("scores");
    game.batch.set(&scores, &[1e300; 6]).unwrap();
    game.world.set_rows(&game.batch).unwrap();
    let error = game.world.read(&scores, &game.units, &mut [0.0_f32; 6]).unwrap_err();
    assert!(error.to_string().contains("1e300 is out of range for an f32"), "{error}");
}

#[test]
fn every_component_has_a_handle() {
    let schema = schema().build().unwrap();
    let handles = schema.component_handles();
    assert_eq!(handles.map(|handle| handle.fields().count()).collect::<Vec<_>>(), [7, 1]);
}

#[test]
fn a_large_world_shows_only_its_first_entities() {
    let mut world = World::new(&schema().build().unwrap());
    (0..1000).for_each(|_| _ = world.spawn("unit"));
    let text = format!("{world:?}");
    assert!(text.starts_with("World of 1000 entities") && text.len() < 10_000, "{text}");
}
