//! A match as plain maps. It walks the JSON that boxcars writes for an attribute, and shares no
//! code with the importer, so a field that the importer forgets or mixes up shows as a difference.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::f64::consts::PI;

use boxcars::{Attribute, Frame, NewActor, Replay, RigidBody, Vector3f};
use retake::Value;
use serde_json::{Value as Json, json};

use crate::{BODY, parts};

/// How boxcars names the flag and the number of a reference, and how the import names the pair.
const REFERENCES: [(&str, &str, &str); 8] = [
    ("active", "actor", "actor"),
    ("attacker_flag", "attacker", "attacker"),
    ("custom_demo_flag", "custom_demo_id", "custom_demo"),
    ("damaged", "offender", "offender"),
    ("flag", "actor", "actor"),
    ("flag", "cue", "cue"),
    ("unknown1", "secondary_actor", "secondary_actor"),
    ("victim_flag", "victim", "victim"),
];

pub struct Oracle<'a> {
    source: &'a Replay,
    spawned: u64,
    channels: HashMap<i64, u64>,
    actors: BTreeMap<u64, Actor<'a>>,
    repeating: BTreeSet<&'a str>,
}

struct Actor<'a> {
    announced: &'a NewActor,
    body: Option<&'a RigidBody>,
    rows: HashMap<&'a str, Vec<Json>>,
}

impl<'a> Oracle<'a> {
    pub fn new(source: &'a Replay) -> Self {
        let mut repeating = BTreeSet::new();
        for frame in &source.network_frames.as_ref().unwrap().frames {
            let mut seen = BTreeSet::new();
            for update in &frame.updated_actors {
                if !seen.insert((update.actor_id, update.object_id)) {
                    repeating.insert(&*source.objects[update.object_id.0 as usize]);
                }
            }
        }
        Self { source, spawned: 0, channels: HashMap::new(), actors: BTreeMap::new(), repeating }
    }

    /// Plays a frame, and returns the rows that it set.
    pub fn apply(&mut self, frame: &'a Frame) -> BTreeSet<(u64, String)> {
        let mut touched = BTreeSet::new();
        for channel in &frame.deleted_actors {
            if let Some(id) = self.channels.remove(&channel.0.into()) {
                self.actors.remove(&id);
            }
        }
        for announced in &frame.new_actors {
            let channel = announced.actor_id.0.into();
            if let Some(id) = self.channels.get(&channel) {
                let old = self.actors[id].announced;
                if (old.object_id, old.name_id) == (announced.object_id, announced.name_id) {
                    continue;
                }
                self.actors.remove(id);
            }
            self.spawned += 1;
            self.channels.insert(channel, self.spawned);
            let mut spawn = self.rewrite(json!(announced.initial_trajectory));
            let at = announced.initial_trajectory.location;
            spawn.as_object_mut().unwrap().remove("location");
            spawn["position"] = json!(at.map(|at| [at.x, at.y, at.z]));
            spawn["name"] = json!(announced.name_id.map(|id| &self.source.names[id as usize]));
            spawn["channel"] = json!(channel);
            let rows = HashMap::from([("Spawn", vec![spawn])]);
            self.actors.insert(self.spawned, Actor { announced, body: None, rows });
            touched.insert((self.spawned, "Spawn".to_owned()));
        }
        for update in &frame.updated_actors {
            let Some(&id) = self.channels.get(&update.actor_id.0.into()) else { continue };
            let name = &*self.source.objects[update.object_id.0 as usize];
            let is_first = touched.insert((id, name.to_owned()));
            if let Attribute::RigidBody(body) = &update.attribute {
                self.actors.get_mut(&id).unwrap().body = Some(body);
                continue;
            }
            let expected = self.expected(&update.attribute);
            let items = self.actors.get_mut(&id).unwrap().rows.entry(name).or_default();
            if is_first {
                items.clear();
            }
            items.push(expected);
        }
        touched
    }

    /// Ids and templates.
    pub fn actors(&self) -> impl Iterator<Item = (u64, &str)> {
        let template = |actor: &Actor| &*self.source.objects[actor.announced.object_id.0 as usize];
        self.actors.iter().map(move |(&id, actor)| (id, template(actor)))
    }

    pub fn rows(&self) -> impl Iterator<Item = (u64, String)> {
        self.actors.iter().flat_map(|(&id, actor)| {
            let names = actor.rows.keys().copied().chain(actor.body.map(|_| BODY));
            names.map(move |name| (id, name.to_owned()))
        })
    }

    /// The bodies that are awake and not among these rows.
    pub fn awake_except(&self, rows: &BTreeSet<(u64, String)>) -> BTreeSet<u64> {
        let awake = self.actors.iter().filter(|(_, actor)| actor.body.is_some_and(|b| !b.sleeping));
        awake.map(|(&id, _)| id).filter(|&id| !rows.contains(&(id, BODY.to_owned()))).collect()
    }

    pub fn check(&self, id: u64, component: &str, found: Option<Value>) -> Result<(), String> {
        let actor = self.actors.get(&id);
        let body = actor.and_then(|actor| actor.body).filter(|_| component == BODY);
        let items = actor.and_then(|actor| actor.rows.get(component));
        let equal = match (&found, body, items) {
            (Some(found), Some(body), _) => self.same_body(body, found),
            (Some(found), _, Some(items)) if self.repeating.contains(component) => {
                same(&json!(items), found)
            }
            (Some(found), _, Some(items)) => same(&items[0], found),
            _ => found.is_none() && body.is_none() && items.is_none(),
        };
        equal.then_some(()).ok_or_else(|| format!("expected {body:?} {items:?}, found {found:?}"))
    }

    fn same_body(&self, sent: &RigidBody, found: &Value) -> bool {
        let version = self.source.net_version.unwrap_or(0);
        let same_steps = |field, sent: Option<Vector3f>, old_step: f64, new_step: f64| {
            let step = if version < 5 { old_step } else { new_step };
            let sent = sent.map_or([0.0; 3], |v| [v.x, v.y, v.z]);
            // Both sides are an f32 near a whole number of steps, which must be the same number.
            let mut pairs = sent.into_iter().zip(parts(found, field));
            pairs.all(|(sent, found)| (f64::from(sent) * 100.0 - found / step).abs() < 0.25)
        };
        let q = sent.rotation;
        let (rotation, tolerance) = if version < 7 {
            let about = |axis: usize, part: f32, direction: f64| {
                let angle = (f64::from(part) * 32767.0 + 32768.0) * PI / 32768.0 * direction;
                let mut turn = [0.0, 0.0, 0.0, (angle / 2.0).cos()];
                turn[axis] = (angle / 2.0).sin();
                turn
            };
            let tilt = multiply(about(1, q.x, -1.0), about(0, q.z, -1.0));
            (multiply(about(2, q.y, 1.0), tilt), 0.0000105)
        } else {
            ([q.x, q.y, q.z, q.w].map(f64::from), 0.0000026)
        };
        let turned = parts(found, "rotation");
        let near = |sign: f64| (0..4).all(|i| (rotation[i] - sign * turned[i]).abs() < tolerance);
        (near(1.0) || near(-1.0))
            && same_steps("position", Some(sent.location), 1.0, 0.01)
            && same_steps("velocity", sent.linear_velocity, 0.1, 0.01)
            && same_steps("angular_velocity", sent.angular_velocity, 0.001, 0.0001)
            && found.get("sleeping") == Some(&Value::Bool(sent.sleeping))
    }

    fn expected(&self, attribute: &Attribute) -> Json {
        let Json::Object(tagged) = json!(attribute) else { panic!("{attribute:?}") };
        let (kind, data) = tagged.into_iter().next().unwrap();
        match &*kind {
            "FlaggedByte" => json!({"flag": data[0], "value": data[1]}),
            "GameMode" => json!({"bits": data[0], "value": data[1]}),
            "StatEvent" => self.reference(&data["unknown1"], &data["object_id"]),
            "Title" => {
                let (flags, numbers): (Vec<_>, Vec<_>) =
                    data.as_array().unwrap().iter().partition(|item| item.is_boolean());
                json!({"flags": flags, "numbers": numbers})
            }
            _ => self.rewrite(data),
        }
    }

    /// Resolves references and puts vectors in whole units, wherever they are.
    fn rewrite(&self, data: Json) -> Json {
        let fields = match data {
            Json::Array(items) => {
                return items.into_iter().map(|item| self.rewrite(item)).collect();
            }
            Json::Object(fields) => fields,
            plain => return plain,
        };
        if fields.contains_key("x") {
            let whole = |axis: &str| (fields[axis].as_f64().unwrap() * 100.0).round() as i64;
            return json!(["x", "y", "z"].map(whole));
        }
        if fields.contains_key("yaw") {
            return json!({"pitch": fields["yaw"], "yaw": fields["pitch"], "roll": fields["roll"]});
        }
        if fields.contains_key("active") && fields.len() == 2 {
            return self.reference(&fields["active"], &fields["actor"]);
        }
        let mut fields: serde_json::Map<_, _> =
            fields.into_iter().map(|(key, value)| (key, self.rewrite(value))).collect();
        for (flag, number, name) in REFERENCES {
            if fields.contains_key(flag) && fields.contains_key(number) {
                let (flag, number) = (fields.remove(flag).unwrap(), fields.remove(number).unwrap());
                fields.insert(name.into(), self.reference(&flag, &number));
            }
        }
        if let Some(channel) = fields.get_mut("instigator") {
            *channel = self.reference(&json!(!channel.is_null()), channel);
        }
        if let Some(index) = fields.remove("object_ind") {
            let name = &self.source.objects[index.as_u64().unwrap() as usize];
            fields.insert("object".into(), json!(name));
        }
        fields.into()
    }

    fn reference(&self, flag: &Json, number: &Json) -> Json {
        let number = i64::from(number.as_i64().unwrap_or(-1) as i32);
        let (entity, object) = match flag.as_bool().unwrap() {
            true => (self.channels.get(&number), None),
            false => (None, self.source.objects.get(number as usize)),
        };
        let unresolved = (entity.is_none() && object.is_none() && number != -1).then_some(number);
        json!({"value": entity, "active": flag, "object": object, "unresolved": unresolved})
    }
}

/// Whether a value holds exactly what the JSON does, and nothing more.
fn same(expected: &Json, found: &Value) -> bool {
    match (expected, found) {
        (_, Value::Struct(fields)) => same_fields(expected, fields),
        (Json::String(text), Value::Enum(name, fields)) => text == name && fields.is_empty(),
        (_, Value::Enum(name, fields)) => same_fields(&expected[name], fields),
        (Json::Array(expected), Value::List(found)) => {
            expected.len() == found.len() && expected.iter().zip(found).all(|(a, b)| same(a, b))
        }
        (_, Value::Vec3(found)) => (0..3).all(|i| expected[i].as_f64() == Some(found[i].into())),
        (_, Value::Bytes(found)) => *expected == json!(found),
        // boxcars writes 64-bit numbers as text.
        (Json::String(text), Value::I64(_) | Value::U64(_)) => *text == found.to_string(),
        _ => *expected == json!(found),
    }
}

fn same_fields(expected: &Json, found: &[(String, Value)]) -> bool {
    match (expected, found) {
        (_, [(name, only)]) if name == "value" => same(expected, only),
        (Json::Object(expected), _) => {
            let is_same =
                |(name, found): &_| expected.get::<String>(name).is_some_and(|it| same(it, found));
            expected.len() == found.len() && found.iter().all(is_same)
        }
        _ => false,
    }
}

/// The rotation `b`, then `a`.
pub fn multiply([ax, ay, az, aw]: [f64; 4], [bx, by, bz, bw]: [f64; 4]) -> [f64; 4] {
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}
