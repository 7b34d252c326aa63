//! Random schemas.

use retake::{Audience, Definition, Field, Schema, SchemaBuilder, Type, Variant};

use crate::dice::Dice;

pub const AUDIENCES: [Audience; 4] =
    [Audience::All, Audience::Team, Audience::Owner, Audience::Server];

pub fn schema(dice: &mut Dice) -> Schema {
    let mut builder = Schema::builder().tick_rate(dice.pick(&[60.0, 30.0, 29.97, 1.0, 1000.0]));
    if dice.one_in(3) {
        builder = builder.step_rate(dice.pick(&[120.0, 50.0, 7.5]));
    }
    (0..=dice.below(3))
        .fold(builder, |builder, number| grow(dice, builder, number))
        .build()
        .unwrap()
}

pub fn extended(dice: &mut Dice, schema: &Schema) -> Schema {
    grow(dice, schema.extend(), schema.components().len()).build().unwrap()
}

fn grow(dice: &mut Dice, builder: SchemaBuilder, number: usize) -> SchemaBuilder {
    // Names out of alphabetical order, so that nothing can lean on sorting them.
    let mut define = |kind| {
        let name = format!("{}{kind}{number}", dice.pick(&["Z", "A", "É"]));
        Definition::new(name, fields(dice, 3)).audience(dice.pick(&AUDIENCES))
    };
    builder.define_component(define("Part")).define_event(define("Cue"))
}

fn fields(dice: &mut Dice, depth: usize) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for number in 0..dice.below(3 + depth) {
        let rated = fields.last().filter(|_| !dice.one_in(3));
        let field =
            rated.and_then(|target| rate(dice, target)).unwrap_or_else(|| field(dice, depth));
        let audience = if dice.one_in(6) { dice.pick(&AUDIENCES) } else { Audience::All };
        fields.push(field.named(format!("f{number}")).audience(audience));
    }
    if dice.one_in(2) {
        fields.reverse();
    }
    fields
}

fn rate(dice: &mut Dice, target: &Field) -> Option<Field> {
    let ty = match &target.ty {
        Type::F32 | Type::F64 => dice.pick(&[Type::F32, Type::F64]),
        Type::Vec2 | Type::Vec3 | Type::Vec4 => target.ty.clone(),
        Type::Quat => Type::Vec3,
        _ => return None,
    };
    Some(with_options(dice, ty).rate_of(&target.name))
}

fn field(dice: &mut Dice, depth: usize) -> Field {
    use Type::*;
    let ty = match dice.below(if depth == 0 { 1 } else { 10 }) {
        6 => Struct(fields(dice, depth - 1)),
        7 => Type::list(field(dice, depth - 1)),
        8 => Type::map(dice.pick(&[I64, U64, String, Bytes, Bool]), field(dice, depth - 1)),
        9 => Enum(
            (0..=dice.below(3))
                .map(|number| Variant::new(format!("V{number}"), fields(dice, depth - 1)))
                .collect(),
        ),
        _ => dice.pick(&[Bool, I64, U64, F32, F64, Vec2, Vec3, Vec4, Quat, String, Bytes, Entity]),
    };
    with_options(dice, ty)
}

fn with_options(dice: &mut Dice, ty: Type) -> Field {
    let mut field = Field::from(ty);
    field.optional = dice.one_in(5);
    match field.ty {
        Type::Bool | Type::String | Type::Bytes | Type::Entity => field,
        Type::I64 | Type::U64 if dice.one_in(4) => field.precision(dice.pick(&[1.0, 5.0, 1000.0])),
        Type::I64 if dice.one_in(3) => field.range(-128..=127),
        Type::U64 if dice.one_in(3) => field.range(10..=65_535),
        Type::I64 | Type::U64 => field,
        Type::List(_) if dice.one_in(4) => field.length(dice.below(4)),
        _ if dice.one_in(2) => field.precision(dice.pick(&[0.25, 0.03, 0.01, 0.001, 1e-5, 1e-9])),
        _ => field,
    }
}
