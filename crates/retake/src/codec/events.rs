//! Codes events, apart from state, so that they can be listed alone.

use super::clock::Clock;
use super::entities::audience;
use super::meter::CostCategory;
use super::number::{MaybeNumber, Number};
use super::range::{Coder, Flag, Symbols};
use super::text::Texts;
use super::value::{Models, RowValues};
use super::version::Codec;
use crate::schema::layout::Word;
use crate::time::Stamp;
use crate::world::reach::Reach;
use crate::{Error, Event, Result, Schema};

/// The models of one segment's events.
pub(crate) struct EventCoder {
    clock: Clock,
    count: Number,
    kind: Number,
    late: MaybeNumber,
    texts: Texts,
    kinds: Vec<Option<EventModel>>,
}

struct EventModel {
    subject: MaybeNumber,
    reach: ReachModel,
    values: Models,
    last: Vec<Word>,
}

#[derive(Default)]
struct ReachModel {
    given: Flag,
    audience: Symbols,
    owner: MaybeNumber,
}

impl ReachModel {
    fn code<C: Coder>(&mut self, c: &mut C, reach: Reach) -> Result<Reach> {
        if !c.flag(&mut self.given, reach != Reach::default()) {
            return Ok(Reach::default());
        }
        let audience = audience(c, &mut self.audience, reach.audience)?;
        Ok(Reach { audience, owner: self.owner.code(c, reach.owner) })
    }
}

impl EventCoder {
    pub fn new(codec: Codec, start: Stamp) -> Self {
        Self {
            clock: Clock::starting(start),
            count: Number::default(),
            kind: Default::default(),
            late: Default::default(),
            texts: Texts::new(codec),
            kinds: Vec::new(),
        }
    }

    /// Writes the events of one tick, which has some, or reads them into `out`.
    pub fn code<C: Coder>(
        &mut self,
        c: &mut C,
        schema: &Schema,
        given: &[Event],
        out: &mut Vec<Event>,
    ) -> Result<()> {
        let (layouts, limits) = (&schema.0.events.layouts, schema.limits());
        let stamp = given.first().map(|event| event.stamp).unwrap_or_default();
        let stamp = self.clock.code(c, stamp, schema.tick_rate())?;
        let count = self.count.count(c, given.len().wrapping_sub(1)).saturating_add(1);
        self.kinds.resize_with(layouts.len(), || None);
        let (mut words, mut total) = (Vec::new(), 0);
        for index in 0..limits.check_events(count)? {
            let event = given.get(index);
            let kind =
                self.kind.count(c, event.map_or(0, |event| event.kind)).min(layouts.len() as u64)
                    as usize;
            let layout =
                layouts.get(kind).ok_or_else(|| Error::damaged("an event is not in the schema"))?;
            c.charge(CostCategory::Event(kind));
            let model = self.kinds[kind].get_or_insert_with(|| EventModel {
                subject: MaybeNumber::default(),
                reach: ReachModel::default(),
                values: Models::new(layout),
                last: layout.root.default.clone(),
            });
            let subject = model.subject.entity(c, event.and_then(|event| event.subject))?;
            let reach = event.and_then(|event| event.reach).unwrap_or_default();
            let reach = subject.map(|_| model.reach.code(c, reach)).transpose()?;
            let late = event.map(|event| event.late).filter(|&late| late > 0);
            let late = self.late.code(c, late).unwrap_or(0).min(stamp.tick);
            words.clear();
            let mut values = RowValues {
                c,
                models: &mut model.values,
                texts: &mut self.texts,
                limits,
                out: &mut words,
            };
            values.any(&layout.root, &model.last, event.map_or(&[], |event| &event.words))?;
            total = limits.check_world_words((total + words.len()) as u64)?;
            if C::READS {
                out.push(Event {
                    layout: layout.clone(),
                    kind,
                    stamp,
                    late,
                    subject,
                    reach,
                    narrowing: crate::Audience::All,
                    words: words[..].into(),
                });
            }
            std::mem::swap(&mut model.last, &mut words);
            c.charge(CostCategory::Frames);
        }
        Ok(())
    }
}
