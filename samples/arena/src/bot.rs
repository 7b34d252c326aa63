//! A player that goes by what its client shows.

use fastrand::Rng;
use retake::{Entity, World};
use retake_abilities::{Abilities, Slot, attribute, has_tag};

use crate::geometry::{Point, Ray, along, between, distance, unit};
use crate::{Body, Controls, Host, Pickup, level};

/// The distance that it likes to fight from.
const RANGE: f32 = 6.0;
const TURN_RATE: f32 = 0.2;
/// How far it looks for walls to walk around.
const FEELER: f32 = 1.6;

/// Plays one fighter. The same seed and the same worlds give the same controls.
#[derive(Debug)]
pub struct Bot {
    owner: u64,
    dice: Rng,
    /// Which way it circles its enemy: 1 or -1.
    side: f32,
    aim_error: Point,
    walk: Point,
    /// The ticks for which it still holds the charged shot.
    charging: u32,
}

impl Bot {
    /// Makes one for the player with this owner number.
    pub fn new(owner: u64, seed: u64) -> Self {
        Self {
            owner,
            dice: Rng::with_seed(seed),
            side: 1.0,
            aim_error: [0.0; 2],
            walk: [0.0; 2],
            charging: 0,
        }
    }

    /// Decides on one tick, from a client's predicted world or from the server's.
    pub fn think(&mut self, world: &World) -> Controls {
        let me =
            Host::fighter_of(world, self.owner).filter(|&me| !has_tag(world, me, "state.down"));
        let Some((me, body)) = me.and_then(|me| Some((me, world.get::<Body>(me)?))) else {
            return Controls::default();
        };
        if self.chance(90) {
            self.side = -self.side;
        }
        if self.chance(20) {
            self.aim_error = [(); 2].map(|()| self.dice.f32() * 1.6 - 0.8);
        }
        let enemies = level::standing(world).filter(|each| each.0 != me);
        let enemy = nearest(body.position, enemies.map(|each| each.1.position));
        let mut controls =
            Controls { walk: self.steer(world, body.position, enemy), ..Controls::default() };
        let target = enemy.map_or(controls.walk, |enemy| {
            between(body.position, along(enemy, self.aim_error, 1.0))
        });
        let turned = along(body.facing, unit(target).unwrap_or(body.facing), TURN_RATE);
        controls.aim = unit(turned).unwrap_or(body.facing);
        if let Some(enemy) = enemy {
            self.fight(
                world,
                me,
                Ray { from: body.position, direction: controls.aim },
                distance(body.position, enemy),
                &mut controls,
            );
        }
        controls
    }

    /// Once in so many ticks, on average.
    fn chance(&mut self, ticks: u32) -> bool {
        self.dice.u32(..ticks) == 0
    }

    /// Heads for a pickup that is near, or else circles the enemy.
    fn steer(&mut self, world: &World, from: Point, enemy: Option<Point>) -> Point {
        let ready = world.iter::<Pickup>().filter(|each| each.1.ready);
        let pickup =
            nearest(from, ready.filter_map(|each| Some(world.get::<Body>(each.0)?.position)));
        let sideways = |[x, y]: Point| [-y * self.side, x * self.side];
        let wanted = match (pickup.filter(|&pickup| distance(from, pickup) < 5.0), enemy) {
            (Some(pickup), _) => between(from, pickup),
            (None, Some(enemy)) => {
                let toward = unit(between(from, enemy)).unwrap_or([1.0, 0.0]);
                along(sideways(toward), toward, (distance(from, enemy) - RANGE) / 2.0)
            }
            (None, None) => between(from, [0.0; 2]),
        };
        let clear = |&direction: &Point| {
            level::first_wall(world, Ray { from, direction }).is_none_or(|hit| hit.0 > FEELER)
        };
        let direction =
            std::iter::successors(unit(wanted), |&last| Some(sideways(last))).take(4).find(clear);
        self.walk = along(self.walk, between(self.walk, direction.unwrap_or_default()), 0.15);
        self.walk
    }

    fn fight(&mut self, world: &World, me: Entity, aim: Ray, range: f32, controls: &mut Controls) {
        let abilities: Abilities = world.get(me).unwrap_or_default();
        let value = |name| attribute(world, me, name).map_or(0.0, |value| value.current);
        // A wall that can break is worth shooting at.
        let in_sight = level::first_wall(world, aim)
            .is_none_or(|(at, wall)| at > range || attribute(world, wall, "health").is_some());
        let can_shoot = in_sight && range < 13.0;
        let rested = value("mana") >= 25.0;
        let wishes = [
            ("shield", value("health") < 60.0 && range < 9.0, 40),
            ("freeze", rested && range < 4.0, 8),
            ("dash", in_sight && range > RANGE, 150),
            ("beam", rested && can_shoot, 70),
            ("charged_shot", rested && can_shoot, 120),
            ("dart", rested && can_shoot, 25),
            ("fireball", value("mana") >= 40.0 && can_shoot, 12),
        ];
        self.charging = self.charging.saturating_sub(1);
        for (ability, wanted, ticks) in wishes {
            let spare = match ability {
                "dart" => 2,
                "dash" => 1,
                _ => 0,
            };
            let is_ready =
                |slot: &Slot| slot.spent_charges() <= spare && slot.running_since().is_none();
            if wanted
                && self.charging == 0
                && abilities.get(ability).is_some_and(is_ready)
                && !has_tag(world, me, "state.frozen")
                && self.chance(ticks)
            {
                controls.hold(ability);
                self.charging = if ability == "charged_shot" { self.dice.u32(30..75) } else { 0 };
                break;
            }
        }
        if self.charging > 0 {
            controls.hold("charged_shot");
        }
    }
}

fn nearest(from: Point, points: impl Iterator<Item = Point>) -> Option<Point> {
    points.min_by(|a, b| distance(from, *a).total_cmp(&distance(from, *b)))
}
