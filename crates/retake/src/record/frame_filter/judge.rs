//! Works out what a filter makes of an entity, given its ancestors.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::{Entity, EntityInfo, Filter};

/// What an entity and its ancestors make of a filter.
#[derive(Clone, Copy, Default)]
pub(super) struct Verdict {
    /// A bit for each `only_entities` that names one of them.
    pub choices: u64,
    pub barred: bool,
    /// By an audience.
    pub hidden: bool,
    /// By `only_during`.
    pub out_of_view: bool,
}

#[derive(Default)]
pub(super) struct Judge {
    tick: u64,
    /// Those of this frame.
    verdicts: HashMap<Entity, Verdict>,
    /// Whether each entity that was asked about is within its spans.
    in_view: HashMap<Entity, bool>,
    /// The ticks at which those answers run out.
    expiries: BTreeSet<(u64, Entity)>,
}

impl Judge {
    /// Moves on to a tick. Returns the entities that one of their spans begins or ends for.
    pub fn start_frame(&mut self, tick: u64) -> Vec<Entity> {
        self.tick = tick;
        self.verdicts.clear();
        let mut due = Vec::new();
        while let Some(&(_, entity)) = self.expiries.first().filter(|(at, _)| *at <= tick) {
            self.expiries.pop_first();
            self.forget(entity);
            due.push(entity);
        }
        due
    }

    /// Has an entity's spans asked for again.
    pub fn forget(&mut self, entity: Entity) {
        self.in_view.remove(&entity);
    }

    /// Judges an entity, if `find` knows it. A whole hierarchy costs one walk.
    pub fn verdict<'a>(
        &mut self,
        entity: Entity,
        filter: &Filter,
        find: impl Fn(Entity) -> Option<&'a EntityInfo>,
    ) -> Option<Verdict> {
        let mut unjudged = Vec::new();
        let mut next = Some(entity);
        while let Some(info) = next.filter(|id| !self.verdicts.contains_key(id)).and_then(&find) {
            // Marked at once, as a file may give gone entities a circle of parents.
            self.verdicts.insert(info.id, Verdict::default());
            unjudged.push(info);
            next = info.parent;
        }
        for info in unjudged.into_iter().rev() {
            let above = info.parent.and_then(|parent| self.verdicts.get(&parent).copied());
            let verdict = self.below(above.unwrap_or_default(), info, filter);
            self.verdicts.insert(info.id, verdict);
        }
        self.verdicts.get(&entity).copied()
    }

    /// Judges an entity whose parent has the verdict `above`.
    pub fn below(&mut self, above: Verdict, info: &EntityInfo, filter: &Filter) -> Verdict {
        Verdict {
            choices: above.choices | filter.choices(info),
            barred: above.barred || filter.bars(info),
            hidden: above.hidden || filter.hides(info.audience, info.owner),
            out_of_view: above.out_of_view || !self.is_in_view(info, filter),
        }
    }

    fn is_in_view(&mut self, info: &EntityInfo, filter: &Filter) -> bool {
        if !filter.has_spans() {
            return true;
        }
        *self.in_view.entry(info.id).or_insert_with(|| {
            let (in_view, until) = filter.view_at(info, self.tick);
            self.expiries.extend(until.map(|until| (until, info.id)));
            in_view
        })
    }
}
