//! A random game with enough like rows that they are coded in columns.

use std::time::Duration;

use retake::{
    Audience, Definition, Entity, Field, Mode, Recorder, Schema, Spawn, Type, Value, Variant, World,
};

use crate::dice::Dice;
use crate::values;

/// A writer takes to columns when 512 rows of a component change in a frame.
pub const ENOUGH_FOR_COLUMNS: usize = 520;
const COMPONENTS: usize = 4;

/// A recording, and the world at each of its ticks.
pub struct Recording {
    pub bytes: Vec<u8>,
    pub frames: Vec<(u64, World)>,
}

impl Recording {
    /// `play` makes a frame. Segments last about so many seconds, and blocks a third of that.
    pub fn new(
        schema: &Schema,
        (frames, seconds): (usize, f64),
        mut play: impl FnMut(&mut World, usize),
    ) -> Self {
        let mut recorder = Recorder::builder(schema)
            .mode(Mode::Inline)
            .block_duration(Duration::from_secs_f64(seconds / 3.0))
            .max_segment_duration(Duration::from_secs_f64(seconds))
            .start(Vec::new())
            .unwrap();
        let mut world = World::new(schema);
        let record = |number| {
            play(&mut world, number);
            let (frame, mut copy) = (world.frame().unwrap(), World::new(schema));
            recorder.record(frame).unwrap();
            copy.copy_from(frame.world()).unwrap();
            (frame.tick(), copy)
        };
        let frames = (0..frames).map(record).collect();
        Self { bytes: recorder.finish().unwrap(), frames }
    }

    /// A crowd of about `count`, with every kind of field dealt out among its components.
    pub fn random(seed: u64, count: usize, length: (usize, f64)) -> Self {
        let mut crowd = Crowd::new(seed, count);
        Self::new(&crowd.schema.clone(), length, |world, _| crowd.play(world))
    }

    #[track_caller]
    pub fn assert_has(&self, tick: u64, world: &World) {
        let place = self.frames.binary_search_by_key(&tick, |(tick, _)| *tick).unwrap();
        assert!(*world == self.frames[place].1, "the world at tick {tick} is another");
    }
}

/// What a field's next value depends on.
struct Moment<'a> {
    dice: &'a mut Dice,
    seconds: f64,
    frame: u64,
    id: u64,
}

impl Moment<'_> {
    /// A path that bends steadily, and its rate.
    fn path(&self, axis: u64) -> [f64; 2] {
        let [speed, pull] = [self.id % 13 + axis, self.id % 7].map(|number| number as f64 - 4.0);
        let t = self.seconds;
        [(self.id % 1000) as f64 / 3.0 + speed * t + pull * t * t, speed + 2.0 * pull * t]
    }

    fn vectors(&self) -> [Value; 2] {
        [0, 1].map(|order| Value::Vec3([0, 1, 2].map(|axis| self.path(axis)[order] as f32)))
    }

    /// A number that another field can know too.
    fn noise(&self, frames_ago: u64) -> u64 {
        Dice(self.id << 20 ^ self.frame.wrapping_sub(frames_ago)).bits()
    }
}

/// Some fields, and how a game changes them. Those that it gives no values are set at random.
type Kind = (Vec<Field>, fn(&mut Moment) -> Vec<Value>);

fn kinds() -> Vec<Kind> {
    use Type::{Bool, Bytes, F32, F64, I64, Quat, U64, Vec2, Vec3, Vec4};
    let field = |name: &str, ty| Field::new(name, ty);
    let states = ["idle", "run", "jump"].map(|name| Variant::new(name, []));
    let orders = [Variant::new("wait", []), Variant::new("go", [field("to", Vec2)])];
    let limb = Type::Struct(vec![field("on", Bool), field("bend", F32).precision(0.1)]);
    vec![
        (
            vec![field("at", Vec3).precision(0.01), field("v", Vec3).precision(0.1).rate_of("at")],
            |now| now.vectors().into(),
        ),
        (vec![field("raw", Vec3), field("raw_v", Vec3).rate_of("raw")], |now| now.vectors().into()),
        (vec![field("height", F64).precision(1e-4)], |now| vec![now.path(0)[0].into()]),
        (vec![field("double", F64), field("widened", F64)], |now| {
            vec![now.path(1)[0].into(), f64::from(now.path(2)[0] as f32).into()]
        }),
        (vec![field("decimal", F64)], |now| {
            vec![((now.path(2)[0] * 100.0).round() / 100.0).into()]
        }),
        (vec![field("cents", F32), field("stick", Vec2)], |now| {
            let stick = [0, 1].map(|axis| ((now.frame + now.id * axis) % 7) as f32 / 7.0);
            vec![(now.path(1)[0].round() as f32 / 100.0).into(), Value::Vec2(stick)]
        }),
        // Some are paused, and some run out.
        (vec![field("timer", F64)], |now| {
            let running = (now.id as f64).sqrt() - now.seconds;
            vec![if now.id % 9 == 0 { 1.5 } else { running.max(4.0) }.into()]
        }),
        (vec![field("turn", Quat).precision(0.001), field("raw_turn", Quat)], |now| {
            vec![Value::Quat([now.path(0)[1] as f32, now.seconds as f32, 0.3, 1.0]); 2]
        }),
        (vec![field("hash", U64), field("same", U64), field("was", U64)], |now| {
            [0, 0, 1].map(|ago| (now.noise(ago) >> (now.id % 3 * 24)).into()).into()
        }),
        (vec![field("small", I64), field("copy", I64), field("earlier", I64)], |now| {
            [0, 0, 1].map(|ago| (now.noise(ago) as i64 >> 50).into()).into()
        }),
        // It outgrows 32 bits on the way.
        (vec![field("micros", I64), field("clock", U64)], |now| {
            vec![
                ((now.frame * now.id % 1000 * 100_000 * now.frame) as i64).into(),
                now.frame.into(),
            ]
        }),
        (vec![field("edge", I64)], |now| {
            vec![now.dice.pick(&[0, -1, 1 << 23, 1 << 31, -1 << 31, i64::MIN, i64::MAX]).into()]
        }),
        (vec![field("on", Bool), field("state", Type::Enum(states.into()))], |now| {
            let state = now.dice.pick(&["idle", "run", "jump"]);
            vec![now.dice.one_in(9).into(), Value::Enum(state.into(), Vec::new())]
        }),
        (vec![field("target", Type::Entity)], |now| {
            vec![Entity::from_id(now.dice.pick(&[0, 1, now.id, (1 << 53) - 1])).into()]
        }),
        (vec![field("ammo", Type::list(Field::from(U64).range(0..=9))).length(3)], |now| {
            vec![(0..3).map(|slot| (now.frame / (slot + 1) + now.id) % 10).collect()]
        }),
        (vec![field("gold", I64).audience(Audience::Owner)], |now| {
            vec![((now.frame * now.id) as i64).into()]
        }),
        (vec![field("limbs", Type::list(limb)).length(2), field("tint", Vec4)], |_| Vec::new()),
        (vec![field("name", Type::String), field("blob", Bytes)], |_| Vec::new()),
        (vec![field("aim", Vec2).precision(0.01).optional()], |_| Vec::new()),
        (vec![field("order", Type::Enum(orders.into()))], |_| Vec::new()),
        (vec![field("bag", Type::list(I64)), field("map", Type::list(Bool)).length(70)], |_| {
            Vec::new()
        }),
    ]
}

/// Which rows of a component are set in a frame.
#[derive(Clone, Copy)]
enum Pace {
    All,
    /// Each in turn, once in so many frames.
    Staggered(u64),
    OneIn(usize),
    /// Those with ids below this.
    First(u64),
}

struct Part {
    definition: Definition,
    kinds: Vec<Kind>,
    pace: Pace,
    /// One in so many rows has all of its fields set at random, NaN and extremes included.
    odds_of_chaos: usize,
    frames_left: usize,
}

struct Crowd {
    schema: Schema,
    parts: Vec<Part>,
    dice: Dice,
    count: usize,
    live: Vec<Entity>,
    away: Vec<Entity>,
    is_uneven: bool,
    frame: u64,
    tick: u64,
    micros: u64,
}

impl Crowd {
    fn new(seed: u64, count: usize) -> Self {
        let (mut dice, mut dealt) = (Dice(seed), vec![Vec::new(); COMPONENTS]);
        kinds().into_iter().for_each(|kind| dealt[dice.below(COMPONENTS)].push(kind));
        let part = |(number, kinds): (usize, Vec<Kind>)| {
            let fields = kinds.iter().flat_map(|(fields, _)| fields.clone());
            let definition = Definition::new(format!("Part{number}"), fields);
            Part { definition, kinds, pace: Pace::All, odds_of_chaos: 50, frames_left: 5 }
        };
        let parts: Vec<_> = dealt.into_iter().enumerate().map(part).collect();
        let define = |builder: retake::SchemaBuilder, part: &Part| {
            builder.define_component(part.definition.clone())
        };
        let schema = parts.iter().fold(Schema::builder(), define).build().unwrap();
        let (live, away, frame, tick, micros) = Default::default();
        Self {
            schema,
            parts,
            dice,
            count,
            live,
            away,
            is_uneven: seed % 2 == 1,
            frame,
            tick,
            micros,
        }
    }

    fn play(&mut self, world: &mut World) {
        self.come_and_go(world);
        match self.dice.below(8) {
            0 => self.live.reverse(),
            1 => self.live.rotate_left(self.count / 3),
            2 => self.live.sort(),
            _ => {}
        }
        (0..COMPONENTS).for_each(|part| self.set_rows(world, part));
        let time = self.is_uneven.then(|| Duration::from_micros(self.micros));
        world.end_tick_at(self.tick, time).unwrap();
        self.frame += 1;
        self.tick += if self.is_uneven { self.dice.pick(&[1, 1, 1, 2, 9]) } else { 1 };
        self.micros += match self.is_uneven {
            true => self.dice.pick(&[16_667, 16_667, 16_667, 15_000, 1, 0, 70_000]),
            false => 16_667,
        };
    }

    fn come_and_go(&mut self, world: &mut World) {
        let Self { dice, live, away, .. } = self;
        let churn = if dice.one_in(20) { live.len() / 2 } else { dice.below(4).min(live.len()) };
        let back = away.pop();
        for _ in 0..churn {
            let entity = live.swap_remove(dice.below(live.len()));
            if dice.one_in(8) {
                world.leave(entity).unwrap();
                away.push(entity);
            } else {
                world.despawn(entity).unwrap();
            }
        }
        live.extend(back.map(|id| world.enter(Spawn::new("extra").id(id)).unwrap()));
        while live.len() < self.count {
            live.push(world.spawn("extra"));
        }
        for _ in 0..dice.below(5) {
            world
                .remove_named(dice.pick(live), &format!("Part{}", dice.below(COMPONENTS)))
                .unwrap();
            world.mark_stale(dice.pick(live)).unwrap();
        }
    }

    fn set_rows(&mut self, world: &mut World, part: usize) {
        let (dice, part) = (&mut self.dice, &mut self.parts[part]);
        if part.frames_left == 0 {
            use Pace::{All, First, OneIn, Staggered};
            let paces = [All, All, All, Staggered(2), Staggered(5), OneIn(2), OneIn(6), OneIn(150)];
            part.pace =
                if dice.one_in(5) { First(dice.pick(&[0, 400])) } else { dice.pick(&paces) };
            part.odds_of_chaos = if dice.one_in(10) { 1 } else { dice.pick(&[20, 200, 100_000]) };
            part.frames_left =
                if part.odds_of_chaos == 1 { 1 } else { dice.pick(&[1, 2, 6, 12, 36]) };
        }
        part.frames_left -= 1;
        for &entity in &self.live {
            let id = entity.id();
            let is_due = match part.pace {
                Pace::All => true,
                Pace::Staggered(frames) => (id + self.frame).is_multiple_of(frames),
                Pace::OneIn(odds) => dice.one_in(odds),
                Pace::First(ids) => id < ids,
            };
            if is_due {
                let seconds = self.micros as f64 / 1e6;
                let fields = part.fields(&mut Moment { dice, seconds, frame: self.frame, id });
                world.set_value(entity, &part.definition.name, &Value::Struct(fields)).unwrap();
            }
        }
    }
}

impl Part {
    fn fields(&self, now: &mut Moment) -> Vec<(String, Value)> {
        if now.dice.one_in(300) {
            return vec![(Value::WITHHELD.into(), "owner".into())];
        }
        if now.dice.one_in(self.odds_of_chaos) {
            return values::fields(now.dice, &self.definition.fields, None, &Value::Null);
        }
        let mut set = Vec::new();
        for (fields, values) in &self.kinds {
            set.extend(fields.iter().map(|field| field.name.clone()).zip(values(now)));
        }
        set
    }
}
