//! Chooses targets by side, tag, distance and shape.

use std::borrow::Cow;

use retake::{Audience, Entity};
use retake_net::PoseReader;

use super::Run;
use super::measure::Scope;
use super::neighbours::Neighbours;
use crate::data::{Axis, Pool, Selection};
use crate::state::{Activation, has_attributes};
use crate::{Error, Magnitude, Party, Result, Side, Tags, are_allies};

type Vector = [f64; 3];

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

/// The space that a selection covers, around its centre.
struct Shape {
    radius: Option<f64>,
    /// A unit vector, if it is a cone or a line.
    ahead: Vector,
    /// The cosine of half a cone's angle.
    cone: Option<f64>,
    /// A line's length, and half its width.
    line: Option<[f64; 2]>,
}

impl Shape {
    fn contains(&self, offset: Vector) -> bool {
        // Positions are singles, so what is on a slanted edge may miss it by their last bits.
        const SLACK: f64 = 1e-4;
        const COSINE_SLACK: f64 = 1e-6;
        let (squared, along) = (dot(offset, offset), dot(offset, self.ahead));
        self.radius.is_none_or(|radius| squared <= radius * radius)
            && self.cone.is_none_or(|cosine| along >= squared.sqrt() * (cosine - COSINE_SLACK))
            && self.line.is_none_or(|[length, half_width]| {
                (-SLACK..=length + SLACK).contains(&along)
                    && squared - along * along <= half_width * half_width + SLACK
            })
    }

    /// How far it goes from its centre, if it ends.
    fn reach(&self) -> Option<f64> {
        self.radius.or(self.line.map(|[length, half_width]| length + half_width))
    }

    fn is_everywhere(&self) -> bool {
        self.radius.is_none() && self.cone.is_none() && self.line.is_none()
    }
}

impl<'a> Run<'a> {
    /// The nearest first, and then in order of id.
    pub(super) fn select(
        &mut self,
        actor: Entity,
        selection: &Selection,
        activation: &Activation,
    ) -> Result<Vec<Entity>> {
        let scope = Scope::of_step(self.world, actor, activation);
        let pool = match selection.from {
            Pool::Actor => vec![actor],
            Pool::Instigator => activation.instigator.into_iter().collect(),
            Pool::Targets => activation.targets.clone(),
            Pool::Others => self.others(actor, selection, scope),
        };
        self.select_among(actor, selection, pool, scope)
    }

    /// Those with attributes, less most of those that are beyond the reach of the selection.
    pub(super) fn others(
        &mut self,
        actor: Entity,
        selection: &Selection,
        scope: Scope<'_>,
    ) -> Vec<Entity> {
        let (world, poses) = (&*self.world, self.poses());
        let all = world.entities().map(|info| info.id).filter(|&id| has_attributes(world, id));
        let reach = self.shape(actor, selection, &poses, scope).reach();
        let mut others = match self.centre(actor, selection, &poses, scope).zip(reach) {
            Some((centre, reach)) => {
                let placed = all.filter_map(|id| Some((id, poses.world_position(world, id)?)));
                let index = || Neighbours::new(placed.collect());
                self.neighbours.get_or_insert_with(index).around(centre, reach)
            }
            None => all.collect(),
        };
        others.retain(|&id| selection.include_self || id != actor);
        others
    }

    pub(super) fn select_among(
        &mut self,
        actor: Entity,
        selection: &Selection,
        pool: Vec<Entity>,
        scope: Scope<'_>,
    ) -> Result<Vec<Entity>> {
        let limit = selection.limit.as_ref().map(|limit| scope.count(self.world, limit) as usize);
        let mut chosen = Vec::new();
        for entity in self.in_shape(actor, selection, pool, scope)? {
            let scope = Scope { target: Some(entity), subject: Party::Target, ..scope };
            if limit == Some(chosen.len()) {
                break;
            } else if selection.r#where.as_ref().map_or(Ok(true), |it| self.holds(it, scope))? {
                chosen.push(entity);
            }
        }
        Ok(chosen)
    }

    fn in_shape(
        &self,
        actor: Entity,
        selection: &Selection,
        pool: Vec<Entity>,
        scope: Scope<'_>,
    ) -> Result<Vec<Entity>> {
        let world = &*self.world;
        let poses = &*self.poses();
        let shape = self.shape(actor, selection, poses, scope);
        let around_target = selection.around == Some(Party::Target);
        let centre = self.centre(actor, selection, poses, scope);
        if !shape.is_everywhere() && centre.is_none() && !around_target {
            let reason = "a `radius`, a cone or a line needs the actor to have a field with the role `position`";
            return Err(Error::invalid(reason));
        }
        let placed = |entity| {
            let ends = centre.zip(poses.world_position(world, entity));
            match ends
                .map(|(from, to)| std::array::from_fn(|axis| f64::from(to[axis] - from[axis])))
            {
                Some(offset) => shape.contains(offset).then(|| (dot(offset, offset), entity)),
                None => shape.is_everywhere().then_some((f64::INFINITY, entity)),
            }
        };
        let fitting = pool.into_iter().filter(|&entity| self.fits(actor, selection, entity));
        let mut found: Vec<_> = fitting.filter_map(placed).collect();
        found.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        Ok(found.into_iter().map(|each| each.1).collect())
    }

    fn poses(&self) -> Cow<'a, PoseReader> {
        let schema = self.world.schema();
        let usual = self.rules.poses.get_or_init(|| PoseReader::new(schema));
        match usual.schema() == schema {
            true => Cow::Borrowed(usual),
            false => Cow::Owned(PoseReader::new(schema)),
        }
    }

    fn centre(
        &self,
        actor: Entity,
        selection: &Selection,
        poses: &PoseReader,
        scope: Scope<'_>,
    ) -> Option<[f32; 3]> {
        let around_target = selection.around == Some(Party::Target);
        poses.world_position(self.world, if around_target { scope.target? } else { actor })
    }

    fn fits(&self, actor: Entity, selection: &Selection, entity: Entity) -> bool {
        let Some(info) = self.world.info(entity) else { return false };
        let is_ally = || are_allies(self.world, actor, entity);
        let has = |tag: &String| self.get::<Tags>(entity).has(tag);
        selection.side.is_none_or(|side| (side == Side::Allies) == is_ally())
            && (!selection.seen || info.audience == Audience::All || is_ally())
            && selection.with.as_ref().is_none_or(has)
            && !selection.without.as_ref().is_some_and(has)
    }

    fn shape(
        &self,
        actor: Entity,
        selection: &Selection,
        poses: &PoseReader,
        scope: Scope<'_>,
    ) -> Shape {
        let size = |size: &Option<Magnitude>| {
            size.as_ref().map(|size| scope.measure(self.world, size).max(0.0))
        };
        // Not `f64::cos`, whose last bit differs between platforms.
        let cone = size(&selection.angle).map(|it| libm::cos(it.min(360.0).to_radians() / 2.0));
        let line = size(&selection.length).zip(size(&selection.width));
        let line = line.map(|(length, width)| [length, width / 2.0]);
        let mut ahead = [0.0; 3];
        if cone.is_some() || line.is_some() {
            let usual = if poses.is_flat() { Axis::X } else { Axis::Z };
            let (axis, sign) = match selection.forward.unwrap_or(usual) {
                Axis::X => (0, 1.0),
                Axis::Y => (1, 1.0),
                Axis::Z => (2, 1.0),
                Axis::MinusX => (0, -1.0),
                Axis::MinusY => (1, -1.0),
                Axis::MinusZ => (2, -1.0),
            };
            let scaled = poses.world_axes(self.world, actor)[axis].map(f64::from);
            ahead = scaled.map(|part| sign * part / dot(scaled, scaled).sqrt());
        }
        Shape { radius: size(&selection.radius), ahead, cone, line }
    }
}
